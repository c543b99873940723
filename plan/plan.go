package plan

import (
	"cmp"
	"iter"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/internal/text"
)

// A Plan is a graph of operations, and what was held back and why. It is
// immutable, and safe for concurrent use. The zero Plan has nothing to do.
type Plan struct {
	builder  *builder
	nodes    []stepID    // the operations, in an order in which they can run
	after    graph.Graph // by index into nodes
	effects  []effect    // by key
	held     []*hold
	warnings []Warning
	status   Status
}

// Status says whether a plan has anything to do. Tasks do not count.
type Status uint8

// The statuses.
const (
	Converged Status = iota // nothing to do, await or hold; which is not the same as ready
	HasWork
	Waiting // only awaits and holds
)

// String returns "converged", "has-work" or "waiting".
func (s Status) String() string { return text.Enum(s, "converged", "has-work", "waiting") }

func (b *builder) finish() (*Plan, error) {
	if err := b.claimFaults(); err != nil {
		return nil, err
	}
	p := &Plan{builder: b, held: b.holds}
	if len(b.steps) > 0 {
		p.nodes, p.after = b.condense()
		for g := range each(b.groups) { // so that describing an operation writes nothing
			if g.set != nil || g.barrier != nil {
				b.provider(g)
			}
		}
	}
	b.edges, b.marks, b.preceding, b.sorted = nil, nil, graph.Graph{}, nil

	if len(p.held) > 0 {
		p.status = Waiting
	}
	for _, id := range p.nodes {
		// With no other work, an optional await is there only for a task.
		if s := &b.steps[id]; s.action == Await && !s.optional {
			p.status = Waiting
		} else if s.action != Await && s.action != Run && s.action != Join {
			p.status = HasWork
			break
		}
	}
	for g := range each(b.groups) {
		if len(p.nodes)+len(p.held) == 0 {
			break
		}
		if e := b.effectOn(g); e.outcome != OutcomeNone {
			p.effects = push(p.effects, e)
		}
	}
	if len(b.groups) > len(b.spec.Resources) {
		slices.SortFunc(p.effects, func(x, y effect) int { return x.key.Compare(*y.key) })
	}
	slices.SortStableFunc(p.held, func(x, y *hold) int { return cmp.Or(x.Key.Compare(y.Key), cmp.Compare(x.Ordinal, y.Ordinal)) })
	p.held = slices.CompactFunc(p.held, func(x, y *hold) bool { // a slot and its instance, for one reason
		return x.Target == y.Target && x.Code == y.Code && x.Cause == y.Cause && x.Approval == y.Approval
	})

	for s := range each(b.slots) {
		b.warnOfVerdict(s)
		b.warnOfRecord(s)
	}
	for token, used := range b.approved {
		if !used {
			b.warn(desired.Key{}, WarnUnusedApproval, "approval "+string(token)+" lifts no hold")
		}
	}
	order := func(x, y Warning) int {
		return cmp.Or(x.Key.Compare(y.Key), cmp.Compare(x.Ordinal, y.Ordinal), cmp.Compare(x.Code, y.Code), cmp.Compare(x.Message, y.Message))
	}
	slices.SortStableFunc(b.warnings, order)
	p.warnings = slices.CompactFunc(b.warnings, func(x, y Warning) bool { return order(x, y) == 0 })
	if len(p.nodes) == 0 {
		p.builder = nil // it only describes operations, and is as large as the input
	}
	return p, nil
}

func (p *Plan) step(i int32) *step { return &p.builder.steps[p.nodes[i]] }

// Status says whether the plan has anything to do.
func (p *Plan) Status() Status { return p.status }

// Len returns the number of operations, joins included.
func (p *Plan) Len() int { return len(p.nodes) }

// Operations yields the operations by ID, joins included, for looking at. To
// carry them out use [Plan.Run] or [Plan.Walk], which fill in what earlier ones learn.
func (p *Plan) Operations() iter.Seq[Operation] {
	return func(yield func(Operation) bool) {
		for i := range int32(len(p.nodes)) {
			op, _ := p.describe(i, nil) // a digest that fails does so again in the walk
			if !yield(op) {
				return
			}
		}
	}
}

// Outcomes returns the outcome of each resource that has one, by key.
func (p *Plan) Outcomes() []KeyOutcome {
	outcomes := make([]KeyOutcome, len(p.effects))
	for i, e := range p.effects {
		outcomes[i] = KeyOutcome{*e.key, e.outcome, e.held}
	}
	return outcomes
}

// Outcome returns what the plan does to one resource.
func (p *Plan) Outcome(key desired.Key) Outcome {
	if i, found := slices.BinarySearchFunc(p.effects, key, func(e effect, key desired.Key) int { return e.key.Compare(key) }); found {
		return p.effects[i].outcome
	}
	return OutcomeNone
}

// Held returns the work that is held back, by key.
func (p *Plan) Held() []Hold {
	var held []Hold
	for _, h := range p.held {
		held = append(held, h.Hold)
	}
	return held
}

// Warnings returns what a person should know about the plan, by key.
func (p *Plan) Warnings() []Warning { return slices.Clone(p.warnings) }
