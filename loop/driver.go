package loop

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// never is when the next pass is due if nothing but an event can call for one.
const never time.Duration = math.MaxInt64

// A driver is a Loop at work.
type driver struct {
	Loop
	memory memory
	echoes echoes
	remade map[value]int // how often in a row a value has been made, only to be replaced
	rounds int
	last   Report // that had a plan

	full         bool      // the next pass is
	lastFull     time.Time // when one began
	awaitedSince time.Time // when the oldest write that is still unseen was first awaited
	lookAgain    time.Time // until when the last failure may show an effect that does not last
	unplanned    Failure   // of the passes since the last plan
	idle         int       // how many passes in a row have only waited
}

func newDriver(l Loop) *driver {
	l.Options.Spent = slices.Clip(l.Options.Spent)
	return &driver{Loop: l, remade: map[value]int{}, full: true}
}

// pass plans and runs once, and returns how soon the next pass is due.
func (d *driver) pass(ctx context.Context) (due time.Duration, _ error) {
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	began := d.Now()
	d.full = d.full || d.Resync > 0 && began.Sub(d.lastFull) >= d.Resync
	if !d.awaitedSince.IsZero() && began.Sub(d.awaitedSince) >= observe.DefaultExpiry/2 {
		d.full = true // its event may be lost, and once a tracker gives up on it, it is made again
	}
	if d.full {
		d.lastFull = began
	}
	p, err := d.Plan(ctx, Pass{Options: d.Options, Full: d.full})
	switch {
	case ctx.Err() != nil:
		return 0, context.Cause(ctx)
	case err != nil:
		return d.failToPlan(err)
	case p == nil:
		return 0, fmt.Errorf("%w: Plan has returned neither a plan nor an error", ErrInvalid)
	}
	r := d.newRound(p, d.Now())
	result := r.carryOut(ctx)
	d.full, d.unplanned, d.last = false, Failure{}, Report{Plan: p, Result: result, Failures: r.failures()}
	d.last.Waits = r.waits || result.RetryAfter > 0 || !r.retry.IsZero()
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	d.endForce()
	return d.report(d.last, r.due(result), r.waits)
}

func (d *driver) failToPlan(err error) (time.Duration, error) {
	f := &d.unplanned
	f.Err, f.New, f.Attempts = err, true, f.Attempts+1
	due := never
	if f.Stalled = d.givesUp(err, f.Attempts); !f.Stalled {
		due = d.Backoff.delay(f.Attempts, "plan", d.Now())
	}
	return d.report(Report{Failures: []Failure{*f}}, due, false)
}

func (d *driver) givesUp(err error, attempts int) bool {
	return d.Backoff.Attempts > 0 && attempts >= d.Backoff.Attempts || d.Terminal != nil && d.Terminal(err)
}

// report tells the caller of a pass, and brings the next one forward if anything waits.
func (d *driver) report(r Report, due time.Duration, waits bool) (time.Duration, error) {
	if d.Report != nil {
		err := d.Report(r)
		delay, notYet := faults.DelayOf(err)
		switch {
		case notYet && delay > 0:
			due = min(due, delay)
		case notYet:
			waits = true
		case err != nil:
			return 0, err
		}
	}
	if d.idle++; due == 0 || !waits {
		d.idle = 0
		return due, nil
	}
	return min(due, d.Backoff.delay(d.idle, "wait", d.Now())), nil
}

// sleep returns when the next pass is due, or a full one, or when the loop is woken.
func (d *driver) sleep(ctx context.Context, due time.Duration) error {
	if d.Resync > 0 {
		due = min(due, d.Resync-d.Now().Sub(d.lastFull))
	}
	if due <= 0 {
		return nil
	}
	var alarm <-chan time.Time
	if due != never {
		alarm = d.After(due)
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case _, open := <-d.Wake:
		if !open {
			d.Wake = nil
		}
	case <-alarm:
	}
	return nil
}

// verdict says what keeps the last plan from being converged, apart from work that is under way.
func (d *driver) verdict() error {
	all := []error{d.unplanned.Err}
	for _, f := range d.last.Failures {
		all = append(all, f.Err)
	}
	if d.last.Plan != nil && slices.ContainsFunc(d.last.Plan.Held(), func(h plan.Hold) bool { return !h.Transient }) {
		all = append(all, ErrHeld)
	}
	return faults.Join(all...)
}
