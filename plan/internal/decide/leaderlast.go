package decide

import (
	"cmp"
	"math"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// Rule 13, Leader last: the leader of a set is disrupted after its followers, and
// hands over first. It is held if they are, or if none can take over.

// A Handover is how a plan disrupts a leader that is available.
type Handover struct {
	Leader    *Instance
	Successor *Slot // nil if the leader does not hand over
}

func leaderAmong(instances []Instance) *Instance {
	return flat.Find(instances, func(in *Instance) bool { return in.Leads() })
}

// disturbedLeader returns the leader of a set, if the plan takes it out of service and must mind that.
func (d *Decisions) disturbedLeader(g *Group) *Instance {
	if !g.inService {
		return nil
	}
	leader := leaderAmong(g.Instances)
	if leader == nil || !leader.disturbed() || !g.Budgeted() && leader.Slot != nil ||
		leader.Seen.Fenced && d.Holds.OfDeletion(leader) != nil || leader.Slot != nil && d.Holds.slot(leader.Slot).noStop {
		return nil
	}
	return leader
}

func (g *Group) leaderPolicy() desired.LeaderPolicy {
	if g.Set.Rollout == nil {
		return desired.HandOver
	}
	return g.Set.Rollout.Leader
}

func (g *Group) handsOver(leader *Instance) bool {
	return g.leaderPolicy() == desired.HandOver && (leader.Slot == nil || len(g.Slots) > 1)
}

// successorTo returns the follower that is best placed to lead: one that is or
// will be ready, and the least behind.
func (d *Decisions) successorTo(leader *Instance) (best *Slot) {
	doubtful := func(s *Slot) bool { return s.Work == nil && !s.Current.Available }
	for s := range flat.Each(leader.Group.Slots) {
		if s == leader.Slot || d.Holds.OfSlot(s) != nil || !s.WillServe() || s.Incumbent().Seen.Role == observe.Ineligible {
			continue
		}
		if best == nil || cmp.Or(flat.FalseFirst(doubtful(s), doubtful(best)), cmp.Compare(s.lag(), best.lag())) < 0 {
			best = s
		}
	}
	return best
}

func (s *Slot) lag() int64 {
	if in := s.Incumbent(); !in.New {
		return in.Seen.Lag
	}
	return math.MaxInt64
}

// Handover returns how a set's leader is disrupted, if it is and so must go last.
func (d *Decisions) Handover(g *Group) *Handover {
	leader := d.disturbedLeader(g)
	if leader == nil || !leader.Available {
		return nil
	}
	h := &Handover{Leader: leader}
	if g.handsOver(leader) {
		h.Successor = d.successorTo(leader)
	}
	return h
}

func (r *restrainer) holdLeaders() {
	for g := range flat.Each(r.Desired()) {
		if g.Set == nil || r.holdForUnseenLeader(g) {
			continue
		}
		if leader := r.disturbedLeader(g); leader != nil {
			if h := r.objectionToLeader(leader); h != nil {
				r.holdDisruption(leader, h)
			}
		}
	}
}

func (r *restrainer) objectionToLeader(leader *Instance) *Hold {
	g := leader.Group
	if policy := g.leaderPolicy(); policy == desired.OnApproval || policy == desired.InPlace && leader.Slot == nil && g.HasMembers() {
		if h := r.unapproved(leader, toDisruptLeader, cause.IsLeader); h != nil {
			return h
		}
	}
	if !leader.Available {
		return nil // it is mended first, like any other
	}
	stranded := g.handsOver(leader) && r.successorTo(leader) == nil
	// A leader that is held itself is only paused, and needs no more than a successor.
	if stranded || leader.Slot == nil || r.OfSlot(leader.Slot) == nil {
		for s := range flat.Each(g.Slots) {
			if h := r.OfSlot(s); s != leader.Slot && h != nil && !h.Cause.IsLeft() {
				return r.newHold(cause.FollowerIsHeld, leader.Target()).about(s.Target()).following(h)
			}
		}
	}
	if stranded {
		return r.newHold(cause.NoSuccessor, leader.Target())
	}
	return nil
}

// holdForUnseenLeader holds all disruptions in a set while a write to its
// leader is not seen: after a handover, any replica may be the leader.
func (r *restrainer) holdForUnseenLeader(g *Group) bool {
	leader := flat.Find(g.Instances, func(in *Instance) bool { return in.Unseen != facts.AllSeen && in.Seen.Role == observe.Leader })
	if leader == nil {
		return false
	}
	unseen := r.newHold(cause.UnseenWrite, leader.Target())
	for in := range flat.Each(g.Instances) {
		if in.disturbed() {
			r.holdDisruption(in, r.newHold(cause.LeaderUnknown, in.Target()).following(unseen))
		}
	}
	return true
}
