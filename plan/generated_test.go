package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/scenario"
	"github.com/reconplan/reconplan/plan/plantest"
)

const quickCases = 3000

// TestGeneratedScenarios simulates generated cases. RECONPLAN_CASES and
// RECONPLAN_SEED set how many, and the first seed.
func TestGeneratedScenarios(t *testing.T) {
	cases, first := scenario.Seeds(t, quickCases)
	actions, holds := map[plan.Action]int{}, map[plan.HoldCode]int{}
	failures := 0
	for seed := first; seed < first+cases && failures < 20; seed++ {
		c := scenario.Strict(scenario.Generate(seed))
		build := c.Build
		c.Build = func(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) (*plan.Plan, error) {
			p, err := build(spec, snapshot, options)
			if err != nil {
				return nil, err
			}
			for _, action := range p.Actions() {
				actions[action]++
			}
			for _, h := range p.Held() {
				if holds[h.Code]++; h.Cause != nil {
					holds[h.Root().Code]++
				}
			}
			return p, nil
		}
		if err := (plantest.Simulation{Seed: seed, Runs: 4}).Run(c); err != nil {
			failures++
			t.Errorf("RECONPLAN_SEED=%d RECONPLAN_CASES=1: %v\n%s", seed, err, scenario.Describe(c))
		}
	}

	t.Logf("%d cases reached the actions %v and the holds %v", cases, actions, holds)
	if cases < quickCases {
		return
	}
	for action := plan.Create; action <= plan.Join; action++ {
		assert.NotZero(t, actions[action], "no plan had the action %v", action)
	}
	for code := plan.HoldNeedsApproval; code <= plan.HoldBlocked; code++ {
		assert.NotZero(t, holds[code], "no plan had the hold %v", code)
	}
}
