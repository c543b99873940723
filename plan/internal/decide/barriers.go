package decide

import (
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// addBarriers makes a hold of each barrier among the facts. It is listed only
// once it stops some work: see bar and holdTheUndecidable.
func (h *Holds) addBarriers(w *facts.World) {
	for key := range flat.Each(w.UnobservedKinds) {
		h.list(h.newHold(cause.UnobservedKind, Target{Key: key}))
	}
	for peer := range flat.Each(w.UnobservedPeers) {
		h.list(h.newHold(cause.UnobservedPeer, targetOf(peer.Instance)).about(Target{Key: &peer.Key}))
	}
	for g := range flat.Each(w.Groups) {
		if g.Barrier == 0 {
			continue
		}
		if h.barriers == nil {
			h.barriers = map[int32]*Hold{}
		}
		barrier := h.newHold(g.Barrier, Target{Key: g.Key})
		if barrier.Quiet, h.barriers[g.Index] = g.QuietBarrier, barrier; g.Barrier == cause.LeftInSpec {
			barrier.Detail = g.Resource.Leave.Reason
		} else if g.Barrier == cause.Faulty {
			barrier.Detail = w.Fault(g).Error()
			h.list(barrier) // even if it is a set with no replica
		}
	}
	for in := range flat.Each(w.Instances) {
		switch {
		case !in.Barred():
		case in.Group.Barrier != 0:
			h.instances.Edit(in.Index).hold = h.barriers[in.Group.Index]
		default:
			h.instances.Edit(in.Index).hold = h.newHold(in.Barrier, targetOf(in)).with(in.BarrierDetail())
		}
	}
}

func targetOf(in *facts.Instance) Target { return Target{in.Group.Key, in.Seen, in.Ordinal} }

// bar holds a slot that has been given something which may not be touched. It
// does so at once, so that what needs the slot is decided on what stays there.
func (h *Holds) bar(d *Decisions, s *Slot) {
	var barrier *Hold
	switch g := s.Group; {
	case g.Barrier == cause.External && !flat.Any(s.Instances, func(in *Instance) bool { return in.Settled() }):
		barrier = h.newHold(cause.ExternalMissing, s.Target())
		barrier.Quiet = d.onlyOptional(g)
	case g.Barrier != 0:
		barrier = h.barriers[g.Index]
	default:
		in := flat.Find(s.Instances, func(in *Instance) bool { return in.Barred() && (!in.Terminating || !in.Foreign()) })
		if in == nil {
			return
		}
		if barrier = h.OfDeletion(in); flat.Any(s.Instances, func(in *Instance) bool { return in.Judged }) {
			barrier.stops(d.changeOfSlot(s))
			barrier.Crowded = len(s.Instances) > 1
		}
	}
	*h.slots.Edit(s.Index) = slotHold{hold: barrier, outcome: s.outcome(), noStop: true, noStart: true}
	h.list(barrier)
}

// onlyOptional reports whether g is in the spec only for needs that can do without it.
func (d *Decisions) onlyOptional(g *Group) bool {
	dependents := d.Dependents(g)
	return len(dependents) > 0 && !flat.Any(dependents, func(d *Dependent) bool { return !d.Need.Is(catalog.Optional) })
}

// holdTheUndecidable holds what the other phases had to leave as it is.
func (r *restrainer) holdTheUndecidable() {
	for _, f := range r.undisposable {
		r.holdDeletion(f.Instance, r.newHold(cause.DisposeFailed, f.Target()).with(f.err.Error()))
	}
	for in := range flat.Each(r.Instances) {
		if in.isRetired() && in.Barred() && !in.Terminating && !in.Foreign() {
			r.list(r.OfDeletion(in))
		}
	}
	for _, pair := range r.tangled {
		r.holdDeletion(pair[0], r.newHold(cause.BoundInCircle, pair[0].Target()).about(pair[1].Target()))
	}
}
