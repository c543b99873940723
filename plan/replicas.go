package plan

import (
	"cmp"
	"iter"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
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

// mayChooseAgain reports whether a later round may choose other replicas to
// stay, as a hold elsewhere can change which of them are outdated. Once any of
// the set is held, the choice stands.
func (g *group) mayChooseAgain() bool {
	return g.set != nil && g.set.members == nil && len(g.instances) > len(g.slots) &&
		!slices.ContainsFunc(g.slots, func(s slot) bool { return s.held != nil }) &&
		!slices.ContainsFunc(g.instances, func(in instance) bool { return in.pinned != nil })
}

// seat gives each slot its candidates. Instances that get no slot are surplus.
func (b *builder) seat(g *group) {
	for in := range each(g.instances) {
		in.slot = nil
	}
	switch {
	case g.resource.Mode == desired.Task:
	case g.set == nil:
		g.slots[0].instances = g.instances
	case g.set.members != nil:
		for run := range byOrdinal(g.instances) {
			if member := run[0].member; member != noMember {
				g.slots[member].instances = run
			}
		}
	default:
		b.seatCount(g)
	}
	for s := range each(g.slots) {
		for in := range each(s.instances) {
			in.slot = s
		}
	}
}

// A replica is the instances with one ordinal, in a set with a count.
type replica struct {
	instances []instance
	best      *instance
	leads     bool
}

// seatCount keeps the replicas that are most worth keeping, and numbers new
// ones on from the highest.
func (b *builder) seatCount(g *group) {
	replicas := make([]replica, 0, len(g.instances))
	for run := range byOrdinal(g.instances) {
		// What a scale-down has forgotten is no replica any more.
		if best := b.elect(run); best != nil && (!best.is(retained) || !best.isForeign()) {
			replicas = append(replicas, replica{run, best, leaderAmong(run) != nil})
		}
	}
	if len(replicas) > len(g.slots) {
		slices.SortStableFunc(replicas, compareWorth)
		replicas = replicas[:len(g.slots)]
		slices.SortFunc(replicas, func(x, y replica) int { return cmp.Compare(x.best.ordinal, y.best.ordinal) })
	}
	next := g.highestOrdinal()
	for i := range g.slots {
		if s := &g.slots[i]; i < len(replicas) {
			s.instances, s.ordinal = replicas[i].instances, replicas[i].best.ordinal
		} else {
			next++
			s.ordinal = next
		}
	}
}

// compareWorth puts first the replica that a scale-down should remove last.
func compareWorth(x, y replica) int {
	flaws := func(r replica) [6]bool {
		in := r.best
		return [...]bool{
			in.isForeign(),
			// A leader that a surge is replacing must not outrank its own successor.
			!r.leads || in.outdated != noReason && in.available() && in.group.surgesByOrdinal(),
			!in.is(untouchable) && !in.Fenced, // it can be removed
			in.outdated != noReason || in.impact() > diff.Deferred,
			!r.leads,
			!in.available(),
		}
	}
	xs, ys := flaws(x), flaws(y)
	return slices.CompareFunc(xs[:], ys[:], falseFirst)
}

func (g *group) highestOrdinal() int {
	if len(g.instances) == 0 {
		return 0
	}
	return g.instances[len(g.instances)-1].ordinal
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
			s.current.ordinal = next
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
