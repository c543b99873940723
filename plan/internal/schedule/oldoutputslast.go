package schedule

import "github.com/reconplan/reconplan/internal/catalog"

// Rule 14, Old outputs last: a late instance stays until what takes its outputs
// has those of its successor.

func (s *scheduler) oldOutputsLast() {
	if s.World.TakesOutputs() {
		s.outlastDependents(catalog.Takes, OldOutputsLast, required)
	}
}
