package plan

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// Done is what an operation learned about its instance. All of it is optional,
// but later operations can only be as exact as it is.
type Done struct {
	ID      string // of the instance that was created
	Version string
	Health  observe.Health

	// Outputs are those that the instance has now. What takes one that the plan
	// did not know stays pending unless an operation reports it.
	Outputs *desired.Outputs
}

// State is how far an operation has come, or all those of a key.
type State uint8

// The states. A key has the last in this list that any of its operations has.
const (
	StateSucceeded State = iota
	StateHeld            // of a key only
	StatePending         // it answered "not yet", comes after one that did, or was never reached
	StateStarted
	StateSkipped // it comes after one that failed
	StateFailed
)

// String returns the state's name in lower case.
func (s State) String() string {
	return text.Enum(s, "succeeded", "held", "pending", "started", "skipped", "failed")
}

// A Result says how a walk went.
type Result struct {
	// The IDs of the operations, by how they ended. Joins are left out.
	Succeeded, Failed, Skipped, Pending []int

	// Keys has the state of each key that had an operation or a hold.
	Keys map[desired.Key]State

	// RetryAfter is the shortest delay that a "not yet" asked for, or 0.
	RetryAfter time.Duration

	// Err joins an [*OperationError] for each failure, and the error of a
	// context that ended the run. It is nil if operations are only pending.
	Err error
}

// A Walk carries out a plan once, for callers with a scheduler of their own. It
// is safe for concurrent use.
type Walk struct {
	plan *Plan

	mu        sync.Mutex
	following graph.Graph
	waiting   []int32 // for how many operations
	states    []State
	runnable  graph.Heap // lowest first, so that one at a time follows the plan as it is printed
	learned   *learned
	failures  map[int32]error
	retry     time.Duration
}

// Walk starts a walk of the plan.
func (p *Plan) Walk() *Walk {
	n := p.Len()
	w := &Walk{
		plan: p, following: graph.Reverse(&p.after), waiting: make([]int32, n), states: make([]State, n),
		learned: newLearned(p.decisions), failures: map[int32]error{},
	}
	for i := range int32(n) {
		w.states[i], w.waiting[i] = StatePending, int32(len(p.after.Of(i)))
		if w.waiting[i] == 0 {
			w.runnable = append(w.runnable, i) // in order, and so a heap
		}
	}
	return w
}

// Next returns an operation that may start now. If there is none, there may be
// after a call of [Walk.Finish]; with no operation running, the walk is over.
func (w *Walk) Next() (Operation, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.runnable) > 0 {
		i := w.runnable.Pop()
		if w.plan.graph.Step(i).Action == schedule.Join {
			w.succeed(i)
			continue
		}
		if err := w.learned.fill(w.plan.decisions, w.plan.graph.Step(i)); err != nil {
			if !errors.Is(err, NotYet(0)) {
				w.fail(i, w.plan.outline(i, w.learned), err)
			}
			continue
		}
		op, err := w.plan.describe(i, w.learned)
		if err == nil {
			w.states[i] = StateStarted
			return op, true
		}
		w.fail(i, op, fmt.Errorf("its record: %w", err))
	}
	return Operation{}, false
}

// Finish reports how an operation from [Walk.Next] ended, with the results of a
// [Func], and returns its state. It ignores one that is not running.
func (w *Walk) Finish(op Operation, done Done, err error) State {
	w.mu.Lock()
	defer w.mu.Unlock()
	if op.ID < 1 || op.ID > len(w.states) {
		return StatePending
	}
	i := int32(op.ID - 1)
	if w.states[i] != StateStarted {
		return w.states[i]
	}
	switch delay, notYet := faults.DelayOf(err); {
	case notYet:
		if delay > 0 && (w.retry == 0 || delay < w.retry) {
			w.retry = delay
		}
		w.states[i] = StatePending
	case err == nil, op.BestEffort, op.Tolerates != nil && errors.Is(err, op.Tolerates):
		if done.Version == "" && (err != nil || op.Action == Await) {
			done.Version = op.Version // it wrote nothing, so the precondition stands
		}
		w.learned.add(w.plan.graph.Step(i), &op, done)
		w.succeed(i)
	default:
		w.fail(i, op, err)
	}
	return w.states[i]
}

func (w *Walk) succeed(i int32) {
	w.states[i] = StateSucceeded
	for _, next := range w.following.Of(i) {
		if w.waiting[next]--; w.waiting[next] == 0 {
			w.runnable.Push(next)
		}
	}
}

func (w *Walk) fail(i int32, op Operation, err error) {
	w.states[i], w.failures[i] = StateFailed, &OperationError{op, err}
}

// Result returns the state of the walk. What is running counts as pending.
func (w *Walk) Result() Result {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.plan == nil {
		return Result{}
	}
	r := Result{Keys: make(map[desired.Key]State, len(w.plan.effects)), RetryAfter: w.retry}
	for _, h := range w.plan.held {
		r.Keys[h.Key] = StateHeld
	}
	lists := [...]*[]int{StateSucceeded: &r.Succeeded, StatePending: &r.Pending, StateStarted: &r.Pending, StateSkipped: &r.Skipped, StateFailed: &r.Failed}
	var failures []error
	for i := range int32(len(w.states)) {
		for _, before := range w.plan.after.Of(i) {
			if w.states[before] >= StateSkipped {
				w.states[i] = StateSkipped
			}
		}
		if in, state := w.plan.graph.Step(i).On, w.states[i]; in != nil {
			*lists[state] = append(*lists[state], int(i)+1)
			r.Keys[*in.Group.Key] = max(r.Keys[*in.Group.Key], state)
			if state == StateFailed {
				failures = append(failures, w.failures[i])
			}
		}
	}
	r.Err = faults.Join(failures...)
	return r
}
