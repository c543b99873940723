package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

func TestWhatAFindingCanAskFor(t *testing.T) {
	for name, c := range map[string]struct {
		finding plan.Finding
		options plan.Options
		text    string
		outcome plan.Outcome
	}{
		"a rewrite":           {finding: plan.Finding{Rewrite: true, Message: "a new manager"}, text: "1  update  x/a  a new manager\n"},
		"a rewrite, and more": {finding: plan.Finding{Rewrite: true, Impact: diff.Restart}, text: "1  restart  x/a  looks\n", outcome: plan.OutcomeRestart},
		"a rewrite of what is kept": {
			finding: plan.Finding{Rewrite: true, Impact: diff.Update}, options: plan.Options{Keep: keys("x/a")},
			text: "nothing to do\nwarning: x/a has a change pending: looks\n",
		},
		"a warning": {finding: plan.Finding{Warning: "has a stray field"}, text: "nothing to do\nwarning: x/a has a stray field\n"},
		"a remedy": {
			finding: plan.Finding{Impact: diff.Forbidden, Message: "it would shrink", Remedy: "ask for more"},
			text:    "-  held  x/a  forbidden: it would shrink (ask for more)\n", outcome: plan.OutcomeUpdate,
		},
	} {
		t.Run(name, func(t *testing.T) {
			check := plan.NewCheck("looks", func(plan.Pair[int, int]) (plan.Finding, error) { return c.finding, nil })
			p := mustPlan(t, plantest.Case{
				Kinds: []plan.Kind{{Stamps: true, Checks: []plan.Check{check}}}, Options: c.options,
				Previous: resources{res("x/a", 1)}, Desired: resources{res("x/a", 1)},
			})
			assert.Equal(t, c.text, p.String())
			assert.Equal(t, c.outcome, p.Outcome(key("x/a")))
		})
	}
}

func TestWhatAnInstanceCanSayOfItsOwner(t *testing.T) {
	doubted := func(in *observe.Instance) { in.Doubt = "its label may have been copied" }
	retained := func(in *observe.Instance) { in.Retained = true }
	both, other := resources{res("df/a", 1), res("df/b", 1)}, resources{res("df/b", 1)}
	table(t, []plantest.Case{
		{Name: "a doubt holds a prune", Previous: both, Desired: other, Options: prune, Disturb: on("df/a", doubted), Want: "held df/a: needs-approval"},
		{Name: "until it is approved", Previous: both, Desired: other, Options: prune, Disturb: on("df/a", doubted), Approve: keys("df/a"), Want: "1 delete df/a: pruned"},
		{Name: "what is doubted is not forgotten", Previous: both, Desired: other, Options: prune, Disturb: on("df/a", all(doubted, retained))},
		{Name: "retained live", Previous: both, Desired: other, Options: prune, Disturb: retained, Want: "1 forget df/a: retained"},
		{Name: "and not replaced", Previous: other, Desired: resources{res("df/b", 2)}, Options: prune, Disturb: retained, Want: "held df/b: protected"},
		{
			Name:     "a stranger does not use what the spec names for its key",
			Previous: other, Observed: instances{{Key: key("df/a"), ID: "theirs"}},
			Desired: resources{res("df/b", 1), res("df/a", 1, needs("uses df/b"))}, Options: plan.Options{Owner: "us", Destroy: true},
			Want: "1 delete df/b: destroyed",
		},
	})
}

func TestADoubtedRecordIsRewritten(t *testing.T) {
	spec := resources{res("df/a", 1)}
	plantest.Check(t, plantest.Case{
		Kinds: kinds, Previous: spec, Desired: spec, Disturb: func(in *observe.Instance) { in.Doubt = "it has no mark" },
		Want: "1 stamp df/a: stale-record",
	})
}

func TestACheckCanRefuseTheSnapshot(t *testing.T) {
	refuses := plan.NewCheck("whole", func(p plan.Pair[int, int]) (plan.Finding, error) {
		return plan.Finding{}, &observe.Error{Key: p.Instance.Key, Err: observe.ErrInvalidInstance}
	})
	_, err := plantest.Case{Kinds: []plan.Kind{{Checks: []plan.Check{refuses}}}, Observed: instances{{Key: key("x/a")}}, Desired: resources{res("x/a", 1)}}.Plan()
	assert.ErrorIs(t, err, observe.ErrInvalidInstance)
}

func TestWaves(t *testing.T) {
	waves := func(in *observe.Instance) { in.Wave = map[string]int8{"object": 1, "operator": 2}[in.Key.Name] }
	destroy := plan.Options{Owner: "us", Destroy: true}
	table(t, []plantest.Case{{
		Name:     "a wave is gone before the next is deleted",
		Previous: resources{res("slow/object", 1), res("df/operator", 1), res("df/other", 1)}, Disturb: waves, Options: destroy,
		Order: []string{"await slow/object gone < delete df/operator", "delete df/other | delete slow/object"},
	}, {
		Name:     "and holds the next while it is held",
		Previous: resources{res("data/object", 1), res("df/operator", 1), res("df/other", 1)}, Disturb: waves, Options: destroy,
		Want: "1 delete df/other: destroyed\nheld data/object: needs-approval\nheld df/operator: blocked by data/object",
	}, {
		Name:     "a link comes first",
		Previous: resources{res("df/object", 1), res("df/operator", 1, needs("uses df/object"))}, Disturb: waves, Options: destroy,
		Order: []string{"delete df/operator < delete df/object"},
	}, {
		Name:     "what stays takes no part",
		Previous: resources{res("df/object", 1), res("df/operator", 1)}, Desired: resources{res("df/object", 1)}, Disturb: waves, Options: prune,
		Want: "1 delete df/operator: pruned",
	}})
}
