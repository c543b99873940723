package plan_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

var (
	lease    = desired.Output[string]{Name: "lease"} // it moves with every write
	password = desired.Output[string]{Name: "password", Stable: true, Sensitive: true}
)

func outputsOf(in observe.Instance) *desired.Outputs {
	return address.Is("at " + in.ID).And(lease.Is("lease " + in.Version)).And(password.Is("hunter " + in.ID))
}

// mixed is replaced for any change but one of "soft".
var outputKinds = append([]plan.Kind{
	{Name: "mixed", SyncDelete: true, Impact: diff.Replace, Rules: []diff.Rule{diff.Costs(diff.Update, "soft"), diff.CreateOnly("seed")}},
	{Name: "lagging", SyncDelete: true, Impact: diff.Replace, ListingLags: true},
}, kinds...)

func pair(provider string, version int, user string, output desired.Output[string], field string, options ...option) resources {
	return resources{res(provider, version), res(user, object{"name": "b"}, append(options, takes(provider, output, field))...)}
}

func TestOutputs(t *testing.T) {
	gone := func(in *observe.Instance) { in.Phase = observe.Terminating }
	silent := func(in *observe.Instance) { in.Outputs = nil }
	tracked := func(version int) resources {
		return append(pair("cf/a", version, "soft/b", address, "x"), res("soft/c", 1, needs("uses soft/b content")))
	}
	cases := []plantest.Case{{
		Name: "a first run", Desired: pair("cf/a", 1, "soft/b", address, "x"),
		Want: "1 create cf/a: missing\n2 create soft/b after 1: missing",
	}, {
		Name: "at rest", Previous: pair("cf/a", 1, "soft/b", lease, "x"), Desired: pair("cf/a", 1, "soft/b", lease, "x"),
	}, {
		Name: "the user moves before the old provider goes", Previous: pair("cf/a", 1, "soft/b", address, "x"), Desired: pair("cf/a", 2, "soft/b", address, "x"),
		Want: "1 create cf/a: changed\n2 update soft/b after 1: output-changed\n3 delete cf/a after 2: changed",
	}, {
		Name: "the path sets the price", Previous: pair("df/a", 1, "mixed/b", address, "soft"), Desired: pair("df/a", 2, "mixed/b", address, "soft"),
		Want: "1 delete df/a: changed\n2 create df/a after 1: changed\n3 update mixed/b after 2: output-changed",
	}, {
		Name: "which may be a replacement", Previous: pair("df/a", 1, "mixed/b", address, "hard"), Desired: pair("df/a", 2, "mixed/b", address, "hard"),
		Order: []string{"delete mixed/b < delete df/a < create df/a < create mixed/b"},
	}, {
		Name: "or nothing", Previous: pair("df/a", 1, "mixed/b", address, "seed"), Desired: pair("df/a", 2, "mixed/b", address, "seed"),
		Want: "1 delete df/a: changed\n2 create df/a after 1: changed",
	}, {
		Name: "an update leaves a stable output", Previous: pair("soft/a", 1, "soft/b", address, "x"), Desired: pair("soft/a", 2, "soft/b", address, "x"),
		Want: "1 update soft/a: changed",
	}, {
		Name: "and may move any other", Previous: pair("soft/a", 1, "soft/b", lease, "x"), Desired: pair("soft/a", 2, "soft/b", lease, "x"),
		Want: "1 update soft/a: changed\n2 update soft/b after 1: output-changed",
	}, {
		Name: "so may a start", Previous: pair("run/a", 1, "soft/b", lease, "x"), Desired: pair("run/a", 1, "soft/b", lease, "x"), Disturb: on("run/a", stopped),
		Want: "1 start run/a: run-state\n2 update soft/b after 1: output-changed",
	}, {
		Name: "nothing is replaced for what only may move", Previous: pair("soft/a", 1, "df/b", lease, "x"), Desired: pair("soft/a", 2, "df/b", lease, "x"),
		Want: "1 update soft/a: changed\nheld df/b: needs-approval",
	}, {
		Name: "an output moves by itself", Previous: pair("df/a", 1, "soft/b", address, "x"), Desired: pair("df/a", 1, "soft/b", address, "x"),
		Disturb: on("df/a", func(in *observe.Instance) { in.Outputs = address.Is("elsewhere") }),
		Want:    "1 update soft/b: output-changed",
	}, {
		Name: "the provider dies", Previous: pair("df/a", 1, "mixed/b", address, "soft"), Desired: pair("df/a", 1, "mixed/b", address, "soft"), Disturb: on("df/a", gone),
		Order: []string{"create df/a < update mixed/b", "no delete"},
	}, {
		Name: "the provider is forced", Previous: pair("cf/a", 1, "soft/b", desired.ID, "x"), Desired: pair("cf/a", 1, "soft/b", desired.ID, "x"),
		Options: plan.Options{Force: keys("cf/a")}, Order: []string{"create cf/a < update soft/b < delete cf/a"},
	}, {
		Name: "an output is not observed", Previous: pair("df/a", 1, "soft/b", address, "x"), Desired: pair("df/a", 1, "soft/b", address, "x"), Disturb: on("df/a", silent),
		Want: "held soft/b: not-observed",
	}, {
		Name: "a held user keeps its provider", Previous: pair("df/a", 1, "df/b", address, "x", protect), Desired: pair("df/a", 2, "df/b", address, "x", protect),
		Want: "held df/a: blocked by df/b\nheld df/b: protected",
	}, {
		Name: "so does a kept one", Previous: pair("df/a", 1, "soft/b", address, "x"), Desired: pair("df/a", 2, "soft/b", address, "x"), Options: plan.Options{Keep: keys("soft/b")},
		Want: "held df/a: bystander",
	}, {
		Name: "every replica takes it", Previous: pair("cf/a", 1, "soft/b", address, "x", count(2, oneByOne)), Desired: pair("cf/a", 2, "soft/b", address, "x", count(2, oneByOne)),
		Order: []string{"create cf/a < update soft/b[1] < update soft/b[2] < delete cf/a"},
	}, {
		Name: "what tracks the user's content follows", Previous: tracked(1), Desired: tracked(2),
		Order: []string{"create cf/a < update soft/b < update soft/c"},
	}, {
		Name: "a user that has left the spec keeps its provider", Previous: pair("df/a", 1, "soft/b", address, "x"), Desired: resources{res("df/a", 2)},
		Want: "held df/a: bystander",
	}, {
		Name: "which does not hide a restart link to it", Disturb: on("df/a", gone), Options: plan.Options{Leave: keys("run/c")},
		Previous: append(pair("df/a", 1, "plain/b", address, "x"), res("run/c", 1, needs("uses df/a restart"))),
		Desired:  resources{res("df/a", 1), res("run/c", 1, needs("uses df/a restart")), res("plain/b", object{}, disabled)},
		Order:    []string{"no create"},
	}, {
		Name: "a provider is not pruned under a user whose record is written once", Options: plan.Options{Owner: "us", Prune: true, Leave: keys("once/b")},
		Previous: append(pair("df/a", 1, "once/b", address, "x"), res("df/c", 1)), Desired: pair("df/c", 1, "once/b", address, "x"),
		Want: "held df/a: blocked by once/b\nheld once/b: left",
	}, {
		Name: "but after its update", Options: plan.Options{Owner: "us", Prune: true, PruneEagerly: true},
		Previous: append(pair("df/a", 1, "once/b", address, "x"), res("df/c", 1)), Desired: pair("df/c", 1, "once/b", address, "x"),
		Order: []string{"update once/b < delete df/a"},
		Finally: func(last *plan.Plan, _ []observe.Instance) error {
			return map[bool]error{false: errors.New(last.String())}[last.Status() == plan.Converged]
		},
	}}
	for i := range cases {
		cases[i].Kinds, cases[i].Outputs = outputKinds, outputsOf
	}
	table(t, cases)
}

func TestAWalkFillsWhatItLearns(t *testing.T) {
	for name, c := range map[string]struct {
		done  plan.Done
		err   error
		state plan.State
	}{
		"reported":             {done: plan.Done{Outputs: address.Is("here")}, state: plan.StateSucceeded},
		"not reported":         {done: plan.Done{ID: "1"}, state: plan.StatePending},
		"it existed already":   {err: plan.ErrExists, state: plan.StatePending},
		"of another type":      {done: plan.Done{Outputs: desired.Output[int]{Name: "address"}.Is(1)}, state: plan.StateFailed},
		"its provider failing": {err: errors.New("no"), state: plan.StateSkipped},
	} {
		t.Run(name, func(t *testing.T) {
			spec := pair("cf/a", 1, "soft/b", address, "x")
			var written []object
			result := build(t, spec, nil, owned).Run(t.Context(), func(_ context.Context, op plan.Operation) (plan.Done, error) {
				if op.Key == key("cf/a") {
					return c.done, c.err
				}
				assert.Empty(t, op.Unknown)
				written = append(written, op.Value.(object))
				return plan.Done{}, nil
			})
			if assert.Equal(t, c.state, result.Keys[key("soft/b")]); c.state == plan.StateSucceeded {
				assert.Equal(t, []object{{"name": "b", "x": "here"}}, written)
			} else {
				assert.Empty(t, written)
			}
			assert.Equal(t, object{"name": "b"}, spec[1].Value, "the template is left as it is")
		})
	}
}

func TestAChangeThatCostsMoreThanPlannedIsNotMade(t *testing.T) {
	picky := plan.Kind{Name: "soft", Checks: []plan.Check{plan.NewCheck("zone", func(p plan.Pair[object, object]) (plan.Finding, error) {
		if p.Desired["x"] == "abroad" {
			return plan.Finding{Impact: diff.Replace}, nil
		}
		return plan.Finding{}, nil
	})}}
	p := mustPlan(t, plantest.Case{
		Kinds: []plan.Kind{kinds[4], picky}, Outputs: outputsOf, Previous: pair("cf/a", 1, "soft/b", address, "x"), Desired: pair("cf/a", 2, "soft/b", address, "x"),
	})
	result := p.Run(t.Context(), func(context.Context, plan.Operation) (plan.Done, error) {
		return plan.Done{ID: "new", Outputs: address.Is("abroad")}, nil
	})
	assert.Equal(t, []int{1}, result.Succeeded)
	assert.Equal(t, []int{2, 3}, result.Pending, "the update, and the deletion of the old provider")
}

func TestAFunctionThatMisbehavesHoldsItsResource(t *testing.T) {
	for name, c := range map[string]struct {
		output desired.Output[string]
		fill   func(*object, string)
		want   string
	}{
		"a panic":             {address, func(*object, string) { panic("oh") }, "panic: oh"},
		"another path":        {address, func(v *object, s string) { (*v)["y"] = s }, "writes to y"},
		"an unreadable value": {address, func(v *object, _ string) { (*v)["x"] = func() {} }, "func"},
		"a telling panic":     {password, func(_ *object, s string) { panic(s) }, "panic"},
		"a telling path":      {password, func(v *object, s string) { (*v)[s] = 1 }, "nowhere else"},
	} {
		t.Run(name, func(t *testing.T) {
			user := res("soft/b", object{})
			user.Needs = []desired.Need{desired.Take(key("df/a"), c.output, "x", c.fill)}
			p := plantest.Check(t, plantest.Case{
				Kinds: kinds, Outputs: outputsOf, Previous: resources{res("df/a", 1)}, Desired: resources{res("df/a", 1), user},
				Want: "held soft/b: check-failed",
			})
			assert.Contains(t, p.String(), c.want)
			assert.NotContains(t, p.String(), "hunter")
		})
	}
}

func TestASensitiveOutputIsNeverPrinted(t *testing.T) {
	nested := func(version int, options ...option) resources {
		user := res("df/b", object{}, options...)
		user.Needs = []desired.Need{desired.Take(key("cf/a"), password, "env[*].value", func(v *object, s string) { (*v)["env"] = []object{{"value": s}} })}
		return resources{res("cf/a", version), user}
	}
	withoutProvider := res("soft/b", object{"x": ""}, takes("cf/a", password, "x"))
	withoutProvider.Needs[0].Optional = true
	moved := on("cf/a", func(in *observe.Instance) { in.Outputs = password.Is("hunter 2") })
	for name, c := range map[string]plantest.Case{
		"it moves":                       {Previous: pair("cf/a", 1, "soft/b", password, "x"), Desired: pair("cf/a", 1, "soft/b", password, "x"), Disturb: moved},
		"it will move":                   {Previous: nested(1), Desired: nested(2)},
		"in a larger value":              {Previous: resources{res("cf/a", 1), res("df/b", object{})}, Desired: nested(1)},
		"its optional provider has left": {Previous: pair("cf/a", 1, "soft/b", password, "x"), Desired: resources{res("soft/c", 1), withoutProvider}},
		"in a held change":               {Previous: nested(1, protect), Desired: nested(1, protect), Disturb: moved},
	} {
		t.Run(name, func(t *testing.T) {
			c.Outputs = outputsOf
			p := mustPlan(t, c)
			why := p.Why(c.Desired[1].Key)
			printed := fmt.Sprintf("%v %s %v %+v", p, must(p.MarshalJSON()), why, outputsOf(observe.Instance{})) + string(must(json.Marshal(why)))
			assert.NotEqual(t, plan.Converged, p.Status())
			assert.NotContains(t, printed, "hunter")
		})
	}
}

func TestATokenOfAUserOutlivesACrashAndFitsOneRoot(t *testing.T) {
	spec := func(version int) resources { return pair("cf/a", version, "data/b", address, "x") }
	first := made(build(t, resources{res("cf/a", 1)}, nil, owned))
	first[0].Outputs = address.Is("old")
	world := slices.Concat(first, made(build(t, spec(1), first, owned)))
	token := build(t, spec(2), world, owned).Approvals()
	require.Len(t, token, 1)
	assert.NotEqual(t, token, build(t, spec(3), world, owned).Approvals())
	bound := spec(2)
	needs("bound cf/a")(&bound[1])
	assert.NotEqual(t, token, build(t, bound, world, owned).Approvals(), "a new binding is another change")

	successor := made(build(t, resources{res("cf/a", 2)}, nil, owned))[0]
	successor.ID, successor.Outputs = "new", address.Is("new")
	assert.Equal(t, token, build(t, spec(2), append(world, successor), owned).Approvals())
}

func TestATakeThatCannotWork(t *testing.T) {
	user := func(value any, need desired.Need) desired.Resource {
		return desired.Resource{Key: key("soft/b"), Value: value, Needs: []desired.Need{need}}
	}
	take := func(path string) desired.Need {
		return desired.Take(key("df/a"), address, path, func(*object, string) {})
	}
	for want, spec := range map[string]resources{
		"its value is a int":  {res("df/a", 1), user(1, take("x"))},
		"nil pointer":         {res("df/a", 1), user((*object)(nil), take("x"))},
		"call Take":           {res("df/a", 1), user(object{}, desired.Need{On: key("df/a"), Input: new(desired.Input)})},
		"with a function":     {res("df/a", 1), user(object{}, desired.Take[object](key("df/a"), address, "x", nil))},
		"replica of a set":    {res("df/a", 1, count(1, nil)), user(object{}, take("x"))},
		"a task":              {res("df/a", 1, task), user(object{}, take("x"))},
		"never written":       {res("df/a", 1), res("soft/b", object{}, external, takes("df/a", address, "x"))},
		"the only wildcard":   {res("df/a", 1), user(object{}, take("*.x"))},
		"the path of the out": {res("df/a", 1), user(object{}, take("x["))},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := plantest.Case{Kinds: kinds, Desired: spec}.Plan()
			assert.ErrorIs(t, err, desired.ErrInvalidField)
			assert.ErrorContains(t, err, want)
		})
	}
}

func TestATrackerKnowsThatATemplateIsApplied(t *testing.T) {
	var tracker observe.Tracker
	spec := func(name string) *desired.Spec {
		return must(desired.New(res("df/a", 1), res("soft/b", object{"name": name}, takes("df/a", desired.ID, "x"))))
	}
	tracker.SetDesired(spec("b"))
	must(plan.Build(spec("b"), must(observe.New()))).Run(t.Context(), plan.Tracked(&tracker, time.Now, func(_ context.Context, op plan.Operation) (plan.Done, error) {
		return plan.Done{ID: op.Key.Name}, nil
	}))
	for _, name := range []string{"b", "c"} {
		tracker.SetDesired(spec(name))
		assert.Equal(t, name == "b", tracker.Status()[1].Applied)
	}
}

// withSuccessor returns a world in which user has the outputs of the second of two providers.
func withSuccessor(t *testing.T, spec resources, first, second int) instances {
	world := slices.Concat(made(build(t, resources{res("cf/a", first)}, nil, owned)), made(build(t, resources{res("cf/a", second)}, nil, owned)))
	world[0].ID, world[1].ID = "1", "2"
	return append(world, made(build(t, resources{res("cf/a", second), spec[1]}, world[1:], owned))...)
}

func TestOfTwoEqualProvidersTheOneInUseStays(t *testing.T) {
	spec := pair("cf/a", 1, "df/b", desired.ID, "x")
	assert.Equal(t, "1 delete cf/a#1: duplicate\n", build(t, spec, withSuccessor(t, spec, 1, 1), owned).Compact())
}

func TestARecordAloneShowsThatTheProviderIsNew(t *testing.T) {
	spec := pair("cf/a", 2, "x/b", desired.ID, "x")
	world := withSuccessor(t, spec, 2, 1) // as a crash after the provider's create leaves it
	world[2].Value = nil
	plantest.Check(t, plantest.Case{
		Kinds: []plan.Kind{kinds[4], {Name: "x", Rules: []diff.Rule{diff.Costs(diff.Replace, "x")}}}, Observed: world, Desired: spec, Options: owned,
		Order: []string{"delete x/b < create x/b", "no update"},
	})
}

func TestAWrongPathShowsBeforeTheProviderIsMade(t *testing.T) {
	user := res("soft/b", object{})
	user.Needs = []desired.Need{desired.Take(key("df/a"), address, "Host", func(v *object, s string) { (*v)["host"] = s })}
	assert.Contains(t, build(t, resources{res("df/a", 1), user}, nil, owned).String(), "may write to Host, but writes to host")
}
