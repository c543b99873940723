package decide

import "github.com/reconplan/reconplan/internal/flat"

// A restrainer adds to the holds in one round, and passes each new one on.
type restrainer struct {
	*Decisions
	*Holds
	heldMore bool // the round's decisions no longer stand

	pending  []pending
	marks    []groupMarks
	waiters  map[*Instance][]*Slot  // who waits for its claims
	keeps    map[*Instance][]string // its own claims, once another has asked for one
	cascades map[*Instance]string   // once a token needs one
}

// pending is a new hold, yet to be passed on.
type pending struct {
	hold  *Hold
	on    holdOn
	index int32
}

type holdOn uint8

const (
	onSlot holdOn = iota
	onDeletion
	onNeedsOfGroup
)

// groupMarks keep each group from being held twice for the same thing, which would be quadratic.
type groupMarks struct {
	blocked     bool // what needs it is held
	kept        bool // something that stays and uses it keeps its instances
	spared      bool // keeping it has prevented a deletion
	unreplaced  bool // something that cannot be stopped keeps it from being replaced
	contentKept bool // something that is held still has its old content
}

func (h *Holds) beginRound(d *Decisions) *restrainer {
	r := &h.round
	clear(r.marks)
	*r = restrainer{Decisions: d, Holds: h, pending: r.pending[:0], marks: r.marks}
	return r
}

func (r *restrainer) marksOf(g *Group) *groupMarks {
	if r.marks == nil {
		r.marks = make([]groupMarks, len(r.Groups))
	}
	return &r.marks[g.Index]
}

// holdSlot holds all puts to a slot, and the deletion of its instances.
func (r *restrainer) holdSlot(s *Slot, h *Hold) {
	if held := r.slots.Edit(s.Index); held.hold == nil {
		held.hold, held.outcome, r.heldMore = h, s.outcome(), true
		h.stops(r.changeOfSlot(s))
		r.list(h)
		r.pending = flat.Push(r.pending, pending{h, onSlot, s.Index})
	}
}

// forbidStop keeps a slot that is held from being stopped, even for a while.
func (r *restrainer) forbidStop(s *Slot) { r.slots.Edit(s.Index).noStop, r.heldMore = true, true }

// forbidStart keeps a slot that is held from being started.
func (r *restrainer) forbidStart(s *Slot) { r.slots.Edit(s.Index).noStart, r.heldMore = true, true }

// holdDeletion holds the deletion of an instance.
func (r *restrainer) holdDeletion(in *Instance, h *Hold) {
	if in.Terminating || r.OfDeletion(in) != nil {
		return
	}
	// What would be deleted best effort just stays, while it is in use.
	if in.When == IfUnused && h.Approval == "" && h.Key == in.Group.Key && h.Ordinal == in.Ordinal && h.ID() == in.Seen.ID && r.OfSlot(in.Slot) == nil {
		h.Quiet = true
	}
	r.instances.Edit(in.ID).hold, r.heldMore = h, true
	h.stops(r.ChangeOf(in))
	r.list(h)
	r.pending = flat.Push(r.pending, pending{h, onDeletion, in.ID})
}

// holdDisruption keeps an instance in service.
func (r *restrainer) holdDisruption(in *Instance, h *Hold) {
	if s := in.Slot; s != nil && (s.Current == in || s.Arrives()) {
		h.stops(r.changeOfSlot(s)) // the slot may be held already, and only be paused
		r.list(h)
		r.forbidStop(s)
		r.holdSlot(s, h)
	} else {
		r.holdDeletion(in, h)
	}
}

// spread passes on each new hold to all that counted on the work that it stops.
func (r *restrainer) spread() {
	for done := 0; done < len(r.pending); done++ { //nolint:intrange // The queue grows on the way.
		switch p := r.pending[done]; p.on {
		case onSlot:
			s := &r.Slots[p.index]
			for in := range flat.Each(s.Instances) {
				if in.Goes() {
					r.holdDeletion(in, p.hold)
				} else {
					r.keepInPlace(in)
					r.holdClaimWaiters(in, p.hold)
				}
			}
			r.blockNeedsOf(s.Group, p.hold)
		case onDeletion:
			in := &r.Instances[p.index]
			r.holdReplacement(in, p.hold)
			r.keepInPlace(in)
			r.holdClaimWaiters(in, p.hold)
		case onNeedsOfGroup:
			r.holdDependents(&r.Groups[p.index], p.hold)
		}
	}
	r.pending = r.pending[:0]
}
