package plan_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

func TestFineControls(t *testing.T) {
	strangers := instances{{Key: key("soft/a"), ID: "1", Value: 1}, {Key: key("soft/b"), ID: "2", Value: 1}}
	eager := append([]plan.Kind{{Name: "route", PruneEagerly: true, SyncDelete: true}}, kinds...)
	table(t, []plantest.Case{{
		Name: "adopting one key", Observed: strangers, Desired: resources{res("soft/a", 1), res("soft/b", 1)},
		Options: plan.Options{Owner: "us", AdoptKeys: keys("soft/a")},
		Want:    "1 stamp soft/a: stale-record\nheld soft/b: foreign",
	}, {
		Name: "writing a key again replaces nothing", Previous: resources{res("df/a", 1), res("df/b", 1, needs("bound df/a"))},
		Desired: resources{res("df/a", 1), res("df/b", 1, needs("bound df/a"))}, Options: plan.Options{Rewrite: keys("df/a")},
		Want: "1 update df/a: rewritten",
	}, {
		Name: "and keeps a budget", Previous: resources{res("soft/w", 1, count(2, oneByOne))}, Desired: resources{res("soft/w", 1, count(2, oneByOne))},
		Options: plan.Options{Rewrite: keys("soft/w")}, Order: []string{"update soft/w[1] < await soft/w[1] < update soft/w[2]"},
	}, {
		Name: "one kind is pruned while a put is held", Kinds: eager, Options: prune,
		Previous: resources{res("data/a", 1), res("route/r", 1), res("soft/s", 1)}, Desired: resources{res("data/a", 2)},
		Want: "1 delete route/r: pruned\nheld data/a: needs-approval\nheld soft/s: blocked by data/a",
	}})
}

func TestForceAndRewritePassOverWhatIsSpent(t *testing.T) {
	spec := resources{res("df/a", 1), res("soft/w", 1, count(2, nil))}
	world := made(build(t, spec, nil, owned))
	a, w1 := plan.Target{Key: key("df/a"), InstanceID: world[0].ID}, plan.Target{Key: key("soft/w"), Ordinal: 1}
	for name, c := range map[string]struct {
		spent []plan.Target
		want  []string
	}{
		"nothing":             {nil, []string{"delete df/a", "create df/a", "update soft/w[1]", "update soft/w[2]"}},
		"by id":               {[]plan.Target{a}, []string{"update soft/w[1]", "update soft/w[2]"}},
		"by ordinal":          {[]plan.Target{a, w1}, []string{"update soft/w[2]"}},
		"an id that has gone": {[]plan.Target{{Key: a.Key, InstanceID: "old"}, w1}, []string{"delete df/a", "create df/a", "update soft/w[2]"}},
	} {
		t.Run(name, func(t *testing.T) {
			options := owned
			options.Force, options.Rewrite, options.Spent = keys("df/a"), keys("soft/w"), c.spent
			var got []string
			for op := range build(t, spec, world, options).Operations() {
				got = append(got, op.Action.String()+" "+op.Target.String())
			}
			assert.ElementsMatch(t, c.want, got)
		})
	}
}

func TestAnOwnerThatChangesItsName(t *testing.T) {
	world := made(build(t, resources{res("soft/wanted", 1), res("soft/controlled", 1), res("soft/shared", 1)}, nil, plan.Options{Owner: "shop"}))
	world[slices.IndexFunc(world, func(in observe.Instance) bool { return in.Key.Name == "controlled" })].Controller = "n1-shop"
	for want, options := range map[string]plan.Options{
		"1 stamp soft/wanted: stale-record\n2 delete soft/controlled after 1: pruned\n": {FormerOwners: []string{"shop"}, Prune: true},
		"1 delete soft/controlled: destroyed\n":                                         {FormerOwners: []string{"shop"}, Destroy: true},
		"held soft/wanted: foreign\n":                                                   {Prune: true},
	} {
		options.Owner = "n1-shop"
		assert.Equal(t, want, build(t, resources{res("soft/wanted", 1)}, world, options).Compact())
	}
}

func TestAParentThatIsNotListedYetIsNotMadeTwice(t *testing.T) {
	planner := must(plan.New(outputKinds...))
	for name, link := range map[string]option{"bound": needs("bound lagging/a"), "attached": needs("attached lagging/a"), "taken": takes("lagging/a", desired.ID, "x")} {
		t.Run(name, func(t *testing.T) {
			spec := must(desired.New(res("lagging/a", 1), res("df/b", object{}, link)))
			var c cloud
			require.NoError(t, must(planner.Build(spec, must(observe.New()), prune)).Run(t.Context(), c.do).Err)
			parent, childOnly := c.objects[0], must(observe.New(c.objects[1]))

			p := must(planner.Build(spec, childOnly, prune))
			assert.Zero(t, p.Len(), p.String())
			held := p.Why(parent.Key).Holds
			require.Len(t, held, 1)
			assert.Equal(t, plan.HoldNotListed, held[0].Code)
			assert.Equal(t, parent.ID, held[0].InstanceID)

			for _, other := range []*desired.Spec{must(desired.New(res("df/c", 1))), must(desired.New(res("df/b", object{"x": 1})))} {
				assert.NotContains(t, must(planner.Build(other, childOnly, prune)).Summary(), "delete")
				assert.Len(t, must(planner.Build(other, childOnly, prune)).Why(key("df/b")).Holds, 1, "its link is all that tells of the parent")
			}
			assert.Equal(t, plan.Converged, must(planner.Build(spec, must(observe.New(c.objects...)), prune)).Status())
			assert.Equal(t, plan.OutcomeCreate, must(planner.Build(spec, childOnly.WithGone(parent.ID), prune)).Outcome(parent.Key))
		})
	}
}
