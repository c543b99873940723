package decide

import (
	"cmp"
	"iter"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// assign gives each slot its candidates. Instances that get no slot are surplus.
func (d *Decisions) assign(g *Group) {
	switch {
	case g.Is(desired.Task):
	case g.Set == nil:
		g.Slots[0].take(g.Instances)
	case g.HasMembers():
		for replica := range byOrdinal(g.Instances) {
			if member := replica[0].Member; member != facts.NoMember {
				g.Slots[member].take(replica)
			}
		}
	default:
		d.assignCount(g)
	}
}

func (s *Slot) take(instances []Instance) {
	s.Instances = instances
	for in := range flat.Each(instances) {
		in.Slot = s
	}
}

// byOrdinal yields the runs of instances that share an ordinal.
func byOrdinal(instances []Instance) iter.Seq[[]Instance] {
	return func(yield func([]Instance) bool) {
		for len(instances) > 0 {
			n := 1
			for n < len(instances) && instances[n].Ordinal == instances[0].Ordinal {
				n++
			}
			if !yield(instances[:n:n]) {
				return
			}
			instances = instances[n:]
		}
	}
}

// A replica is the instances with one ordinal, in a set with a count.
type replica struct {
	instances []Instance
	best      *Instance
	leads     bool
}

// replicas returns those of a set with a count, by ordinal.
func (d *Decisions) replicas(g *Group) []replica {
	replicas := make([]replica, 0, len(g.Instances))
	for run := range byOrdinal(g.Instances) {
		// What a scale-down has forgotten is no replica any more.
		if best := d.best(run); best != nil && (!best.Retained || !best.Foreign()) {
			replicas = append(replicas, replica{run, best, leaderAmong(run) != nil})
		}
	}
	return replicas
}

// assignCount keeps the worthiest replicas, and numbers new ones on from the highest.
func (d *Decisions) assignCount(g *Group) {
	replicas, next := worthiest(d.replicas(g), len(g.Slots)), g.highestOrdinal()
	for i := range g.Slots {
		if s := &g.Slots[i]; i < len(replicas) {
			s.take(replicas[i].instances)
			s.Ordinal = replicas[i].best.Ordinal
		} else {
			next++
			s.Ordinal = next
		}
	}
}

// reassign chooses again which replicas of a count stay, as a hold elsewhere can
// change which are outdated. One that is held itself stays in its slot, or out of one.
func (d *Decisions) reassign(g *Group) {
	if !g.HasCount() || len(g.Instances) <= len(g.Slots) {
		return
	}
	free := slices.DeleteFunc(d.replicas(g), func(r replica) bool {
		return flat.Any(r.instances, func(in *Instance) bool { return d.Holds.Of(in) != nil })
	})
	var open []*Slot
	for _, r := range free {
		if r.best.Slot != nil {
			open = append(open, r.best.Slot)
		}
		for in := range flat.Each(r.instances) {
			in.Slot = nil
		}
	}
	for i, r := range worthiest(free, len(open)) {
		open[i].take(r.instances)
		open[i].Ordinal = r.best.Ordinal
	}
}

// worthiest returns the n replicas that are most worth keeping, by ordinal.
func worthiest(replicas []replica, n int) []replica {
	if len(replicas) > n {
		slices.SortStableFunc(replicas, func(x, y replica) int {
			xs, ys := x.flaws(), y.flaws()
			return slices.CompareFunc(xs[:], ys[:], flat.FalseFirst)
		})
		replicas = replicas[:n]
		slices.SortFunc(replicas, func(x, y replica) int { return cmp.Compare(x.best.Ordinal, y.best.Ordinal) })
	}
	return replicas
}

// flaws returns the reasons for a scale-down to remove a replica, the weightiest first.
func (r replica) flaws() [7]bool {
	in := r.best
	return [...]bool{
		in.Foreign(),
		// What an earlier scale-down has forgotten must not come back in place of what it kept.
		in.Ownership == facts.Adopted || in.Retained && !in.Record.Found && !in.Barred() && in.Group.Kind.Rewritable(),
		// A leader that a surge is replacing must not outrank its own successor, even once the surge has stopped it.
		!r.leads || in.Outdated != 0 && (in.Available || in.Seen.Phase == observe.Stopped) && in.Group.surgesByOrdinal(),
		!in.Barred() && !in.Seen.Fenced, // it can be removed
		in.Outdated != 0 || in.Impact() > diff.Deferred,
		!r.leads,
		!in.Available,
	}
}

func (g *Group) highestOrdinal() int32 {
	if len(g.Instances) == 0 {
		return 0
	}
	return g.Instances[len(g.Instances)-1].Ordinal
}

// renumber gives a new ordinal to each replica that surges by that.
func (g *Group) renumber() {
	if !g.surgesByOrdinal() {
		return
	}
	next := g.highestOrdinal()
	for s := range flat.Each(g.Slots) {
		next = max(next, s.Ordinal)
	}
	for s := range flat.Each(g.Slots) {
		if s.createsFirst() {
			next++
			s.Current.Ordinal = next
		}
	}
}

// unseenRival returns a replica that took a slot ahead of a surplus one, though an
// unseen write keeps it from being judged. That matters if the surplus one is up
// to date, or is retained: the write may have forgotten the rival already.
func (d *Decisions) unseenRival(surplus *Instance) *Instance {
	g := surplus.Group
	if !g.HasCount() || g.Set.Unseen == nil || len(g.Slots) == 0 {
		return nil
	}
	if outdated := surplus.Impact() > diff.Deferred || surplus.Judged && d.staleBinding(surplus) != nil; outdated && !surplus.Retained {
		return nil
	}
	return &d.Instances[g.Set.Unseen.Index]
}
