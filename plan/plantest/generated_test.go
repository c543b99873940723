package plantest_test

import (
	"testing"

	"github.com/reconplan/reconplan/plan/internal/scenario"
	"github.com/reconplan/reconplan/plan/plantest"
)

// RECONPLAN_CASES and RECONPLAN_SEED set how many cases, and the first seed.
func TestGeneratedTurbulence(t *testing.T) {
	cases, first := scenario.Seeds(t, 3000)
	for seed, failures := first, 0; seed < first+cases && failures < 20; seed++ {
		c := scenario.Generate(seed)
		var next *plantest.Case
		if c.Name == scenario.Ordinary && seed%2 == 0 {
			next = new(scenario.Then(c, scenario.Next(c, seed)))
		}
		if err := plantest.RunTurbulent(scenario.Strict(c), next, seed); err != nil {
			failures++
			t.Errorf("RECONPLAN_SEED=%d RECONPLAN_CASES=1: %v\n%s", seed, err, scenario.Describe(c))
			if next != nil {
				t.Log("and then:", next.Desired)
			}
		}
	}
}
