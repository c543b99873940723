package plan

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/observe"
)

// takesRoom reports whether a slot adds an instance without first losing one.
func (s *slot) takesRoom() bool { return s.arrives() && s.makesRoom() == nil }

// makesRoom returns the instance whose place a slot's new one takes.
func (s *slot) makesRoom() *instance {
	if s == nil || !s.arrives() {
		return nil
	}
	for in := range each(s.instances) {
		if in.fate == early && !in.is(temporary) {
			return in
		}
	}
	return nil
}

// room returns how many instances a set may gain before it loses one.
// Temporary ones do not run, and those that may never go do not count either.
func (g *group) room() int {
	room := g.set.size + g.set.surge
	for in := range each(g.instances) {
		waiting := in.slot != nil && in.slot.held != nil && in.slot.held.Code == HoldInFlight
		if !in.is(temporary) && (in.fate >= late || in.fate == serves || waiting) || in.is(inFlight) {
			room--
		}
	}
	return room
}

// waitsForRoom reports whether some create must wait for a deletion.
func (g *group) waitsForRoom() bool {
	arrivals := 0
	for s := range each(g.slots) {
		if s.takesRoom() {
			arrivals++
		}
	}
	return arrivals > max(g.room(), 0)
}

// A tokens is a supply of permissions: some free from the start, the rest each
// given out when a step ends. Whoever takes a distinct one, and waits for it,
// keeps the budget in every order.
type tokens struct {
	free  int // negative while there is a debt
	queue []func() stepID
	debt  []stepID
	paid  stepID
}

func (t *tokens) any() bool { return t.free+len(t.queue) > 0 }

func (b *builder) spend(t *tokens, on stepID) {
	if t.free > 0 {
		t.free--
		return
	}
	for ; t.free < 0; t.free++ {
		t.debt, t.queue = append(t.debt, t.queue[0]()), t.queue[1:]
	}
	if t.debt != nil {
		t.paid, t.debt = b.join(t.debt), nil
	}
	b.before(t.paid, on, budgeted)
	b.before(t.queue[0](), on, budgeted)
	t.queue = t.queue[1:]
}

// entry returns the first step of disrupting an instance. A handover is one, as
// it interrupts service.
func (t *trail) entry() stepID { return cmp.Or(t.handOver, t.down) }

// rollOut orders the disruptions of a set: within the budget, and the leader last.
func (b *builder) rollOut(g *group) {
	if g.budgeted() && !b.keepBudget(g) {
		b.overBudget(g)
		return
	}
	if g.budgeted() {
		b.shrinkFirst(g)
	}
	leader := g.set.leader
	if leader == nil {
		return
	}
	gate := b.trail(leader).entry()
	for s := range each(g.slots) {
		if s == g.set.successor || s != leader.slot && s.work != nil && s.willServe() && leader.slot != nil {
			b.before(b.ready(s, ReasonWithinBudget, nil), gate, budgeted)
		}
	}
}

// shrinkFirst has a set that is over its size and surge lose the excess before
// it replaces a replica. That never adds to the excess, so the edge may give way.
func (b *builder) shrinkFirst(g *group) {
	excess := -g.room()
	if excess <= 0 || !slices.ContainsFunc(g.slots, func(s slot) bool { return s.makesRoom() != nil }) {
		return
	}
	var leaving []*instance
	for in := range each(g.instances) {
		if in.slot == nil && in.doomed() && !in.is(temporary) {
			leaving = append(leaving, in)
		}
	}
	slices.SortStableFunc(leaving, func(x, y *instance) int {
		return cmp.Or(falseFirst(x.disrupted(), y.disrupted()), compareDisruptions(x, y))
	})
	var parts []stepID
	for _, in := range leaving[:min(excess, len(leaving))] {
		parts = append(parts, b.gone(in))
	}
	shrunk := b.join(parts)
	for s := range each(g.slots) {
		if s.makesRoom() != nil {
			b.before(shrunk, s.work.take, preferLast)
		}
	}
}

// keepBudget has each disruption wait for a replica to become ready, and each
// extra instance for another to go, once the budget is spent. It reports
// whether there is enough of both.
func (b *builder) keepBudget(g *group) bool {
	up, room := tokens{free: g.set.unavailable - g.set.size}, tokens{free: g.room()}
	comesUp := func(s *slot) {
		if counted := s.current.available() && !s.unsettled(); !counted && s.willServe() {
			up.queue = append(up.queue, func() stepID { return b.ready(s, ReasonWithinBudget, nil) })
		}
	}
	goes := func(in *instance) {
		if in.fate >= awaited && !in.is(temporary) && (in.fate != early || in != in.slot.makesRoom()) {
			room.queue = append(room.queue, func() stepID { return b.gone(in) })
		}
	}

	var (
		disruptions []*instance
		arrivals    []*slot
	)
	waits := map[*slot]int{} // for its disruptions, and for room
	for in := range each(g.instances) {
		switch s := in.slot; {
		case in.disrupted():
			up.free++
			if disruptions = append(disruptions, in); s != nil && (s.current == in || in.fate == early) {
				waits[s]++
			}
		case in.doomed():
			goes(in) // it is down already, so that is free
		case in.available() && in.fate == serves && s != nil && !s.unsettled():
			up.free++
		}
	}
	slices.SortStableFunc(disruptions, compareDisruptions)
	for _, busy := range []bool{true, false} { // what the plan mends is the surer bet
		for s := range each(g.slots) {
			if (s.work != nil) != busy || s.current == nil {
				continue
			}
			if s.takesRoom() {
				arrivals = append(arrivals, s)
				waits[s]++
			} else if waits[s] == 0 {
				comesUp(s)
			}
		}
	}
	slices.SortStableFunc(arrivals, func(x, y *slot) int {
		if x.work.old == nil || y.work.old == nil {
			return falseFirst(x.work.old != nil, y.work.old != nil)
		}
		return compareDisruptions(x.work.old, y.work.old)
	})
	done := func(s *slot) {
		if waits[s]--; waits[s] == 0 {
			comesUp(s)
		}
	}

	for len(disruptions)+len(arrivals) > 0 {
		switch {
		case len(arrivals) > 0 && room.any():
			b.spend(&room, arrivals[0].work.take)
			done(arrivals[0])
			arrivals = arrivals[1:]
		case len(disruptions) > 0 && up.any():
			in := disruptions[0]
			b.spend(&up, b.trail(in).entry())
			if goes(in); in.slot != nil && (in.slot.current == in || in.fate == early) {
				done(in.slot)
			}
			disruptions = disruptions[1:]
		default:
			return false
		}
	}
	return true
}

// compareDisruptions puts first what is leaving anyway, then the most lagging
// follower, and the leader last.
func compareDisruptions(x, y *instance) int {
	replaced := func(in *instance) bool { return in.slot != nil && (in.slot.current == in || in.slot.arrives()) }
	return cmp.Or(
		falseFirst(x.Role == observe.Leader, y.Role == observe.Leader),
		falseFirst(replaced(x), replaced(y)),
		cmp.Compare(y.Lag, x.Lag),
	)
}

// spenders returns what draws on a set's budget: the instances that are
// disrupted or, if there are none, the new ones that need room.
func (g *group) spenders() (spenders []*instance) {
	for in := range each(g.instances) {
		if in.disrupted() {
			spenders = append(spenders, in)
		}
	}
	if spenders != nil {
		return spenders
	}
	for s := range each(g.slots) {
		if s.takesRoom() {
			spenders = append(spenders, s.current)
		}
	}
	return spenders
}

// overBudget holds all that draws on a budget which no order keeps. Once all of
// that is approved, it drops the budget instead.
func (b *builder) overBudget(g *group) {
	approved := true
	unseen := slices.IndexFunc(g.instances, func(in instance) bool { return in.is(inFlight) })
	for _, in := range g.spenders() {
		h := b.unapproved(in, toBreakBudget, HoldOverBudget, "no order keeps its set within the budget")
		if h != nil && unseen >= 0 { // that may pass by itself
			h = blockedBy(in.target(), "its set has no budget until a write is seen", g.instances[unseen].pinned)
		}
		if h != nil {
			b.holdDisruption(in, h)
			approved = false
		}
	}
	g.set.unbudgeted, b.heldMore = approved, true
	b.spreadHolds()
}
