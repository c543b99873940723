package schedule

import (
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// Rule 13, Leader last: the leader is disrupted once its successor is ready, and
// once every follower that the plan changes is.

func (s *scheduler) leaderLast(g *decide.Group) {
	h := s.Handover(g)
	if h == nil {
		return
	}
	entry := s.of(h.Leader).entry()
	for slot := range flat.Each(g.Slots) {
		if slot == h.Successor || h.Leader.Slot != nil && slot != h.Leader.Slot && slot.Work != nil && slot.WillServe() {
			s.before(s.ready(slot, cause.WithinBudget, nil), entry, LeaderLast, ifWithinBudget)
		}
	}
}
