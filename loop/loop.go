package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reconplan/reconplan/plan"
)

// The errors of a [Loop] wrap these.
var (
	// ErrInvalid says that a field of the Loop is missing or negative.
	ErrInvalid = errors.New("invalid loop")

	// ErrHeld says that only holds remain which do not pass by themselves.
	ErrHeld = errors.New("some of the work is held")

	// ErrNoEffect is the failure of a write that has succeeded three times in
	// a row, and is still called for.
	ErrNoEffect = errors.New("the write has succeeded three times, and is still called for")
)

// A Loop says how to plan, and how to carry out an operation. Plan, Do, Now and After are required.
type Loop struct {
	// Plan observes the world, and plans with the options of the pass.
	Plan func(context.Context, Pass) (*plan.Plan, error)

	// Options are handed to Plan. The loop ends their Force and Rewrite for each
	// instance that is done, which it knows by the ID in [plan.Done].
	Options plan.Options

	// Do carries out an operation, and Runner says how many at once. Its Progress
	// is not told of an operation that the loop withholds.
	Do     plan.Func
	Runner plan.Runner

	// Now and After are the clock: time.Now and time.After, or a test's.
	Now   func() time.Time
	After func(time.Duration) <-chan time.Time

	// Backoff is how long a failure is left alone, and how often a wait is looked into.
	Backoff Backoff

	// Terminal reports whether the same attempt would fail again. Such an operation
	// stalls: it is not tried again until its value or its target changes.
	Terminal func(error) bool

	// Wake starts a pass. Give it room for one, and send without blocking.
	Wake <-chan struct{}

	// Resync is the time between full passes. With 0, only the first is full.
	Resync time.Duration

	// Report is told of each pass. An error ends the loop, except for [plan.NotYet],
	// which has it look again: for something that no plan waits for, say.
	Report func(Report) error
}

// A Pass is one round of observing, planning and running.
type Pass struct {
	Options plan.Options

	// Full asks for a new listing, in case an event was lost: at the start, after each
	// Resync, and when a write has stayed unseen for half a minute. A full pass also runs
	// each task again, and gives each write that had no effect one more try.
	Full bool
}

// A Report says how a pass went.
type Report struct {
	// Plan is nil if none could be made. Failures then has the one that says why.
	Plan   *plan.Plan
	Result plan.Result // in which a withheld operation is pending

	// Waits says that something is left which passes by itself: a "not yet", a
	// backoff, or a write that no snapshot shows so far.
	Waits bool

	// Failures are all that stand, also from earlier passes, in the order of the plan.
	Failures []Failure
}

// A Failure is that of an operation, or of making the plan.
type Failure struct {
	Err      error // for an operation, a [*plan.OperationError]
	Attempts int
	New      bool // it has happened in this pass
	Stalled  bool // it is not tried again until something changes
}

// Converge makes passes until nothing more can be done, and returns the last that had a plan. The error
// is nil only if that plan is converged. Otherwise it joins the failures, [ErrHeld], and the cause of ctx.
func (l Loop) Converge(ctx context.Context) (Report, error) {
	d, err := l.start(cmp.Or(l.Backoff.Attempts, defaultAttempts))
	if err != nil {
		return Report{}, err
	}
	for {
		due, err := d.pass(ctx)
		if err == nil && due != never {
			err = d.sleep(ctx, due)
		}
		if err != nil || due == never {
			return d.last, errors.Join(d.verdict(), err)
		}
	}
}

// Run makes passes until ctx ends, and then returns its cause. It sleeps while there is nothing
// to do, and gives up on no failure that is not terminal.
func (l Loop) Run(ctx context.Context) error {
	d, err := l.start(0)
	for err == nil {
		var due time.Duration
		if due, err = d.pass(ctx); err == nil {
			err = d.sleep(ctx, due)
		}
	}
	return err
}

func (l Loop) start(attempts int) (*driver, error) {
	switch {
	case l.Plan == nil || l.Do == nil || l.Now == nil || l.After == nil:
		return nil, fmt.Errorf("%w: it needs Plan, Do, Now and After", ErrInvalid)
	case l.Resync < 0 || l.Backoff.First < 0 || l.Backoff.Limit < 0 || l.Backoff.Attempts < 0:
		return nil, fmt.Errorf("%w: neither Resync nor any of Backoff may be negative", ErrInvalid)
	}
	l.Backoff.Attempts = attempts
	return newDriver(l), nil
}
