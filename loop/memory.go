package loop

import (
	"maps"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/plan"
)

// A memory has the history of each operation, for as long as plans call for work in its place.
type memory map[place]map[deed]*history

// A place is a key, or one replica of it.
type place struct {
	key     desired.Key
	ordinal int
}

func placeOf(t *plan.Target) place { return place{t.Key, t.Ordinal} }

// A deed is what an operation does in its place. Equal deeds in two plans are the same operation.
type deed struct {
	action plan.Action
	until  plan.Condition
	id     string
	peer   desired.Key
	digest hash.Digest
	record string
}

func deedOf(op *plan.Operation) deed {
	d := deed{op.Action, op.Until, op.InstanceID, op.Peer.Key, op.Digest, op.Record}
	if op.Action == plan.Run {
		d.digest, _ = hash.Of(op.Value) // a task has no digest of its own; without one, its edits go unnoticed
	}
	return d
}

// A history is how an operation has gone so far.
type history struct {
	successes int
	made      string // the id that its last success gave

	failure Failure
	refused plan.Target // as it was at the last failure

	retry  time.Time // before which it is not tried again
	since  time.Time // when a plan first had it, or the last full one
	called int       // the last round whose plan had it
}

func (m memory) keep(op *plan.Operation, h *history) {
	at := placeOf(&op.Target)
	if m[at] == nil {
		m[at] = map[deed]*history{}
	}
	m[at][deedOf(op)] = h
}

// makerOf returns the create that has made the instance which an operation is for, or a nil history.
func (m memory) makerOf(op *plan.Operation) (deed, *history) {
	for d, h := range m[placeOf(&op.Target)] {
		if d.action == plan.Create && h.successes > 0 && h.made == op.InstanceID {
			return d, h
		}
	}
	return deed{}, nil
}

var opposites = map[plan.Action]plan.Action{plan.Start: plan.Stop, plan.Stop: plan.Start, plan.Attach: plan.Detach, plan.Detach: plan.Attach}

// overtake forgets the writes of earlier plans that one of this round has undone. If the
// spec goes back and one of them is called for again, that is no repeat.
func (m memory) overtake(op *plan.Operation, round int) {
	why := op.Reason.Code
	undoesAll := op.Action == plan.Create || why == plan.ReasonPruned || why == plan.ReasonDestroyed || why == plan.ReasonScaledDown
	maps.DeleteFunc(m[placeOf(&op.Target)], func(old deed, h *history) bool {
		return h.called != round && (undoesAll || old.peer == op.Peer.Key && (old.action == op.Action || old.action == opposites[op.Action]))
	})
}
