package decide

import (
	"cmp"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// Rule 4, Early deletes: an instance is early if a put must wait for its
// deletion, and so is whatever is bound to an early one. The rule has no edges
// or holds of its own: it tells the other rules which way round theirs go.

// advance brings forward the deletions that something waits for.
func (d *Decisions) advance() {
	a := advancer{Decisions: d}
	for s := range flat.Each(d.Slots) {
		a.clearTheWay(s)
	}
	for g := range flat.Each(d.Desired()) {
		if g.Budgeted() && d.waitsForRoom(g) {
			for in := range flat.Each(g.Instances) {
				if in.When == Late {
					a.bringForward(in, ForRoom)
				}
			}
		}
	}
	a.passOnToDependents()
	if a.tookAlong {
		a.nameRebound()
	}
}

type advancer struct {
	*Decisions
	queue     []*Instance // brought forward, and their dependents not yet
	tookAlong bool
}

func (a *advancer) bringForward(in *Instance, when When) {
	if in.When < when {
		in.When, a.queue = when, flat.Push(a.queue, in)
	}
}

// clearTheWay brings forward what has the name or a claim that a slot's puts take.
func (a *advancer) clearTheWay(s *Slot) {
	if w := s.Work; w != nil && (w.Create || w.Rename) {
		for in := range flat.Each(s.Instances) {
			if in.When >= Late && (in.Temporary || w.Rename || w.Strategy != kinds.CreateFirst) {
				a.bringForward(in, Early)
			}
		}
	}
	for _, claim := range a.NewClaims(s) {
		for claimant := range a.Claimants(claim) {
			if claimant.Goes() {
				a.bringForward(claimant, Early)
			}
		}
	}
}

func (a *advancer) passOnToDependents() {
	for ; len(a.queue) > 0; a.queue = a.queue[1:] {
		in := a.queue[0]
		if s := in.Slot; in.When == Early && !in.Temporary && s != nil && s.createsFirst() {
			if s.Work.Strategy = kinds.DeleteFirst; s.Group.Kind.Replace == kinds.Swap {
				s.Work.Strategy = kinds.Swap
			}
			a.clearTheWay(s)
		}
		for _, h := range a.World.Dependents(in.Instance) {
			switch dependent := &a.Instances[h.Index]; {
			case dependent.Goes() && (h.Sort == desired.Bound || dependent.Slot == nil || dependent.Terminating):
				a.bringForward(dependent, Early)
			case h.Sort == desired.Bound && dependent.Fate == Serves && dependent.Slot != nil && a.Holds.OfSlot(dependent.Slot) == nil:
				a.takeAlong(dependent)
			}
		}
	}
}

// takeAlong replaces a current instance because what it is bound to goes early.
// Options.Keep had let it stay, or had let stay what it is bound to.
func (a *advancer) takeAlong(in *Instance) {
	s := in.Slot
	in.Outdated, a.tookAlong = cause.Rebound, true
	if in.Group.Provides && !a.takenAlong[in] {
		a.takenAlong[in], a.tookAlongMore = true, true
	}
	successor := flat.Find(s.Instances, func(other *Instance) bool { // from an interrupted run
		return other.When == Late && other.Outdated == cause.Duplicate && other.Verdict.Cost() <= diff.Deferred && a.staleBinding(other) == nil
	})
	if successor != nil {
		a.keep(s, successor)
	} else {
		a.replace(s, in)
	}
	if in.Goes() {
		a.bringForward(in, Early)
	}
	a.clearTheWay(s)
}

// nameRebound notes again why each instance is rebound, now that more have gone.
func (a *advancer) nameRebound() {
	for in := range flat.Each(a.Instances) {
		if in.Outdated == cause.Rebound {
			in.rebound = cmp.Or(a.staleBinding(in), &a.nowhere).Index
		}
	}
}
