package loop

import (
	"context"
	"errors"
	"time"

	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/plan"
)

// A round carries out the plan of one pass, and notes how each operation goes.
type round struct {
	*driver
	plan  *plan.Plan
	steps []step // by the ID of the operation

	wrote bool
	waits bool      // for something that names no delay
	retry time.Time // the first at which an operation that was reached may be tried again
}

// A step is what the loop knows of one operation in the plan.
type step struct {
	*history      // nil for a join
	gate     gate // that is shut for it because of a repeated write
	isLast   bool // nothing comes after it

	withheld bool
	answer   error // in place of that of Do, if it is withheld
}

func (r *round) carryOut(ctx context.Context) plan.Result {
	runner := plan.Runner{Concurrency: r.Runner.Concurrency, Progress: func(e plan.Event) {
		s := &r.steps[e.Operation.ID]
		if e.State == plan.StateStarted {
			r.admit(s, &e.Operation)
		} else if !s.withheld {
			r.note(s, &e)
		}
		if !s.withheld && r.Runner.Progress != nil {
			r.Runner.Progress(e)
		}
	}}
	return runner.Run(ctx, r.plan, func(ctx context.Context, op plan.Operation) (plan.Done, error) {
		if s := &r.steps[op.ID]; s.withheld {
			return plan.Done{}, s.answer
		}
		return r.Do(ctx, op)
	})
}

// admit decides whether an operation that may start is carried out.
func (r *round) admit(s *step, op *plan.Operation) {
	if op.Action == plan.Run && s.successes > 0 {
		s.withheld = true
		return
	}
	g := s.gate
	if f := s.failure; !g.shut && (f.Err != nil || s.successes == 0 && !s.retry.IsZero()) {
		g = gate{shut: r.Now().Before(s.retry), until: s.retry}
		if f.Stalled && s.refused == op.Target {
			g = gate{shut: true}
		}
	}
	if !g.shut {
		return
	}
	r.retryAt(g.until)
	if s.withheld, s.answer = true, plan.NotYet(0); op.BestEffort && s.failure.Err != nil {
		s.answer = s.failure.Err // what follows does not wait for it
	}
}

// note learns from how an operation has ended.
func (r *round) note(s *step, e *plan.Event) {
	op, now := &e.Operation, r.Now()
	r.memory.keep(op, s.history) // it now has the ids that were unknown, as it will in the next plan
	delay, notYet := faults.DelayOf(e.Err)
	if e.Err != nil && !notYet && (op.Tolerates == nil || !errors.Is(e.Err, op.Tolerates)) {
		attempts := s.failure.Attempts + 1
		s.failure = Failure{Err: &plan.OperationError{Operation: *op, Err: e.Err}, Attempts: attempts, New: true, Stalled: r.givesUp(e.Err, attempts)}
		if s.refused, s.retry = op.Target, now.Add(r.Backoff.delay(attempts, op.String(), now)); !s.failure.Stalled {
			r.retryAt(s.retry)
			r.lookAgain = s.retry
		}
		r.echoes.noteFailure(op, s.history)
		return
	}
	switch s.failure, s.retry = (Failure{}), (time.Time{}); {
	case notYet:
		r.waits = r.waits || delay <= 0
	case op.Action == plan.Await:
		r.waits = r.waits || s.isLast // until a snapshot shows it
	case op.Action == plan.Run:
		s.successes++
	default:
		r.wrote, s.successes, s.made = true, s.successes+1, e.Done.ID
		s.retry = now.Add(r.Backoff.delay(s.successes, op.String(), now))
		r.memory.overtake(op, r.rounds)
		r.echoes.noteWrite(op, now, r.Backoff)
		r.spend(op, e.Done)
	}
}

func (r *round) retryAt(t time.Time) { r.retry = earliest(r.retry, t) }

// earliest takes the zero time for none.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// due returns how soon the next pass is called for, leaving aside what names no delay.
func (r *round) due(result plan.Result) time.Duration {
	due := never
	if result.RetryAfter > 0 {
		due = result.RetryAfter
	}
	if !r.retry.IsZero() {
		due = min(due, max(r.retry.Sub(r.Now()), 0))
	}
	if left := r.lookAgain.Sub(r.Now()); left > 0 && r.plan.Status() == plan.Converged {
		due = min(due, left)
	}
	if r.wrote {
		due = 0
	}
	return due
}

func (r *round) failures() (all []Failure) {
	listed := map[*history]bool{}
	for _, s := range r.steps {
		if s.history != nil && s.failure.Err != nil && !listed[s.history] {
			all, listed[s.history] = append(all, s.failure), true
		}
	}
	return all
}
