package decide

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// Rule 1, Needs first: the puts of whatever needs a held resource are held too,
// and so are those whose needs cannot be met.

func (r *restrainer) blockNeedsOfHeldSlots() {
	for s := range flat.Each(r.Slots) {
		if h := r.OfSlot(s); h != nil && !h.Quiet {
			r.blockNeedsOf(s.Group, h)
		}
	}
}

// blockNeedsOf has spread hold the puts of whatever needs g.
func (r *restrainer) blockNeedsOf(g *Group, h *Hold) {
	if marks := r.marksOf(g); !marks.blocked {
		marks.blocked, r.pending = true, flat.Push(r.pending, pending{h, onNeedsOfGroup, g.Index})
	}
}

func (r *restrainer) holdDependents(g *Group, h *Hold) {
	present := flat.Any(g.Instances, func(in *Instance) bool { return !in.Terminating })
	for _, d := range r.Dependents(g) {
		switch s, held := d.Slot, r.OfSlot(d.Slot); {
		case !present && canDoWithout(d.Need, h):
		case held == nil && s.Work.puts():
			r.holdForNeed(s, cause.NeedIsHeld, g, h)
		case held != nil && !held.Quiet:
			r.blockNeedsOf(s.Group, held)
		default:
			r.blockNeedsOf(s.Group, h) // through a resource with nothing to do
		}
	}
}

// canDoWithout reports whether work goes ahead without something that is absent
// and held. A binding cannot be added later, so it outwaits a hold that will pass.
func canDoWithout(n facts.Need, h *Hold) bool {
	passing := h.Root.Cause == cause.UnseenWrite || h.Root.Cause == cause.NotObserved
	return n.Is(catalog.Optional) && !n.Is(catalog.Content) && (!passing || facts.LinkOf(n) != desired.Bound)
}

// holdForNeed holds a slot for what it needs, whose own hold may be nil.
func (r *restrainer) holdForNeed(s *Slot, why cause.Hold, needed *Group, earlier *Hold) {
	h := r.newHold(why, s.Target()).about(Target{Key: needed.Key})
	if earlier != nil {
		h.following(earlier)
	}
	r.holdSlot(s, h)
}

// holdUnmetNeeds holds a slot that needs an instance which will not be there.
func (r *restrainer) holdUnmetNeeds(s *Slot) {
	for _, n := range r.NeedsOf(s) {
		switch to, byName := &r.Groups[n.To], facts.LinkOf(n) == desired.Uses; {
		case to.Exists && len(to.Slots) == 0 && !to.QuietBarrier && !byName:
			r.holdForNeed(s, cause.NeedIsHeld, to, r.barriers[n.To]) // a replica that may not be there
		case to.Exists || n.Is(catalog.Optional) || to.Is(desired.Task):
		case byName && (!n.Is(catalog.Ready) || len(to.Slots) == 0):
		case len(to.Slots) == 0:
			r.holdForNeed(s, cause.NeedHasNoReplica, to, nil)
		default:
			r.holdForNeed(s, cause.NeedHasNoInstance, to, r.OfSlot(&to.Slots[0]))
		}
	}
}

// holdNeverReady holds work that would wait for the readiness of something
// which the plan leaves stopped.
func (r *restrainer) holdNeverReady(s *Slot) {
	w := s.Work
	if w == nil || r.OfSlot(s) != nil || r.World.Options.NoStart || !w.Start && (!w.puts() || !w.NeedsReadiness() && !w.Detach) {
		return
	}
	for _, n := range r.NeedsOf(s) {
		if to := &r.Groups[n.To]; n.Is(catalog.Ready) && to.staysStopped {
			r.forbidStart(s)
			r.holdForNeed(s, cause.NeedStaysStopped, to, nil)
			return
		}
	}
}
