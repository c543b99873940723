package plan

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/observe"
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

	for g := range b.inOrder() {
		g.replacing = g.isBeingReplaced()
		for s := range each(g.slots) {
			b.relink(s)
			b.decideRunning(s)
		}
		g.renumber()
	}
	b.untangle()
}

// A hastener applies rule 5: an instance is early if a put must wait for its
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
				holder.outdated = Rebound // it was kept, or is bound to one that was
				if c.replace(holder.slot, holder); holder.doomed() {
					c.hasten(holder, early)
				}
				c.clearWay(holder.slot)
			}
		}
	}
}

// isBeingReplaced reports whether what has a restart link to g must stop.
func (g *group) isBeingReplaced() bool {
	arrivals, standing := false, false
	for s := range each(g.slots) {
		if s.arrives() && len(s.instances) > 0 {
			return true
		}
		arrivals, standing = arrivals || s.arrives(), standing || !s.arrives() && s.current != nil
	}
	return arrivals && !standing
}

// renumber gives a new ordinal to each replica that surges by that.
func (g *group) renumber() {
	if !g.surgesByOrdinal() {
		return
	}
	next := g.highestOrdinal()
	for s := range each(g.slots) {
		next = max(next, s.ordinal)
	}
	for s := range each(g.slots) {
		if s.work != nil && s.work.create && s.work.strategy == CreateFirst {
			next++
			s.current.Ordinal = next
		}
	}
}

// relink has an instance that stays detached from what goes, and attached to
// what it needs.
func (b *builder) relink(s *slot) {
	in := s.current
	if in == nil || in.is(fresh) {
		return
	}
	needs := b.needs(s.group, s.member)
	for t := range each(in.ties) {
		t.undone = s.held == nil && t.link == desired.Attached && t.to != nil && !t.to.is(phantom) &&
			!t.lasts(names(needs, t.group, desired.Attached))
		if t.undone {
			s.todo().detach = true
		}
	}
	for _, n := range needs {
		to := &b.groups[n.To]
		if desired.Link(n.Link) == desired.Attached && s.held == nil && in.partner(n) == nil && (to.exists || !n.Is(optional)) {
			s.todo().attach = append(s.work.attach, to)
		}
	}
}

// lasts reports whether an attachment of a current instance stays. One that the
// spec does not name is its own divergence.
func (t *tie) lasts(named bool) bool {
	if named {
		return t.to.fate == serves
	}
	return !t.to.doomed() && t.from.group.policy == keep
}

// partner returns the instance that in stays bound or attached to for a need.
func (in *instance) partner(n need) (partner *instance) {
	for _, t := range in.tiesTo(n.To) {
		if t.link == desired.Link(n.Link) && t.to != nil && !t.undone && (partner == nil || t.to.fate == serves) {
			partner = t.to
		}
	}
	return partner
}

// pausedBy returns a group, if any, for whose replacement an instance must stop.
func (b *builder) pausedBy(in *instance) *group {
	if b.spec.Flags&catalog.Restart == 0 || !in.running() && !in.is(inFlight) || !b.wanted(in.group) || in.group.resource.Mode != desired.Managed {
		return nil
	}
	for _, n := range b.needs(in.group, in.member) {
		if to := &b.groups[n.To]; n.Is(catalog.Restart) && to.replacing {
			return to
		}
	}
	return nil
}

// decideRunning has an instance stopped and started. A held one is too: holding
// its change is no reason to leave it down.
func (b *builder) decideRunning(s *slot) {
	g, in := s.group, s.current
	if !g.kind.Startable || in == nil || in.is(untouchable) || g.resource.Mode != desired.Managed {
		return
	}
	state := g.resource.State
	switch {
	case in.is(fresh):
		wasRunning := s.work.old != nil && s.work.old.running()
		s.work.start = !b.options.NoStart && (state == desired.Running || state == desired.Either && wasRunning)
		return
	case in.Phase == observe.Stopped:
		if b.starts(s) {
			s.todo().start = true
		}
	case !in.running() || s.noStop:
	case state == desired.Stopped:
		s.todo().stop, s.work.pausedBy = true, b.pausedBy(in)
	default:
		if by := b.pausedBy(in); by != nil && s.canStart() {
			s.todo().stop, s.work.start, s.work.pausedBy = true, !b.options.NoStart, by
		}
	}
	if w := s.work; w != nil && w.write == Restart && (w.stop || !in.running()) {
		w.write = Update // the start, if any, makes it a restart
	}
}

// starts reports whether a slot's instance is stopped, and is to be started.
func (b *builder) starts(s *slot) bool {
	g := s.group
	return g.kind.Startable && s.current != nil && s.current.Phase == observe.Stopped &&
		g.resource.State == desired.Running && !b.options.NoStart && s.canStart()
}

// canStart reports whether the runtime would let the current instance run.
func (s *slot) canStart() bool {
	if s.noStart {
		return false
	}
	for _, t := range s.current.ties {
		mended := t.link == desired.Attached && s.held == nil
		if t.link != desired.Uses && !mended && (t.to == nil || t.to.is(terminating)) {
			return false
		}
	}
	return true
}

// untangle has a doomed instance detached from what cannot wait for its
// deletion: what goes earlier, or holds it in turn.
func (b *builder) untangle() {
	tangled := false
	for in := range each(b.instances) {
		if in.fate == serves {
			continue
		}
		for t := range each(in.ties) {
			both := in.deleted() && t.to != nil && t.to.deleted()
			t.undone = both && t.link == desired.Attached && in.fate != early && t.to.fate >= awaited
			tangled = tangled || both
		}
	}
	if !tangled {
		return
	}
	for _, link := range []desired.Link{desired.Attached, desired.Bound} {
		cyclic := b.cyclicTies()
		for _, t := range cyclic {
			if t.link == desired.Attached {
				t.undone = true
			} else if link == desired.Bound {
				b.pin(t.from, newHold(t.from.target(), Ambiguous, "it and "+t.to.target().String()+" are bound to each other, so neither can go first", "mend their records or links"))
			}
		}
		if len(cyclic) == 0 {
			return
		}
	}
}

// cyclicTies returns the ties between deleted instances that are on a cycle.
func (b *builder) cyclicTies() (cyclic []*tie) {
	ties := func(yield func(*tie) bool) {
		for in := range each(b.instances) {
			for t := range each(in.ties) {
				if in.deleted() && t.to != nil && t.to.deleted() && !t.undone && !yield(t) {
					return
				}
			}
		}
	}
	holding := graph.Gather(len(b.instances), func(yield func(int32, int32) bool) {
		ties(func(t *tie) bool { return yield(t.from.index, t.to.index) })
	})
	label := graph.Components(&holding)
	for t := range ties {
		if label[t.from.index] == label[t.to.index] {
			cyclic = append(cyclic, t)
		}
	}
	return cyclic
}
