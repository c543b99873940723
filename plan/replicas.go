package plan

import (
	"cmp"
	"iter"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
)

// A set is what a group with replicas has beside its slots.
type set struct {
	size    int
	members []catalog.Member // nil for a count

	fault error // of its Claims function

	rollout            *desired.Rollout
	unavailable, surge int
	unbudgeted         bool // going over the budget has been approved

	unseen *instance // a replica with a write that is not seen yet

	// The rest is worked out anew in each round.
	leader    *instance // if it is disrupted, and so must go last
	successor *slot     // if the leader hands over
}

func newSet(replicas *desired.Replicas, members []catalog.Member) *set {
	s := &set{size: max(replicas.Count, len(members)), members: members, rollout: replicas.Rollout}
	if s.rollout != nil {
		s.unavailable, s.surge = s.rollout.Limits(s.size)
	}
	return s
}

// budgeted reports whether the plan must keep a budget for g.
func (g *group) budgeted() bool {
	return g.set != nil && g.set.rollout != nil && g.staysInService()
}

// changesInPlace reports whether g can spare an instance for an update.
func (g *group) changesInPlace() bool { return !g.budgeted() || g.set.unavailable > 0 }

// staysInService reports whether a set must go on serving while the plan runs.
func (g *group) staysInService() bool {
	return !g.set.unbudgeted && len(g.slots) > 0 && (!g.kind.Startable || g.resource.State != desired.Stopped)
}

// surgesByOrdinal reports whether g replaces a replica by adding one under a new
// ordinal, as its kind cannot have two instances under one name.
func (g *group) surgesByOrdinal() bool {
	return g.budgeted() && g.set.surge > 0 && g.set.members == nil && g.kind.Replace != CreateFirst
}

// takeSlots gives g its slots from the front of free, and returns the rest.
func (g *group) takeSlots(free []slot) []slot {
	size := 1
	if g.set != nil {
		size = g.set.size
	}
	g.slots = free[:size:size]
	for i := range g.slots {
		s := &g.slots[i]
		if s.group, s.member = g, noMember; g.set != nil && g.set.members != nil {
			s.member, s.ordinal = int32(i), g.member(int32(i)).Ordinal
		}
	}
	return free[size:]
}

func (g *group) memberWith(ordinal int) int32 {
	if g.set == nil {
		return noMember
	}
	i, found := slices.BinarySearchFunc(g.set.members, ordinal, func(m catalog.Member, ordinal int) int {
		return cmp.Compare(g.resource.Replicas.Members[m.Index].Ordinal, ordinal)
	})
	if !found {
		return noMember
	}
	return int32(i)
}

// distinctMembers yields each member, or noMember once if all replicas are alike.
func (g *group) distinctMembers() iter.Seq[int32] {
	return func(yield func(int32) bool) {
		if g.set == nil || g.set.members == nil {
			yield(noMember)
			return
		}
		for member := range int32(len(g.set.members)) {
			if !yield(member) {
				return
			}
		}
	}
}

// leaderAmong returns the first leader among some instances, if there is one.
func leaderAmong(instances []instance) *instance {
	for in := range each(instances) {
		if in.Role == observe.Leader && !in.is(terminating) {
			return in
		}
	}
	return nil
}

func (g *group) hasTwoLeaders() bool {
	first := leaderAmong(g.instances)
	return first != nil && leaderAmong(g.instances[first.place()+1:]) != nil
}

// byOrdinal yields the runs of instances that share an ordinal.
func byOrdinal(instances []instance) iter.Seq[[]instance] {
	return func(yield func([]instance) bool) {
		for len(instances) > 0 {
			n := 1
			for n < len(instances) && instances[n].ordinal == instances[0].ordinal {
				n++
			}
			if !yield(instances[:n:n]) {
				return
			}
			instances = instances[n:]
		}
	}
}

// declared returns a resource as one of its replicas sees it.
func (g *group) declared(member int32, ordinal int) desired.Resource {
	r := *g.resource
	r.Value, r.Data, r.Claims = g.value(member), g.data(member), g.claims(member, ordinal)
	return r
}

// replicaOf is declared, outside a plan.
func replicaOf(r *desired.Resource, ordinal int) (desired.Resource, error) {
	g := group{resource: r}
	if r.Replicas != nil {
		g.set = new(set)
		if i := slices.IndexFunc(r.Replicas.Members, func(m desired.Member) bool { return m.Ordinal == ordinal }); i >= 0 {
			g.set.members = []catalog.Member{{Index: i}}
		}
	}
	replica := g.declared(g.memberWith(ordinal), ordinal)
	return replica, g.claimFault()
}

func (g *group) data(member int32) any {
	if member != noMember && g.member(member).Data != nil {
		return g.member(member).Data
	}
	return g.resource.Data
}

func (g *group) member(member int32) *desired.Member {
	return &g.resource.Replicas.Members[g.set.members[member].Index]
}

func (g *group) value(member int32) any {
	if member != noMember && g.member(member).Value != nil {
		return g.member(member).Value
	}
	return g.resource.Value
}
