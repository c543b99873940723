package plan

import (
	"iter"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// A Plan is a graph of operations, and what was held back and why. It is
// immutable, and safe for concurrent use. The zero Plan has nothing to do.
type Plan struct {
	// These are as large as the input, and so are nil if there is no operation and no hold.
	decisions *decide.Decisions
	graph     *schedule.Graph
	explained *explanations
	insides   // the same, for package saved

	after    graph.Graph // what each operation comes after, counting from 0
	effects  []effect    // by key
	held     []*hold
	reword   func(Hold) string // their remedies
	warnings []Warning
	status   Status
}

type insides = sealed.Box[schedule.Result]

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

func newPlan(d *decide.Decisions, g *schedule.Graph) (*Plan, error) {
	if err := d.World.ClaimsFaults(); err != nil {
		return nil, err
	}
	p := &Plan{after: g.After, held: holdsOf(d.Holds, nil), warnings: warningsOf(d)}
	if g.Len()+len(p.held) > 0 {
		p.decisions, p.graph, p.explained, p.effects = d, g, new(explanations), effectsOf(d, g)
		p.insides = sealed.New(schedule.Result{Decisions: d, Graph: g})
	}
	if len(p.held) > 0 || g.Waits() {
		p.status = Waiting
	}
	for i := range int32(g.Len()) {
		if action := g.Step(i).Action; !action.Awaits() && action != schedule.Run && action != schedule.Join {
			p.status = HasWork
			break
		}
	}
	return p, nil
}

// Status says whether the plan has anything to do.
func (p *Plan) Status() Status { return p.status }

// Len returns the number of operations, joins included.
func (p *Plan) Len() int { return p.after.Len() }

// Operations yields the operations by ID, joins included, for looking at. To
// carry them out use [Plan.Run] or [Plan.Walk], which fill in what earlier ones learn.
func (p *Plan) Operations() iter.Seq[Operation] {
	return func(yield func(Operation) bool) {
		for i := range int32(p.Len()) {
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
	for _, h := range p.holds() {
		held = append(held, h.Hold)
	}
	return held
}

// Warnings returns what a person should know about the plan, by key.
func (p *Plan) Warnings() []Warning { return slices.Clone(p.warnings) }
