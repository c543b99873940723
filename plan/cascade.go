package plan

import (
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
)

// cascade passes the decisions on along links: which deletions come early, and
// who must be detached, attached, stopped and started.
func (b *builder) cascade() {
	c := hastener{builder: b}
	for s := range each(b.slots) {
		c.clearWay(s)
	}
	for g := range each(b.groups) {
		if g.budgeted() && g.waitsForRoom() {
			for in := range each(g.instances) {
				if in.fate == late {
					c.hasten(in, awaited)
				}
			}
		}
	}
	c.spread()

	for g := range b.inOrderOf(catalog.Restart) {
		g.replacing, g.staysStopped = g.isBeingReplaced(), false
		for s := range each(g.slots) {
			b.relink(s)
			b.decideRunning(s)
			g.staysStopped = g.staysStopped || s.leftStopped()
		}
		g.renumber()
	}
	b.untangle()
}

// A hastener applies rule 4: an instance is early if a put must wait for its
// deletion, and so is whatever is bound to an early one.
type hastener struct {
	*builder
	queue []*instance
}

func (c *hastener) hasten(in *instance, fate fate) {
	if in.fate < fate {
		in.fate, c.queue = fate, append(c.queue, in)
	}
}

// clearWay hastens what stands in the way of a slot's puts.
func (c *hastener) clearWay(s *slot) {
	w := s.work
	if w != nil && (w.create || w.rename) {
		for in := range each(s.instances) {
			if in.fate >= late && (in.is(temporary) || w.rename || w.strategy != CreateFirst) {
				c.hasten(in, early)
			}
		}
	}
	for _, claim := range c.newClaims(s) {
		for _, holder := range c.claimantsOf(claim) {
			if holder.doomed() {
				c.hasten(holder, early)
			}
		}
	}
}

func (c *hastener) spread() {
	for ; len(c.queue) > 0; c.queue = c.queue[1:] {
		in := c.queue[0]
		if s := in.slot; in.fate == early && !in.is(temporary) && s != nil && s.work != nil && s.work.create && s.work.strategy == CreateFirst {
			s.work.strategy = DeleteFirst
			if s.group.kind.Replace == Swap {
				s.work.strategy = Swap
			}
			c.clearWay(s)
		}
		for _, t := range c.holdersOf(in) {
			switch holder := t.from; {
			case holder.doomed() && (t.link == desired.Bound || holder.slot == nil || holder.is(terminating)):
				c.hasten(holder, early)
			case t.link == desired.Bound && holder.fate == serves && holder.slot != nil && holder.slot.held == nil:
				c.takeAlong(holder)
			}
		}
	}
}

// takeAlong replaces a current instance because what it is bound to goes early.
// It was kept, or is bound to one that was.
func (c *hastener) takeAlong(in *instance) {
	s := in.slot
	in.outdated = ReasonRebound
	successor := slices.IndexFunc(s.instances, func(other instance) bool { // from an interrupted run
		return other.fate == late && other.outdated == ReasonDuplicate && other.verdict.impact() <= diff.Deferred && c.staleBinding(&other) == nil
	})
	if successor >= 0 {
		c.install(s, &s.instances[successor])
	} else {
		c.replace(s, in)
	}
	if in.doomed() {
		c.hasten(in, early)
	}
	c.clearWay(s)
}
