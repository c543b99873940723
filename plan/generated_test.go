package plan_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

const quickCases = 3000

func fromEnv(t *testing.T, name string, fallback uint64) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv(name), strconv.FormatUint(fallback, 10)), 10, 64)
	require.NoError(t, err, name)
	return n
}

// TestGeneratedScenarios simulates generated cases. RECONPLAN_CASES and
// RECONPLAN_SEED set how many, and the first seed.
func TestGeneratedScenarios(t *testing.T) {
	cases, first := fromEnv(t, "RECONPLAN_CASES", quickCases), fromEnv(t, "RECONPLAN_SEED", 1)
	actions, holds := map[plan.Action]int{}, map[plan.HoldCode]int{}
	failures := 0
	for seed := first; seed < first+cases && failures < 20; seed++ {
		c := generate(seed)
		planner, err := plan.New(c.Kinds...)
		require.NoError(t, err)
		c.Build = func(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) (*plan.Plan, error) {
			p, err := planner.Build(spec, snapshot, options)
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
		c.Finally = func(last *plan.Plan, world []observe.Instance) error {
			return cmp.Or(reached(&c, last, world), notStranded(&c, last))
		}
		if err := (plantest.Simulation{Seed: seed, Runs: 4}).Run(c); err != nil {
			failures++
			t.Errorf("RECONPLAN_SEED=%d RECONPLAN_CASES=1: %v\n%s", seed, err, describeCase(&c))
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

// notStranded checks that no crash leaves work held which the first plan would
// have done, in an ordinary scenario. It may call for a new
// approval, as when a leader that was down has come back.
func notStranded(c *plantest.Case, last *plan.Plan) error {
	if c.Name != ordinary || !slices.ContainsFunc(last.Held(), func(h plan.Hold) bool { return h.Root().Approval == "" }) {
		return nil
	}
	if first, err := c.Plan(); err != nil || len(first.Held()) > 0 {
		return err
	}
	return fmt.Errorf("the first plan held nothing, but the last holds %v", last.Held())
}

// reached checks that a world which is called converged is as the spec says, so
// that doing nothing cannot pass for converging.
func reached(c *plantest.Case, last *plan.Plan, world []observe.Instance) error {
	if last.Status() != plan.Converged || len(c.Options.Targets) > 0 {
		return nil
	}
	wanted := map[string]bool{}
	for _, r := range c.Desired {
		wanted[r.Key.Kind] = !c.Options.Destroy || r.Mode != desired.Managed
		kind := c.Kinds[slices.IndexFunc(c.Kinds, func(k plan.Kind) bool { return k.Name == r.Key.Kind })]
		if c.Options.Destroy || r.Mode != desired.Managed || r.Leave != nil || slices.Contains(c.Options.Keep, r.Key) {
			continue
		}
		size, good, others := 1, 0, 0
		if r.Replicas != nil {
			size = max(r.Replicas.Count, len(r.Replicas.Members))
		}
		for _, in := range world {
			if in.Key.Kind == r.Key.Kind && isAsDesired(c, &in, &r, &kind, world) {
				good++
			} else if in.Key.Kind == r.Key.Kind && isOurs(c, &in) {
				others++
			}
		}
		retained := r.Retain || slices.ContainsFunc(c.Previous, func(was desired.Resource) bool { return was.Retain && slices.Contains(r.Formerly, was.Key) })
		if good < size || others > 0 && !retained && kind.Dispose == nil {
			return fmt.Errorf("%v has %d good instances of %d, and %d others", r.Key, good, size, others)
		}
	}
	for _, in := range world {
		retained := func(r desired.Resource) bool { return r.Key.Kind == in.Key.Kind && r.Retain }
		if (c.Options.Prune || c.Options.Destroy) && !wanted[in.Key.Kind] && isOurs(c, &in) &&
			!slices.ContainsFunc(c.Previous, retained) && !slices.ContainsFunc(c.Desired, retained) {
			return fmt.Errorf("%v is still there", in.Key)
		}
	}
	return nil
}

func isOurs(c *plantest.Case, in *observe.Instance) bool {
	var record observe.Record
	_ = record.Parse(in.Record) // without one, the instance's owner counts
	return in.Controller == "" && (c.Options.OwnsAll || cmp.Or(record.Owner, in.Owner) == c.Options.Owner)
}

func isAsDesired(c *plantest.Case, in *observe.Instance, r *desired.Resource, kind *plan.Kind, world []observe.Instance) bool {
	live, want := in.Value.(thing), r.Value.(thing)
	if r.Replicas != nil {
		for _, m := range r.Replicas.Members {
			if m.Ordinal == in.Ordinal && m.Value != nil {
				want = m.Value.(thing)
			}
		}
	}
	live.Later = want.Later
	if kind.Startable && (r.State == desired.Running && in.Phase == observe.Stopped && !c.Options.NoStart || r.State == desired.Stopped && in.Phase == observe.Running) {
		return false
	}
	for _, need := range r.Needs {
		linked := slices.ContainsFunc(in.Links, func(l observe.Link) bool {
			return slices.ContainsFunc(world, func(to observe.Instance) bool { return to.ID == l.ID && to.Key.Kind == need.On.Kind })
		})
		task := slices.ContainsFunc(c.Desired, func(on desired.Resource) bool { return on.Key == need.On && on.Mode == desired.Task })
		if need.Link != desired.Uses && !need.Optional && !task && !linked {
			return false
		}
	}
	return live == want && in.Key == r.Key && !in.Temporary
}

func describeCase(c *plantest.Case) (text string) {
	for _, k := range c.Kinds {
		text += fmt.Sprintf("kind %s: impact %v, replace %d, startable %t, sync %t, data %t, record %d, stamps %t, dispose %t\n",
			k.Name, k.Impact, k.Replace, k.Startable, k.SyncDelete, k.HoldsData, k.Record, k.Stamps, k.Dispose != nil)
	}
	for i, r := range slices.Concat(c.Previous, c.Desired) {
		text += fmt.Sprintf("%s %v %v needs %v mode %d state %d leave %v protect %t retain %t",
			map[bool]string{true: "was", false: "now"}[i < len(c.Previous)], r.Key, r.Value, r.Needs, r.Mode, r.State, r.Leave, r.Protect, r.Retain)
		if set := r.Replicas; set != nil {
			text += fmt.Sprintf(" count %d claims %t members %v rollout %v", set.Count, set.Claims != nil, set.Members, set.Rollout)
		}
		text += "\n"
	}
	c.Finally, c.Report = nil, func(in *observe.Instance) {
		text += fmt.Sprintf("seen %v[%d] %s %v %v %v %v temporary %t fenced %t owner %q controller %q links %v record %.8q\n",
			in.Key, in.Ordinal, in.ID, in.Value, in.Phase, in.Health, in.Role, in.Temporary, in.Fenced, in.Owner, in.Controller, in.Links, in.Record)
	}
	_, _ = c.Plan() // only for what it reports
	return text + fmt.Sprintf("options %+v\napprove %v, unobserved %v", c.Options, c.Approve, c.Unobserved)
}
