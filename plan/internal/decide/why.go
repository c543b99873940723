package decide

import (
	"cmp"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// A Why is the cause of some work. The zero Why is that of no work.
type Why struct {
	Reason  cause.Reason
	Other   *desired.Key   // the resource that calls for it, if any
	Verdict *facts.Verdict // set if that is what says why
}

// Why says why an instance is made, changed or deleted.
func (d *Decisions) Why(in *Instance) Why {
	if in.New {
		if in = in.Slot.Work.Old; in == nil {
			return Why{Reason: cause.Missing}
		}
	}
	switch v := in.Verdict; {
	case in.Outdated == cause.Rebound:
		return Why{Reason: cause.Rebound, Other: d.World.Group(in.rebound).Key}
	case in.Outdated == 0 && in.Policy() == facts.Rewrite && v.Cost() <= diff.Deferred:
		return Why{Reason: cause.Rewritten}
	case in.Outdated == 0 && v.Cost() == diff.None:
		return Why{Reason: cause.StaleRecord}
	case in.Outdated != 0 && (v == nil || in.Outdated != v.Reason):
		return Why{Reason: in.Outdated}
	case v.Reason == cause.OutputChanged:
		return Why{v.Reason, v.Provider.Key, v}
	case len(v.Contents) > 0:
		return Why{v.Reason, v.Contents[len(v.Contents)-1].Of.Key, v}
	default:
		return Why{Reason: v.Reason, Verdict: v}
	}
}

// whyOfSlot returns the weightiest cause of the work on a slot.
func (d *Decisions) whyOfSlot(s *Slot) Why {
	w, in := cmp.Or(s.Work, new(Work)), s.Current
	switch old := flat.Find(s.Instances, (*Instance).Deleted); {
	case w.Run:
		return Why{Reason: cause.Task}
	case w.Create || w.writesValue():
		return d.Why(in)
	case old != nil:
		return d.Why(old)
	case w.Rename && in.Temporary:
		return Why{Reason: cause.Swapped}
	case w.Rename:
		return Why{Reason: cause.FormerKey, Other: &in.Seen.Key}
	case len(w.Attach) > 0:
		return Why{Reason: cause.Relinked, Other: w.Attach[0].Key}
	case w.Detach:
		return Why{Reason: cause.Relinked, Other: d.Group(flat.Find(in.Links, d.Undone).Group).Key}
	case w.PausedBy != nil:
		return Why{Reason: cause.Paused, Other: w.PausedBy.Key}
	case w.Start:
		return Why{Reason: cause.ShouldRun}
	case w.Stop:
		return Why{Reason: cause.ShouldStop}
	case w.Writes():
		return Why{Reason: cause.StaleRecord}
	}
	return Why{}
}

// A Change is what is done to one replica, or would be but for a hold, and why.
type Change struct {
	Target
	Outcome Outcome
	Why     Why
}

// Change returns the work that a hold stops. Its Why is zero if there is none, or none is known.
func (h *Hold) Change() Change { return Change{h.Target, h.outcome, h.Why} }

// stops notes the work that a hold stops, while that is still among the decisions.
func (h *Hold) stops(c Change) {
	if h.Why.Reason == 0 {
		h.Why = Why{c.Why.Reason, c.Why.Other, cmp.Or(h.Why.Verdict, c.Why.Verdict)}
	}
	h.outcome = max(h.outcome, c.Outcome)
}

func (d *Decisions) changeOfSlot(s *Slot) Change {
	return Change{s.Target(), s.outcome(), d.whyOfSlot(s)}
}

// ChangeOf returns what is done to an instance, or to its slot.
func (d *Decisions) ChangeOf(in *Instance) Change {
	switch {
	case in.Slot != nil:
		why := d.Why(in)
		if other := d.whyOfSlot(in.Slot); why.Reason == cause.StaleRecord && other.Reason != 0 {
			why = other // it has no change of its own, and is only stopped or detached
		}
		return Change{in.Target(), in.Slot.outcome(), why}
	case in.Fate == Forgotten:
		return Change{in.Target(), Unchanged, Why{Reason: cause.Forgotten}}
	}
	return Change{in.Target(), Deleted, d.Why(in)}
}

// GreatestChange returns the change to a group that others follow from, held or not.
func (d *Decisions) GreatestChange(g *Group) (greatest Change) {
	consider := func(c Change) {
		if c.Why.Reason != 0 && (greatest.Why.Reason == 0 || c.Outcome > greatest.Outcome) {
			greatest = c
		}
	}
	for s := range flat.Each(g.Slots) {
		if h := d.Holds.OfSlot(s); h != nil {
			consider(h.Change())
		}
		consider(d.changeOfSlot(s))
	}
	for in := range flat.Each(g.Instances) {
		if h := d.Holds.OfDeletion(in); h != nil {
			consider(h.Change())
		} else if in.Slot == nil && in.Deleted() {
			consider(d.ChangeOf(in))
		}
	}
	return greatest
}

// Origin returns the group whose own change may call for a change, or nil. It
// follows needs, so a chain of origins ends. A link that has left the spec has none.
func (d *Decisions) Origin(c Change) *Group {
	if c.Why.Other == nil {
		return nil
	}
	if other := d.World.GroupOf(c.Why.Other); c.Why.Reason == cause.NeededReady || d.World.HasNeed(d.World.GroupOf(c.Key), other) {
		return d.Group(other.Index)
	}
	return nil
}
