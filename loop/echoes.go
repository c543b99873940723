package loop

import (
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/plan"
)

// An operation may leave the plan and come straight back: a create fails and is rolled back, or
// another writer undoes each update. Its history is gone by then, and its echo keeps the loop from running hot.

const (
	// freeRepairs is how often in a row something is repaired at once, before that backs off too.
	freeRepairs = 10

	// mostEchoes bounds the memory. An echo is lost once so many other writes have come after
	// it, but a key that is written that seldom does not run hot.
	mostEchoes = 10_000
)

// An echo is what is remembered of the last attempts at one value.
type echo struct {
	digest hash.Digest
	record string

	repairs int
	failure Failure
	retry   time.Time
}

type echoKey struct {
	place
	action plan.Action
	peer   desired.Key
}

func echoKeyOf(op *plan.Operation) echoKey {
	return echoKey{placeOf(&op.Target), op.Action, op.Peer.Key}
}

// echoes are kept in two generations, of which the older is dropped whole.
type echoes struct {
	newer, older map[echoKey]echo
	turned       time.Time
}

func (all *echoes) of(op *plan.Operation) echo {
	e, found := all.newer[echoKeyOf(op)]
	if !found {
		e = all.older[echoKeyOf(op)]
	}
	if e.digest != op.Digest || e.record != op.Record {
		return echo{digest: op.Digest, record: op.Record}
	}
	return e
}

func (all *echoes) keep(op *plan.Operation, e echo) {
	if all.newer == nil || len(all.newer) >= mostEchoes {
		all.older, all.newer = all.newer, map[echoKey]echo{}
	}
	all.newer[echoKeyOf(op)] = e
}

func (all *echoes) forget(op *plan.Operation, actions ...plan.Action) {
	key := echoKeyOf(op)
	for _, key.action = range actions {
		delete(all.newer, key)
		delete(all.older, key)
	}
}

// age forgets what has been quiet for well over the longest backoff.
func (all *echoes) age(now time.Time, b Backoff) {
	for life := 2 * b.limit(); now.Sub(all.turned) >= life; all.turned = all.turned.Add(life) {
		if all.older, all.newer = all.newer, nil; all.older == nil {
			all.turned = now
			return
		}
	}
}

// noteFailure keeps the backoff of an operation that has failed.
func (all *echoes) noteFailure(op *plan.Operation, h *history) {
	if op.Action != plan.Run { // a task never leaves the plan by itself
		e := all.of(op)
		e.failure, e.retry = h.failure, h.retry
		all.keep(op, e)
	}
}

// noteWrite counts a write that repairs. Any other is one that the spec has asked for, and starts the count afresh.
func (all *echoes) noteWrite(op *plan.Operation, now time.Time, b Backoff) {
	all.forget(op, opposites[op.Action])
	switch op.Reason.Code {
	case plan.ReasonMissing, plan.ReasonChanged, plan.ReasonDrifted, plan.ReasonRunState, plan.ReasonRelinked, plan.ReasonStaleRecord:
	default:
		all.forget(op, op.Action, plan.Create, plan.Update, plan.Restart, plan.Start)
		return
	}
	if op.Action == plan.Delete || op.Action == plan.Stop && op.Reason.Code != plan.ReasonRunState {
		return // it makes way for a create, which is counted
	}
	e := all.of(op)
	if e.repairs == 0 && isPut(op) {
		all.forget(op, plan.Start) // the new value may keep running
	}
	if e.repairs, e.failure, e.retry = e.repairs+1, (Failure{}), (time.Time{}); e.repairs >= freeRepairs {
		e.retry = now.Add(b.delay(e.repairs-freeRepairs+1, op.String(), now))
	}
	all.keep(op, e)
}

// resume returns the history of an operation that the last plan did not have.
func (all *echoes) resume(op *plan.Operation) *history {
	e := all.of(op)
	e.failure.Stalled = false // something has changed meanwhile
	return &history{failure: e.failure, retry: e.retry}
}
