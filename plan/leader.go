package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// holdLeader finds the leader of a set if it is disrupted, and its successor,
// or holds it.
func (b *builder) holdLeader(g *group) {
	set := g.set
	set.leader, set.successor = nil, nil
	leader := leaderAmong(g.instances)
	if b.holdForUnseenLeader(g) || leader == nil {
		return
	}
	removed := leader.slot == nil && g.staysInService()
	if !leader.disturbed() || !g.budgeted() && !removed || leader.pinned != nil && leader.Fenced || leader.slot != nil && leader.slot.noStop {
		return
	}
	var policy desired.LeaderPolicy
	if set.rollout != nil {
		policy = set.rollout.Leader
	}
	if policy == desired.OnApproval || policy == desired.InPlace && removed && set.members != nil {
		if h := b.unapproved(leader, toDisruptLeader, HoldNeedsApproval, "it is the leader"); h != nil {
			b.holdDisruption(leader, h)
			return
		}
	}
	if !leader.available() {
		return // it is mended first, like any other
	}
	set.leader = leader
	handsOver := policy == desired.HandOver && (removed || len(g.slots) > 1)
	if handsOver {
		set.successor = g.successorTo(leader)
	}
	stranded := handsOver && set.successor == nil
	for s := range each(g.slots) {
		// A leader that is held itself is only paused, and needs no more than a successor.
		if s != leader.slot && s.held != nil && s.held.Code != HoldLeft && (stranded || leader.slot == nil || leader.slot.held == nil) {
			b.holdDisruption(leader, blockedBy(leader.target(), "it is the leader, and goes after "+s.target().String()+", which is held", s.held))
			return
		}
	}
	if stranded {
		b.holdDisruption(leader, newHold(leader.target(), HoldNoSuccessor, "it is the leader, and no follower can take over", "mend a follower, or change Rollout.Leader"))
	}
}

// holdForUnseenLeader holds all disruptions in a set while a write to its
// leader is not seen: after a handover, any replica may be the leader.
func (b *builder) holdForUnseenLeader(g *group) bool {
	i := slices.IndexFunc(g.instances, func(in instance) bool { return in.Role == observe.Leader && in.is(inFlight|deleteInFlight) })
	if i < 0 {
		return false
	}
	cause := unseenWrite(&g.instances[i])
	for in := range each(g.instances) {
		if in.disturbed() {
			b.holdDisruption(in, blockedBy(in.target(), "it may have become the leader", cause))
		}
	}
	return true
}

// successorTo returns the follower that is best placed to lead: one that is or
// will be ready, and the least behind.
func (g *group) successorTo(leader *instance) (best *slot) {
	doubtful := func(s *slot) bool { return s.work == nil && !s.current.available() }
	for s := range each(g.slots) {
		if s == leader.slot || s.held != nil || !s.willServe() || s.incumbent().Role == observe.Ineligible {
			continue
		}
		if best == nil || cmp.Or(falseFirst(doubtful(s), doubtful(best)), cmp.Compare(s.lag(), best.lag())) < 0 {
			best = s
		}
	}
	return best
}

func (s *slot) lag() int64 {
	if in := s.incumbent(); !in.is(fresh) {
		return in.Lag
	}
	return math.MaxInt64
}
