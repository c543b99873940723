package decide

import (
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// Rule 12, Budgets: a set loses and gains only as many replicas at once as its
// rollout allows. If no order keeps that, the work is held until it is approved.

// Budgeted reports whether the plan must keep a budget for g.
func (g *Group) Budgeted() bool { return g.inService && g.Set.Rollout != nil }

// changesInPlace reports whether g can spare an instance for an update.
func (g *Group) changesInPlace() bool { return !g.Budgeted() || g.Set.Unavailable > 0 }

// surgesByOrdinal reports whether g replaces a replica by adding one under a new
// ordinal, as its kind cannot have two instances under one name.
func (g *Group) surgesByOrdinal() bool {
	return g.Budgeted() && g.Set.Surge > 0 && g.HasCount() && g.Kind.Replace != kinds.CreateFirst
}

// TakesRoom reports whether a slot adds an instance without first losing one.
func (s *Slot) TakesRoom() bool { return s.Arrives() && s.MakesRoom() == nil }

// MakesRoom returns the instance that goes before a slot's new one takes its place, if any.
func (s *Slot) MakesRoom() *Instance {
	if s == nil || !s.Arrives() {
		return nil
	}
	return flat.Find(s.Instances, func(in *Instance) bool { return in.When == Early && !in.Temporary })
}

// Room returns how many instances a set may gain before it loses one.
// Temporary ones do not run, and those that may never go do not count either.
func (d *Decisions) Room(g *Group) int {
	room := g.Set.Size + g.Set.Surge
	for in := range flat.Each(g.Instances) {
		if in.Unseen == facts.UnseenWrite || !in.Temporary && (in.When >= Late || in.Fate == Serves || d.awaitsWrite(in.Slot)) {
			room--
		}
	}
	return room
}

func (d *Decisions) awaitsWrite(s *Slot) bool {
	return s != nil && d.Holds.OfSlot(s) != nil && d.Holds.OfSlot(s).Cause == cause.UnseenWrite
}

// waitsForRoom reports whether some create must wait for a deletion.
func (d *Decisions) waitsForRoom(g *Group) bool {
	arrivals := 0
	for s := range flat.Each(g.Slots) {
		if s.TakesRoom() {
			arrivals++
		}
	}
	return arrivals > max(d.Room(g), 0)
}

// spenders returns what draws on a set's budget: the instances that are
// disrupted or, if there are none, the new ones that need room.
func (g *Group) spenders() (spenders []*Instance) {
	for in := range flat.Each(g.Instances) {
		if in.Disrupted() {
			spenders = append(spenders, in)
		}
	}
	if spenders != nil {
		return spenders
	}
	for s := range flat.Each(g.Slots) {
		if s.TakesRoom() {
			spenders = append(spenders, s.Current)
		}
	}
	return spenders
}

// holdOverBudget holds all that draws on a budget which no order keeps. Once all
// of that is approved, it lifts the budget instead.
func (r *restrainer) holdOverBudget(g *Group) {
	approved := true
	for _, in := range g.spenders() {
		h := r.unapproved(in, toBreakBudget, cause.OverBudget)
		if h == nil {
			continue
		}
		if unseen := g.Set.Unseen; unseen != nil { // that may pass by itself
			h = r.newHold(cause.BudgetUnknown, in.Target()).following(r.OfDeletion(&r.Instances[unseen.Index]))
		}
		r.holdDisruption(in, h)
		approved = false
	}
	if r.unbudgeted == nil {
		r.unbudgeted = map[int32]bool{}
	}
	r.unbudgeted[g.Index] = approved
}
