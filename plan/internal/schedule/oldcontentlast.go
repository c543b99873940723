package schedule

import (
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// Rule 7, Old content last: a late instance stays until what tracks its content
// has moved on to its successor.

func (s *scheduler) oldContentLast() {
	if s.World.TracksContent() {
		s.outlastDependents(catalog.Content, OldContentLast, preferLast)
	}
}

// outlastDependents has each late instance wait for the puts of the dependents whose need has a flag.
func (s *scheduler) outlastDependents(flag catalog.Flags, rule Rule, strength strength) {
	followed := map[*decide.Group]stepID{}
	for old := range flat.Each(s.Instances) {
		if !old.OutlastsTrackers() {
			continue
		}
		if _, known := followed[old.Group]; !known {
			var parts []stepID
			for _, d := range s.Dependents(old.Group) {
				if d.Need.Is(flag) {
					parts = append(parts, s.putsOf(d.Slot).lastPut)
				}
			}
			followed[old.Group] = s.join(parts, rule)
		}
		s.before(followed[old.Group], s.of(old).exit(), rule, strength)
	}
}
