package plan

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
)

// standFast holds what needs an instance to let go, or to stop, if it cannot.
func (b *builder) standFast(in *instance) {
	s := in.slot
	free := s != nil && s.current == in && s.held == nil
	obstruct := func(target *instance, link desired.Link) {
		if !target.deleted() || target.pinned != nil {
			return
		}
		message := in.target().String() + " stays, and " + [...]string{"uses it", "is attached to it", "is bound to it"}[link]
		h := newHold(target.target(), HoldBystander, message, "remove or change "+in.target().String())
		if cause := in.why(); cause != nil && cause.Code != HoldForeign && !cause.quiet {
			h.Code = HoldBlocked
			h.causedBy(cause)
		} else if cause != nil && cause.Code == HoldLeft {
			h.causedBy(cause)
		}
		if in.fate == forgotten {
			h.Message += "; it is retained, and is not forgotten while its record says so"
			h.Remedy = "keep it in the spec, or retain it too"
			in.traits |= keepsRecord
		}
		b.pin(target, h)
	}
	for t := range each(in.ties) {
		switch {
		case t.link == desired.Uses:
			// A key that stays in the spec is only replaced, or scaled.
			letsGo := free && s.work != nil && s.work.write != noAction && (!t.observed || !s.work.recordOnly)
			if !b.wanted(t.group) && !letsGo {
				obstructAll(t.group, in, obstruct)
			}
		case t.to != nil && (!free || !t.undone):
			obstruct(t.to, t.link)
		}
	}
	remains := s != nil && (s.current == in || s.held != nil && s.incumbent() == in || in.is(inFlight))
	if remains && b.pausedBy(in) != nil && (s.noStop || in.is(untouchable) || !s.canStart(in) && in.group.resource.State != desired.Stopped) {
		b.holdReplacementsFor(in)
	}
	// Nor is it stopped if its removal is held, as nothing would start it again.
	if lingers := in.fate <= serves && in.pinned != nil && !in.isForeign(); lingers && !remains && (s == nil || in.group.kind.Dispose == nil) && b.pausedBy(in) != nil {
		b.holdReplacementsFor(in)
	}
	b.keepOldContent(in)
}

// keepOldContent keeps the old instances of what a held instance tracks, until
// that has followed.
func (b *builder) keepOldContent(in *instance) {
	cause := in.why()
	if b.contents == nil || cause == nil || in.isForeign() || !b.wanted(in.group) || in.group.resource.Mode != desired.Managed {
		return
	}
	for _, n := range b.needs(in.group, in.member) {
		to := &b.groups[n.To]
		if want := b.contents[n.To]; !n.Is(catalog.Content) || want == "" || to.contentKept {
			continue
		} else if had, _ := recordedContent(new(in.record()), to); had == b.comparableContent(to, had) {
			continue
		}
		to.contentKept = true
		for old := range each(to.instances) {
			if old.outlastsTrackers() && old.verdict.impact() > diff.Deferred {
				b.pin(old, blockedBy(old.target(), in.target().String()+" is held, and still has its content", cause))
			}
		}
	}
}

// outlastsTrackers reports whether an instance is deleted only once what tracks
// its content has moved on to its successor.
func (in *instance) outlastsTrackers() bool { return in.slot != nil && in.deleted() && in.fate <= late }

// obstructAll holds every deletion in a group, once for all who use it.
func obstructAll(g *group, by *instance, obstruct func(*instance, desired.Link)) {
	if !g.stuck {
		g.stuck, g.spared = true, false
		for target := range each(g.instances) {
			g.spared = g.spared || target.deleted()
			obstruct(target, desired.Uses)
		}
	}
	if g.spared && by.fate == forgotten {
		by.traits |= keepsRecord
	}
}

// holdReplacementsFor holds the replacements that need an instance stopped,
// which it cannot be.
func (b *builder) holdReplacementsFor(in *instance) {
	for _, n := range b.needs(in.group, in.member) {
		to := &b.groups[n.To]
		if !b.pausesFor(in, n) || to.stuck {
			continue
		}
		to.stuck = true
		for s := range each(to.slots) {
			if !s.arrives() {
				continue
			}
			h := newHold(s.target(), HoldBystander, in.target().String()+" would have to be stopped and started, and cannot be", "remove or change "+in.target().String())
			if cause := in.why(); cause != nil {
				h.Code = HoldBlocked
				h.causedBy(cause)
			}
			b.holdSlot(s, h)
		}
	}
}
