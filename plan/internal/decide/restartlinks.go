package decide

import (
	"iter"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// Rule 5, Restart links: what has a restart link to A stops while A is replaced.
// If it cannot be stopped, or not be started again, the replacement is held.

// isBeingReplaced reports whether what has a restart link to g must stop.
func (g *Group) isBeingReplaced() bool {
	arrivals, standing := false, false
	for s := range flat.Each(g.Slots) {
		if s.Arrives() && len(s.Instances) > 0 {
			return true
		}
		arrivals, standing = arrivals || s.Arrives(), standing || !s.Arrives() && s.Current != nil
	}
	return arrivals && !standing
}

// PausedBy returns a group, if any, for whose replacement an instance must stop.
func (d *Decisions) PausedBy(in *Instance) *Group {
	for g := range d.pausers(in) {
		return g
	}
	return nil
}

// pausers yields all such groups. An external never has to stop for a first
// create, as no plan can have deleted what it knew before.
func (d *Decisions) pausers(in *Instance) iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		g := in.Group
		if d.World.Spec.Flags&catalog.Restart == 0 || !in.Running && in.Unseen != facts.UnseenWrite || !g.Wanted || g.Is(desired.Task) {
			return
		}
		for _, n := range d.Needs(in) {
			if to := &d.Groups[n.To]; n.Is(catalog.Restart) && to.Replacing && (!g.Is(desired.External) || len(to.Instances) > 0) && !yield(to) {
				return
			}
		}
	}
}

// keepWhatWouldStopIt holds the replacements that need an instance stopped, if it cannot be.
func (r *restrainer) keepWhatWouldStopIt(in *Instance) {
	if r.PausedBy(in) == nil || !r.mustKeepRunning(in) {
		return
	}
	for g := range r.pausers(in) {
		marks := r.marksOf(g)
		if marks.unreplaced {
			continue
		}
		marks.unreplaced = true
		for s := range flat.Each(g.Slots) {
			if !s.Arrives() {
				continue
			}
			h := r.newHold(cause.CannotStop, s.Target()).about(in.Target())
			if why := r.Of(in); why != nil {
				h.following(why).Cause = cause.CannotStopWhileHeld
			}
			r.holdSlot(s, h)
		}
	}
}

func (r *restrainer) mustKeepRunning(in *Instance) bool {
	s := in.Slot
	if s != nil && (s.Current == in || r.OfSlot(s) != nil && s.Incumbent() == in || in.Unseen == facts.UnseenWrite) {
		return r.slot(s).noStop || in.Barred() || !r.canStart(in) && in.Group.Resource.State != desired.Stopped
	}
	// Nothing would start one that only a hold keeps there. What Dispose lets stay is no longer the resource's own.
	return in.Fate <= Serves && r.Of(in) != nil && !in.Foreign() && (s == nil || in.Group.Kind.Dispose == nil)
}
