package plan

import (
	"slices"

	"github.com/reconplan/reconplan/internal/catalog"
)

// hold stops what is not allowed, and all that follows from it. It reports
// whether it held anything new, in which case the decisions must be made again.
//
// Work is first held for its own sake, so that one plan shows every approval
// that it lacks, and only then for the sake of others.
func (b *builder) hold() bool {
	b.waiters = map[*instance][]*slot{}
	for s := range each(b.slots) {
		b.holdOwnWork(s)
	}
	b.holdDeletes()
	b.holdClaims()
	for g := range each(b.groups) {
		if g.set != nil {
			b.holdLeader(g)
		}
	}
	for in := range each(b.instances) {
		if !in.doomed() {
			b.standFast(in)
		}
	}
	for s := range each(b.slots) {
		if s.held != nil && !s.held.quiet {
			b.block(s.group, s.held)
		}
	}
	b.spreadHolds()
	b.holdPrunes()
	b.spreadHolds()
	b.holdWaves()
	b.spreadHolds()
	return b.heldMore
}

// A task is a new hold on a slot, an instance or a group, yet to be passed on.
type task struct {
	slot     *slot
	instance *instance
	group    *group
	cause    *hold
}

// holdSlot holds all puts to a slot, and the deletion of its instances.
func (b *builder) holdSlot(s *slot, h *hold) {
	if s.held == nil {
		s.held, s.outcome, b.heldMore = h, b.slotOutcome(s), true
		b.list(h)
		b.newHolds = push(b.newHolds, task{slot: s, cause: h})
	}
}

// pin holds the deletion of an instance.
func (b *builder) pin(in *instance, h *hold) {
	if in.pinned != nil || in.is(terminating) {
		return
	}
	// What would be deleted best effort just stays, while it is in use.
	h.quiet = h.quiet || in.fate == triedLate && h.Approval == "" && h.Target == in.target() && in.slot.held == nil
	in.pinned, b.heldMore = h, true
	b.list(h)
	b.newHolds = push(b.newHolds, task{instance: in, cause: h})
}

// block holds the puts of whatever needs g.
func (b *builder) block(g *group, cause *hold) {
	if !g.blocked {
		g.blocked, b.newHolds = true, push(b.newHolds, task{group: g, cause: cause})
	}
}

func (b *builder) spreadHolds() {
	defer func() { b.newHolds = b.newHolds[:0] }()
	for done := 0; done < len(b.newHolds); done++ { //nolint:intrange // The queue grows on the way.
		switch t := b.newHolds[done]; {
		case t.slot != nil:
			for in := range each(t.slot.instances) {
				if in.doomed() {
					b.pin(in, t.cause)
				} else {
					b.stayPut(in, t.cause)
				}
			}
			b.block(t.slot.group, t.cause)
		case t.instance != nil:
			// If an old instance may not be deleted, the whole replacement is held.
			if s := t.instance.slot; s != nil && s.work != nil && (s.work.create || s.work.rename) && t.instance.fate != triedLate {
				b.holdSlot(s, t.cause)
			}
			b.stayPut(t.instance, t.cause)
		default:
			b.blockDependents(t.group, t.cause)
		}
	}
}

// stayPut holds all that counted on an instance going or changing.
func (b *builder) stayPut(in *instance, cause *hold) {
	b.standFast(in)
	for _, s := range b.waiters[in] {
		b.holdSlot(s, blockedBy(s.target(), "it waits for a claim of "+in.target().String()+", which is held", cause))
	}
}

func (b *builder) blockDependents(g *group, cause *hold) {
	present := slices.ContainsFunc(g.instances, func(in instance) bool { return !in.is(terminating) })
	for _, d := range b.dependentsOf(g) {
		switch s := d.slot; {
		case d.need.Is(optional) && !d.need.Is(catalog.Content) && !present:
		case s.held == nil && s.work.puts():
			b.holdSlot(s, blockedBy(s.target(), "it needs "+g.key.String()+", which must wait", cause))
		case s.held != nil && !s.held.quiet:
			b.block(s.group, s.held)
		default:
			b.block(s.group, cause) // through a resource with nothing to do
		}
	}
}

// holdDisruption keeps an instance in service.
func (b *builder) holdDisruption(in *instance, h *hold) {
	if s := in.slot; s != nil && (s.current == in || s.arrives()) {
		b.list(h)
		s.noStop, b.heldMore = true, true
		b.holdSlot(s, h)
	} else {
		b.pin(in, h)
	}
}
