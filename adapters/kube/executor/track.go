package executor

import (
	"context"
	"time"

	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// Tracked returns a Func that calls do, and remembers its writes for [Executor.Overlay]. scope names what one
// snapshot covers; in a controller, the request. A scope is forgotten once its last write is older than
// [observe.DefaultExpiry], so there is nothing to clean up when its owner goes.
func (e *Executor) Tracked(scope string, do plan.Func) plan.Func {
	return func(ctx context.Context, op plan.Operation) (plan.Done, error) {
		if op.Action == plan.Await {
			return do(ctx, op)
		}
		return plan.Tracked(e.renewTracker(scope), time.Now, do)(ctx, op)
	}
}

// Overlay returns a snapshot with the writes in a scope that it does not show yet. A plan awaits those, and
// does not repeat them.
func (e *Executor) Overlay(scope string, snapshot *observe.Snapshot) *observe.Snapshot {
	if tracker, ok := e.trackers.Get(scope); ok {
		return tracker.(*observe.Tracker).Overlay(snapshot, time.Now())
	}
	return snapshot
}

func (e *Executor) renewTracker(scope string) *observe.Tracker {
	e.mu.Lock()
	defer e.mu.Unlock()
	tracker, ok := e.trackers.Get(scope)
	if !ok {
		tracker = &observe.Tracker{}
	}
	e.trackers.Set(scope, tracker, observe.DefaultExpiry)
	return tracker.(*observe.Tracker)
}
