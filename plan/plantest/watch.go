package plantest

import (
	"slices"
	"sync"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// An audit watches one plan being carried out on any runtime, and checks each
// step against the spec and the world: never against the plan's own edges.
type audit struct {
	*scenario
	stage
	dossier
	seen, start   world      // the world as the plan saw it, and as it was
	before, after world      // around the step
	revisions     []revision // that lead from start to before
	put           map[desired.Key]bool
	done          map[int]bool // by ID
}

// A dossier is what audits ask about a plan, worked out when it is first needed.
type dossier struct {
	held       func() []plan.Hold
	operations func() map[desired.Key][]plan.Operation
	inFlight   func() bool
}

func dossierOf(p *plan.Plan) (d dossier) {
	d.held = sync.OnceValue(p.Held)
	d.operations = sync.OnceValue(func() map[desired.Key][]plan.Operation {
		byKey := map[desired.Key][]plan.Operation{}
		for op := range p.Operations() {
			byKey[op.Key] = append(byKey[op.Key], op)
		}
		return byKey
	})
	d.inFlight = sync.OnceValue(func() bool {
		for op := range p.Operations() {
			if op.Until == plan.UntilSeen {
				return true
			}
		}
		return false
	})
	return d
}

// watch starts on a plan, which saw the world as it is unless seen says otherwise.
// It uses the memory of the last one.
func (a *audit) watch(s *scenario, on stage, d dossier, seen []observe.Instance) {
	if a.put == nil {
		a.put, a.done = map[desired.Key]bool{}, map[int]bool{}
	}
	clear(a.put)
	clear(a.done)
	if a.scenario, a.stage, a.dossier, a.revisions = s, on, d, a.revisions[:0]; a.model == nil {
		a.start = world{items: on.Observe()}
		a.before = a.start
	} else {
		a.start, a.before, a.model.touched = a.model.frozen(a.start), a.model.frozen(a.before), a.model.touched[:0]
	}
	if a.seen = a.start; seen != nil {
		a.seen = world{items: seen}
	}
}

// A revision is what a step left at a position of the model.
type revision struct {
	position int
	instance observe.Instance
}

func (w *world) revise(r *revision) {
	if r.position == len(w.items) {
		w.items = append(w.items, r.instance)
	}
	w.items[r.position] = r.instance
}

// bookmark returns a function that gives the world as the last step left it, for
// as long as the audit watches this plan.
func (a *audit) bookmark() func() []observe.Instance {
	if items := a.before.items; a.model == nil {
		return func() []observe.Instance { return slices.Clone(items) }
	}
	n := len(a.revisions)
	return func() []observe.Instance {
		w := a.start.frozen(world{})
		for i := range n {
			w.revise(&a.revisions[i])
		}
		return w.current()
	}
}

// step is told of each operation that has taken effect. It returns the promise
// that the operation broke, and how.
func (a *audit) step(op plan.Operation) (Promise, error) {
	if a.model == nil {
		a.after = world{items: a.Observe()}
	} else {
		a.after = a.model.world
	}
	promise, err := a.check(&op)
	if a.model == nil {
		a.before = a.after
		return promise, err
	}
	for _, i := range a.model.touched {
		a.revisions = append(a.revisions, revision{i, a.after.items[i]})
		a.before.revise(&a.revisions[len(a.revisions)-1])
	}
	a.model.touched = a.model.touched[:0]
	return promise, err
}
