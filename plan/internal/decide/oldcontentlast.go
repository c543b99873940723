package decide

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// Rule 7, Old content last: an old instance outlasts what tracks its content.
// While such a tracker is held, so is the deletion.

// OutlastsTrackers reports whether an instance is deleted only once what tracks
// its content has moved on to its successor.
func (in *Instance) OutlastsTrackers() bool { return in.Slot != nil && in.Deleted() && in.When <= Late }

// keepOldContent keeps the old instances of what a held instance tracks, until that has followed.
func (r *restrainer) keepOldContent(in *Instance) {
	if !r.World.TracksContent() || in.Foreign() || !in.Group.Wanted || !in.Group.Is(desired.Managed) {
		return
	}
	why := r.Of(in)
	for _, n := range r.Needs(in) {
		g := &r.Groups[n.To]
		if why == nil || !n.Is(catalog.Content) || r.World.Content(n.To) == "" || r.marksOf(g).contentKept || r.World.HasContent(in.Instance, n) {
			continue
		}
		r.marksOf(g).contentKept = true
		for old := range flat.Each(g.Instances) {
			if old.OutlastsTrackers() && old.Verdict.Cost() > diff.Deferred {
				r.holdDeletion(old, r.newHold(cause.TrackerIsHeld, old.Target()).about(in.Target()).following(why))
			}
		}
	}
}
