package decide

import (
	"iter"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// Rule 2, Dependents first: an instance is deleted only once its dependents have gone
// or let go. If one of them does neither, the deletion is held.

// keepWhatItHolds holds the deletion of all that an instance stays linked to.
func (r *restrainer) keepWhatItHolds(in *Instance) {
	for l := range flat.Each(in.Links) {
		switch {
		case l.Sort == desired.Uses:
			// A key that stays in the spec is only replaced, or scaled.
			if (int(l.Group) >= len(r.Desired()) || r.World.Options.Destroy || r.hasLeftATake(in, l)) && !in.mayHaveLetGo(l) {
				r.keepWhatItUses(in, l)
			}
		case l.To != facts.NoInstance && (!r.Undone(l) || !r.isFree(in)):
			r.keepFor(in, r.Peer(l), l.Sort)
		}
	}
}

// isFree reports whether the plan may change an instance that stays.
func (r *restrainer) isFree(in *Instance) bool { return in.IsCurrent() && r.OfSlot(in.Slot) == nil }

// keepWhatItUses holds every deletion in a group, once for all who use it.
func (r *restrainer) keepWhatItUses(in *Instance, l *facts.Link) {
	if r.isFree(in) && in.Slot.Work.Writes() && (!l.Observed || !in.Slot.Work.RecordOnly) {
		return // the write lets go
	}
	g := &r.Groups[l.Group]
	marks := r.marksOf(g)
	if !marks.kept {
		marks.kept = true
		for used := range flat.Each(g.Instances) {
			marks.spared = marks.spared || used.Deleted()
			r.keepFor(in, used, desired.Uses)
		}
	}
	if marks.spared && in.Fate == Forgotten {
		r.instances.Edit(in.ID).keepsRecord = true
	}
}

// keepFor holds the deletion of an instance for the sake of a dependent.
func (r *restrainer) keepFor(dependent, in *Instance, link desired.Link) {
	if !in.Deleted() || r.OfDeletion(in) != nil {
		return
	}
	h := r.newHold(cause.DependentStays, in.Target()).about(dependent.Target())
	switch why := r.Of(dependent); {
	case why == nil:
	case !why.Quiet && !why.Cause.IsForeign():
		h.following(why).Cause = cause.DependentIsHeld
	case why.Cause.IsLeft():
		h.following(why)
	}
	if h.Link, h.Retained = link, dependent.Fate == Forgotten; h.Retained {
		r.instances.Edit(dependent.ID).keepsRecord = true
	}
	r.holdDeletion(in, h)
}

// untangle has an instance that goes detached from what cannot wait for its
// deletion: what goes earlier, or holds it in turn.
func (d *Decisions) untangle() {
	d.tangled = nil
	mayCircle := false
	for in, l := range d.linksBetweenDeleted() {
		if mayCircle = d.World.HasUnnamedLinks; l.Sort == desired.Attached && in.When != Early && d.Peer(l).When >= ForRoom {
			d.undo(l)
		}
	}
	if !mayCircle {
		return
	}
	for _, l := range d.circularLinks() {
		if l.Sort == desired.Attached {
			d.undo(l)
		}
	}
	for in, l := range d.circularLinks() { // only bindings are left
		d.tangled = append(d.tangled, [2]*Instance{in, d.Peer(l)})
	}
}

// linksBetweenDeleted yields the links that are not undone, and whose ends are both deleted.
func (d *Decisions) linksBetweenDeleted() iter.Seq2[*Instance, *facts.Link] {
	return func(yield func(*Instance, *facts.Link) bool) {
		for in := range flat.Each(d.Instances) {
			if !in.Deleted() {
				continue
			}
			for l := range flat.Each(in.Links) {
				if l.To != facts.NoInstance && d.Peer(l).Deleted() && !d.Undone(l) && !yield(in, l) {
					return
				}
			}
		}
	}
}

// circularLinks yields those of linksBetweenDeleted that are on a cycle.
func (d *Decisions) circularLinks() iter.Seq2[*Instance, *facts.Link] {
	links := d.linksBetweenDeleted()
	holding := graph.Gather(len(d.Instances), func(yield func(int32, int32) bool) {
		links(func(in *Instance, l *facts.Link) bool { return yield(in.ID, l.To) })
	})
	label := graph.Components(&holding)
	return func(yield func(*Instance, *facts.Link) bool) {
		links(func(in *Instance, l *facts.Link) bool { return label[in.ID] != label[l.To] || yield(in, l) })
	}
}

// HoldsUpADelete reports whether the deletion of something else waits for that of an instance.
func (d *Decisions) HoldsUpADelete(in *Instance) bool {
	return flat.Any(in.Links, func(l *facts.Link) bool { return l.To != facts.NoInstance && d.Peer(l).Deleted() && !d.Undone(l) })
}
