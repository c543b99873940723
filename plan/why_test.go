package plan_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/scenario"
	"github.com/reconplan/reconplan/plan/internal/schedule"
	"github.com/reconplan/reconplan/plan/plantest"
)

func cascade(version int) resources {
	return resources{
		res("df/net", object{"cidr": version}), res("df/vm", 1, needs("bound df/net")),
		res("data/db", 1, needs("bound df/vm")), res("soft/idle", 1, needs("uses data/db")), res("soft/app", version, needs("uses soft/idle")),
	}
}

func ExamplePlan_Why() {
	p := must(plantest.Case{Kinds: kinds, Previous: cascade(1), Desired: cascade(2)}.Plan())
	fmt.Print(p.Why(key("data/db")))

	preview := must(p.Approved(p.Approvals()...))
	fmt.Print(preview.Why(key("soft/app")))
	// Output:
	// held data/db: needs-approval: data/db stores data, and would be deleted: the binding to df/vm changes
	//   would replace data/db: the binding to df/vm changes
	//     because of replace df/vm: the binding to df/net changes
	//     because of replace df/net: cidr: 1 → 2
	//   remedy: approve delete-ltl2p34nv2wau44k
	// update soft/app: 1 → 2
	// operation 7, update soft/app, waits for
	//   6 create data/db: soft/app needs data/db, through soft/idle (needs-first)
}

func TestAForeignHoldShowsWhatAdoptingWouldDo(t *testing.T) {
	for want, value := range map[string]int{"adopting would replace it: 1 → 2": 2, "adopting would change nothing but the record": 1} {
		p := build(t, resources{res("df/a", value)}, instances{{Key: key("df/a"), ID: "1", Value: 1}}, owned)
		assert.Contains(t, p.String(), want)
		assert.Equal(t, p.Outcome(key("df/a")), p.Held()[0].Change.Outcome)
	}
}

func TestNoPromiseIsMadeOfAdoptingOneOfSeveral(t *testing.T) {
	world := append(made(build(t, resources{res("df/old", 1)}, nil, owned)), observe.Instance{Key: key("df/a"), ID: "1", Value: 1})
	p := build(t, resources{res("df/a", 1, formerly("df/old")), res("df/b", 1, needs("uses df/a"))}, world, owned)
	assert.NotContains(t, p.String(), "adopting would")
	assert.Contains(t, p.Why(key("df/b")).String(), "remedy for df/a: ")
}

func TestAHoldInJSONHasItsChangeAndTheRoot(t *testing.T) {
	var document struct {
		Held []struct{ Change, RootChange json.RawMessage }
	}
	p := mustPlan(t, plantest.Case{Previous: cascade(1), Desired: cascade(2)})
	require.NoError(t, json.Unmarshal(must(p.MarshalJSON()), &document))
	assert.JSONEq(t, `{"key": "data/db", "instance": "db-5", "outcome": "replace",
		"reason": {"code": "rebound", "message": "the binding to df/vm changes", "cause": "df/vm"}}`, string(document.Held[0].Change))
	assert.JSONEq(t, `{"key": "df/net", "instance": "net-1", "outcome": "replace", "reason": {"code": "changed", "message": "cidr: 1 → 2",
		"changes": [{"path": "cidr", "pointer": "/cidr", "from": 1, "to": 2, "impact": "replace"}]}}`, string(document.Held[0].RootChange))
}

func TestQuestionsWithNoAnswer(t *testing.T) {
	for _, p := range []*plan.Plan{new(plan.Plan), build(t, resources{res("df/a", 1)}, nil, owned)} {
		assert.Equal(t, "nothing is planned for df/x\n", p.Why(key("df/x")).String())
		assert.Empty(t, slices.Concat(p.Waits(-1), p.Waits(0), p.Waits(1), p.Waits(2)))
		assert.Same(t, p, must(p.Approved("delete-x")))
	}
}

func TestALongChainIsExplainedInFewLines(t *testing.T) {
	chain := func(version int) resources {
		spec := resources{res("df/0", version)}
		for i := range 100 {
			spec = append(spec, res(fmt.Sprint("df/", i+1), 1, needs(fmt.Sprint("bound df/", i))))
		}
		return spec
	}
	text := mustPlan(t, plantest.Case{Previous: chain(1), Desired: chain(2)}).Why(key("df/100")).String()
	assert.Contains(t, text, "because of 91 more, and\n  because of replace df/0: 1 → 2\n")
	assert.Less(t, strings.Count(text, "\n"), 20)
}

func TestAPlanCanBeQuestionedFromManyGoroutines(t *testing.T) {
	p := mustPlan(t, plantest.Case{Previous: cascade(1), Desired: append(cascade(2), res("run/x", 1))})
	answers := make([]string, 4)
	var group sync.WaitGroup
	for i := range answers {
		group.Go(func() {
			answers[i] = fmt.Sprint(p.Why(key("data/db")), p.Why(key("run/x")), must(p.Approved(p.Approvals()...)))
		})
	}
	group.Wait()
	assert.Len(t, slices.Compact(answers), 1)
}

// passedOn has the reasons that only ever follow from a change to another resource.
var passedOn = map[plan.ReasonCode]bool{plan.ReasonPaused: true, plan.ReasonNeeded: true}

func TestGeneratedPlansExplainThemselves(t *testing.T) {
	cases, first := scenario.Seeds(t, quickCases)
	rules, longest := map[plan.Rule]int{}, 0
	for seed := first; seed < first+cases; seed++ {
		c := scenario.Generate(seed)
		p := must(c.Plan())
		leadsToRoot := func(change *plan.Change) {
			for length := 1; ; length, change = length+1, change.Cause {
				require.NotZero(t, change.Reason.Code, "seed %d", seed)
				require.NotEmpty(t, change.Reason.Message, "seed %d: %v", seed, change)
				require.Less(t, length, 20, "seed %d: the chain has no end", seed)
				if longest = max(longest, length); change.Cause == nil {
					// A root names another resource only if the plan does not replace that.
					on := change.Reason.Cause
					r, _ := must(desired.New(c.Desired...)).Get(change.Key)
					needed := slices.ContainsFunc(r.Needs, func(n desired.Need) bool { return n.On == on })
					require.False(t, needed && p.Outcome(on) == plan.OutcomeReplace, "seed %d: %v", seed, change)
					require.False(t, passedOn[change.Reason.Code], "seed %d: %v", seed, change)
					return
				}
				require.Equal(t, change.Reason.Cause, change.Cause.Key, "seed %d", seed)
				require.Same(t, cmp.Or(change.Cause.Root, change.Cause), change.Root, "seed %d", seed)
			}
		}
		for op := range p.Operations() {
			waits := p.Waits(op.ID)
			require.Len(t, waits, len(op.After), "seed %d", seed)
			for i, w := range waits {
				rules[w.Rule]++
				require.Equal(t, op.After[i], w.For.ID)
				if w.Rule == "one-at-a-time" { // which is also what a missing rule would be taken for
					require.Equal(t, [2]any{op.Key.Kind, op.InstanceID}, [2]any{w.For.Key.Kind, w.For.InstanceID}, "seed %d: %v", seed, w)
				}
			}
			if op.Action != plan.Join {
				changes := p.Why(op.Key).Changes
				require.True(t, slices.ContainsFunc(changes, func(c *plan.Change) bool { return c.Ordinal == op.Ordinal }), "seed %d: %v", seed, op)
				for _, change := range changes {
					leadsToRoot(change)
				}
			}
		}
		for _, h := range p.Held() {
			require.NotEqual(t, plan.HoldBlocked, h.Root().Code, "seed %d: %v", seed, h)
			// What lacks an output cannot be judged, so no change to it is known.
			if h.Code == plan.HoldBlocked && c.Outputs == nil || h.Approval != "" && h.Code != plan.HoldAmbiguous {
				require.NotNil(t, h.Change, "seed %d: %v", seed, h)
			}
			if h.Change != nil {
				leadsToRoot(h.Change)
			}
		}
	}
	if cases >= quickCases {
		assert.Len(t, rules, int(schedule.Rules)-2, "all but early-deletes, which has no edges, and waves: %v", rules)
		assert.Greater(t, longest, 3)
	}
}

func TestRemediesInTheCallersWords(t *testing.T) {
	spec := func(v int) resources {
		return resources{res("data/a", v), res("data/b", v), res("soft/c", v, needs("uses data/b"))}
	}
	p := build(t, spec(2), made(build(t, spec(1), nil, owned)), owned)
	tokens := p.Approvals()
	reworded := p.WithRemedies(func(h plan.Hold) string { return "please " + h.Remedy }).WithRemedies(func(h plan.Hold) string { return h.Remedy + "!" })
	remedies := func(p *plan.Plan) (all []string) {
		for _, h := range p.Held() {
			all = append(all, h.Remedy)
			assert.NotNil(t, h.Change)
		}
		return all
	}
	a, b := "approve "+string(tokens[0]), "approve "+string(tokens[1])
	assert.Equal(t, []string{"please " + a + "!", "please " + b + "!", "please " + b + "!"}, remedies(reworded))
	assert.Equal(t, []string{"please " + b + "!", "please " + b + "!"}, remedies(must(reworded.Approved(tokens[0]))))
	assert.Equal(t, []string{a, b, b}, remedies(p), "the first plan stays as it was")
	assert.Equal(t, p.Compact(), reworded.Compact())
}

func TestAHoldOnAReplicaThatIsOnlyDetachedSaysSo(t *testing.T) {
	spec := func(v int) resources {
		return resources{res("df/net", v), res("soft/web", 1, count(2, oneByOne), needs("attached df/net"))}
	}
	p := mustPlan(t, plantest.Case{Previous: spec(1), Desired: spec(2)})
	require.NotEmpty(t, p.Approvals())
	for _, h := range p.Held() {
		if h.Approval != "" {
			assert.Equal(t, plan.ReasonRelinked, h.Change.Reason.Code, h)
		}
	}
}
