package decide

import (
	"slices"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// holdDeletes holds each deletion, and each forgetting, that is not allowed for its own sake.
func (r *restrainer) holdDeletes() {
	deletes := false
	for in := range flat.Each(r.Instances) {
		if !in.Deleted() && in.Fate != Forgotten || r.Of(in) != nil {
			continue
		}
		if h := r.objection(in); h != nil {
			r.holdDeletion(in, h)
		}
		deletes = true
	}
	if deletes {
		r.holdSharedIDs()
	}
}

func (r *restrainer) objection(in *Instance) *Hold {
	if h := r.staleSpec(in.Target()); h != nil {
		return h
	}
	if why := in.leftAlone(); why != 0 {
		return r.newHold(why, in.Target())
	}
	if h := r.keepsEvidence(in, in.Target()); h != nil {
		return h
	}
	if in.Outdated == cause.Pruned && len(r.Desired()) == 0 && !r.World.Options.AllowEmpty {
		return r.newHold(cause.EmptySpec, in.Target())
	}
	if in.Outdated == cause.ScaledDown {
		if rival := r.unseenRival(in); rival != nil {
			return r.newHold(cause.UnseenRival, in.Target()).following(r.OfDeletion(rival))
		}
	}
	switch {
	case in.Fate == Forgotten:
		return nil
	case in.Record.Damaged:
		return r.newHold(cause.DamagedRecord, in.Target())
	}
	if guard := r.guard(in); guard != 0 {
		return r.unapproved(in, toDelete, guard)
	}
	return nil
}

// guard says why an instance is not deleted without approval, if so.
func (d *Decisions) guard(in *Instance) cause.Hold {
	switch doubted := in.Slot == nil && in.Seen.Doubt != ""; {
	case doubted && in.Protected:
		return cause.DoubtedAndProtected
	case doubted:
		return cause.Doubted
	case in.Protected:
		return cause.Protected
	case in.Retained:
		return cause.Retained
	case in.Group.Kind.HoldsData:
		return cause.HoldsData
	case in.Ownership == facts.Adopted && !in.standsAlone():
		return cause.OneTooMany
	case d.isReplacedOnAGuess(in) && !in.Filled.IsKnown():
		return cause.OutputMayMove
	case d.isReplacedOnAGuess(in):
		return cause.UntracedChange
	}
	return 0
}

// standsAlone reports whether an instance is the only one in a place that the
// spec has. Adopting says nothing of any other: it may be a stranger's.
func (in *Instance) standsAlone() bool {
	rivals := in.Group.Instances
	switch {
	case in.Slot != nil:
		rivals = in.Slot.Instances
	case in.Group.Wanted:
		return false
	case in.Group.Set != nil:
		for other := range in.Neighbours() {
			if other.Settled() {
				return false
			}
		}
		return true
	}
	return !flat.Any(rivals, func(other *Instance) bool { return other != in && other.Settled() })
}

// isReplacedOnAGuess reports whether nothing calls for replacing an instance
// but a digest that a cheaper change would have moved too, or an output that may not move.
func (d *Decisions) isReplacedOnAGuess(in *Instance) bool {
	v := in.Verdict
	return v != nil && in.Outdated == v.Reason && v.Certain <= in.inPlaceLimit() && v.Impact > v.Certain &&
		in.Policy() != facts.Force && d.staleBinding(in) == nil
}

// isRetired reports whether an instance is no longer desired at all.
func (in *Instance) isRetired() bool {
	return in.Outdated == cause.Pruned || in.Outdated == cause.Destroyed || in.Outdated == cause.ScaledDown
}

// holdSharedIDs keeps an instance from being deleted while it is also listed as another.
func (r *restrainer) holdSharedIDs() {
	for _, same := range r.World.SharedIDs() {
		for _, i := range same {
			in := &r.Instances[i]
			// Two kinds may be two views of one object, and that may go if neither stays.
			j := slices.IndexFunc(same, func(j int32) bool {
				other := &r.Instances[j]
				return other != in && (other.Seen.Key.Kind == in.Seen.Key.Kind || !other.Goes() || other.Group.Wanted)
			})
			if j >= 0 && in.Deleted() {
				r.holdDeletion(in, r.newHold(cause.SharedID, in.Target()).about(r.Instances[same[j]].Target()))
			}
		}
	}
}
