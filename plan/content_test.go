package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

var newRules = append([]plan.Kind{{Name: "cfg", Stamps: true, Rules: []diff.Rule{diff.Ignore("z")}}}, kinds...)

func TestContent(t *testing.T) {
	chain := func(first desired.Resource, second int) resources {
		return resources{
			first, res("soft/m", second), res("df/app", 1, needs("uses soft/cfg content")),
			res("soft/cfg", 1, needs("uses "+first.Key.String()+" content"), needs("uses soft/m content")),
		}
	}
	table(t, []plantest.Case{{
		Name:     "with a restart link, a change costs a restart",
		Kinds:    []plan.Kind{{Name: "cfg"}, {Name: "app", Startable: true}},
		Previous: resources{res("cfg/a", 1), res("app/b", 1, needs("uses cfg/a content restart"))},
		Desired:  resources{res("cfg/a", 2), res("app/b", 1, needs("uses cfg/a content restart"))},
		Want:     "1 update cfg/a: changed\n2 restart app/b after 1: content-changed",
	}, {
		Name:     "an external with no desired value is tracked by its live one",
		Observed: instances{{Key: key("cfg/a"), Value: 1}},
		Previous: resources{{Key: key("cfg/a"), Mode: desired.External}, res("soft/b", 1, needs("uses cfg/a content"))},
		Desired:  resources{{Key: key("cfg/a"), Mode: desired.External}, res("soft/b", 1, needs("uses cfg/a content"))},
		Disturb:  on("cfg/a", func(in *observe.Instance) { in.Value = 2 }),
		Want:     "1 update soft/b: content-changed",
	}, {
		Name:     "a rename further down changes no content",
		Previous: chain(res("soft/a", 1), 2), Desired: chain(res("soft/z", 1, formerly("soft/a")), 2),
		Order: []string{"rename soft/z < stamp soft/cfg < stamp df/app", "no delete"},
	}, {
		Name:     "but an exchange of values does",
		Previous: chain(res("soft/a", 1), 2), Desired: chain(res("soft/a", 2), 1),
		Order: []string{"update soft/cfg < create df/app"},
	}})
}

func TestAContentChangeNamesItsCause(t *testing.T) {
	app := res("soft/app", 1, needs("uses soft/cfg content"))
	p := mustPlan(t, plantest.Case{Previous: resources{res("soft/cfg", 1), app}, Desired: resources{res("soft/cfg", 2), app}})
	assert.Equal(t, key("soft/cfg"), slices.Collect(p.Operations())[1].Reason.Cause)
}

func TestNewRulesRollNothing(t *testing.T) {
	spec := resources{res("cfg/a", object{"a": 1, "z": 1}), res("df/app", 1, needs("uses cfg/a content"))}
	table(t, []plantest.Case{{
		Kinds: newRules, Observed: made(build(t, spec, nil, plan.Options{})), Desired: spec,
		Want: "1 stamp cfg/a: stale-record\n2 stamp df/app after 1: stale-record",
	}})
}

func TestContentThatWasKeptRollsNothingLater(t *testing.T) {
	spec := resources{res("soft/cfg", 1), res("df/app", 1, needs("uses soft/cfg content"))}
	world := made(build(t, spec, nil, plan.Options{Keep: keys("soft/cfg")}))
	assert.Equal(t, "1 stamp df/app: stale-record\n", build(t, spec, world, plan.Options{}).Compact())
}

// The records of these replicas cannot show that the config has changed, and
// their rollout takes many plans.
func TestAChangeThatRecordsCannotShowOutlivesACrash(t *testing.T) {
	spec := func(version int) resources {
		return resources{res("cfg/a", object{"a": version}), res("df/app", 1, count(3, oneByOne), needs("uses cfg/a content"))}
	}
	allReplaced := func(_ *plan.Plan, world []observe.Instance) error {
		for _, in := range world {
			if strings.HasPrefix(in.ID, "df/app") || strings.Contains(in.Record, ";f=") {
				return fmt.Errorf("%s is left, with the record %s", in.ID, in.Record)
			}
		}
		return nil
	}
	cases := []plantest.Case{
		{Name: "new rules", Kinds: newRules, Observed: made(build(t, spec(1), nil, plan.Options{}))},
		{Name: "it was kept", Observed: made(build(t, spec(1), nil, plan.Options{Keep: keys("cfg/a")}))},
		{Name: "no records", Observed: made(build(t, spec(1), nil, plan.Options{})), Disturb: func(in *observe.Instance) { in.Record = "" }},
	}
	for i := range cases {
		c := &cases[i]
		c.Desired, c.Finally, c.Order = spec(2), allReplaced, []string{"update cfg/a < create df/app[1]"}
	}
	table(t, cases)
}

func TestWhatHasFollowedAChangeDoesNotDoSoAgain(t *testing.T) {
	spec := func(version int) resources {
		return resources{res("soft/a", 1), res("soft/cfg", version, needs("uses soft/a content")), res("soft/app", 1, needs("uses soft/cfg content"))}
	}
	world := made(build(t, spec(1), nil, plan.Options{}))
	for op := range build(t, spec(2), world, plan.Options{Keep: keys("soft/a")}).Operations() {
		in := &world[slices.IndexFunc(world, func(in observe.Instance) bool { return in.Key == op.Key })]
		in.Value, in.Record = op.Value, op.Record
	}
	assert.Equal(t, "1 stamp soft/app: stale-record\n", build(t, spec(2), world, plan.Options{}).Compact())
}

func TestADeferredChangeIsNoChangeOfContent(t *testing.T) {
	spec := func(note int) resources {
		return resources{res("cfg/a", object{"note": note}), res("df/app", 1, needs("uses cfg/a content"))}
	}
	table(t, []plantest.Case{{
		Kinds:    append([]plan.Kind{{Name: "cfg", Rules: []diff.Rule{diff.Costs(diff.Deferred, "note")}}}, kinds...),
		Observed: made(build(t, spec(1), nil, plan.Options{})), Desired: spec(2),
		Want: "1 update cfg/a: changed\n2 stamp df/app after 1: stale-record",
	}})
}
