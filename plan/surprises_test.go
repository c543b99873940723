package plan_test

import (
	"context"
	"errors"
	"slices"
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

// These tests are about deletions that nobody asked for.

func TestAdoptingDeletesNoStranger(t *testing.T) {
	stranger := func(id string, ordinal, value int) observe.Instance {
		return observe.Instance{Key: key("cf/a"), ID: id, Ordinal: ordinal, Value: value, Health: observe.Ready}
	}
	ours := stranger("ours", 0, 1)
	ours.Owner = "us"
	adopt, one := plan.Options{Owner: "us", Adopt: true}, resources{res("cf/a", 1)}
	table(t, []plantest.Case{{
		Name: "two under one key", Observed: instances{stranger("1", 0, 1), stranger("2", 0, 2)}, Desired: one, Options: adopt,
		Want: "held cf/a: ambiguous",
	}, {
		Name: "one beside ours", Observed: instances{ours, stranger("2", 0, 2)}, Desired: one, Options: adopt,
		Want: "held cf/a: needs-approval",
	}, {
		Name: "one that matches better than ours", Observed: instances{ours, stranger("2", 0, 2)}, Desired: resources{res("cf/a", 2)}, Options: adopt,
		Want: "held cf/a: needs-approval",
	}, {
		Name: "until that is approved", Observed: instances{ours, stranger("2", 0, 2)}, Desired: one, Options: adopt, Approve: keys("cf/a"),
		Want: "1 delete cf/a#2: changed",
	}, {
		Name: "one too many for a set", Observed: instances{stranger("1", 1, 1), stranger("2", 2, 1)}, Options: adopt,
		Desired: resources{res("cf/a", 1, count(1, nil))},
		Want:    "1 update cf/a[1]: stale-record\nheld cf/a[2]: needs-approval",
	}, {
		Name: "two in a teardown", Observed: instances{stranger("1", 0, 1), stranger("2", 0, 1)}, Desired: one,
		Options: plan.Options{Owner: "us", Adopt: true, Destroy: true},
		Want:    "held cf/a: needs-approval\nheld cf/a: needs-approval",
	}, {
		Name: "but one alone is replaced", Observed: instances{stranger("1", 0, 2)}, Desired: one, Options: adopt,
		Order: []string{"create cf/a < delete cf/a"},
	}})
}

func TestAForgottenReplicaDoesNotComeBack(t *testing.T) {
	for name, options := range map[string]plan.Options{"adopting": {Owner: "us", Adopt: true}, "with no owner": {}} {
		t.Run(name, func(t *testing.T) {
			world := made(build(t, resources{res("soft/w", 1, retain, count(2, nil))}, nil, options))
			world[0].Health, world[1].Record = observe.NotReady, ""
			assert.Empty(t, build(t, resources{res("soft/w", 1, retain, count(1, nil))}, world, options).Compact())
		})
	}
}

func TestATokenIsForOneCascade(t *testing.T) {
	spec := func(root, other int, link string) resources {
		return resources{
			res("cf/root", root), res("cf/other", other), res("cf/net", 1, needs(link)),
			res("df/db", 1, protect, needs(strings.Replace(link, "root", "net", 1)), needs("bound cf/other")),
		}
	}
	token := func(t *testing.T, c plantest.Case) plan.Approval {
		held := mustPlan(t, c).Held()
		i := slices.IndexFunc(held, func(h plan.Hold) bool { return h.Approval != "" })
		require.GreaterOrEqual(t, i, 0)
		return held[i].Approval
	}
	for _, link := range []string{"bound cf/root", "uses cf/root content"} {
		t.Run(link, func(t *testing.T) {
			was, causes := spec(1, 1, link), map[plan.Approval]string{}
			for cause, c := range map[string]plantest.Case{
				"the root":            {Desired: spec(2, 1, link)},
				"the root, otherwise": {Desired: spec(3, 1, link)},
				"another root":        {Desired: spec(1, 2, link)},
				"both":                {Desired: spec(2, 2, link)},
				"force":               {Desired: was, Options: plan.Options{Force: keys("df/db")}},
				"force of another":    {Desired: was, Options: plan.Options{Force: keys("cf/other")}},
			} {
				c.Previous = was
				got := token(t, c)
				assert.Empty(t, causes[got], "the token for %s fits that", cause)
				causes[got] = cause
			}

			// It outlives a crash after any operation.
			plantest.Simulate(t, plantest.Case{
				Kinds: kinds, Previous: was, Desired: spec(2, 2, link), Approve: keys("df/db"), Finally: converged,
			})
		})
	}
}

func converged(last *plan.Plan, _ []observe.Instance) error {
	if last.Status() != plan.Converged {
		return errors.New(last.String())
	}
	return nil
}

func TestOldContentOutlastsWhatIsHeld(t *testing.T) {
	spec := func(version int, tracker string, options ...option) resources {
		return resources{res("cf/cert", version), res(tracker, 1, append(options, needs("uses cf/cert content"))...)}
	}
	table(t, []plantest.Case{{
		Name: "for approval", Previous: spec(1, "data/app"), Desired: spec(2, "data/app"),
		Want: "held cf/cert: blocked by data/app\nheld data/app: needs-approval",
	}, {
		Name: "and goes once that is given", Previous: spec(1, "data/app"), Desired: spec(2, "data/app"), Approve: keys("data/app"), Finally: converged,
		Order: []string{"create cf/cert < create data/app < delete cf/cert"},
	}, {
		Name: "or left alone", Previous: spec(1, "soft/app"), Desired: spec(2, "soft/app", disabled),
		Want: "held cf/cert: blocked by soft/app",
	}, {
		Name: "unless the content is the same", Previous: spec(1, "soft/app"), Desired: spec(1, "soft/app", disabled),
		Options: plan.Options{Force: keys("cf/cert")}, Order: []string{"create cf/cert < delete cf/cert"},
	}})
}

func TestScalingChangesNoContent(t *testing.T) {
	spec := func(replicas, config int) resources {
		return resources{
			res("plain/cfg", config), res("plain/set", 1, count(replicas, nil), needs("uses plain/cfg content")),
			res("df/app", 1, needs("uses plain/set content")),
		}
	}
	// As the first release wrote it, when the set had no replicas.
	const first = "r1{d=v1-t6szdkttdew4yzcjgpxtkpbzan6slccbbw3trpygvuxukdu5sveq;u=plain//set;t=plain//set/n7nm.zpduhswumucpdkchtbdn}"
	record := func(text string) func(*observe.Instance) {
		return on("df/app", func(in *observe.Instance) { in.Record = text })
	}
	untouched := []string{"no delete df/app"}
	table(t, []plantest.Case{
		{Name: "from zero", Previous: spec(0, 1), Desired: spec(2, 1), Order: untouched},
		{Name: "to zero", Previous: spec(1, 1), Desired: spec(0, 1), Want: "1 delete plain/set[1]: scaled-down"},
		{Name: "an old record at rest", Previous: spec(0, 1), Desired: spec(0, 1), Disturb: record(first)},
		{Name: "an old record, from zero", Previous: spec(0, 1), Desired: spec(2, 1), Disturb: record(first), Order: untouched},
		{Name: "no record, from one", Previous: spec(1, 1), Desired: spec(2, 1), Disturb: record(""), Order: untouched},
		{Name: "but a change passes through an empty set", Previous: spec(0, 1), Desired: spec(0, 2), Order: []string{"create df/app"}},
	})
}

func TestAScaleDownWaitsToSeeAWrite(t *testing.T) {
	for _, health := range []observe.Health{observe.Ready, observe.NotReady} {
		plantest.Check(t, plantest.Case{
			Kinds:    kinds,
			Observed: instances{replica("run/w", 1, 1), replica("run/w", 2, 2, func(in *observe.Instance) { in.Health = health })},
			Issued:   []observe.Issued{{Key: key("run/w"), Ordinal: 1, ID: "r1", Write: observe.WriteUpdate}},
			Desired:  resources{res("run/w", 2, count(1, surge))},
			Want:     "1 await run/w[1] seen: issued\nheld run/w[2]: blocked by run/w[1]",
		})
	}
}

func TestOneReplicaIsForgottenAtATime(t *testing.T) {
	world := made(build(t, resources{res("soft/w", 1, retain, count(2, nil))}, nil, owned))
	plantest.Check(t, plantest.Case{
		Kinds: kinds, Observed: world, Options: owned, Desired: resources{res("soft/w", 2, retain, count(1, nil))},
		Issued: []observe.Issued{{Key: key("soft/w"), Ordinal: 1, ID: world[0].ID, Write: observe.WriteUpdate}},
		Want:   "1 await soft/w[1] seen: issued\nheld soft/w[2]: blocked by soft/w[1]",
	})
}

func TestAnOptionalBindingOutwaitsAHoldThatPasses(t *testing.T) {
	spec := func(link string) resources {
		return resources{res("plain/a", 1), res("df/b", 1, needs("uses plain/a")), res("df/c", 1, needs(link+" df/b optional"))}
	}
	unseen := []observe.Issued{{Key: key("plain/a"), ID: "a", Write: observe.WriteCreate}}
	for name, c := range map[string]plantest.Case{
		"an unseen write":        {Desired: spec("bound"), Issued: unseen, Order: []string{"no create"}},
		"an unobserved kind":     {Desired: spec("bound"), Unobserved: []desired.Key{{Kind: "plain"}}, Order: []string{"no create"}},
		"but no other link does": {Desired: spec("attached"), Issued: unseen, Order: []string{"create df/c"}},
	} {
		t.Run(name, func(t *testing.T) {
			c.Kinds = kinds
			plantest.Check(t, c)
		})
	}
}

func TestWhatAnUnreadableRecordStillNamesIsKept(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"cut short":       func(record string) string { return strings.TrimSuffix(record, "}") },
		"a bad field":     func(record string) string { return strings.Replace(record, "d=", "d", 1) },
		"a later version": func(record string) string { return "r2" + record[2:] },
	} {
		for _, link := range []string{"uses", "attached", "bound"} {
			t.Run(name+"/"+link, func(t *testing.T) {
				plantest.Check(t, plantest.Case{
					Kinds: kinds, Previous: resources{res("df/net", 1), res("df/other", 1), res("df/app", 1, needs(link+" df/net"))},
					Disturb: on("df/app", func(in *observe.Instance) { in.Record, in.Links = damage(in.Record), nil }),
					Options: plan.Options{Owner: "us", Destroy: true},
					Want:    "1 delete df/other: destroyed\nheld df/app: bad-record\nheld df/net: blocked by df/app",
				})
			})
		}
	}
}

func TestLinksToWhatIsNotObservedAreKept(t *testing.T) {
	attached := func(v int, options ...option) desired.Resource {
		return res("soft/app", v, append(options, needs("attached df/net"))...)
	}
	for name, c := range map[string]struct {
		previous, desired resources
		want, record      string
	}{
		"by an update": {
			previous: resources{res("df/net", 1), attached(1)}, desired: resources{res("soft/app", 2)},
			want: "1 update soft/app: changed\nheld df/\"\": not-observed\nheld soft/app: not-observed", record: ";a=df//net/",
		},
		"by a stamp": {
			previous: resources{res("df/net", 1), attached(1)}, desired: resources{res("soft/app", 1, protect)},
			want: "1 stamp soft/app: stale-record\nheld df/\"\": not-observed\nheld soft/app: not-observed", record: ";a=df//net/",
		},
		"to a replica": {
			previous: resources{res("df/net", 1, count(1, nil)), attached(1)}, desired: resources{res("df/net", 1, count(1, nil)), res("soft/app", 2)},
			want: "1 update soft/app: changed\nheld df/\"\": not-observed\nheld df/net: not-observed", record: ";a=df//net/",
		},
		"by what would be forgotten": {
			previous: resources{res("df/net", 1), attached(1, retain)}, desired: resources{res("soft/other", 1)},
			want: "1 create soft/other: missing\nheld df/\"\": not-observed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := plantest.Check(t, plantest.Case{
				Kinds: kinds, Previous: c.previous, Desired: c.desired, Options: prune, Want: c.want,
				Unobserved: []desired.Key{{Kind: "df"}}, Report: func(in *observe.Instance) { in.Links = nil },
			})
			assert.Contains(t, firstOperation(p).Record, c.record)
		})
	}
}

func TestNothingIsBoundToAnEmptySetThatIsNotObserved(t *testing.T) {
	table(t, []plantest.Case{{
		Desired: resources{res("df/set", 1, count(0, nil)), res("soft/app", 1, needs("bound df/set"))}, Unobserved: []desired.Key{{Kind: "df"}},
		Want: "held df/set: not-observed\nheld soft/app: blocked by df/set",
	}})
}

func TestARestartLinkOutlastsAHeldRemoval(t *testing.T) {
	spec := func(version, replicas int) resources {
		return resources{res("df/net", version), res("run/w", 1, protect, count(replicas, nil), needs("uses df/net restart"))}
	}
	untouched := []string{"no delete", "no stop"}
	table(t, []plantest.Case{
		{Name: "of one replica", Previous: spec(1, 2), Desired: spec(2, 1), Order: untouched},
		{Name: "of all", Previous: spec(1, 2), Desired: spec(2, 0), Order: untouched},
		{Name: "of what is no target", Previous: spec(1, 2), Desired: spec(2, 0), Options: plan.Options{Targets: keys("df/net")}, Order: untouched},
		{
			Name: "of one beside a stranger", Previous: spec(1, 2), Options: owned, Order: untouched,
			Desired: resources{res("df/net", 2), res("run/w", 1, needs("uses df/net restart"))},
			Disturb: all(
				on("run/w[1]", func(in *observe.Instance) { in.Controller, in.Phase = "them", observe.Stopped }),
				on("run/w[2]", func(in *observe.Instance) { in.Value = 9 }),
			),
		},
		{Name: "once approved", Previous: spec(1, 2), Desired: spec(2, 1), Approve: keys("run/w"), Order: []string{"stop run/w[2] < delete df/net"}},
	})
}

func TestAFailureThatIsToleratedKeepsThePrecondition(t *testing.T) {
	tryDelete := plan.Kind{Impact: diff.Replace, Startable: true, Dispose: func(plan.Subject) plan.Disposal { return plan.TryDelete }}
	for name, c := range map[string]struct {
		kind plan.Kind
		err  error
	}{
		"best effort": {tryDelete, errors.New("conflict")},
		"not found":   {plan.Kind{Impact: diff.Replace, Startable: true}, plan.ErrNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			p := mustPlan(t, plantest.Case{
				Kinds: []plan.Kind{c.kind}, Observed: instances{{Key: key("x/a"), ID: "1", Version: "7", Value: 1}}, Desired: resources{res("x/a", 2)},
			})
			var versions []string
			p.Run(t.Context(), func(_ context.Context, op plan.Operation) (plan.Done, error) {
				if op.Action == plan.Stop {
					return plan.Done{}, c.err
				}
				if op.Action == plan.Delete {
					versions = append(versions, op.Version)
				}
				return plan.Done{}, nil
			})
			assert.Equal(t, []string{"7"}, versions)
		})
	}
}

func TestARecordThatHasLostAByteCostsNoProtectedInstance(t *testing.T) {
	for name, spec := range map[string]resources{
		"after a digest":      {res("plain/a", 1, protect)},
		"after the rules' id": {res("once/a", 1, protect, claims("80"))},
		"retained":            {res("plain/a", 1, retain)},
	} {
		t.Run(name, func(t *testing.T) {
			in := made(build(t, spec, nil, owned))[0]
			for i, whole := 0, in.Record; i < len(whole); i++ {
				in.Record = whole[:i] + whole[i+1:]
				p := build(t, resources{res("soft/other", 1)}, instances{in}, prune)
				assert.NotContains(t, p.Compact(), "delete", in.Record)
			}
		})
	}
	t.Run("nor does a digest that is cut replace anything", func(t *testing.T) {
		in := made(build(t, resources{res("df/a", 1)}, nil, owned))[0]
		in.Record = strings.TrimSuffix(in.Record, "q}") + "}"
		assert.Equal(t, "held df/a: bad-record\n", build(t, resources{res("df/a", 1)}, instances{in}, owned).Compact())
	})
}

func TestWithNoSurgeTheSurplusGoesFirst(t *testing.T) {
	table(t, []plantest.Case{{
		Previous: resources{res("slow/w", 1, count(2, nil))}, Desired: resources{res("slow/w", 2, count(1, oneByOne))},
		Order: []string{"await slow/w[2] gone < create slow/w[1]"},
	}})
}

func TestAForcedReplacementUnderANewKeyEnds(t *testing.T) {
	for name, disposal := range map[string]plan.Disposal{"try to delete": plan.TryDelete, "abandon": plan.Abandon} {
		t.Run(name, func(t *testing.T) {
			plantest.Simulate(t, plantest.Case{
				Kinds:    []plan.Kind{{Impact: diff.Replace, Dispose: func(plan.Subject) plan.Disposal { return disposal }}},
				Previous: resources{res("x/old", 1)}, Desired: resources{res("x/new", 1, formerly("x/old"))},
				Options: plan.Options{Force: keys("x/new")}, Finally: converged,
			})
		})
	}
	both := plantest.Case{Previous: resources{res("cf/old", 1), res("cf/new", 1)}, Desired: resources{res("cf/new", 1, formerly("cf/old"))}}
	approved := both
	both.Name, both.Want = "create first asks", "held cf/new: ambiguous"
	approved.Name, approved.Approve, approved.Want = "and then deletes", keys("cf/new"), "1 delete cf/old#old-3: duplicate"
	table(t, []plantest.Case{both, approved})
}

func TestNothingWaitsForWhatStaysStopped(t *testing.T) {
	spec := func(version int, db desired.State) resources {
		return resources{res("run/db", 1, state(db)), res("run/app", version, needs("uses run/db ready"))}
	}
	table(t, []plantest.Case{
		{Name: "a create", Desired: spec(1, desired.Stopped), Want: "1 create run/db: missing\nheld run/app: unavailable"},
		{Name: "a replacement", Previous: spec(1, desired.Running), Desired: spec(2, desired.Stopped), Want: "1 stop run/db: run-state\nheld run/app: unavailable"},
		{Name: "a start", Previous: spec(1, desired.Running), Desired: spec(1, desired.Either), Disturb: stopped, Want: "held run/app: unavailable"},
		{Name: "but what runs goes on", Previous: spec(1, desired.Running), Desired: spec(1, desired.Stopped), Want: "1 stop run/db: run-state"},
	})
}

func TestARenameOfWhatIsKeptWaitsForItsClaims(t *testing.T) {
	table(t, []plantest.Case{{
		Previous: resources{res("swap/a", 1), res("df/b", 1, claims("80"))}, Desired: resources{res("swap/a", 2, claims("80"))},
		Disturb: on("swap/a", func(in *observe.Instance) { in.Temporary, in.Phase = true, observe.Stopped }),
		Options: plan.Options{Owner: "us", Keep: keys("swap/a")},
		Want:    "held swap/a: claim-conflict",
	}})
}
