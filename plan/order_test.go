package plan_test

import (
	"testing"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

func TestLinks(t *testing.T) {
	app := res("df/app", 1, needs("bound df/vpn"))
	tracker := res("soft/app", 1, needs("uses soft/cfg content"))
	table(t, []plantest.Case{{
		Name:     "a binding is at rest just after a complete apply",
		Previous: resources{res("df/vpn", 1), app},
		Desired:  resources{res("df/vpn", 1), app},
		Report:   recordsOnly,
	}, {
		Name:     "bound to an instance that is gone, though both digests match",
		Previous: resources{res("df/vpn", 1), app},
		Disturb:  on("df/vpn", func(in *observe.Instance) { in.ID = "2" }),
		Desired:  resources{res("df/vpn", 1), app},
		Report:   recordsOnly,
		Want: `
			1 delete df/app: rebound
			2 create df/app after 1: rebound`,
	}, {
		Name:     "tracked content changes its dependent afterwards",
		Previous: resources{res("soft/cfg", 1), tracker},
		Desired:  resources{res("soft/cfg", 2), tracker},
		Want: `
			1 update soft/cfg: changed
			2 update soft/app after 1: content-changed`,
	}, {
		Name:     "tracked content still changes its dependent after a crash",
		Previous: resources{res("soft/cfg", 1), tracker},
		Disturb:  on("soft/cfg", func(in *observe.Instance) { in.Value, in.Record = 2, "" }),
		Desired:  resources{res("soft/cfg", 2), tracker},
		Order:    []string{"update soft/app", "no update soft/cfg"},
	}, {
		Name:     "what is replaced create first stays until its content is followed",
		Previous: resources{res("cf/cfg", 1), res("soft/app", 1, needs("uses cf/cfg content"))},
		Desired:  resources{res("cf/cfg", 2), res("soft/app", 1, needs("uses cf/cfg content"))},
		Order:    []string{"create cf/cfg < update soft/app < delete cf/cfg"},
	}, {
		Name:     "without a record, content changes only if the plan writes it",
		Observed: instances{{Key: key("df/cfg"), ID: "c", Value: 1}, {Key: key("plain/app"), ID: "a", Value: 1}},
		Kinds:    []plan.Kind{{Record: plan.NoRecord, SyncDelete: true}}, Report: func(in *observe.Instance) { in.Links = []observe.Link{} },
		Desired: resources{
			res("df/none", 1, count(0, nil)), res("df/extra", 1, needs("bound df/none")),
			res("df/cfg", 1, needs("bound df/extra optional")), res("plain/app", 1, needs("uses df/cfg content")),
		},
		Want: `held df/extra: unavailable`,
	}, {
		Name:     "content is tracked through what tracks it",
		Previous: resources{res("soft/cfg", 1), tracker, res("soft/top", 1, needs("uses soft/app content"))},
		Desired:  resources{res("soft/cfg", 2), tracker, res("soft/top", 1, needs("uses soft/app content"))},
		Order:    []string{"update soft/cfg < update soft/app < update soft/top"},
	}, {
		Name:     "what is bound to a replaced resource goes first and comes last",
		Previous: resources{res("df/vpn", 1), app},
		Desired:  resources{res("df/vpn", 2), app},
		Want: `
			1 delete df/app: rebound
			2 delete df/vpn after 1: changed
			3 create df/vpn after 2: changed
			4 create df/app after 3: rebound`,
	}, {
		Name:     "what only uses a replaced resource is left alone",
		Previous: resources{res("df/a", 1), res("df/b", 1, needs("uses df/a"))},
		Desired:  resources{res("df/a", 2), res("df/b", 1, needs("uses df/a"))},
		Want: `
			1 delete df/a: changed
			2 create df/a after 1: changed`,
	}, {
		Name:     "what is attached is detached and attached again",
		Previous: resources{res("df/net", 1), res("run/app", 1, needs("attached df/net"))},
		Desired:  resources{res("df/net", 2), res("run/app", 1, needs("attached df/net"))},
		Report:   recordsOnly,
		Want: `
			1 detach run/app from df/net: relinked
			2 delete df/net after 1: changed
			3 create df/net after 2: changed
			4 attach run/app to df/net after 3: relinked`,
	}, {
		Name:     "an attachment to what is created first lasts until that is there",
		Previous: resources{res("cf/net", 1), res("run/app", 1, needs("attached cf/net"))},
		Desired:  resources{res("cf/net", 2), res("run/app", 1, needs("attached cf/net"))},
		Order:    []string{"create cf/net < detach run/app < delete cf/net", "detach run/app < attach run/app"},
	}, {
		Name:     "an immutable field and a label make one replacement",
		Kinds:    []plan.Kind{{SyncDelete: true, Rules: []diff.Rule{diff.Costs(diff.Replace, "driver")}}},
		Previous: resources{res("x/a", object{"driver": 1, "label": 1})},
		Desired:  resources{res("x/a", object{"driver": 2, "label": 2})},
		Want: `
			1 delete x/a: changed
			2 create x/a after 1: changed`,
	}, {
		Name:     "a dependent lets go by its stamp before a prune",
		Previous: resources{res("soft/a", 1), res("soft/b", 1, needs("uses soft/a"))},
		Desired:  resources{res("soft/b", 1)},
		Options:  prune,
		Want: `
			1 stamp soft/b: stale-record
			2 delete soft/a after 1: pruned`,
	}, {
		Name:     "without stamps, a dependent lets go by an update",
		Previous: resources{res("plain/a", 1), res("plain/b", 1, needs("uses plain/a"))},
		Desired:  resources{res("plain/b", 1)},
		Options:  prune,
		Order:    []string{"update plain/b < delete plain/a"},
	}, {
		Name:     "a custom resource is gone before its operator goes",
		Previous: resources{res("slow/operator", 1), res("slow/cr", 1, needs("uses slow/operator")), res("soft/x", 1)},
		Desired:  resources{res("soft/x", 1)},
		Options:  prune,
		Want: `
			1 delete slow/cr: pruned
			2 await slow/cr gone after 1: terminating
			3 delete slow/operator after 2: pruned`,
	}, {
		Name:    "independent needs are met in parallel, and only readiness is awaited",
		Desired: resources{res("soft/crd", 1), res("soft/ns", 1), res("soft/cr", 1, needs("uses soft/crd ready"), needs("uses soft/ns"))},
		Order: []string{
			"create soft/crd | create soft/ns", "create soft/crd < await soft/crd ready < create soft/cr",
			"create soft/ns < create soft/cr", "no await soft/ns",
		},
	}, {
		Name:     "deletes follow the old graph and creates the new",
		Previous: resources{res("df/a", 1), res("df/b", 1, needs("uses df/a"))},
		Desired:  resources{res("df/a", 2, needs("uses df/b")), res("df/b", 2)},
		Order:    []string{"delete df/b < delete df/a", "create df/b < create df/a"},
	}, {
		Name:     "order holds through a resource with nothing to do",
		Previous: resources{res("soft/a", 1, needs("uses soft/b")), res("soft/b", 1, needs("uses soft/c")), res("soft/c", 1)},
		Desired:  resources{res("soft/a", 2, needs("uses soft/b")), res("soft/b", 1, needs("uses soft/c")), res("soft/c", 2)},
		Want: `
			1 update soft/c: changed
			2 update soft/a after 1: changed`,
	}, {
		Name:    "an optional need may be missing from the spec, or from the world",
		Desired: resources{res("soft/x", 1, external), res("soft/a", 1, needs("bound soft/x optional"), needs("uses soft/y optional"))},
		Want:    `1 create soft/a: missing`,
	}, {
		Name:    "a task runs in every plan, between its needs and its dependents",
		Desired: resources{res("soft/db", 1), res("soft/migrate", 1, task, needs("uses soft/db ready")), res("soft/app", 1, needs("uses soft/migrate"))},
		Order:   []string{"create soft/db < await soft/db ready < run soft/migrate < create soft/app"},
	}, {
		Name:     "prunes follow all puts",
		Previous: resources{res("run/old", 1)},
		Desired:  resources{res("run/new", 1)},
		Options:  prune,
		Order:    []string{"create run/new < start run/new < stop run/old < delete run/old"},
	}, {
		Name:     "a teardown stops nothing before its dependents are gone",
		Previous: resources{res("run/db", 1), res("run/app", 1, needs("uses run/db"))},
		Options:  plan.Options{Owner: "us", Destroy: true},
		Order:    []string{"stop run/app < delete run/app < stop run/db < delete run/db"},
	}})
}

func TestRunStates(t *testing.T) {
	restartImpact := []plan.Kind{{Startable: true, Impact: diff.Restart}}
	table(t, []plantest.Case{{
		Name:     "stopped, and should run",
		Previous: resources{res("run/a", 1)}, Disturb: stopped, Desired: resources{res("run/a", 1)},
		Want: `1 start run/a: run-state`,
	}, {
		Name:     "running, and should stop",
		Previous: resources{res("run/a", 1)}, Desired: resources{res("run/a", 1, state(desired.Stopped))},
		Want: `1 stop run/a: run-state`,
	}, {
		Name:     "either is left as it is",
		Previous: resources{res("run/a", 1)}, Disturb: stopped, Desired: resources{res("run/a", 1, state(desired.Either))},
	}, {
		Name:     "what has completed is not started again",
		Previous: resources{res("run/a", 1)}, Desired: resources{res("run/a", 1)},
		Disturb: func(in *observe.Instance) { in.Phase = observe.Completed },
	}, {
		Name:  "a change that needs a restart",
		Kinds: restartImpact, Previous: resources{res("x/a", 1)}, Desired: resources{res("x/a", 2)},
		Want: `1 restart x/a: changed`,
	}, {
		Name:  "what is stopped is not restarted, but updated and started",
		Kinds: restartImpact, Previous: resources{res("x/a", 1)}, Disturb: stopped, Desired: resources{res("x/a", 2)},
		Order: []string{"update x/a < start x/a", "no restart"},
	}, {
		Name:  "what has completed is not restarted either",
		Kinds: restartImpact, Previous: resources{res("x/a", 1)}, Desired: resources{res("x/a", 2)},
		Disturb: func(in *observe.Instance) { in.Phase = observe.Completed },
		Want:    `1 update x/a: changed`,
	}, {
		Name:     "an external cannot be stopped for a replacement",
		Previous: resources{res("df/a", 1), res("run/b", 1)},
		Desired:  resources{res("df/a", 2), res("run/b", 1, external, needs("uses df/a restart"))},
		Want:     `held df/a: blocked by run/b`,
	}, {
		Name:     "but a first create is none",
		Previous: resources{res("run/b", 1)},
		Desired:  resources{res("df/a", 2), res("run/b", 1, external, needs("uses df/a restart"))},
		Want:     `1 create df/a: missing`,
	}, {
		Name:    "NoStart neither starts nor waits for what is not started",
		Desired: resources{res("run/a", 1), res("run/b", 1, needs("bound run/a ready"))},
		Options: plan.Options{NoStart: true},
		Order:   []string{"create run/a < create run/b", "no start", "no await"},
	}})
}

// These are the cases in which plausible ordering rules fail.
func TestReplacementOrder(t *testing.T) {
	temporary := func(value int) observe.Instance {
		return observe.Instance{Key: key("swap/a"), ID: "tmp", Value: value, Temporary: true, Phase: observe.Stopped}
	}
	old := observe.Instance{Key: key("swap/a"), ID: "old", Value: 1}
	cycle := func(name, other string) observe.Instance {
		return observe.Instance{Key: key(name), ID: name, Record: observe.Record{Owner: "us", Links: []observe.Link{{On: key(other)}}}.String()}
	}
	table(t, []plantest.Case{{
		Name:     "create first gives way when it is bound to a swap",
		Previous: resources{res("swap/a", 1), res("cf/b", 1, needs("bound swap/a"))},
		Desired:  resources{res("swap/a", 2), res("cf/b", 1, needs("bound swap/a"))},
		Order:    []string{"delete cf/b < delete swap/a < rename swap/a < create cf/b", "create swap/a temporary < stop swap/a"},
	}, {
		Name:     "a temporary create need not precede a stop for another's swap",
		Previous: resources{res("swap/a", 1), res("swap/b", 1, needs("uses swap/a restart"))},
		Desired:  resources{res("swap/a", 2), res("swap/b", 2, needs("uses swap/a restart"))},
		Order:    []string{"stop swap/b < delete swap/a < start swap/a < create swap/b temporary < delete swap/b < start swap/b"},
	}, {
		Name:    "what is bound starts after what it is bound to",
		Desired: resources{res("run/a", 1), res("run/b", 1, needs("bound run/a"))},
		Order:   []string{"start run/a < start run/b"},
	}, {
		Name:     "after a crash that followed the delete, the dependent starts after the create",
		Observed: instances{{Key: key("run/b"), ID: "b", Value: 1, Phase: observe.Stopped}},
		Desired:  resources{res("df/a", 2), res("run/b", 1, needs("uses df/a restart"))},
		Want: `
			1 create df/a: missing
			2 start run/b after 1: run-state`,
	}, {
		Name:     "a pending rename still stops and starts its dependent",
		Observed: instances{old, temporary(2), {Key: key("run/b"), ID: "b", Value: 1}},
		Desired:  resources{res("swap/a", 2), res("run/b", 1, needs("uses swap/a restart"))},
		Order:    []string{"stop run/b < delete swap/a#old < rename swap/a#tmp < start run/b", "no create"},
	}, {
		Name:     "a stale temporary instance goes before the new one comes",
		Observed: instances{old, temporary(2)},
		Desired:  resources{res("swap/a", 3)},
		Order:    []string{"delete swap/a#tmp < create swap/a temporary < delete swap/a#old < rename swap/a"},
	}, {
		Name:     "create first is detached from what is deleted first",
		Previous: resources{res("df/a", 1), res("cf/b", 1, needs("attached df/a"))},
		Desired:  resources{res("df/a", 2), res("cf/b", 2, needs("attached df/a"))},
		Order:    []string{"detach cf/b < delete df/a < create df/a < create cf/b < delete cf/b"},
	}, {
		Name:     "a start does not wait for late deletes",
		Previous: resources{res("cf/a", 1), res("cfrun/b", 1, needs("bound cf/a restart"))},
		Desired:  resources{res("cf/a", 2), res("cfrun/b", 1, needs("bound cf/a restart"))},
		Order:    []string{"stop cfrun/b < create cf/a < create cfrun/b < start cfrun/b < delete cfrun/b < delete cf/a"},
	}, {
		Name:     "records that use each other are both pruned",
		Observed: instances{cycle("once/a", "once/b"), cycle("once/b", "once/a")},
		Options:  plan.Options{Owner: "us", Prune: true, AllowEmpty: true},
		Order:    []string{"delete once/a | delete once/b"},
	}, {
		Name:     "a write-once record does not undo an update in place",
		Previous: resources{res("once/a", 1)},
		Desired:  resources{res("once/a", 2)},
		Want:     `1 update once/a: changed`,
	}, {
		Name:     "a write-once record does not hold what the spec no longer uses",
		Previous: resources{res("once/a", 1), res("once/b", 1, needs("uses once/a"))},
		Desired:  resources{res("once/b", 1)},
		Options:  prune,
		Want:     `1 delete once/a: pruned`,
	}, {
		Name: "a held replacement is held whole, and nothing stays stopped",
		Previous: resources{
			res("df/c", 1), res("cfrun/a", 1, needs("uses df/c restart")), res("run/b", 1, protect, needs("bound cfrun/a restart")),
		},
		Desired: resources{
			res("df/c", 2), res("cfrun/a", 2, needs("uses df/c restart")), res("run/b", 1, protect, needs("bound cfrun/a restart")),
		},
		Want: `
			1 stop cfrun/a: paused
			2 delete df/c after 1: changed
			3 create df/c after 2: changed
			4 start cfrun/a after 3: paused
			held cfrun/a: blocked by run/b
			held run/b: protected`,
	}, {
		Name:     "claims are exchanged by replacement",
		Previous: resources{res("cf/a", "x", claims("x")), res("cf/b", "y", claims("y"))},
		Desired:  resources{res("cf/a", "y", claims("y")), res("cf/b", "x", claims("x"))},
		Order:    []string{"delete cf/a < create cf/b", "delete cf/b < create cf/a"},
	}, {
		Name:     "claims cannot be exchanged by update",
		Previous: resources{res("soft/a", "x", claims("x")), res("soft/b", "y", claims("y"))},
		Desired:  resources{res("soft/a", "y", claims("y")), res("soft/b", "x", claims("x"))},
		Want: `
			held soft/a: claim-conflict
			held soft/b: claim-conflict`,
	}, {
		Name:     "a claim is passed on by update",
		Previous: resources{res("soft/a", "x", claims("x")), res("soft/b", "y", claims("y"))},
		Desired:  resources{res("soft/a", "y", claims("y")), res("soft/b", "z", claims("z"))},
		Report:   recordsOnly,
		Order:    []string{"update soft/b < update soft/a"},
	}, {
		Name:     "create first falls back on delete first where a claim is kept",
		Previous: resources{res("cf/a", 1, claims("port"))},
		Desired:  resources{res("cf/a", 2, claims("port"))},
		Order:    []string{"delete cf/a < create cf/a"},
	}, {
		Name:     "what is terminating is awaited, and neither updated nor deleted",
		Observed: instances{{Key: key("soft/a"), ID: "1", Value: 1, Phase: observe.Terminating}},
		Desired:  resources{res("soft/a", 1)},
		Want: `
			1 await soft/a gone: terminating
			2 create soft/a after 1: missing`,
	}, {
		Name:     "a delete that was issued is not repeated",
		Observed: instances{{Key: key("soft/a"), ID: "1", Owner: "us"}},
		Issued:   []observe.Issued{{Key: key("soft/a"), ID: "1", Write: observe.WriteDelete}},
		Desired:  resources{res("soft/b", 1)}, Options: prune,
		Order: []string{"await soft/a gone", "no delete"},
	}})
}

func TestDisposal(t *testing.T) {
	kinds := func(d plan.Disposal) []plan.Kind {
		return []plan.Kind{
			{SyncDelete: true, Impact: diff.Replace},
			{Name: "net", SyncDelete: true, Impact: diff.Replace, Dispose: func(plan.Subject) plan.Disposal { return d }},
		}
	}
	app := res("x/app", 1, needs("bound net/a"))
	table(t, []plantest.Case{{
		Name:  "an abandoned instance stays, and its dependents move",
		Kinds: kinds(plan.Abandon), Previous: resources{res("net/a", 1), app}, Desired: resources{res("net/a", 2), app},
		Order: []string{"create net/a < create x/app", "no delete net/a"},
	}, {
		Name:  "best effort deletes last",
		Kinds: kinds(plan.TryDelete), Previous: resources{res("net/a", 1), app}, Desired: resources{res("net/a", 2), app},
		Order: []string{"create net/a < delete net/a", "delete x/app < delete net/a"},
	}, {
		Name:  "without an id, a late delete could hit the new instance",
		Kinds: kinds(plan.TryDelete), Observed: instances{{Key: key("net/a"), Value: 1}}, Desired: resources{res("net/a", 2)},
		Order: []string{"delete net/a < create net/a"},
	}, {
		Name:     "what is kept still moves the attachment to the new instance",
		Kinds:    kinds(plan.Abandon),
		Previous: resources{res("net/a", 1), res("x/app", 1, needs("attached net/a"))},
		Desired:  resources{res("net/a", 2), res("x/app", 2, needs("attached net/a"))}, Options: plan.Options{Keep: keys("x/app")},
		Order: []string{"create net/a < detach x/app < attach x/app", "no delete"},
	}, {
		Name:  "best effort leaves what a bystander holds, and holds nothing",
		Kinds: kinds(plan.TryDelete), Previous: resources{res("net/a", 1), app}, Desired: resources{res("net/a", 2)},
		Want: `1 create net/a: changed`,
	}, {
		Name:  "what is protected is not abandoned without approval",
		Kinds: kinds(plan.Abandon), Previous: resources{res("net/a", 1, protect), app}, Desired: resources{res("net/a", 2, protect), app},
		Want: "held net/a: protected\nheld x/app: blocked by net/a",
	}, {
		Name:  "nor is what is retained replaced best effort",
		Kinds: kinds(plan.TryDelete), Previous: resources{res("net/a", 1, retain)}, Desired: resources{res("net/a", 2, retain)},
		Want: "held net/a: protected",
	}, {
		Name:  "one approval covers the replacement and the deletion",
		Kinds: kinds(plan.TryDelete), Previous: resources{res("net/a", 1, protect)}, Desired: resources{res("net/a", 2, protect)},
		Approve: keys("net/a"), Order: []string{"create net/a < delete net/a"},
	}, {
		Name:  "a scale-down is no replacement",
		Kinds: kinds(plan.Abandon), Previous: resources{res("net/a", 1, count(2, nil))}, Desired: resources{res("net/a", 1, count(1, nil))},
		Want: "1 delete net/a[2]: scaled-down",
	}})
}
