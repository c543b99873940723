package plantest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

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

// The runs without a mishap, and the rough ones, number half the operations each.
// A large plan gets fewer unless Runs asks for them, as its other runs are in random orders too.
const minExtraRuns, maxExtraRuns = 4, 16

// A mishap is what goes wrong in a run.
type mishap struct {
	at    int  // the operation of the first plan, by ID
	crash bool // after it has taken effect; else it fails, and the others go on
	rough bool // anything may go wrong, in any of the first plans
}

// Run returns a [*BrokenPromiseError] for the first run that breaks a promise,
// or the error of a case that cannot be planned.
func (sim Simulation) Run(c Case) error {
	if c.Replay != "" {
		_, err := Exploration{}.Run(c)
		return err
	}
	s, err := prepare(c)
	if err != nil {
		return err
	}
	var mishaps []mishap
	for id := 1; id <= s.first.Len(); id++ {
		mishaps = append(mishaps, mishap{at: id}, mishap{at: id, crash: true})
	}
	extra := max(s.first.Len()/2, minExtraRuns)
	if sim.Runs == 0 {
		extra = min(extra, maxExtraRuns)
	}
	for range extra {
		mishaps = append(mishaps, mishap{}, mishap{rough: true})
	}
	if random := rand.New(rand.NewPCG(sim.Seed, 0)); sim.Runs > 0 && sim.Runs < len(mishaps) {
		random.Shuffle(len(mishaps), func(i, j int) { mishaps[i], mishaps[j] = mishaps[j], mishaps[i] })
		mishaps = mishaps[:sim.Runs]
	}
	kept := new(keepsakes)
	for i, m := range mishaps {
		r := run{scenario: s, keepsakes: kept, mishap: m, random: rand.New(rand.NewPCG(sim.Seed, uint64(i)+1))}
		if promise, err := r.converge(); err != nil && promise == 0 {
			return err
		} else if err != nil {
			return &BrokenPromiseError{Promise: promise, Err: err, Seed: sim.Seed, Run: i + 1, History: r.history()}
		}
	}
	if c.Mishaps {
		_, err = Exploration{Seed: sim.Seed}.Run(c)
	}
	return err
}

// A run is one way from the world of a case to its last plan.
type run struct {
	*scenario
	mishap
	random *rand.Rand
	*keepsakes
	original []observe.Instance // the world at the start

	seen     []observe.Instance // by the last plan, if that was not the world as it is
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
	var err error
	if r.runtime, err = r.newStage(r.runtime); err != nil {
		return 0, err
	}
	if r.initial == nil {
		r.original = r.runtime.Observe()
	} else {
		r.original = r.initial.items
	}
	options, limit := r.Options, maxPlans(r.spec)
	r.issued, r.events = r.Issued, r.events[:0]
	for n, rested := 0, false; n < limit; n++ {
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
			return Converges, r.atRest(p)
		}
		r.at, r.rough = 0, r.rough && r.random.IntN(4) > 0
		if rested = r.cached == nil && (!r.eventful || r.random.IntN(2) == 0); rested && r.runtime.Wait != nil {
			r.runtime.Wait()
		}
	}
	r.events = r.events[:r.afterPlans(4)] // the rest goes round in circles
	return Converges, fmt.Errorf("there is still work after %d plans", limit)
}

// atRest checks the last plan of a run.
func (r *run) atRest(last *plan.Plan) error {
	for _, h := range last.Held() {
		wasThere := func(in observe.Instance) bool { return is(&in, h.Target) || h.InstanceID == "" && in.Key == h.Key }
		if (h.Code == plan.HoldForeign || h.Code == plan.HoldBadRecord) && !slices.ContainsFunc(r.original, wasThere) {
			return fmt.Errorf("what the plan itself created is held: %v", h)
		}
	}
	if r.Finally == nil {
		return nil
	}
	return r.Finally(last, r.runtime.Observe())
}

func (r *run) nextPlan(n int, options plan.Options) (p *plan.Plan, err error) {
	issued, m := r.issued, r.runtime.model
	r.seen, r.cached, r.issued = r.cached, nil, nil
	switch {
	case n == 0 && m != nil:
		p = r.first
	case r.seen != nil:
		p, err = r.planFor(r.seen, issued, options)
	case m == nil || r.Report != nil:
		p, err = r.planFor(r.runtime.Observe(), issued, options)
	default:
		if p = r.restAt(m); p != nil {
			break
		}
		if p, err = r.planFor(m.current(), nil, options); err == nil && p.Len() == 0 && p.Status() == plan.Converged {
			r.keepRest(m, p)
		}
	}
	r.events = append(r.events, event{plan: p})
	return p, err
}

func (r *run) planFor(world []observe.Instance, issued []observe.Issued, options plan.Options) (*plan.Plan, error) {
	snapshot, err := r.snapshot(world)
	if err != nil {
		return nil, err
	}
	return r.Build(r.spec, snapshot.WithIssued(issued...), options)
}

// walk carries out a plan in a random legal order, until it ends or crashes.
func (r *run) walk(p *plan.Plan) (Promise, error) {
	if p.Len() == 0 {
		return 0, nil
	}
	r.audit.watch(r.scenario, r.runtime, dossierOf(p), r.seen)
	w, runnable := p.Walk(), r.runnable[:0]
	defer func() { r.runnable = runnable }()
	var writes []write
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
		if op.Action == plan.Await {
			writes = nil // it has seen the world as it is
		} else if op.Action != plan.Run {
			if r.eventful = true; r.rough { // no other run lets the cache lag
				writes = append(writes, write{issuedBy(&op, done), r.audit.bookmark()})
			}
		}
		if promise, err := r.audit.step(op); err != nil {
			return promise, fmt.Errorf("%v: %w", op, err)
		}
		if r.Invariant != nil {
			if err := r.Invariant(op, r.runtime.Observe()); err != nil {
				return InvariantHolds, err
			}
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
	before func() []observe.Instance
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
	if r.cached, r.issued = missed[0].before(), nil; r.cached == nil {
		r.cached = []observe.Instance{}
	}
	for _, w := range missed {
		r.issued = append(r.issued, w.Issued)
	}
}
