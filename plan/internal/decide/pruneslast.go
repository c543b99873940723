package decide

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// Rule 9, Prunes last: prunes follow all puts, and wait while one is held. What
// is pruned may be what that put is to take the place of.

// WaitsForPuts reports whether an instance that is not in the spec goes only after all puts.
func (in *Instance) WaitsForPuts() bool {
	return (in.Deleted() && in.When == Late || in.Fate == Forgotten) && !in.Group.Kind.PruneEagerly
}

func (r *restrainer) holdPrunes() {
	if o := &r.World.Options; !o.Prune || o.PruneEagerly || o.Destroy || len(r.Undesired()) == 0 {
		return
	}
	s := flat.Find(r.Slots, func(s *Slot) bool {
		h := r.OfSlot(s)
		return h != nil && !h.Quiet && !h.Root.Cause.IsLeft() && s.Group.Resource.Leave == nil && s.Group.Is(desired.Managed)
	})
	if s == nil {
		return
	}
	for g := range flat.Each(r.Undesired()) {
		for in := range flat.Each(g.Instances) {
			if in.WaitsForPuts() && r.OfDeletion(in) == nil {
				r.holdDeletion(in, r.newHold(cause.PutIsHeld, in.Target()).about(s.Target()).following(r.OfSlot(s)))
			}
		}
	}
}
