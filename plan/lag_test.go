package plan_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/scenario"
	"github.com/reconplan/reconplan/plan/plantest"
)

// A lag is a world, and a snapshot of it that misses the last writes.
type lag struct {
	world    instances
	snapshot *observe.Snapshot
}

// newLag fails if something has become ready, or gone, by itself: no plan could
// know that. What is deleted unseen counts as terminating, as it does in a plan.
// It also fails for the world of another run, which comes next if a simulation has
// skipped a plan that it knew to be empty.
func newLag(world instances, snapshot *observe.Snapshot) (_ lag, ok bool) {
	isWritten := func(id string) bool {
		return slices.ContainsFunc(snapshot.Issued(), func(w observe.Issued) bool { return w.ID == id })
	}
	listed := slices.Collect(snapshot.All())
	for _, in := range world {
		if !isWritten(in.ID) && !slices.ContainsFunc(listed, func(seen observe.Instance) bool { return seen.ID == in.ID && seen.Version == in.Version }) {
			return lag{}, false
		}
	}
	for _, seen := range listed {
		written := isWritten(seen.ID)
		switch i := slices.IndexFunc(world, func(in observe.Instance) bool { return in.ID == seen.ID }); {
		case written && i < 0:
			world = append(world, observe.Instance{Key: seen.Key, Ordinal: seen.Ordinal, ID: seen.ID, Value: seen.Value, Phase: observe.Terminating})
		case !written && (i < 0 || world[i].Ready() != seen.Ready()):
			return lag{}, false
		}
	}
	return lag{world, snapshot}, true
}

// lagsOf returns the lags that a simulation of c meets.
func lagsOf(c plantest.Case, planner *plan.Planner, seed uint64) (lags []lag, err error) {
	var behind *observe.Snapshot
	c.Build = func(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) (*plan.Plan, error) {
		if len(snapshot.Issued()) > 0 {
			behind = snapshot
			return new(plan.Plan), nil // so that the next snapshot is of the same world
		}
		if l, ok := newLag(slices.Collect(snapshot.All()), behind); behind != nil && ok {
			lags = append(lags, l)
		}
		behind = nil
		return planner.Build(spec, snapshot, options)
	}
	return lags, plantest.Simulation{Seed: seed, Runs: 8}.Run(c)
}

func TestAnUnseenWriteHoldsWhatItNames(t *testing.T) {
	zone := func(value int) observe.Instance { return observe.Instance{Key: key("df/zone"), ID: "z", Value: value} }
	for _, c := range []plantest.Case{{
		Name:     "a create that has left the spec is still bound",
		Observed: instances{zone(1)}, Issued: []observe.Issued{{Key: key("df/www"), ID: "w", Links: boundTo("df/zone", "z")}},
		Desired: resources{res("df/zone", 2)},
		Want:    "1 await df/www seen: issued\nheld df/zone: blocked by df/www",
	}, {
		Name:    "and still has its claims",
		Issued:  []observe.Issued{{Key: key("df/a"), ID: "a", Claims: []string{"www"}}},
		Desired: resources{res("df/cname", 1, claims("www"))},
		Want:    "1 await df/a seen: issued\nheld df/cname: claim-conflict by df/a",
	}, {
		Name:     "an attach that the spec has taken back",
		Observed: instances{zone(1), {Key: key("soft/app"), ID: "a", Value: 1}},
		Issued: []observe.Issued{{
			Key: key("soft/app"), ID: "a", Write: observe.WriteUpdate, Links: []observe.Link{{On: key("df/zone"), Link: desired.Attached, ID: "z"}},
		}},
		Desired: resources{res("soft/app", 1)},
		Want:    "1 await soft/app seen: issued\nheld df/zone: blocked by soft/app",
	}, {
		Name:     "a temporary instance may be running by now, and cannot be stopped",
		Observed: instances{{Key: key("swap/app"), ID: "a", Value: 1, Temporary: true, Phase: observe.Stopped}},
		Issued:   []observe.Issued{{Key: key("swap/app"), ID: "a", Write: observe.WriteUpdate}},
		Desired:  resources{res("df/db", 1), res("swap/app", 1, needs("uses df/db restart"))},
		Want:     "1 await swap/app seen: issued\nheld df/db: blocked by swap/app",
	}, {
		Name:     "after a write to the leader, any replica may lead",
		Observed: instances{replica("plain/w", 1, 1, leads), replica("plain/w", 2, 1)},
		Issued:   []observe.Issued{{Key: key("plain/w"), ID: "r1", Write: observe.WriteUpdate}},
		Desired:  resources{res("plain/w", 2, count(2, &desired.Rollout{MaxUnavailable: desired.Number(2)}))},
		Want:     "1 await plain/w[1] seen: issued\nheld plain/w[2]: blocked by plain/w[1]",
	}} {
		t.Run(c.Name, func(t *testing.T) {
			c.Kinds, c.Options = kinds, plan.Options{OwnsAll: true, Prune: true}
			plantest.Check(t, c)
		})
	}
}

// The spec is reverted, or changed again, before the cache shows what was done
// for it. RECONPLAN_CASES and RECONPLAN_SEED apply here too.
func TestGeneratedChangesWhileTheCacheLags(t *testing.T) {
	cases, first := scenario.Seeds(t, quickCases/3)
	tried, failures := 0, 0
	for seed := first; seed < first+cases && failures < 20; seed++ {
		c := scenario.Generate(seed)
		if c.Name != scenario.Ordinary {
			continue
		}
		c.Report = nil
		planner, err := plan.New(c.Kinds...)
		require.NoError(t, err)
		lags, err := lagsOf(c, planner, seed)
		require.NoError(t, err, "seed %d", seed)

		for i, l := range lags {
			next := plantest.Case{Kinds: c.Kinds, Options: c.Options, Observed: l.world, Desired: scenario.Next(c, seed+uint64(i))}
			next.Build = func(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) (*plan.Plan, error) {
				if l.snapshot != nil {
					snapshot, l.snapshot = l.snapshot, nil
				}
				return planner.Build(spec, snapshot, options)
			}
			issued := l.snapshot.Issued()
			if tried++; !assert.NoError(t, plantest.Simulation{Seed: seed, Runs: 2}.Run(next), "RECONPLAN_SEED=%d RECONPLAN_CASES=1: issued %v", seed, issued) {
				failures++
				t.Log(scenario.Describe(next))
			}
		}
	}
	t.Logf("%d cases met %d lags", cases, tried)
	assert.GreaterOrEqual(t, tried, int(cases/100))
}
