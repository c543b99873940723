package schedule

import "github.com/reconplan/reconplan/internal/flat"

// Rule 9, Prunes last: prunes follow all puts, unless a put needs them gone.

func (s *scheduler) prunesLast() {
	if s.World.Options.PruneEagerly {
		return
	}
	puts := notLookedAt
	for g := range flat.Each(s.Undesired()) {
		for in := range flat.Each(g.Instances) {
			if !in.WaitsForPuts() {
				continue
			}
			if puts == notLookedAt {
				puts = s.allPuts()
			}
			s.before(puts, s.of(in).exit(), PrunesLast, preferLast)
		}
	}
}

func (s *scheduler) allPuts() stepID {
	var parts []stepID
	for slot := range flat.Each(s.Slots) {
		if slot.Work != nil && !slot.Work.Run {
			parts = append(parts, s.putsOf(slot).lastPut)
		}
	}
	return s.join(parts, PrunesLast)
}
