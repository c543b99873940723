package schedule

import (
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// Rule 7, Old content last: a late instance stays until what tracks its content
// has moved on to its successor.

func (s *scheduler) oldContentLast() {
	if !s.World.TracksContent() {
		return
	}
	followed := map[*decide.Group]stepID{}
	for old := range flat.Each(s.Instances) {
		if !old.OutlastsTrackers() {
			continue
		}
		if _, known := followed[old.Group]; !known {
			var parts []stepID
			for _, d := range s.Dependents(old.Group) {
				if d.Need.Is(catalog.Content) {
					parts = append(parts, s.putsOf(d.Slot).lastPut)
				}
			}
			followed[old.Group] = s.join(parts, OldContentLast)
		}
		s.before(followed[old.Group], s.of(old).exit(), OldContentLast, preferLast)
	}
}
