package plan

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
)

// seat gives each slot its candidates. Instances that get no slot are surplus.
func (b *builder) seat(g *group) {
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
		s.take(s.instances)
	}
}

func (s *slot) take(instances []instance) {
	s.instances = instances
	for in := range each(instances) {
		in.slot = s
	}
}

// A replica is the instances with one ordinal, in a set with a count.
type replica struct {
	instances []instance
	best      *instance
	leads     bool
}

// replicas returns those of a set with a count, by ordinal.
func (b *builder) replicas(g *group) []replica {
	replicas := make([]replica, 0, len(g.instances))
	for run := range byOrdinal(g.instances) {
		// What a scale-down has forgotten is no replica any more.
		if best := b.elect(run); best != nil && (!best.is(retained) || !best.isForeign()) {
			replicas = append(replicas, replica{run, best, leaderAmong(run) != nil})
		}
	}
	return replicas
}

// worthiest returns the n replicas that are most worth keeping, by ordinal.
func worthiest(replicas []replica, n int) []replica {
	if len(replicas) > n {
		slices.SortStableFunc(replicas, compareWorth)
		replicas = replicas[:n]
		slices.SortFunc(replicas, func(x, y replica) int { return cmp.Compare(x.best.ordinal, y.best.ordinal) })
	}
	return replicas
}

// seatCount keeps the worthiest replicas, and numbers new ones on from the highest.
func (b *builder) seatCount(g *group) {
	replicas, next := worthiest(b.replicas(g), len(g.slots)), g.highestOrdinal()
	for i := range g.slots {
		if s := &g.slots[i]; i < len(replicas) {
			s.instances, s.ordinal = replicas[i].instances, replicas[i].best.ordinal
		} else {
			next++
			s.ordinal = next
		}
	}
}

// reseat chooses again which replicas of a count stay, as a hold elsewhere can
// change which are outdated. One that is held itself stays in its slot, or out of one.
func (b *builder) reseat(g *group) {
	if g.set == nil || g.set.members != nil || len(g.instances) <= len(g.slots) {
		return
	}
	free := slices.DeleteFunc(b.replicas(g), func(r replica) bool {
		return slices.ContainsFunc(r.instances, func(in instance) bool { return in.why() != nil })
	})
	var open []*slot
	for _, r := range free {
		if r.best.slot != nil {
			open = append(open, r.best.slot)
		}
		for in := range each(r.instances) {
			in.slot = nil
		}
	}
	for i, r := range worthiest(free, len(open)) {
		open[i].take(r.instances)
		open[i].ordinal = r.best.ordinal
	}
}

// compareWorth puts first the replica that a scale-down should remove last.
func compareWorth(x, y replica) int {
	flaws := func(r replica) [7]bool {
		in := r.best
		return [...]bool{
			in.isForeign(),
			// What an earlier scale-down has forgotten must not come back in place of what it kept.
			in.is(unowned) || in.is(retained) && !in.is(recorded|untouchable) && in.group.kind.Record == Rewritable,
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

// unseenRival returns a replica that took a slot ahead of a surplus one which is
// up to date, though an unseen write keeps it from being judged.
func (b *builder) unseenRival(surplus *instance) *instance {
	g := surplus.group
	if g.set == nil || g.set.members != nil || len(g.slots) == 0 || surplus.impact() > diff.Deferred || b.isJudged(surplus) && b.staleBinding(surplus) != nil {
		return nil
	}
	return g.set.unseen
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
