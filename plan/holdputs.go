package plan

import (
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
)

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

	if h := b.ambiguity(s); h != nil {
		s.noStop, s.noStart = true, true
		b.holdSlot(s, h)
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
		b.holdSlot(s, newHold(s.target(), HoldForbidden, v.String(), v.remedy()))
	case v.inconclusive() && judged == s.current && s.group.policy != keep:
		b.holdSlot(s, newHold(s.target(), HoldCheckFailed, v.err.Error(), "mend the check, or name it in Options.Force or Keep"))
	case s.work.puts():
		b.holdDisplacement(s)
		b.holdUnmet(s)
		b.holdUndigestible(s)
	}
	b.holdNeverReady(s)
}

// holdNeverReady holds work that would wait for the readiness of something
// which the plan leaves stopped.
func (b *builder) holdNeverReady(s *slot) {
	if w := s.work; s.held != nil || w == nil || b.options.NoStart || !w.start && (!w.puts() || w.recordOnly && !w.rename && !w.detach && len(w.attach) == 0) {
		return
	}
	for _, n := range b.needs(s.group, s.member) {
		if to := &b.groups[n.To]; n.Is(catalog.Ready) && to.staysStopped {
			s.noStart = true
			b.holdSlot(s, newHold(s.target(), HoldUnavailable, "it needs "+to.key.String()+" ready, which is to stay stopped", "have that run, or take Ready off the need"))
			return
		}
	}
}

// holdDisplacement holds the replacement of a guarded instance that need not be
// deleted for it. Any other is held with its deletion.
func (b *builder) holdDisplacement(s *slot) {
	old := s.work.old
	if old == nil || b.disposal(old) == MustDelete {
		return
	}
	code, why := b.guard(old)
	if code != HoldProtected && !b.isReplacedOnAGuess(old) {
		return // its data stays with it
	}
	if h := b.unapproved(old, toDelete, code, why+", and would be replaced: "+b.explain(old).Message); h != nil {
		b.holdSlot(s, h)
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

// ambiguity returns a hold if it is not clear which instance is a slot's own.
func (b *builder) ambiguity(s *slot) *hold {
	if former, other := b.namesakes(s); former != nil {
		message := "it exists as " + other.Key.String() + ", and also as " + former.Key.String() + ", which it formerly was"
		if s.group.kind.Replace != CreateFirst || other != s.current || other.is(moved) || len(s.instances) > 2 {
			return newHold(other.target(), HoldAmbiguous, message, "remove one of them, or that key from Formerly")
		}
		// A forced replacement that was cut short leaves just this.
		if h := b.unapproved(former, toDelete, HoldAmbiguous, message+" and which would be deleted"); h != nil {
			return h
		}
	}
	if s.hasTwoStrangers() {
		return newHold(Target{Key: *s.group.key, Ordinal: s.ordinal}, HoldAmbiguous, "several instances have this key and no owner, and only one can be adopted", "remove the others, or give one an owner")
	}
	return nil
}

// namesakes returns an instance under a former key, and one under any other.
// It passes over what is only waiting for its successor to take its place.
func (b *builder) namesakes(s *slot) (former, other *instance) {
	overlaps := s.group.kind.Replace == CreateFirst || s.group.kind.Dispose != nil
	succeeded := !s.current.is(moved | fresh)
	for in := range each(s.instances) {
		superseded := overlaps && in.is(moved) &&
			(in.outdated != ReasonDuplicate && in.outdated != noReason || succeeded && !in.is(terminating) && b.disposal(in) != MustDelete)
		switch {
		case superseded || in.is(terminating|temporary):
		case other == nil || other.Key == in.Key:
			other = in
		case in.is(moved):
			return in, other
		default:
			return other, in
		}
	}
	return nil, nil
}

func (s *slot) hasTwoStrangers() bool {
	strangers := 0
	for in := range each(s.instances) {
		if in.is(unowned) && !in.is(terminating|temporary) {
			strangers++
		}
	}
	return strangers > 1
}

// holdUnmet holds a slot that needs an instance which will not be there.
func (b *builder) holdUnmet(s *slot) {
	for _, n := range b.needs(s.group, s.member) {
		to := &b.groups[n.To]
		if h := to.barrier; len(to.slots) == 0 && to.exists && !h.quiet && desired.Link(n.Link) != desired.Uses {
			b.holdSlot(s, blockedBy(s.target(), "it needs "+to.key.String()+", which must wait", h)) // a replica that may not be there
		}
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
