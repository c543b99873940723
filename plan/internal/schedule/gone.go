package schedule

import (
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// Rule 6, Gone: what follows a delete waits until the instance is gone, and what
// is terminating is not deleted again.

// gone returns the step after which an instance that goes is gone.
func (s *scheduler) gone(in *decide.Instance) stepID {
	q := s.sequences.Edit(in.ID)
	switch {
	case q.gone != 0:
	case q.remove != 0 && in.Group.Kind.SyncDelete:
		q.gone = q.remove
	default:
		q.gone = s.addAs(Step{On: in, Action: AwaitGone, Reason: cause.Terminating}, graph.Optional, Gone)
	}
	return q.gone
}
