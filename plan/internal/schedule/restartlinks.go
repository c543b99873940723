package schedule

import (
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// Rule 5, Restart links: what has a restart link to A stops before A is replaced.
// It starts again by rule 1.

func (s *scheduler) restartLinks() {
	if s.World.Spec.Flags&catalog.Restart == 0 {
		return
	}
	stopped := map[*decide.Group]stepID{}
	for in := range flat.Each(s.Instances) {
		q := s.of(in)
		if !q.paused {
			continue
		}
		for _, n := range s.Needs(in) {
			if g := &s.Groups[n.To]; n.Is(catalog.Restart) && g.Replacing {
				if stopped[g] == 0 {
					stopped[g] = s.beforeReplacement(g)
				}
				s.before(q.stop, stopped[g], RestartLinks, required)
			}
		}
	}
}

// beforeReplacement returns a join that comes before g's early deletes, and
// before its new instances take their names.
func (s *scheduler) beforeReplacement(g *decide.Group) stepID {
	join := s.newJoin()
	for slot := range flat.Each(g.Slots) {
		if !slot.Arrives() {
			continue
		}
		s.before(join, s.putsOf(slot).take, RestartLinks, required)
		for old := range flat.Each(slot.Instances) {
			if old.When == decide.Early && old.Settled() {
				s.before(join, s.of(old).remove, RestartLinks, required)
				s.before(join, s.of(old).stop, RestartLinks, preferRunning)
			}
		}
	}
	return join
}
