package plantest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// A recorder keeps what a test would have failed with.
type recorder struct {
	testing.TB
	said string
}

func (r *recorder) Errorf(format string, args ...any) { r.said += fmt.Sprintf(format, args...) }
func (r *recorder) Fatalf(format string, args ...any) { r.Errorf(format, args...) }

func TestCheck(t *testing.T) {
	other := desired.Resource{Key: desired.Key{Kind: "network", Name: "network"}}
	for _, c := range []struct{ want, order, says string }{
		{order: "create network/net < create container/app"},
		{order: "create network/network | create container/app"},
		{order: "create container/app"},
		{order: "no delete"},
		{says: "wrong plan"},
		{want: "1 create network/net: missing", says: "3 create network/network: missing"},
		{order: "create container/app < create network/net", says: `"create network/net: missing" does not wait for`},
		{order: "create network/network < create container/app", says: "does not wait for"},
		{order: "create network/net | create container/app", says: "are ordered"},
		{order: "create network/ne < create container/app", says: `there is no "create network/ne"`},
		{order: "no delte network/net", says: `"delte" is no action`},
		{order: "no network/net", says: `"network/net" is no action`},
		{order: "no ", says: `"" is no action`},
		{order: "creat network/net < create container/app", says: `"creat" is no action`},
		{order: "no delete network/net | delete container/app", says: "takes one operation"},
		{order: "create network/net < create container"},
		{order: "create network < create container", says: `does not wait for "create network/network`},
		{order: "no create container", says: `there is "create container/app`},
		{order: "no create contain"},
		{order: "no create", says: `there is "create network/net: missing"`},
	} {
		r, tc := &recorder{TB: t}, plantest.Case{Desired: []desired.Resource{{Key: net}, app, other}, Want: c.want}
		if c.order != "" {
			tc.Order = []string{c.order}
		}
		plantest.Check(r, tc)
		assert.Contains(t, r.said, c.says, c.order)
		assert.Equal(t, c.says == "", r.said == "", "%s: %s", c.order, r.said)
	}

	r := &recorder{TB: t}
	plantest.Check(r, plantest.Case{Desired: []desired.Resource{app}})
	plantest.Simulate(r, plantest.Case{Runtime: func() plantest.Runtime { return plantest.Runtime{} }})
	assert.Contains(t, r.said, "unknown dependency")
	assert.Contains(t, r.said, "needs Observe and Do")
}

func TestOrderNamesByKindOrScope(t *testing.T) {
	job := desired.Key{Kind: "Job.batch", Scope: "shop", Name: "migrate-5f7c9"}
	resources := []desired.Resource{
		{Key: job},
		{Key: desired.Key{Kind: "Pod", Scope: "web", Name: "a"}, Needs: []desired.Need{{On: job, Ready: true}}},
		{Key: desired.Key{Kind: "Job.batch", Name: "shop"}, Mode: desired.External},
	}
	for order, holds := range map[string]bool{
		"create Job.batch < await Job.batch ready < create Pod": true,
		"create shop < create web":                              true,
		"create shop < create Pod/web":                          true,
		"no create Job.batch/shop":                              true, // that is a key of the case
		"no await Job.batch gone":                               true,
		"create web < create shop":                              false,
		"no create Pod/web":                                     false,
		"create Job":                                            false,
	} {
		r := &recorder{TB: t}
		plantest.Check(r, plantest.Case{Desired: resources, Order: []string{order}})
		assert.Equal(t, holds, r.said == "", "%s: %s", order, r.said)
	}
}

func TestSimulationCatchesACarelessPlanner(t *testing.T) {
	careless, err := plan.New(plan.Kind{Impact: diff.Replace})
	require.NoError(t, err)
	build := func(options plan.Options) func(*desired.Spec, *observe.Snapshot, plan.Options) (*plan.Plan, error) {
		return func(spec *desired.Spec, snapshot *observe.Snapshot, _ plan.Options) (*plan.Plan, error) {
			return careless.Build(spec, snapshot, options)
		}
	}
	old, changed := []observe.Instance{{Key: net, ID: "1", Value: 1}}, []desired.Resource{{Key: net, Value: 2}}
	for _, c := range []struct {
		plantest.Case
		promise plantest.Promise
		says    string
	}{
		{plantest.Case{Kinds: []plan.Kind{{HoldsData: true}}, Desired: changed}, plantest.Permitted, "deleted without approval"},
		{plantest.Case{Options: plan.Options{Owner: "us"}, Desired: changed}, plantest.Permitted, "is not ours"},
		{plantest.Case{Options: plan.Options{Leave: []desired.Key{net}}, Desired: changed}, plantest.Permitted, "left alone"},
		{plantest.Case{Build: build(plan.Options{OwnsAll: true, Destroy: true})}, plantest.Permitted, "without Prune"},
		{plantest.Case{Kinds: []plan.Kind{{Startable: true}}, Desired: changed}, plantest.NotRefused, "it is running"},
		{plantest.Case{Report: func(in *observe.Instance) { in.Value = 3 }, Desired: changed}, plantest.Converges, "still work"},
		{plantest.Case{Finally: func(*plan.Plan, []observe.Instance) error { return errors.New("mine") }}, plantest.Converges, "mine"},
	} {
		if c.Observed = old; c.Build == nil {
			c.Build = build(plan.Options{})
		}
		var broken *plantest.BrokenPromiseError
		require.ErrorAs(t, plantest.Simulation{}.Run(c.Case), &broken, c.says)
		assert.Equal(t, c.promise, broken.Promise, c.says)
		assert.ErrorContains(t, broken, c.says)

		broken = story(t, c.Case)
		assert.Equal(t, c.promise, broken.Promise, c.says)
		assert.ErrorContains(t, broken, c.says)
	}
}

func TestSimulationCatchesARuntimeThatLosesItsOwner(t *testing.T) {
	err := plantest.Simulation{}.Run(plantest.Case{
		Desired: []desired.Resource{{Key: net}}, Options: plan.Options{Owner: "us"},
		Report: func(in *observe.Instance) { in.Record = "" },
	})
	assert.ErrorContains(t, err, "what the plan itself created is held")
}

func TestSimulationIsSeeded(t *testing.T) {
	orders := func(seed uint64) (seen string) {
		require.NoError(t, plantest.Simulation{Seed: seed}.Run(plantest.Case{
			Desired: []desired.Resource{{Key: net, Replicas: &desired.Replicas{Count: 5}}},
			Runtime: func() plantest.Runtime {
				var world []observe.Instance
				return plantest.Runtime{
					Observe: func() []observe.Instance { return world },
					Do: func(_ context.Context, op plan.Operation) (plan.Done, error) {
						world, seen = append(world, observe.Instance{Key: op.Key, Ordinal: op.Ordinal}), seen+fmt.Sprint(op.Ordinal)
						return plan.Done{}, nil
					},
				}
			},
		}))
		return seen
	}
	first := orders(1)
	assert.Equal(t, first, orders(1))
	assert.NotEqual(t, first, orders(2))
}
