package schedule

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// Rule 11, Surplus first: a set loses its surplus replicas before what needs it is
// put in place, and before it replaces a replica for which it has no room. Neither
// would make matters worse, so these edges give way, and nothing is held for them.

// surplusGone returns the step after which a set has no surplus. needsFirst has
// the set's dependents wait for it.
func (s *scheduler) surplusGone(g *decide.Group) stepID {
	var parts []stepID
	for in := range flat.Each(g.Instances) {
		if in.Slot == nil && in.Deleted() {
			parts = append(parts, s.gone(in))
		}
	}
	return s.join(parts, SurplusFirst)
}

// surplusBeforeReplacements has a set that is over its size and surge lose the excess first.
func (s *scheduler) surplusBeforeReplacements(g *decide.Group) {
	if !g.Budgeted() {
		return
	}
	excess := -s.Room(g)
	if excess <= 0 || !flat.Any(g.Slots, func(slot *decide.Slot) bool { return slot.MakesRoom() != nil }) {
		return
	}
	var leaving []*decide.Instance
	for in := range flat.Each(g.Instances) {
		if in.Slot == nil && in.Goes() && !in.Temporary {
			leaving = append(leaving, in)
		}
	}
	slices.SortStableFunc(leaving, func(x, y *decide.Instance) int {
		return cmp.Or(flat.FalseFirst(x.Disrupted(), y.Disrupted()), compareDisruptions(x, y))
	})
	var parts []stepID
	for _, in := range leaving[:min(excess, len(leaving))] {
		parts = append(parts, s.gone(in))
	}
	shrunk := s.join(parts, SurplusFirst)
	for slot := range flat.Each(g.Slots) {
		if slot.MakesRoom() != nil {
			s.before(shrunk, s.putsOf(slot).take, SurplusFirst, preferLast)
		}
	}
}
