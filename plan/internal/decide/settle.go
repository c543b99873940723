// Package decide is the second stage of a plan. From the facts and the holds so
// far, it decides what becomes of each instance, and holds what is not allowed.
//
// It decides from the state of the world alone, never from what an earlier plan
// did. So a crash at any point leaves just another snapshot.
//
// A file that has the name of one in package schedule has the holds of the
// ordering rule whose edges are there.
package decide

import (
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// Settle returns decisions of which none is held. A hold undoes the work that it
// stops, which can call for other holds, so this goes in rounds. Holds only
// grow, so the rounds end; mostly after one or two.
//
// If there were decisions before, they give the first choice of replicas, and
// their memory is used again.
func Settle(world *facts.World, holds *Holds, before *Decisions) *Decisions {
	d := before
	if d == nil {
		d = newDecisions(world, holds)
	}
	for {
		d.undisposable = nil
		clear(d.stirred)
		clear(d.takenAlong)
		for again := true; again; again = d.noteLateMoves() {
			d.choose()  // which instances stay, which are made, and which go
			d.advance() // which of those go early
			d.wire()    // what is attached, detached, stopped and started
		}
		if !holds.restrain(d) {
			return d
		}
	}
}

// restrain holds what is not allowed, and all that follows from it. It writes
// only to the holds, and reports whether there are new ones.
//
// Work is first held for its own sake, so that one plan shows every approval
// that it lacks, and only then for the sake of others. Of two holds on one
// thing the first counts, so this order shows in plans and must stay.
func (h *Holds) restrain(d *Decisions) (heldMore bool) {
	r := h.beginRound(d)
	r.holdTheUndecidable()
	r.holdPuts()
	r.holdDeletes()
	r.holdClaimTakers()
	r.holdLeaders()
	for in := range flat.Each(d.Instances) {
		if !in.Goes() {
			r.keepInPlace(in)
		}
	}
	r.blockNeedsOfHeldSlots()
	r.spread()
	r.holdPrunes()
	r.spread()
	r.holdWaves()
	r.spread()
	return r.heldMore
}

// keepInPlace holds all that counted on an instance going, letting go, stopping or changing.
func (r *restrainer) keepInPlace(in *Instance) {
	r.keepWhatItHolds(in)
	r.keepWhatWouldStopIt(in)
	r.keepOldContent(in)
	r.keepOldOutputs(in)
}

// Conflicts are the work that no order fits, as package schedule has found.
type Conflicts struct {
	Claims  []*Slot  // each waits for a claim that cannot be given up first
	Budgets []*Group // no order keeps its budget
}

// Any reports whether there is a conflict.
func (c *Conflicts) Any() bool { return len(c.Claims)+len(c.Budgets) > 0 }

// Resolve holds the work that is in conflict, or lifts a budget if that is
// approved. The decisions must then be settled again.
func (h *Holds) Resolve(conflicts Conflicts) {
	r := &h.round
	for _, s := range conflicts.Claims {
		r.holdTaker(s, r.newHold(cause.ClaimsInCircle, s.Target()))
	}
	r.spread()
	for _, g := range conflicts.Budgets {
		r.holdOverBudget(g)
		r.spread()
	}
}
