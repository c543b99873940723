package plan_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/cmpcheck"
	"github.com/reconplan/reconplan/plan/plantest"
)

func recordOf(t *testing.T, v object, rules ...diff.Rule) string {
	t.Helper()
	compiled, err := diff.Compile(rules...)
	require.NoError(t, err)
	hasher := hash.Hasher{Rules: compiled}
	digest, err := hasher.Sum(v)
	require.NoError(t, err)
	return observe.Record{Digest: digest, RulesID: hasher.ID()}.String()
}

func firstOperation(p *plan.Plan) (op plan.Operation) {
	for op = range p.Operations() {
		break
	}
	return op
}

func TestDecisionTable(t *testing.T) {
	want, more, other := object{"a": 1}, object{"a": 1, "b": 1}, object{"a": 2}
	matching, stale, foreign := recordOf(t, want), recordOf(t, more), recordOf(t, more, diff.Ignore("z"))
	for _, c := range []struct {
		name  string
		in    observe.Instance
		rules []diff.Rule
		plan  string
		says  string
	}{
		{"the digest matches, and there is no live value", observe.Instance{Record: matching}, nil, "", ""},
		{"the digest matches, and a live field is not ours", observe.Instance{Record: matching, Value: more}, nil, "", ""},
		{"the digest matches, and a stated field has drifted", observe.Instance{Record: matching, Value: other}, nil, "delete x/a: drifted", "a: 2 → 1"},
		{"the digest matches, and an exact field has appeared", observe.Instance{Record: matching, Value: more}, []diff.Rule{diff.Exact("**")}, "delete x/a: drifted", "b: removed 1"},
		{"the digest differs, and the applied value shows a removal", observe.Instance{Record: stale, Value: more, Applied: more}, nil, "delete x/a: changed", "b: removed 1"},
		{"the digest differs, and only the applied value is known", observe.Instance{Record: stale, Applied: more}, nil, "delete x/a: changed", "b: removed 1"},
		{"the digest differs, and the applied value shows nothing", observe.Instance{Record: stale, Value: want, Applied: more}, nil, "stamp x/a: stale-record", ""},
		{"the digest differs, so the applied value is not the last one", observe.Instance{Record: stale, Applied: want}, nil, "delete x/a: changed", "has changed"},
		{"the digest differs, and exact rules show nothing", observe.Instance{Record: stale, Value: want}, []diff.Rule{diff.Exact("**")}, "stamp x/a: stale-record", ""},
		{"the digest differs, and exact rules cannot see all", observe.Instance{Record: stale, Value: want}, []diff.Rule{diff.Exact("**"), diff.WriteOnly("b")}, "delete x/a: changed", "has changed"},
		{"the digest differs, and nothing shows what was removed", observe.Instance{Record: stale, Value: more}, nil, "delete x/a: changed", "has changed"},
		{"the digest differs, and nothing else is known", observe.Instance{Record: stale}, nil, "delete x/a: changed", "has changed"},
		{"the digest has other rules, and the applied value is as desired", observe.Instance{Record: foreign, Applied: want}, nil, "stamp x/a: stale-record", ""},
		{"the digest has other rules, and the live value agrees", observe.Instance{Record: foreign, Value: more}, nil, "stamp x/a: stale-record", ""},
		{"there is no digest, and a stamp would vouch for what is never read back", observe.Instance{Value: object{}}, []diff.Rule{diff.WriteOnly("a")}, "update x/a: stale-record", ""},
		{"there is no digest, and the live value differs", observe.Instance{Value: other}, nil, "delete x/a: changed", "a: 2 → 1"},
		{"there is no digest and no live value", observe.Instance{}, nil, "stamp x/a: stale-record", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.in.Key = key("x/a")
			p := mustPlan(t, plantest.Case{
				Kinds:    []plan.Kind{{Impact: diff.Replace, Stamps: true, Rules: c.rules}},
				Observed: instances{c.in}, Desired: resources{res("x/a", want)},
			})
			line, _, _ := strings.Cut(strings.TrimPrefix(p.Compact(), "1 "), "\n")
			assert.Equal(t, c.plan, line)
			assert.Contains(t, firstOperation(p).Reason.Message, c.says)
			assert.Equal(t, c.plan == "" || strings.HasPrefix(c.plan, "stamp"), p.Outcome(c.in.Key) == plan.OutcomeNone)
		})
	}
}

func TestRulesInPlans(t *testing.T) {
	planOf := func(was, now object, disturb func(*observe.Instance), rules ...diff.Rule) *plan.Plan {
		c := plantest.Case{Kinds: []plan.Kind{{Rules: rules}}, Previous: resources{res("x/a", was)}, Desired: resources{res("x/a", now)}, Disturb: disturb}
		plantest.Simulate(t, c)
		return mustPlan(t, c)
	}
	live := func(v object) func(*observe.Instance) { return func(in *observe.Instance) { in.Value = v } }

	t.Run("a create-only path is kept by an update", func(t *testing.T) {
		p := planOf(object{"image": "a", "replicas": 2}, object{"image": "b", "replicas": 2}, live(object{"image": "a", "replicas": 9}), diff.CreateOnly("replicas"))
		op := firstOperation(p)
		assert.Equal(t, `image: "a" → "b"`, op.Reason.Changes.String())
		assert.Equal(t, []diff.Path{{{Name: "replicas"}}}, op.KeepPaths)
	})
	t.Run("a deferred change is pending, and goes with the next", func(t *testing.T) {
		rule := diff.Costs(diff.Deferred, "note")
		p := planOf(object{"image": "a", "note": 1}, object{"image": "a", "note": 2}, nil, rule)
		assert.Equal(t, plan.Converged, p.Status())
		require.Len(t, p.Warnings(), 1)
		assert.Equal(t, "x/a has a change pending: note: 1 → 2", p.Warnings()[0].String())

		p = planOf(object{"image": "a", "note": 1}, object{"image": "b", "note": 2}, nil, rule)
		assert.Len(t, firstOperation(p).Reason.Changes, 2)
		assert.Empty(t, p.Warnings())
	})
	t.Run("so does the update that rewrites a record, within the budget", func(t *testing.T) {
		c := plantest.Case{
			Kinds:    []plan.Kind{{Rules: []diff.Rule{diff.Costs(diff.Deferred, "note")}}},
			Previous: resources{res("x/a", object{"note": 1}, count(2, oneByOne))},
			Desired:  resources{res("x/a", object{"note": 2}, count(2, oneByOne), protect)},
			Order:    []string{"update x/a[1] < await x/a[1] ready < update x/a[2]"},
		}
		assert.Equal(t, "note: 1 → 2", firstOperation(plantest.Check(t, c)).Reason.Changes.String())
		plantest.Simulate(t, c)

		c.Options.Keep, c.Order = keys("x/a"), nil
		plantest.Check(t, c)

		c.Options.Keep, c.Desired[0].Replicas.Rollout = nil, surge // it would take a replacement, so both wait
		plantest.Check(t, c)
	})
	t.Run("a restart keeps create-only paths too", func(t *testing.T) {
		p := planOf(object{"image": "a", "n": 1}, object{"image": "b", "n": 1}, nil, diff.CreateOnly("n"), diff.Costs(diff.Restart, "image"))
		assert.Equal(t, plan.OutcomeRestart, p.Outcome(key("x/a")))
		assert.Equal(t, []diff.Path{{{Name: "n"}}}, firstOperation(p).KeepPaths)
	})
	t.Run("a rewritten path compares with what was applied", func(t *testing.T) {
		rewritten, rule := live(object{"image": "mirror/pg:1"}), diff.AppliedOnly("image")
		assert.Zero(t, planOf(object{"image": "hub/pg:1"}, object{"image": "hub/pg:1"}, rewritten, rule).Len())
		assert.Equal(t, 1, planOf(object{"image": "hub/pg:1"}, object{"image": "hub/pg:2"}, rewritten, rule).Len())
	})
	t.Run("a replacement names the field that calls for it", func(t *testing.T) {
		p := planOf(object{"a": 1, "b": 1, "c": 1, "d": 1, "zone": 1}, object{"a": 2, "b": 2, "c": 2, "d": 2, "zone": 2}, nil, diff.Costs(diff.Replace, "zone"))
		assert.Equal(t, "zone: 1 → 2; a: 1 → 2; b: 1 → 2; 2 more", firstOperation(p).Reason.Message)
	})
	t.Run("stated emptiness is a value", func(t *testing.T) {
		p := planOf(object{"backends": []string{"a"}}, object{"backends": []string{}}, nil)
		assert.Equal(t, "1 update x/a: changed\n", p.Compact())
	})
}

func TestChecks(t *testing.T) {
	check := func(name string, f plan.Finding, err error) plan.Check {
		return plan.NewCheck(name, func(plan.Pair[int, int]) (plan.Finding, error) { return f, err })
	}
	var (
		passes   = check("passes", plan.Finding{}, nil)
		restarts = check("restarts", plan.Finding{Impact: diff.Restart, Message: "asked to"}, nil)
		updates  = check("updates", plan.Finding{Impact: diff.Update}, nil)
		repairs  = check("repairs", plan.Finding{Impact: diff.Replace, Repair: true}, nil)
		fails    = check("fails", plan.Finding{}, errors.New("no answer"))
		panics   = plan.NewCheck("panics", func(plan.Pair[int, int]) (plan.Finding, error) { panic("oops") })
		mistyped = plan.NewCheck("mistyped", func(plan.Pair[string, int]) (plan.Finding, error) { return plan.Finding{}, nil })
	)
	for _, c := range []struct {
		name    string
		checks  []plan.Check
		options plan.Options
		line    string
	}{
		{"judged by checks alone", []plan.Check{passes}, plan.Options{}, "nothing to do"},
		{"all findings, in order", []plan.Check{updates, passes, restarts}, plan.Options{}, "1  restart  x/a  updates; asked to"},
		{"a failure hides no finding", []plan.Check{fails, updates}, plan.Options{}, `1  update  x/a  updates` + "\n" + `warning: x/a could not be fully checked: check "fails": no answer`},
		{"a failure alone holds", []plan.Check{passes, fails}, plan.Options{}, `check-failed: check "fails": no answer`},
		{"so does a panic", []plan.Check{panics}, plan.Options{}, `check-failed: check "panics": panic: oops`},
		{"and a wrong type", []plan.Check{mistyped}, plan.Options{}, "the desired value is a int, not a string"},
		{"keep ignores a finding", []plan.Check{updates}, plan.Options{Keep: keys("x/a")}, "nothing to do"},
		{"but not a repair", []plan.Check{repairs}, plan.Options{Keep: keys("x/a")}, "1  delete"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := mustPlan(t, plantest.Case{
				Kinds: []plan.Kind{{Checks: c.checks, ChecksOnly: true}}, Options: c.options,
				Observed: instances{{Key: key("x/a"), Value: 1}}, Desired: resources{res("x/a", 2)},
			})
			assert.Contains(t, p.String(), c.line)
		})
	}
}

func TestOneResourceCanBeJudgedByChecksAlone(t *testing.T) {
	var seen plan.Pair[int, int]
	planner, err := plan.New(plan.Kind{Checks: []plan.Check{plan.NewCheck("looks", func(p plan.Pair[int, int]) (plan.Finding, error) {
		seen = p
		return plan.Finding{}, nil
	})}})
	require.NoError(t, err)
	verdict, err := planner.Compare(desired.Resource{Value: 1, ChecksOnly: true}, observe.Instance{Value: 2, Applied: 3})
	require.NoError(t, err)
	assert.Zero(t, verdict)
	assert.Equal(t, []int{1, 2, 3}, []int{seen.Desired, seen.Live, seen.Applied})
}

type counted struct{ reads *int }

func (c counted) MarshalJSON() ([]byte, error) {
	if c.reads != nil {
		*c.reads++
	}
	return []byte("1"), nil
}

func TestASpecRemembersItsDigests(t *testing.T) {
	var reads int
	spec, err := desired.New(res("x/a", counted{&reads}))
	require.NoError(t, err)
	for _, wantsReads := range []bool{true, false} {
		reads = 0
		_, err := plan.Build(spec, new(observe.Snapshot))
		require.NoError(t, err)
		assert.Equal(t, wantsReads, reads > 0)
	}
}

func TestCompare(t *testing.T) {
	type login struct {
		User     string `json:"user"`
		Password string `json:"password"`
	}
	type config struct {
		Ports  []int             `json:"ports"`
		Logins []login           `json:"logins"`
		Labels map[string]string `json:"labels"`
	}
	planner, err := plan.New(plan.Kind{
		ChecksOnly: true, Rules: []diff.Rule{diff.Sensitive("logins[*].password")},
		Checks: []plan.Check{
			cmpcheck.New[config]("cmp", diff.Restart, cmpopts.SortSlices(func(a, b int) bool { return a < b })),
			plan.NewCheck("fails", func(plan.Pair[config, config]) (plan.Finding, error) { return plan.Finding{}, errors.ErrUnsupported }),
		},
	})
	require.NoError(t, err)
	verdict, err := planner.Compare(
		res("x/a", config{[]int{1, 2}, []login{{"ann", "hunter2"}}, map[string]string{"a/b": "1"}}),
		observe.Instance{Value: config{[]int{2, 1}, []login{{"ann", "hunter1"}}, map[string]string{}}},
	)
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.Equal(t, diff.Restart, verdict.Impact)
	assert.Equal(t, "cmp", verdict.Findings[0].Check)
	assert.Equal(t, "logins[0].password: changed (sensitive)\nlabels.a/b: added \"1\"", verdict.Changes().String())
}

func TestCompareSeesTheMember(t *testing.T) {
	var seen desired.Resource
	planner, err := plan.New(plan.Kind{Checks: []plan.Check{plan.NewCheck("looks", func(p plan.Pair[int, int]) (plan.Finding, error) {
		seen = p.Resource
		return plan.Finding{}, nil
	})}})
	require.NoError(t, err)
	set := res("x/a", 1, claims("all"))
	set.Replicas = &desired.Replicas{Members: []desired.Member{{Ordinal: 1}, {Ordinal: 2, Value: 2, Data: "mine", Claims: []string{"own"}}}}
	_, err = planner.Compare(set, observe.Instance{Ordinal: 2})
	require.NoError(t, err)
	set.Value, set.Data, set.Claims = 2, "mine", []string{"all", "own"}
	assert.Equal(t, set, seen)
}

func TestCompareReportsWhatBuildWould(t *testing.T) {
	panics := &desired.Replicas{Count: 1, Claims: func(int) []string { panic("oops") }}
	for name, c := range map[string]struct {
		resource desired.Resource
		record   string
		is       error
	}{
		"claims that panic":           {resource: desired.Resource{Key: key("x/a"), Replicas: panics}, is: desired.ErrInvalidReplicas},
		"a value that cannot be read": {resource: res("x/a", func() {}), is: diff.ErrUnsupported},
		"a newer record":              {resource: res("x/a", 1), record: "r2{}", is: observe.ErrNewerRecord},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := new(plan.Planner).Compare(c.resource, observe.Instance{Ordinal: 1, Record: c.record})
			assert.ErrorIs(t, err, c.is)
		})
	}
}

func TestKeepWritesNothingThatItIgnores(t *testing.T) {
	hung := plan.NewCheck("hung", func(plan.Pair[object, object]) (plan.Finding, error) {
		return plan.Finding{Impact: diff.Restart, Repair: true}, nil
	})
	for name, c := range map[string]struct {
		kind plan.Kind
		want string
	}{
		"a repair cannot write what is forbidden": {plan.Kind{Impact: diff.Forbidden, Checks: []plan.Check{hung}}, "held x/a: forbidden"},
		"a repair takes a replacement along": {
			plan.Kind{Impact: diff.Replace, SyncDelete: true, Checks: []plan.Check{hung}}, "1 delete x/a: changed\n2 create x/a after 1: changed",
		},
		"adopting writes no password": {kind: plan.Kind{Stamps: true, Rules: []diff.Rule{diff.WriteOnly("v")}}},
	} {
		t.Run(name, func(t *testing.T) {
			plantest.Check(t, plantest.Case{
				Kinds: []plan.Kind{c.kind}, Options: plan.Options{Owner: "us", Adopt: true, Keep: keys("x/a")},
				Observed: instances{{Key: key("x/a"), Value: object{"v": 1}}}, Desired: resources{res("x/a", object{"v": 2})}, Want: c.want,
			})
		})
	}
}

func TestNothingIsDeletedForACreateWhoseDigestFails(t *testing.T) {
	plantest.Check(t, plantest.Case{
		Kinds:    []plan.Kind{{Digest: func(plan.Subject) (hash.Digest, error) { return "", errors.ErrUnsupported }}},
		Observed: instances{{Key: key("x/old"), Claims: []string{"80"}}}, Desired: resources{res("x/new", 1, claims("80"))},
		Options: plan.Options{OwnsAll: true, Prune: true},
		Want:    "held x/new: check-failed\nheld x/old: blocked by x/new",
	})
}

func TestOwnDigestNamesWhatIsBound(t *testing.T) {
	own := plan.Kind{Name: "own", SyncDelete: true, Record: plan.WriteOnce, Digest: func(s plan.Subject) (hash.Digest, error) {
		return hash.Digest(s.Resource.Value.(string) + "@" + s.Links[0].ID), nil
	}}
	spec := resources{res("df/a", 1), res("own/b", "v", needs("bound df/a"))}
	c := plantest.Case{Kinds: append([]plan.Kind{own}, kinds...), Desired: spec, Report: func(in *observe.Instance) { in.Value = nil }}
	c.Finally = func(_ *plan.Plan, world []observe.Instance) error {
		var record observe.Record
		require.NoError(t, record.Parse(world[1].Record))
		assert.Equal(t, hash.Digest("v@"+world[0].ID), record.Digest)
		return nil
	}
	plantest.Simulate(t, c)
}

func TestInvalidInput(t *testing.T) {
	type opaque struct{ secret int }
	empty, _ := observe.New()
	for _, c := range []struct {
		name    string
		spec    resources
		options plan.Options
		is      error
		says    string
	}{
		{"a value that cannot be read", resources{res("x/a", object{"f": opaque{secret: 1}})}, plan.Options{}, diff.ErrOpaque, "x/a: cannot read f:"},
		{"every such value", resources{res("x/a", func() {}), res("x/b", make(chan int))}, plan.Options{}, diff.ErrUnsupported, "x/b: cannot read"},
		{"a restart of what cannot stop", resources{res("x/a", 1), res("x/b", 1, needs("uses x/a restart"))}, plan.Options{}, desired.ErrInvalidField, "not Startable"},
		{"members that cannot surge", resources{res("x/a", 1, members(surge, ""))}, plan.Options{}, desired.ErrInvalidReplicas, "can never move"},
		{"claims that panic", resources{{Key: key("x/a"), Replicas: &desired.Replicas{Count: 2, Claims: func(int) []string { panic("oops") }}}}, plan.Options{}, desired.ErrInvalidReplicas, "x/a: invalid replicas: Claims: panic: oops"},
		{"a prune without an owner", nil, plan.Options{Prune: true}, plan.ErrInvalidOptions, "need an Owner"},
		{"a destroy without an owner", nil, plan.Options{Destroy: true}, plan.ErrInvalidOptions, "need an Owner"},
		{"forced and kept", nil, plan.Options{Force: keys("x/a"), Keep: keys("x/a")}, plan.ErrInvalidOptions, "x/a is in more than one"},
	} {
		t.Run(c.name, func(t *testing.T) {
			spec, err := desired.New(c.spec...)
			require.NoError(t, err)
			for range 2 { // the second time, the spec remembers
				_, err = new(plan.Planner).Build(spec, empty, c.options)
				require.ErrorIs(t, err, c.is)
				assert.ErrorContains(t, err, c.says)
			}
		})
	}

	_, err := plan.Build(new(desired.Spec), nil)
	require.ErrorIs(t, err, plan.ErrInvalidOptions, "no snapshot is not an empty one")
	p, err := plan.Build(new(desired.Spec), new(observe.Snapshot))
	require.NoError(t, err)
	assert.Equal(t, plan.Converged, p.Status())

	for says, kinds := range map[string][]plan.Kind{
		"given twice":           {{Name: "a"}, {Name: "a"}},
		"offset 2":              {{Rules: []diff.Rule{diff.Ignore("a..b")}}},
		"can be stamped":        {{Stamps: true, Record: plan.WriteOnce}},
		"a name and a function": {{Checks: []plan.Check{{}}}},
	} {
		_, err := plan.New(kinds...)
		require.ErrorIs(t, err, plan.ErrInvalidKind)
		assert.ErrorContains(t, err, says)
	}
}
