package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// A Func carries out one operation. It may answer [NotYet].
type Func func(context.Context, Operation) (Done, error)

// Run carries out the plan one operation at a time. See [Runner.Run].
func (p *Plan) Run(ctx context.Context, do Func) Result { return Runner{}.Run(ctx, p, do) }

// A Runner carries out plans.
type Runner struct {
	// Concurrency is how many operations may run at once. By default that is one,
	// on the goroutine that called Run.
	Concurrency int

	// Progress is told when each operation starts and ends, on the goroutine
	// that called Run.
	Progress func(Event)
}

// An Event is a change in the state of an operation.
type Event struct {
	Operation Operation
	State     State // started, and then succeeded, pending or failed
	Done      Done
	Err       error // as the Func returned it, even if that is tolerated
}

// Run calls do for each operation, after all that it comes after. A failure, a
// panic or a "not yet" stops only what follows it. Once ctx ends, nothing more
// is started. Run returns when no call of do is running, and passes on a panic
// of Progress no sooner.
func (r Runner) Run(ctx context.Context, p *Plan, do Func) Result {
	p = cmp.Or(p, new(Plan))
	w, limit := p.Walk(), min(max(r.Concurrency, 1), p.Len())
	ended, running := make(chan Event, limit), 0
	defer func() { // if Progress panics
		for range running {
			<-ended
		}
	}()
	for {
		for running < limit && ctx.Err() == nil {
			op, ok := w.Next()
			if !ok {
				break
			}
			r.report(Event{Operation: op, State: StateStarted})
			if running++; r.Concurrency <= 1 {
				call(ctx, do, op, ended)
			} else {
				go call(ctx, do, op, ended)
			}
		}
		if running == 0 {
			break
		}
		e := <-ended
		running--
		e.State = w.Finish(e.Operation, e.Done, e.Err)
		r.report(e)
	}
	result := w.Result()
	if ctx.Err() != nil && len(result.Pending) > 0 {
		result.Err = errors.Join(result.Err, context.Cause(ctx))
	}
	return result
}

func (r Runner) report(e Event) {
	if r.Progress != nil {
		r.Progress(e)
	}
}

func call(ctx context.Context, do Func, op Operation, ended chan<- Event) {
	e, returned := Event{Operation: op}, false
	defer func() {
		if !returned {
			e.Err, e.Operation.BestEffort = &PanicError{Value: recover(), Stack: debug.Stack()}, false
		}
		ended <- e
	}()
	e.Done, e.Err = do(ctx, op)
	returned = true
}

// Typed returns a Func that hands do the operation's Value as a T. It is the
// zero T where there is none, as for a resource that has left the spec.
func Typed[T any](do func(context.Context, Operation, T) (Done, error)) Func {
	return func(ctx context.Context, op Operation) (Done, error) {
		v, err := as[T]("desired", op.Value)
		if err != nil {
			return Done{}, err
		}
		return do(ctx, op, v)
	}
}

// ByKind returns a Func that hands each operation to the Func for its kind.
func ByKind(funcs map[string]Func) Func {
	return func(ctx context.Context, op Operation) (Done, error) {
		if do := funcs[op.Key.Kind]; do != nil {
			return do(ctx, op)
		}
		return Done{}, fmt.Errorf("%w: no function for kind %q", errors.ErrUnsupported, op.Key.Kind)
	}
}
