package plan

import (
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// A Wait says why one operation comes after another.
type Wait struct {
	Operation, For Operation // without their Write and their values, which may be secret; For may be a [Join]
	Rule           Rule
	Message        string // for people: it may change between releases

	// Through lists the resources with nothing to do by way of which the one needs the other.
	Through []desired.Key
}

// A Rule is one of the ordering rules of the manual, in lower case and with
// hyphens, as in "needs-first". Its text is stable, and there may be more.
type Rule string

// rules has the name of each rule, and its sentence. In that, <then> is the
// target of the operation that waits, and <first> that of the other.
var rules = [schedule.Rules]struct {
	name    Rule
	message string
}{
	schedule.OneAtATime:      {"one-at-a-time", "operations on one instance run in turn"},
	schedule.NeedsFirst:      {"needs-first", "<then> needs <first>"},
	schedule.DependentsFirst: {"dependents-first", "<first> is linked to <then>, and must go or let go first"},
	schedule.Replacement:     {"replacement", "this is the order in which <then> is replaced"},
	schedule.EarlyDeletes:    {"early-deletes", "a create or an update waits for this deletion"},
	schedule.RestartLinks:    {"restart-links", "<first> must not run while <then> is replaced"},
	schedule.Gone:            {"gone", "a deletion may take a while"},
	schedule.OldContentLast:  {"old-content-last", "the old <then> stays until <first> has the new content"},
	schedule.ClaimsFirst:     {"claims-first", "<first> gives up a claim that <then> takes"},
	schedule.PrunesLast:      {"prunes-last", "prunes wait until all that is desired is in place"},
	schedule.Waves:           {"waves", "<first> is in an earlier wave than <then>"},
	schedule.SurplusFirst:    {"surplus-first", "surplus replicas are deleted first"},
	schedule.Budgets:         {"budgets", "the budget of the rollout is spent until then"},
	schedule.LeaderLast:      {"leader-last", "the leader goes once its followers are ready"},
	schedule.OldOutputsLast:  {"old-outputs-last", "the old <then> stays until <first> has the new outputs"},
}

// Waits returns why the operation with an ID comes after each one in its After.
func (p *Plan) Waits(id int) (waits []Wait) {
	i := int32(id - 1)
	if id < 1 || id > p.Len() || len(p.after.Of(i)) == 0 {
		return nil
	}
	into, then := p.explained.rules.Get(func() schedule.Reasons { return schedule.Explain(p.decisions) }).Into(i), p.bare(i)
	var routes decide.Routes
	for _, before := range p.after.Of(i) {
		rule := into[before]
		w := Wait{Operation: then, For: p.bare(before), Rule: rules[rule].name}
		w.Message = strings.NewReplacer("<then>", nameInWait(&w.Operation), "<first>", nameInWait(&w.For)).Replace(rules[rule].message)
		if from, to := p.graph.Step(i).On, p.graph.Step(before).On; rule == schedule.NeedsFirst && from != nil && to != nil {
			if routes == nil {
				routes = p.decisions.RoutesFrom(from.Slot)
			}
			if w.Through = routes.To(to.Group); len(w.Through) > 0 {
				w.Message += ", through " + w.Through[0].String()
			}
			if more := len(w.Through) - 1; more > 0 {
				w.Message += " and " + strconv.Itoa(more) + " more"
			}
		}
		waits = append(waits, w)
	}
	return waits
}

func (p *Plan) bare(i int32) Operation {
	op := p.outline(i, nil)
	op.Value, op.Data, op.Observed = nil, nil, nil
	return op
}

func nameInWait(op *Operation) string {
	if op.Action == Join {
		return "the group at operation " + strconv.Itoa(op.ID)
	}
	return op.Target.String()
}
