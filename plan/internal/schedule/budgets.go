package schedule

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// Rule 12, Budgets: once a set's budget is spent, each disruption waits for a
// replica to become ready, and each extra instance for another to go.

// permits are a supply of permissions: some free from the start, the rest each
// given out when a step ends. Whoever takes a distinct one, and waits for it,
// keeps the budget in every order, with one edge for each replica.
type permits struct {
	free  int             // negative while there is a debt
	queue []func() stepID // each adds its await only once that is needed
	paid  stepID          // after which there is no debt
}

func (p *permits) any() bool { return p.free+len(p.queue) > 0 }

func (p *permits) next() stepID {
	id := p.queue[0]()
	p.queue = p.queue[1:]
	return id
}

// spend has a step wait for a permit.
func (s *scheduler) spend(p *permits, on stepID) {
	if p.free > 0 {
		p.free--
		return
	}
	var debt []stepID
	for ; p.free < 0; p.free++ {
		debt = append(debt, p.next())
	}
	if debt != nil {
		p.paid = s.join(debt, Budgets)
	}
	s.before(p.paid, on, Budgets, ifWithinBudget)
	s.before(p.next(), on, Budgets, ifWithinBudget)
}

// A rollout hands out the permits of one set.
type rollout struct {
	*scheduler
	toDisrupt, toAdd permits

	disruptions []*decide.Instance   // that need a permit to disrupt, in turn
	arrivals    []*decide.Slot       // that need one to add, in turn
	lacking     map[*decide.Slot]int // how many permits a slot needs before it can become ready
}

// keepBudget adds the edges of a set's budget, and reports whether there are enough permits.
func (s *scheduler) keepBudget(g *decide.Group) bool {
	r := rollout{scheduler: s, lacking: map[*decide.Slot]int{}}
	r.toDisrupt.free, r.toAdd.free = g.Set.Unavailable-g.Set.Size, s.Room(g)
	r.lineUpInstances(g)
	r.lineUpSlots(g)
	for len(r.disruptions)+len(r.arrivals) > 0 {
		switch {
		case len(r.arrivals) > 0 && r.toAdd.any():
			s.spend(&r.toAdd, s.putsOf(r.arrivals[0]).take)
			r.grant(r.arrivals[0])
			r.arrivals = r.arrivals[1:]
		case len(r.disruptions) > 0 && r.toDisrupt.any():
			in := r.disruptions[0]
			s.spend(&r.toDisrupt, s.of(in).entry())
			if r.givesRoom(in); holdsUpItsSlot(in) {
				r.grant(in.Slot)
			}
			r.disruptions = r.disruptions[1:]
		default:
			return false
		}
	}
	return true
}

// holdsUpItsSlot reports whether a slot cannot become ready before an instance is disrupted.
func holdsUpItsSlot(in *decide.Instance) bool {
	return in.IsCurrent() || in.Slot != nil && in.When == decide.Early
}

func (r *rollout) lineUpInstances(g *decide.Group) {
	for in := range flat.Each(g.Instances) {
		switch {
		case in.Disrupted():
			r.toDisrupt.free++
			if r.disruptions = append(r.disruptions, in); holdsUpItsSlot(in) {
				r.lacking[in.Slot]++
			}
		case in.Goes():
			r.givesRoom(in) // it is down already, so that is free
		case in.Fate == decide.Serves && in.Slot != nil && in.Slot.StaysAvailable():
			r.toDisrupt.free++
		}
	}
	slices.SortStableFunc(r.disruptions, compareDisruptions)
}

func (r *rollout) lineUpSlots(g *decide.Group) {
	for _, busy := range []bool{true, false} { // what the plan mends is the surer bet
		for slot := range flat.Each(g.Slots) {
			switch {
			case (slot.Work != nil) != busy || slot.Current == nil:
			case slot.TakesRoom():
				r.arrivals = append(r.arrivals, slot)
				r.lacking[slot]++
			case r.lacking[slot] == 0:
				r.comesUp(slot)
			}
		}
	}
	slices.SortStableFunc(r.arrivals, func(x, y *decide.Slot) int {
		if x.Work.Old == nil || y.Work.Old == nil {
			return flat.FalseFirst(x.Work.Old != nil, y.Work.Old != nil)
		}
		return compareDisruptions(x.Work.Old, y.Work.Old)
	})
}

func (r *rollout) grant(slot *decide.Slot) {
	if r.lacking[slot]--; r.lacking[slot] == 0 {
		r.comesUp(slot)
	}
}

// comesUp has a slot give a permit to disrupt, once it is ready.
func (r *rollout) comesUp(slot *decide.Slot) {
	if s := r.scheduler; !slot.StaysAvailable() && slot.WillServe() {
		r.toDisrupt.queue = append(r.toDisrupt.queue, func() stepID { return s.ready(slot, cause.WithinBudget, nil) })
	}
}

// givesRoom has an instance give a permit to add, once it is gone, unless its successor takes its room.
func (r *rollout) givesRoom(in *decide.Instance) {
	if s := r.scheduler; in.When >= decide.ForRoom && !in.Temporary && in != in.Slot.MakesRoom() {
		r.toAdd.queue = append(r.toAdd.queue, func() stepID { return s.gone(in) })
	}
}

// compareDisruptions puts first what is leaving anyway, then the most lagging
// follower, and the leader last.
func compareDisruptions(x, y *decide.Instance) int {
	replaced := func(in *decide.Instance) bool { return in.IsCurrent() || in.Slot != nil && in.Slot.Arrives() }
	return cmp.Or(
		flat.FalseFirst(x.Seen.Role == observe.Leader, y.Seen.Role == observe.Leader),
		flat.FalseFirst(replaced(x), replaced(y)),
		cmp.Compare(y.Seen.Lag, x.Seen.Lag),
	)
}

// budgetsInCircle returns the sets whose budget closes a cycle with the other rules.
func (s *scheduler) budgetsInCircle() (sets []*decide.Group) {
	stuck, found := s.stuck(ifWithinBudget), map[*decide.Group]bool{}
	disruptions := slices.ContainsFunc(stuck, (*decide.Instance).Disrupted)
	for _, in := range stuck {
		if !found[in.Group] && (in.Disrupted() || !disruptions) { // rather hold those than what only mends
			found[in.Group], sets = true, append(sets, in.Group)
		}
	}
	return sets
}
