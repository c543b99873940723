package plan

import (
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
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

// holdBarred holds a slot that has something in it which may not be touched.
func (b *builder) holdBarred(s *slot) {
	g := s.group
	h := g.barrier
	for in := range each(s.instances) {
		if h == nil && in.is(untouchable) && (!in.is(terminating) || !in.isForeign()) {
			h = in.pinned
		}
	}
	if h == nil {
		return
	}
	if g.resource.Mode == desired.External && h.Code == HoldForeign && !slices.ContainsFunc(s.instances, func(in instance) bool { return !in.is(terminating | temporary) }) {
		h = newHold(s.target(), HoldUnavailable, "it is external, and does not exist", "create it")
		h.quiet = b.onlyOptional(g)
	}
	s.held, s.outcome, s.noStop, s.noStart = h, b.slotOutcome(s), true, true
	b.list(h)
}

// onlyOptional reports whether g is in the spec only for needs that can do without it.
func (b *builder) onlyOptional(g *group) bool {
	dependents := b.dependentsOf(g)
	return len(dependents) > 0 && !slices.ContainsFunc(dependents, func(d dependent) bool { return !d.need.Is(optional) })
}

// leftAlone returns a hold if the options or a fence keep the plan off an instance.
func (in *instance) leftAlone(target Target) *hold {
	switch {
	case in.group.policy == leave:
		return newHold(target, HoldLeft, "it is left alone", "remove it from Options.Leave")
	case in.Fenced:
		return newHold(target, HoldLeft, "it is fenced", "lift the fence")
	}
	return nil
}

func (b *builder) holdOwnWork(s *slot) {
	if s.current == nil || s.noStop && s.noStart {
		return
	}
	busy, left := s.work != nil, s.current
	for in := range each(s.instances) {
		busy = busy || in.deleted()
	}
	for in := range each(s.instances) {
		if busy && in.Fenced && !in.is(terminating) {
			left = in
		}
	}
	if busy && (left.Fenced || s.group.policy == leave) {
		s.noStop, s.noStart, b.heldMore = true, true, true
		b.holdSlot(s, left.leftAlone(s.target()))
	}
	if s.held != nil {
		return
	}

	if former, present := s.namesakes(); former != nil {
		message := "it exists, and so does " + former.Key.String() + ", which it formerly was"
		s.noStop, s.noStart = true, true
		b.holdSlot(s, newHold(present.target(), HoldAmbiguous, message, "remove one of them, or that key from Formerly"))
		return
	}

	judged := s.current
	if s.work != nil && s.work.old != nil {
		judged = s.work.old
	}
	switch v := judged.verdict; {
	case v != nil && v.noDigest && s.work.puts():
		b.holdSlot(s, newHold(s.target(), HoldCheckFailed, v.err.Error(), "mend its kind's Digest"))
	case v.impact() == diff.Forbidden && !judged.is(temporary) && (judged != s.current || judged.impact() == diff.Forbidden):
		b.holdSlot(s, newHold(s.target(), HoldForbidden, v.String(), "undo that change"))
	case v.inconclusive() && judged == s.current && s.group.policy != keep:
		b.holdSlot(s, newHold(s.target(), HoldCheckFailed, v.err.Error(), "mend the check, or name it in Options.Force or Keep"))
	case s.work.puts():
		b.holdUnmet(s)
		b.holdUndigestible(s)
	}
}

// holdUndigestible holds a first create for which the kind's own digest fails,
// before anything is deleted for its sake.
func (b *builder) holdUndigestible(s *slot) {
	if s.group.kind.Digest == nil || !s.work.create || s.work.old != nil {
		return
	}
	_, err := b.digest(s.group, s.member, s.ordinal, func() (links []observe.Link) {
		for _, n := range b.needs(s.group, s.member) {
			if to := &b.groups[n.To]; desired.Link(n.Link) == desired.Bound && to.exists {
				links = append(links, observe.Link{On: *to.key, Link: desired.Bound})
			}
		}
		return links
	})
	if err != nil {
		b.holdSlot(s, newHold(s.target(), HoldCheckFailed, "its digest: "+err.Error(), "mend its kind's Digest"))
	}
}

// namesakes returns an instance under a former key and one under the present
// key, unless the second is just the successor of the first.
func (s *slot) namesakes() (former, present *instance) {
	for in := range each(s.instances) {
		switch {
		case in.is(terminating | temporary):
		case in.is(moved):
			former = in
		default:
			present = in
		}
	}
	if former == nil || present == nil {
		return nil, nil
	}
	k := s.group.kind
	if (k.Replace == CreateFirst || k.Dispose != nil) && former.outdated != ReasonDuplicate && former.outdated != noReason {
		return nil, nil
	}
	return former, present
}

// holdUnmet holds a slot that needs an instance which will not be there.
func (b *builder) holdUnmet(s *slot) {
	for _, n := range b.needs(s.group, s.member) {
		to := &b.groups[n.To]
		if to.exists || n.Is(optional) || to.resource.Mode == desired.Task ||
			desired.Link(n.Link) == desired.Uses && (!n.Is(catalog.Ready) || len(to.slots) == 0) {
			continue
		}
		message := "it needs " + to.key.String() + ", which has no instance"
		if len(to.slots) == 0 {
			b.holdSlot(s, newHold(s.target(), HoldUnavailable, message, "give that a replica"))
		} else {
			b.holdSlot(s, blockedBy(s.target(), message, to.slots[0].held))
		}
	}
}

// holdDeletes holds each deletion that is not allowed for its own sake.
func (b *builder) holdDeletes() {
	deletes := false
	for in := range each(b.instances) {
		if !in.deleted() && in.fate != forgotten || in.why() != nil {
			continue
		}
		h := in.leftAlone(in.target())
		switch {
		case h != nil:
		case in.outdated == ReasonPruned && len(b.spec.Resources) == 0 && !b.options.AllowEmpty:
			h = newHold(in.target(), HoldEmptySpec, "the spec is empty, so everything would be pruned", "set Options.AllowEmpty, or Destroy")
		case in.fate == forgotten:
		case in.is(protected):
			h = b.unapproved(in, toDelete, HoldProtected, "it is protected, and would be deleted: "+b.explain(in).Message)
		case in.is(retained):
			h = b.unapproved(in, toDelete, HoldProtected, "it is retained, and would be deleted: "+b.explain(in).Message)
		case in.group.kind.HoldsData:
			h = b.unapproved(in, toDelete, HoldNeedsApproval, "it holds data, and would be deleted: "+b.explain(in).Message)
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
		if h == nil || h.quiet || h.root.Code == HoldLeft || s.group.resource.Mode != desired.Managed {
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
