package plan

import (
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
)

// holdDeletes holds each deletion that is not allowed for its own sake.
func (b *builder) holdDeletes() {
	deletes := false
	var scratch observe.Record
	for in := range each(b.instances) {
		if !in.deleted() && in.fate != forgotten || in.why() != nil {
			continue
		}
		h := in.leftAlone(in.target())
		switch {
		case h != nil:
		case in.outdated == ReasonPruned && len(b.spec.Resources) == 0 && !b.options.AllowEmpty:
			h = newHold(in.target(), HoldEmptySpec, "the spec is empty, so everything would be pruned", "set Options.AllowEmpty, or Destroy")
		case in.outdated == ReasonScaledDown && b.unseenRival(in) != nil:
			h = blockedBy(in.target(), "which replica to remove is not known until a write is seen", b.unseenRival(in).pinned)
		case in.fate == forgotten:
		case in.is(recorded) && in.group.kind.isDamaged(&scratch, in.Record):
			h = newHold(in.target(), HoldBadRecord, "its record is damaged: a field is not in the form that is written", "mend or remove its record")
		default:
			if code, why := b.guard(in); code != 0 {
				h = b.unapproved(in, toDelete, code, why+", and would be deleted: "+b.explain(in).Message)
			}
		}
		if h != nil {
			b.pin(in, h)
		}
		deletes = true
	}
	if deletes {
		b.holdSharedIDs()
	}
}

// guard says why an instance is not deleted without approval, if so.
func (b *builder) guard(in *instance) (HoldCode, string) {
	switch {
	case in.Doubt != "" && in.slot == nil && in.is(protected):
		return HoldProtected, "it is protected, may not be ours (" + in.Doubt + ")"
	case in.Doubt != "" && in.slot == nil:
		return HoldNeedsApproval, "it may not be ours (" + in.Doubt + ")"
	case in.is(protected):
		return HoldProtected, "it is protected"
	case in.is(retained):
		return HoldProtected, "it is retained"
	case in.group.kind.HoldsData:
		return HoldNeedsApproval, "it holds data"
	case in.is(unowned) && !b.standsAlone(in):
		return HoldNeedsApproval, "it has no owner and is one too many under its key"
	case b.isReplacedOnAGuess(in):
		return HoldNeedsApproval, "it may have changed in a field that takes a replacement"
	}
	return 0, ""
}

// standsAlone reports whether an instance is the only one in a place that the
// spec has. Adopting says nothing of any other: it may be a stranger's.
func (b *builder) standsAlone(in *instance) bool {
	rivals := in.group.instances
	switch {
	case in.slot != nil:
		rivals = in.slot.instances
	case b.wanted(in.group):
		return false
	case in.group.set != nil:
		at := in.place()
		rivals = slices.DeleteFunc(slices.Clone(rivals[max(at-1, 0):min(at+2, len(rivals))]), func(other instance) bool { return other.ordinal != in.ordinal })
	}
	return !slices.ContainsFunc(rivals, func(other instance) bool { return other.index != in.index && !other.is(terminating|temporary) })
}

// isReplacedOnAGuess reports whether nothing calls for replacing an instance
// but a digest that a cheaper change would have moved too.
func (b *builder) isReplacedOnAGuess(in *instance) bool {
	v, g := in.verdict, in.group
	return v != nil && in.outdated == v.code && v.certain <= in.inPlaceLimit() && v.Impact > v.certain &&
		g.policy != force && b.staleBinding(in) == nil
}

// holdSharedIDs keeps an instance from being deleted while it is also listed as another.
func (b *builder) holdSharedIDs() {
	if b.sharedIDs == nil {
		b.sharedIDs = append([][]int32{}, catalog.Repeats(len(b.instances), func(i int32) string { return b.instances[i].ID })...)
		slices.SortFunc(b.sharedIDs, slices.Compare)
	}
	for _, same := range b.sharedIDs {
		for _, i := range same {
			in := &b.instances[i]
			// Two kinds may be two views of one object, and that may go if neither stays.
			j := slices.IndexFunc(same, func(j int32) bool {
				other := &b.instances[j]
				return other != in && (other.Key.Kind == in.Key.Kind || !other.doomed() || b.wanted(other.group))
			})
			if j >= 0 && in.deleted() {
				message := "it has the id of " + b.instances[same[j]].target().String()
				b.pin(in, newHold(in.target(), HoldAmbiguous, message, "list each instance once, with its own id"))
			}
		}
	}
}

// holdPrunes has prunes wait while a put is held: what is pruned may be what
// that put is to take the place of.
func (b *builder) holdPrunes() {
	if !b.options.Prune || b.options.PruneEagerly || b.options.Destroy {
		return
	}
	for s := range each(b.slots) {
		h := s.held
		if r := s.group.resource; h == nil || h.quiet || h.root.Code == HoldLeft || r.Leave != nil || r.Mode != desired.Managed {
			continue
		}
		for g := range each(b.groups[len(b.spec.Resources):]) {
			for in := range each(g.instances) {
				if in.fate == late && in.pinned == nil || in.fate == forgotten {
					b.pin(in, blockedBy(in.target(), "prunes wait for "+s.target().String()+", which is held", h))
				}
			}
		}
		return
	}
}
