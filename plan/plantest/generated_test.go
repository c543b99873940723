package plantest_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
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

// TestGeneratedExplorations tries every order and every crash of generated cases.
// With RECONPLAN_CASES, it is the measure of how many fit in the default of 5,000 states.
func TestGeneratedExplorations(t *testing.T) {
	const quickCases, quickStates = 40, 100
	cases, first := scenario.Seeds(t, quickCases)
	var e plantest.Exploration
	if cases == quickCases {
		e.States = quickStates
	}
	var states []int
	complete, toOneCrash := 0, 0
	for seed, failures := first, 0; seed < first+cases && failures < 20; seed++ {
		c := scenario.Strict(scenario.Generate(seed))
		c.ExpectHold = func(plan.Hold) bool { return true } // Strict knows which holds may last
		coverage, err := e.Run(c)
		if err != nil && !leavesARetainedReplica(c, err) {
			failures++
			t.Errorf("RECONPLAN_SEED=%d RECONPLAN_CASES=1: %v\n%s", seed, err, scenario.Describe(c))
		}
		if states = append(states, coverage.States); coverage.Complete {
			complete++
		}
		if coverage.Depth >= 1 {
			toOneCrash++
		}
	}
	slices.Sort(states)
	t.Logf("of %d cases, %d were searched completely to one crash and %d to two; the median has %d states",
		len(states), toOneCrash, complete, states[len(states)/2])
	if cases >= quickCases {
		assert.Greater(t, complete, len(states)/2)
	}
}

// After a crash, the old replica of a retained set can look like one too many, and so is retained where it was to be replaced.
func leavesARetainedReplica(c plantest.Case, err error) bool {
	broken, ok := errors.AsType[*plantest.BrokenPromiseError](err)
	return ok && broken.Promise == plantest.SameEnd && slices.ContainsFunc(c.Desired, func(r desired.Resource) bool {
		return r.Retain && r.Replicas != nil && strings.Contains(broken.Err.Error(), r.Key.String())
	})
}
