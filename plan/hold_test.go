package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

func TestOwnership(t *testing.T) {
	three := resources{res("soft/a", 1), res("soft/b", 1), res("soft/c", 1)}
	unowned := instances{{Key: key("soft/a"), ID: "1", Value: 1}, {Key: key("soft/other"), ID: "2"}}
	table(t, []plantest.Case{{
		Name: "nothing is pruned unless asked", Previous: three, Desired: three[:1], Options: owned,
	}, {
		Name: "pruning against an empty spec is held", Previous: three, Options: prune,
		Want: `
			held soft/a: empty-spec
			held soft/b: empty-spec
			held soft/c: empty-spec`,
	}, {
		Name: "pruning against an empty spec can be allowed", Previous: three,
		Options: plan.Options{Owner: "us", Prune: true, AllowEmpty: true},
		Order:   []string{"delete soft/a | delete soft/b | delete soft/c"},
	}, {
		Name:       "nothing of a kind that could not be listed is created or deleted",
		Previous:   resources{res("df/old", 1)},
		Unobserved: []desired.Key{{Kind: "df"}},
		Desired:    resources{res("df/new", 1), res("soft/user", 1, needs("uses df/new")), res("soft/rest", 1)},
		Options:    prune,
		Want: `
			1 create soft/rest: missing
			held df/"": not-observed
			held df/new: not-observed
			held soft/user: blocked by df/new`,
	}, {
		Name:       "what is not observed still holds what it is bound to",
		Previous:   resources{res("df/net", 1), res("run/app", 1, needs("bound df/net"))},
		Unobserved: keys("run/app"),
		Desired:    resources{res("df/net", 2), res("run/app", 1, needs("bound df/net"))},
		Want: `
			held df/net: blocked by run/app
			held run/app: not-observed`,
	}, {
		Name:     "a disabled resource is not pruned",
		Previous: resources{res("soft/web", 1), res("soft/debug", 1), res("soft/old", 1)},
		Desired:  resources{res("soft/web", 1), res("soft/debug", 2, disabled)},
		Options:  prune,
		Want:     `1 delete soft/old: pruned`,
	}, {
		Name:     "a value that is not known yet holds its dependents, and no prune",
		Previous: resources{res("soft/old", 1)},
		Desired:  resources{res("soft/cfg", 0, unknown), res("soft/app", 1, needs("uses soft/cfg"))},
		Options:  prune,
		Want: `
			1 delete soft/old: pruned
			held soft/app: blocked by soft/cfg
			held soft/cfg: left`,
	}, {
		Name:     "protection outlives the declaration, and holds what is used",
		Previous: resources{res("soft/net", 1), res("soft/db", 1, protect, needs("uses soft/net"))},
		Desired:  resources{res("soft/web", 1)},
		Options:  prune,
		Want: `
			1 create soft/web: missing
			held soft/db: protected
			held soft/net: blocked by soft/db`,
	}, {
		Name:     "an id that is desired is not deleted under an old key",
		Observed: instances{{Key: key("plain/old"), ID: "7", Owner: "us"}, {Key: key("once/new"), ID: "7", Value: 1, Owner: "us"}},
		Desired:  resources{res("once/new", 1)},
		Options:  prune,
	}, {
		Name:     "a claim is freed by a prune",
		Previous: resources{res("df/a", 1, claims("x"))}, Desired: resources{res("df/b", 1, claims("x"))}, Options: prune,
		Want: `
			1 delete df/a: pruned
			2 create df/b after 1: missing`,
	}, {
		Name:     "a claim stays with an object that is renamed",
		Previous: resources{res("df/a", 1, claims("x"))}, Desired: resources{res("df/b", 1, claims("x"), formerly("df/a"))}, Options: prune,
		Want: `1 rename df/b: former-key`,
	}, {
		Name:     "a rename may take a claim, and so waits for it",
		Previous: resources{res("soft/a", 1, claims("a")), res("df/old", 1, claims("b"))},
		Desired:  resources{res("soft/b", 2, claims("b"), formerly("soft/a"))}, Options: prune,
		Order: []string{"delete df/old < rename soft/b < update soft/b"},
	}, {
		Name:     "a claim that nobody gives up holds its taker",
		Previous: resources{res("df/a", 1, claims("x"))}, Desired: resources{res("df/b", 1, claims("x"))}, Options: owned,
		Want: `held df/b: claim-conflict`,
	}, {
		Name:     "an object under each of two keys is held, not deleted",
		Observed: instances{{Key: key("cf/ann"), ID: "1", Value: 1}, {Key: key("cf/amy"), ID: "2", Value: 2}},
		Desired:  resources{res("cf/amy", 1, formerly("cf/ann"))},
		Want:     `held cf/amy: ambiguous`,
	}, {
		Name:     "what is replaced under its former key is deleted by that",
		Previous: resources{res("run/ann", 1)}, Desired: resources{res("run/amy", 2, formerly("run/ann"))},
		Order: []string{"stop run/ann < delete run/ann < create run/amy"},
	}, {
		Name:     "a rename rolls nothing that is bound to it",
		Previous: resources{res("df/a", 1), res("df/app", 1, needs("bound df/a"))},
		Desired:  resources{res("df/b", 1, formerly("df/a")), res("df/app", 1, needs("bound df/b"))},
		Report:   recordsOnly,
		Order:    []string{"rename df/b < stamp df/app", "no delete"},
	}, {
		Name: "what has no owner is not ours", Observed: unowned, Desired: three[:1], Options: prune,
		Want: `held soft/a: foreign`,
	}, {
		Name: "only what is desired is adopted", Observed: unowned, Desired: three[:1],
		Options: plan.Options{Owner: "us", Prune: true, Adopt: true},
		Want:    `1 stamp soft/a: stale-record`,
	}, {
		Name: "another's, or what another controls, is neither adopted nor pruned",
		Observed: instances{
			{Key: key("soft/a"), ID: "1", Owner: "them"}, {Key: key("soft/b"), ID: "2", Owner: "us", Controller: "them"},
			{Key: key("soft/x"), ID: "3", Owner: "them"},
		},
		Desired: three, Options: plan.Options{Owner: "us", Prune: true, Adopt: true},
		Want: `
			1 create soft/c: missing
			held soft/a: foreign
			held soft/b: foreign`,
	}, {
		Name:     "what is retained is forgotten",
		Previous: resources{res("soft/a", 1), res("soft/keep", 1, retain)}, Desired: three[:1], Options: prune,
		Want: `1 forget soft/keep: retained`,
	}, {
		Name:     "what is retained keeps its record while that holds a prune",
		Previous: resources{res("soft/a", 1), res("soft/net", 1), res("soft/keep", 1, retain, needs("bound soft/net"))},
		Desired:  three[:1], Options: prune, Report: recordsOnly,
		Want: `held soft/net: bystander`,
	}})
}

func TestHolds(t *testing.T) {
	app := res("run/app", 1, needs("bound data/vol"))
	abc := func(v int) resources {
		return resources{res("soft/a", v), res("soft/b", v, needs("uses soft/a")), res("soft/c", v), res("soft/old", 1)}
	}
	tangled := func(name, other string) observe.Instance {
		return observe.Instance{Key: key(name), ID: name, Owner: "us", Links: boundTo(other, other)}
	}
	table(t, []plantest.Case{{
		Name:     "data is not deleted without approval, and nothing is stopped for it",
		Previous: resources{res("data/vol", 1), app}, Desired: resources{res("data/vol", 2), app},
		Want: `
			held data/vol: needs-approval
			held run/app: blocked by data/vol`,
	}, {
		Name:     "approved, the dependent goes first and comes last",
		Previous: resources{res("data/vol", 1), app}, Desired: resources{res("data/vol", 2), app}, Approve: keys("data/vol"),
		Order: []string{"delete run/app < delete data/vol < create data/vol < create run/app"},
	}, {
		Name:     "starting what exists is not held",
		Previous: resources{res("data/vol", 1), app}, Disturb: on("run/app", stopped), Desired: resources{res("data/vol", 2), app},
		Order: []string{"start run/app", "no delete"},
	}, {
		Name:     "nor does it wait for what is held down",
		Previous: resources{res("run/db", 1), res("run/web", 1, needs("uses run/db ready"))}, Disturb: stopped,
		Desired: resources{res("run/db", 1), res("run/web", 1, needs("uses run/db ready"))}, Options: plan.Options{Leave: keys("run/db")},
		Want: `
			1 start run/web: run-state
			held run/db: left`,
	}, {
		Name:     "what has lost an attachment that it cannot get back is not started",
		Observed: instances{{Key: key("run/web"), ID: "w", Value: 1, Phase: observe.Stopped, Links: []observe.Link{{On: key("df/net"), Link: desired.Attached, ID: "gone"}}}},
		Desired:  resources{res("df/net", 1, external), res("run/web", 1, needs("attached df/net"))},
		Want: `
			held df/net: unavailable
			held run/web: blocked by df/net`,
	}, {
		Name:     "leaving a key holds what needs it",
		Previous: abc(1), Desired: abc(2)[:3], Options: plan.Options{Leave: keys("soft/a")},
		Want: `
			1 update soft/c: changed
			held soft/a: left
			held soft/b: blocked by soft/a`,
	}, {
		Name:     "a target brings what it needs, and nothing else",
		Previous: abc(1), Desired: abc(2)[:3], Options: plan.Options{Owner: "us", Prune: true, Targets: keys("soft/b")},
		Want: `
			1 update soft/a: changed
			2 update soft/b after 1: changed`,
	}, {
		Name:     "force replaces what has not changed",
		Previous: abc(1), Desired: abc(1), Options: plan.Options{Force: keys("soft/c")},
		Want: `
			1 delete soft/c: forced
			2 create soft/c after 1: forced`,
	}, {
		Name:     "keep ignores divergence, but not a stop",
		Previous: resources{res("run/a", 1)}, Disturb: stopped, Desired: resources{res("run/a", 2)}, Options: plan.Options{Keep: keys("run/a")},
		Want: `1 start run/a: run-state`,
	}, {
		Name:     "what is kept is not started while another has a claim that it had let go of",
		Previous: resources{res("run/a", 1, claims("port"))},
		Disturb:  on("run/a", all(stopped, func(in *observe.Instance) { in.Claims = []string{} })),
		Desired:  resources{res("run/a", 2), res("cf/b", 1, claims("port"))}, Options: plan.Options{Keep: keys("run/a")},
		Want: `
			1 create cf/b: missing
			held run/a: claim-conflict`,
	}, {
		Name:     "what is kept is taken along by an early delete",
		Previous: resources{res("df/a", 1), res("df/b", 1, needs("bound df/a"))},
		Desired:  resources{res("df/a", 2), res("df/b", 2, needs("bound df/a"))},
		Options:  plan.Options{Keep: keys("df/b")},
		Order:    []string{"delete df/b < delete df/a < create df/a < create df/b"},
	}, {
		Name: "and its interrupted swap is finished, not begun again",
		Observed: instances{
			{Key: key("df/a"), ID: "a", Value: 1}, {Key: key("swap/b"), ID: "old", Value: 1, Links: boundTo("df/a", "a")},
			{Key: key("swap/b"), ID: "tmp", Value: 2, Temporary: true, Phase: observe.Stopped, Links: []observe.Link{}},
		},
		Desired: resources{res("df/a", 2), res("swap/b", 2)}, Options: plan.Options{Keep: keys("swap/b")},
		Order: []string{"delete swap/b#old < rename swap/b#tmp", "no create swap/b"},
	}, {
		Name:     "a forbidden change is held, and prunes wait for it",
		Kinds:    []plan.Kind{{Rules: []diff.Rule{diff.Costs(diff.Forbidden, "size")}}},
		Previous: resources{res("x/disk", object{"size": 2}), res("x/old", 1)},
		Desired:  resources{res("x/disk", object{"size": 1})}, Options: prune, Approve: keys("x/disk"),
		Want: `
			held x/disk: forbidden
			held x/old: blocked by x/disk`,
	}, {
		Name:     "an eager prune waits only for what holds it",
		Observed: instances{{Key: key("soft/theirs"), ID: "1", Owner: "them"}},
		Previous: resources{res("soft/old", 1), res("soft/used", 1), res("soft/b", 1, needs("uses soft/used"))},
		Desired:  resources{res("soft/theirs", 1), res("soft/b", 2)},
		Options:  plan.Options{Owner: "us", Prune: true, PruneEagerly: true},
		Order:    []string{"update soft/b | delete soft/old", "update soft/b < delete soft/used"},
	}, {
		Name:    "a missing external holds what needs it, however indirectly",
		Desired: resources{res("soft/x", 0, external), res("soft/a", 1, needs("uses soft/x")), res("soft/b", 1, needs("uses soft/a"))},
		Want: `
			held soft/a: blocked by soft/x
			held soft/b: blocked by soft/a
			held soft/x: unavailable`,
	}, {
		Name:     "an external is bound to and never touched",
		Observed: instances{{Key: key("soft/x"), ID: "x", Value: 9, Owner: "them"}},
		Desired:  resources{res("soft/x", 0, external), res("soft/a", 1, needs("bound soft/x"))}, Options: prune,
		Want: `1 create soft/a: missing`,
	}, {
		Name:     "a bystander holds a replacement",
		Previous: resources{res("df/net", 1), res("df/orphan", 1, needs("attached df/net"))}, Desired: resources{res("df/net", 2)},
		Want: `held df/net: bystander`,
	}, {
		Name:     "a dependent that is left alone holds a replacement that it would stop for",
		Previous: resources{res("df/a", 1), res("run/b", 1, needs("uses df/a restart"))},
		Desired:  resources{res("df/a", 2), res("run/b", 1, needs("uses df/a restart"), disabled)},
		Want:     `held df/a: blocked by run/b`,
	}, {
		Name:     "an unreadable or newer record holds that one resource",
		Observed: instances{{Key: key("soft/a"), ID: "1", Record: "r1{o=us"}, {Key: key("soft/b"), ID: "2", Record: "r2{}"}},
		Desired:  resources{res("soft/a", 1), res("soft/b", 1), res("soft/c", 1)},
		Want: `
			1 create soft/c: missing
			held soft/a: bad-record
			held soft/b: bad-record`,
	}, {
		Name:     "instances that cannot be told apart are held",
		Observed: instances{{Key: key("soft/a"), Value: 1}, {Key: key("soft/a"), Value: 2}},
		Desired:  resources{res("soft/a", 1)},
		Want:     `held soft/a: ambiguous`,
	}, {
		Name:     "instances that are bound to each other are held",
		Observed: instances{tangled("df/a", "df/b"), tangled("df/b", "df/a"), {Key: key("df/c"), ID: "c", Owner: "us"}},
		Options:  plan.Options{Owner: "us", Destroy: true},
		Want: `
			1 delete df/c: destroyed
			held df/a: ambiguous
			held df/b: ambiguous`,
	}})
}

func TestPrunesDoNotWaitForWhatIsLeftAndNotObserved(t *testing.T) {
	table(t, []plantest.Case{{
		Previous: resources{res("df/old", 1)}, Desired: resources{res("soft/a", 1, disabled)}, Unobserved: keys("soft/a"), Options: prune,
		Want: "1 delete df/old: pruned\nheld soft/a: not-observed",
	}})
}

func TestOnlyHoldsThatWaitForAWriteAreTransient(t *testing.T) {
	p := mustPlan(t, plantest.Case{
		Issued: []observe.Issued{{Key: key("df/a")}},
		Desired: resources{
			res("df/a", 1), res("df/b", 1, needs("uses df/a")), res("df/c", 1, needs("uses df/b")),
			res("df/x", 1, external), res("df/y", 1, needs("uses df/x")),
		},
	})
	transient := map[string]bool{}
	for _, h := range p.Held() {
		transient[h.Key.Name] = h.Transient
	}
	assert.Equal(t, map[string]bool{"b": true, "c": true, "x": false, "y": false}, transient)

	document, err := p.MarshalJSON()
	require.NoError(t, err)
	assert.Equal(t, 2, strings.Count(string(document), `"transient":true`))
}

func TestAdoptingIsNoRemedyForAStrangerWithAClaim(t *testing.T) {
	stranger := observe.Instance{Key: key("df/theirs"), ID: "1", Claims: []string{"www"}}
	held := build(t, resources{res("df/ours", 1, claims("www"))}, instances{stranger}, plan.Options{Owner: "us", Adopt: true}).Held()
	require.Len(t, held, 1)
	assert.Contains(t, held[0].Remedy, "remove df/theirs by hand")
}

func TestApprovals(t *testing.T) {
	old := observe.Instance{Key: key("swap/a"), ID: "old", Value: 1}
	b := observe.Instance{Key: key("run/b"), ID: "b", Value: 1, Links: boundTo("swap/a", "old")}
	spec := func(v int) resources {
		return resources{res("swap/a", v, protect), res("run/b", 1, needs("bound swap/a"))}
	}
	held := build(t, spec(2), instances{old, b}, plan.Options{}).Held()
	require.Len(t, held, 2)
	token := held[1].Approval
	assert.Equal(t, held[1].Approval, held[0].Root().Approval)
	assert.Contains(t, held[0].Remedy, token)

	another := old
	another.ID = "another"
	for _, c := range []struct {
		name    string
		spec    resources
		world   instances
		approve bool
	}{
		{"the change that it was given for", spec(2), instances{old, b}, true},
		{"after a crash that followed the temporary create", spec(2), instances{old, {Key: old.Key, ID: "tmp", Value: 2, Temporary: true, Phase: observe.Stopped}}, true},
		{"another value", spec(3), instances{old, b}, false},
		{"another instance", spec(2), instances{another}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			options := plan.Options{Approve: []plan.Approval{token}}
			if p := build(t, c.spec, c.world, options); c.approve {
				assert.Empty(t, p.Held())
				assert.NotContains(t, p.String(), "lifts no hold")
				assert.Contains(t, p.Compact(), "start run/b")
			} else {
				assert.Zero(t, p.Len())
				require.Len(t, p.Warnings(), 1)
				assert.Equal(t, plan.WarnUnusedApproval, p.Warnings()[0].Code)
			}
			plantest.Simulate(t, plantest.Case{Kinds: kinds, Observed: c.world, Desired: c.spec, Options: options})
		})
	}
}

func TestDestroyIsConvergedOnlyWhenAllIsGone(t *testing.T) {
	destroy := plan.Options{Owner: "us", Destroy: true}
	ours := observe.Instance{Key: key("slow/a"), ID: "1", Owner: "us"}
	terminating, theirs := ours, ours
	terminating.Phase, theirs.Owner = observe.Terminating, "them"
	for name, c := range map[string]struct {
		plantest.Case
		want plan.Status
	}{
		"something is there": {plantest.Case{Observed: instances{ours}}, plan.HasWork},
		"it is terminating":  {plantest.Case{Observed: instances{terminating}}, plan.Waiting},
		"a kind is unseen":   {plantest.Case{Unobserved: []desired.Key{{Kind: "slow"}}}, plan.Waiting},
		"a create is unseen": {plantest.Case{Issued: []observe.Issued{{Key: key("slow/b")}}}, plan.Waiting},
		"it is another's":    {plantest.Case{Observed: instances{theirs}}, plan.Converged},
		"nothing is there":   {plantest.Case{}, plan.Converged},
	} {
		c.Desired, c.Options = resources{res("slow/a", 1)}, destroy
		assert.Equal(t, c.want, mustPlan(t, c.Case).Status(), name)
	}
}
