package plantest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

var background = context.Background()

// Simulate runs the zero [Simulation] of a case, and fails t if a promise is broken.
func Simulate(t testing.TB, c Case) {
	t.Helper()
	if err := (Simulation{}).Run(c); err != nil {
		t.Errorf("plantest: %v", err)
	}
}

// A Simulation carries out a case many times, each in a seeded legal order and
// with new plans until it converges. For each operation of the first plan there
// is a run in which it fails, and one that crashes just after it. In other runs
// nothing goes wrong, or readiness comes late, the cache lags and any operation may crash.
type Simulation struct {
	Seed uint64

	// Runs, if not 0, is how many runs to sample from all that there would be.
	Runs int
}

// A Promise is what a plan must keep in every run.
type Promise uint8

// The promises.
const (
	NotRefused Promise = iota + 1
	Permitted
	InOrder
	WithinBudget
	Converges
)

// String returns the promise as a sentence.
func (p Promise) String() string {
	return map[Promise]string{
		NotRefused:   "no operation is refused",
		Permitted:    "nothing is touched or destroyed without permission",
		InOrder:      "what a resource needs comes first",
		WithinBudget: "budgets are kept",
		Converges:    "it converges",
	}[p]
}

// A BrokenPromiseError says how a simulated run went wrong.
type BrokenPromiseError struct {
	Promise Promise
	Err     error
	Seed    uint64
	Run     int
	History []string // the plans, and the operations in the order in which they ran
}

// Error gives the promise, the seed and the history.
func (e *BrokenPromiseError) Error() string {
	return fmt.Sprintf("broken promise: %s: %v\nseed %d, run %d:\n%s", e.Promise, e.Err, e.Seed, e.Run, strings.Join(e.History, "\n"))
}

// Unwrap returns Err.
func (e *BrokenPromiseError) Unwrap() error { return e.Err }

// A mishap is what goes wrong in a run.
type mishap struct {
	at    int  // the operation of the first plan, by ID
	crash bool // after it has taken effect; else it fails, and the others go on
	rough bool // anything may go wrong, in any of the first plans
}

// Run returns a [*BrokenPromiseError] for the first run that breaks a promise,
// or the error of a case that cannot be planned.
func (sim Simulation) Run(c Case) error {
	s, err := prepare(c)
	if err != nil {
		return err
	}
	var mishaps []mishap
	for id := 1; id <= s.first.Len(); id++ {
		mishaps = append(mishaps, mishap{at: id}, mishap{at: id, crash: true})
	}
	for range max(s.first.Len()/2, 4) {
		mishaps = append(mishaps, mishap{}, mishap{rough: true})
	}
	if random := rand.New(rand.NewPCG(sim.Seed, 0)); sim.Runs > 0 && sim.Runs < len(mishaps) {
		random.Shuffle(len(mishaps), func(i, j int) { mishaps[i], mishaps[j] = mishaps[j], mishaps[i] })
		mishaps = mishaps[:sim.Runs]
	}
	for i, m := range mishaps {
		r := run{scenario: s, mishap: m, random: rand.New(rand.NewPCG(sim.Seed, uint64(i)+1))}
		if promise, err := r.converge(); err != nil && promise == 0 {
			return err
		} else if err != nil {
			return &BrokenPromiseError{promise, err, sim.Seed, i + 1, r.history()}
		}
	}
	return nil
}

// A run is one way from the world of a case to its last plan.
type run struct {
	*scenario
	mishap
	random  *rand.Rand
	runtime Runtime
	events  []event

	seen     []observe.Instance // by the last plan
	eventful bool               // the last walk changed something, or met a mishap

	// What the next snapshot shows in place of the world, and lists as issued.
	cached []observe.Instance
	issued []observe.Issued
}

// An event is a new plan, or an operation and what became of it.
type event struct {
	plan *plan.Plan
	id   int
	note string
}

func (r *run) history() (lines []string) {
	var operations []plan.Operation
	for _, e := range r.events {
		if e.plan != nil {
			operations = slices.Collect(e.plan.Operations())
			lines = append(lines, "plan:\n    "+strings.ReplaceAll(strings.TrimSpace(e.plan.Compact()), "\n", "\n    "))
		} else {
			lines = append(lines, strings.TrimRight(fmt.Sprintf("  %d %v %s", e.id, operations[e.id-1], e.note), " "))
		}
	}
	return lines
}

// afterPlans returns the number of events in the first n plans.
func (r *run) afterPlans(n int) int {
	for i, e := range r.events {
		if e.plan != nil {
			if n--; n < 0 {
				return i
			}
		}
	}
	return len(r.events)
}

func (r *run) converge() (Promise, error) {
	if r.start != nil {
		m := r.start.clone()
		m.land(r.Issued)
		r.runtime = m.runtime()
	} else if r.runtime = r.Runtime(); r.applyPrevious(r.runtime) != nil {
		return 0, errors.New("a new Runtime does not take Previous as the first did")
	}
	options, start := r.Options, r.runtime.Observe()
	r.issued = r.Issued
	for n, rested := 0, false; n < maxPlans(r.spec); n++ {
		p, err := r.nextPlan(n, options)
		if err != nil {
			return 0, err
		}
		options.Force, options.Rewrite, r.eventful = nil, nil, false // those would never end
		if promise, err := r.walk(p); err != nil {
			return promise, err
		}
		// Whatever is left waits for something that time does not bring.
		if rested && !r.eventful {
			return Converges, r.atRest(p, start)
		}
		r.at, r.rough = 0, r.rough && r.random.IntN(4) > 0
		if rested = r.cached == nil && (!r.eventful || r.random.IntN(2) == 0); rested && r.runtime.Wait != nil {
			r.runtime.Wait()
		}
	}
	r.events = r.events[:r.afterPlans(4)] // the rest goes round in circles
	return Converges, fmt.Errorf("there is still work after %d plans", maxPlans(r.spec))
}

// atRest checks the last plan of a run.
func (r *run) atRest(last *plan.Plan, start []observe.Instance) error {
	for _, h := range last.Held() {
		wasThere := func(in observe.Instance) bool { return is(&in, h.Target) || h.InstanceID == "" && in.Key == h.Key }
		if (h.Code == plan.HoldForeign || h.Code == plan.HoldBadRecord) && !slices.ContainsFunc(start, wasThere) {
			return fmt.Errorf("what the plan itself created is held: %v", h)
		}
	}
	if r.Finally == nil {
		return nil
	}
	return r.Finally(last, r.runtime.Observe())
}

func (r *run) nextPlan(n int, options plan.Options) (*plan.Plan, error) {
	p, world, issued := r.first, r.cached, r.issued
	r.cached, r.issued = nil, nil
	if world == nil {
		world = r.runtime.Observe()
	}
	if r.seen = world; n > 0 || r.start == nil {
		snapshot, err := r.snapshot(world)
		if err != nil {
			return nil, err
		}
		if p, err = r.Build(r.spec, snapshot.WithIssued(issued...), options); err != nil {
			return nil, err
		}
	}
	r.events = append(r.events, event{plan: p})
	return p, nil
}

// walk carries out a plan in a random legal order, until it ends or crashes.
func (r *run) walk(p *plan.Plan) (Promise, error) {
	world := r.runtime.Observe()
	a := audit{scenario: r.scenario, plan: p, seen: r.seen, start: world, after: world, put: map[desired.Key]bool{}, done: map[int]bool{}}
	w := p.Walk()
	var (
		runnable []plan.Operation
		writes   []write
	)
	for {
		for op, ok := w.Next(); ok; op, ok = w.Next() {
			runnable = append(runnable, op)
		}
		if len(runnable) == 0 {
			return 0, nil
		}
		i, last := r.random.IntN(len(runnable)), len(runnable)-1
		op := runnable[i]
		runnable[i], runnable = runnable[last], runnable[:last]

		r.events = append(r.events, event{id: op.ID})
		note := &r.events[len(r.events)-1].note
		if r.fails(&op) {
			*note, r.eventful = "(fails, or is late)", true
			w.Finish(op, plan.Done{}, plan.NotYet(0))
			continue
		}
		done, err := r.runtime.Do(background, op)
		op.Tolerates = nil
		switch w.Finish(op, done, err) {
		case plan.StateFailed:
			return NotRefused, fmt.Errorf("%v: %w", op, err)
		case plan.StatePending:
			*note = "(not yet)"
			continue
		}
		a.before, a.after = a.after, r.runtime.Observe()
		if op.Action == plan.Await {
			writes = nil // it has seen the world as it is
		} else if op.Action != plan.Run {
			r.eventful, writes = true, append(writes, write{issuedBy(&op, done), a.before})
		}
		if promise, err := a.check(new(op)); err != nil {
			return promise, fmt.Errorf("%v: %w", op, err)
		}
		if op.ID == r.at && r.crash || r.rough && r.random.IntN(10) == 0 {
			*note, r.eventful = "(then a crash)", true
			if r.rough && len(writes) > 0 && r.random.IntN(2) == 0 {
				missed := 1 + r.random.IntN(len(writes))
				r.lag(writes[len(writes)-missed:])
				*note = fmt.Sprintf("(then a crash, and the cache misses the last %d writes)", missed)
			}
			return 0, nil
		}
	}
}

// fails reports whether an operation is to have no effect this time. To the
// rest of the plan, a failure and a "not yet" are the same.
func (r *run) fails(op *plan.Operation) bool {
	odds := 30
	if op.Action == plan.Await {
		odds = 3
	}
	return op.ID == r.at && !r.crash || r.rough && r.random.IntN(odds) == 0
}

// A write is an operation that changed the world, and the world before it.
type write struct {
	observe.Issued
	before []observe.Instance
}

func issuedBy(op *plan.Operation, done plan.Done) observe.Issued {
	issued := observe.Issued{Key: targetOf(op).Key, Ordinal: op.Ordinal, ID: op.InstanceID, Write: observe.WriteUpdate, Links: op.Links, Claims: op.Claims}
	switch op.Action {
	case plan.Create:
		issued.ID, issued.Write = done.ID, observe.WriteCreate
	case plan.Delete:
		issued.Write = observe.WriteDelete
	}
	return issued
}

// lag has the next snapshot miss the last writes, and list them as issued.
func (r *run) lag(missed []write) {
	r.cached, r.issued = append([]observe.Instance{}, missed[0].before...), nil
	for _, w := range missed {
		r.issued = append(r.issued, w.Issued)
	}
}
