package schedule

import (
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// Rule 3, Replacement: an early instance is gone before its successor takes its
// place, and a late one stays until its successor is there.

func (s *scheduler) replacements() {
	for slot := range flat.Each(s.Slots) {
		puts := s.putsOf(slot)
		if puts.firstPut == 0 {
			continue
		}
		swap := s.steps[puts.firstPut].Temporary
		for old := range flat.Each(slot.Instances) {
			switch early := old.When == decide.Early; {
			case early && (!swap || old.Temporary):
				if slot.Work.Create || slot.Work.Rename {
					s.before(s.gone(old), puts.firstPut, Replacement, required)
				}
			case early:
				s.before(s.gone(old), puts.take, Replacement, required)
				s.before(puts.firstPut, s.of(old).stop, Replacement, preferSwap)
				s.before(puts.firstPut, s.of(old).remove, Replacement, preferSwap)
			case old.Deleted():
				s.before(puts.lastPut, s.of(old).exit(), Replacement, required)
			}
		}
	}
}
