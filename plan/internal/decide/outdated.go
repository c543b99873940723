package decide

import (
	"iter"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// judge says why an instance cannot stay as the current one, if so. All that it
// needs has been decided by then.
func (d *Decisions) judge(in *Instance) {
	if in.ContentUnrecorded && (in.Slot == nil || d.Holds.OfSlot(in.Slot) == nil) {
		d.followContent(in) // a held slot keeps the verdict that it was held with
	}
	switch policy := in.Policy(); {
	case in.Impact() > in.inPlaceLimit():
		in.Outdated = in.Verdict.Reason
	case policy == facts.Force:
		in.Outdated = cause.Forced
	case d.takenAlong[in]:
		in.Outdated = cause.Rebound
	case policy != facts.Keep:
		if to := d.staleBinding(in); to != nil {
			in.Outdated, in.rebound = cause.Rebound, to.Index
		}
	}
}

// followContent judges an instance whose record cannot tell: its content changes
// if this plan writes to what it tracks, or an earlier plan has.
func (d *Decisions) followContent(in *Instance) {
	in.Verdict = in.Instance.Verdict
	for _, n := range d.Needs(in) {
		if n.Is(catalog.Content) && (d.Groups[n.To].ChangesContent || d.World.MissedChange(in.Instance, n)) {
			in.Verdict = d.World.WithContentChange(in.Instance, in.Verdict, n)
		}
	}
}

// changesContent reports whether a group gets a value that differs by more than
// what is deferred. One more replica like those that are there is no change.
func (g *Group) changesContent() bool {
	grows, stands := false, false
	for s := range flat.Each(g.Slots) {
		switch w := s.Work; {
		case g.HasCount() && s.Arrives() && len(s.Instances) == 0:
			grows = true
		case w != nil && w.Create, w.writesValue() && s.Current.Impact() != diff.Deferred:
			return true
		case s.Current != nil:
			stands = true
		}
	}
	return grows && !stands
}

// inPlaceLimit is the dearest change that does not take a new instance.
func (in *Instance) inPlaceLimit() diff.Impact {
	if in.Temporary || !in.Group.changesInPlace() {
		return diff.Deferred
	}
	return diff.Restart
}

// isSuperseded reports whether an instance may be one that has been replaced.
func (in *Instance) isSuperseded() bool { return in.Outdated != 0 || in.Verdict.Cost() > diff.Restart }

// kept reports whether Options.Keep has the plan ignore how an instance differs.
// A repair writes the whole value, and so takes that along.
func (in *Instance) kept() bool {
	return in.Group.Policy == facts.Keep && (in.Verdict == nil || in.Verdict.OfCondition <= diff.Deferred)
}

// KeepsItsValue reports whether an instance is kept with a value that may not be
// the desired one, so that its record must not say that it is.
func (in *Instance) KeepsItsValue() bool {
	return in.kept() && (!in.Evidence.Complete() || in.Verdict != nil && (in.Verdict.OfValue > diff.Deferred || in.Verdict.Inconclusive()))
}

// Impact is the cost of bringing an instance in line, as far as this plan does.
func (in *Instance) Impact() diff.Impact {
	if in.kept() {
		return diff.None
	}
	return in.Verdict.Cost()
}

// staleBinding returns a group to which an instance is not bound as the spec says.
func (d *Decisions) staleBinding(in *Instance) *Group {
	for g := range d.staleBindings(in) {
		return g
	}
	return nil
}

func (d *Decisions) staleBindings(in *Instance) iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		needs := d.Needs(in)
		for _, l := range in.Links {
			if l.Sort == desired.Bound && !facts.Names(needs, l.Group, desired.Bound) && !yield(d.Group(l.Group)) {
				return
			}
		}
		for _, n := range needs {
			if facts.LinkOf(n) == desired.Bound && !d.isBoundFor(in, n) && !yield(&d.Groups[n.To]) {
				return
			}
		}
	}
}

// isBoundFor reports whether an instance's bindings meet a need, and go on doing so.
func (d *Decisions) isBoundFor(in *Instance, n facts.Need) bool {
	bound, served := false, false
	for l := range flat.Each(in.LinksTo(n.To)) {
		if l.Sort != desired.Bound {
			continue
		}
		peer := d.Peer(l)
		if peer != nil && peer.Goes() {
			return false
		}
		bound, served = true, served || peer != nil && peer.Fate == Serves
	}
	return served || !bound && n.Is(catalog.Optional) && !d.Groups[n.To].Exists
}
