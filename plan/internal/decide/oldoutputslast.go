package decide

import (
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// Rule 14, Old outputs last: an old instance outlasts the updates of what takes
// its outputs. While such a user is held or kept, the deletion is held.

// keepOldOutputs keeps the providers of an instance that may have their outputs, and is not written.
func (r *restrainer) keepOldOutputs(in *Instance) {
	if !in.Group.IsTemplate || in.Foreign() || !in.Group.Wanted || !in.Group.Is(desired.Managed) || r.hasFollowed(in) {
		return
	}
	why := r.Of(in)
	if stays := why != nil && (in.Slot == nil || r.OfSlot(in.Slot) != nil); !stays && (!in.IsCurrent() || !in.KeepsItsValue()) {
		return // it is written, or its slot has moved on to another instance
	}
	for t := range flat.Each(r.World.Takes(in.Group.Group, in.Member)) {
		for old := range flat.Each(r.Groups[t.To].Instances) {
			if !t.Matters() || !old.Deleted() || old.Temporary || r.OfDeletion(old) != nil {
				continue
			}
			h := r.newHold(cause.UserIsKept, old.Target()).about(in.Target()).with(t.Output)
			if why != nil {
				h.following(why).Cause = cause.UserIsHeld
			}
			r.holdDeletion(old, h)
		}
	}
}

// hasFollowed reports whether an instance is known to have the outputs of its providers' current instances.
func (d *Decisions) hasFollowed(in *Instance) bool {
	return in.Filled != nil && in.Filled.Failed == nil && d.Replica(in).Filled.IsKnown() &&
		in.Evidence.Complete() && in.Verdict.Cost() <= diff.Deferred && !in.Verdict.Inconclusive()
}

// hasLeftATake reports whether an instance has an output that the spec no longer
// has it take. No plan would give it the next one, so its link holds the provider.
func (d *Decisions) hasLeftATake(in *Instance, l *facts.Link) bool {
	return l.Takes && !slices.ContainsFunc(d.Needs(in), func(n facts.Need) bool { return n.To == l.Group && n.Is(catalog.Takes) })
}

// mayHaveLetGo reports whether an instance is as desired, though a record that cannot be rewritten names an old provider.
func (in *Instance) mayHaveLetGo(l *facts.Link) bool {
	return l.Takes && !in.Group.Kind.Rewritable() && in.Judged && in.Verdict.Cost() <= diff.Deferred && (in.Filled == nil || in.Filled.Failed == nil)
}
