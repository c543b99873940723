package schedule

import (
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// Rule 1, Needs first: what B needs is put in place, and ready if B says so,
// before B is. That holds through resources with nothing to do, too.

// milestones are three steps of a group: after which it has all its puts, is
// ready, and has lost its surplus. Or they are the steps that wait for those.
type milestones struct{ put, ready, shrunk stepID }

func (s *scheduler) needsFirst() {
	reached := make([]milestones, len(s.Desired()))
	var parts []stepID
	for g := range s.InOrder() {
		parts = s.waitForNeeds(g, reached, parts[:0])
		reached[g.Index] = milestones{put: s.join(parts, NeedsFirst), ready: notLookedAt}
		if g.Set != nil && g.Wanted && len(s.Dependents(g)) > 0 {
			reached[g.Index].shrunk = s.surplusGone(g)
		}
	}
}

// waitForNeeds orders the puts of a group, and appends the steps after which it is in place.
func (s *scheduler) waitForNeeds(g *decide.Group, reached []milestones, parts []stepID) []stepID {
	var (
		shared milestones // like replicas wait for their needs together
		passed bool
	)
	for slot := range flat.Each(g.Slots) {
		q := s.putsOf(slot)
		if q.firstPut == 0 {
			if !passed || slot.Member != facts.NoMember {
				for _, n := range s.NeedsOf(slot) {
					parts = append(parts, reached[n.To].put)
				}
			}
			passed = true
			continue
		}
		own := milestones{put: q.firstPut, ready: q.firstPut, shrunk: q.firstPut}
		if slot.Work.RecordOnly && q.firstPut == q.lastPut {
			own.ready = 0 // all that it does is rewrite a record
		}
		if len(g.Slots) == 1 || slot.Member != facts.NoMember {
			s.meetNeeds(slot, reached, own)
		} else {
			if shared.put == 0 {
				shared = milestones{put: s.newJoin(), ready: s.newJoin(), shrunk: s.newJoin()}
				s.meetNeeds(slot, reached, shared)
			}
			s.before(shared.put, own.put, NeedsFirst, required)
			s.before(shared.ready, own.ready, NeedsFirst, required)
			s.before(shared.shrunk, own.shrunk, SurplusFirst, preferLast)
		}
		parts = append(parts, q.lastPut)
	}
	return parts
}

// meetNeeds has each of three steps follow that milestone of all that a slot needs.
func (s *scheduler) meetNeeds(slot *decide.Slot, reached []milestones, then milestones) {
	for _, n := range s.NeedsOf(slot) {
		m := &reached[n.To]
		s.before(m.put, then.put, NeedsFirst, required)
		s.before(m.shrunk, then.shrunk, SurplusFirst, preferLast)
		if n.Is(catalog.Ready) && then.ready != 0 {
			if m.ready == notLookedAt {
				m.ready = s.allReady(&s.Groups[n.To], slot.Group)
			}
			s.before(m.ready, then.ready, NeedsFirst, required)
		}
	}
}

func (s *scheduler) allReady(g, neededBy *decide.Group) stepID {
	if s.World.Options.NoStart && g.Kind.Startable {
		return 0
	}
	parts := make([]stepID, 0, len(g.Slots))
	for slot := range flat.Each(g.Slots) {
		// Starting what exists is never held, so it does not wait for what is held down.
		if h := s.Holds.OfSlot(slot); h == nil || h.Quiet || slot.Current != nil && slot.Current.Running || slot.WillServe() {
			parts = append(parts, s.ready(slot, cause.NeededReady, neededBy))
		}
	}
	return s.join(parts, NeedsFirst)
}
