package decide

import (
	"iter"
	"slices"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// Rule 8, Claims first: whoever gives up a claim goes before whoever takes it.
// If the one does not, the other is held.

// Claimants yields the instances that have a claim.
func (d *Decisions) Claimants(claim string) iter.Seq[*Instance] {
	return func(yield func(*Instance) bool) {
		for _, in := range d.World.Claimants(claim) {
			if !yield(&d.Instances[in.Index]) {
				return
			}
		}
	}
}

// NewClaims returns the claims that a slot's puts take, and that it does not have yet.
func (d *Decisions) NewClaims(s *Slot) (claims []string) {
	w, in, g := s.Work, s.Current, s.Group
	renames := w != nil && w.Rename // a claim may be its name
	// A stopped instance may have let go of a port, say, that its start takes again.
	if !s.Arrives() && !renames && !w.Writes() && !d.starts(s) {
		return nil
	}
	wanted := g.Claims(s.Member, int(in.Ordinal))
	switch {
	case renames: // it takes its new name, even if it is kept
	case in.Record.Found && (d.Holds.OfSlot(s) != nil || in.KeepsItsValue()):
		wanted = in.ReadRecord().Claims // it stays as it was made
	case s.createsFirst() && g.surgesByOrdinal() && in.Ordinal == s.Ordinal:
		wanted = g.Resource.Claims // it is yet to get its new ordinal
	}
	for _, claim := range wanted {
		if !slices.ContainsFunc(d.World.Claimants(claim), func(claimant *facts.Instance) bool { return claimant.Seen == in.Seen }) {
			claims = append(claims, claim)
		}
	}
	return claims
}

// holdClaimTakers holds each slot that takes a claim which another will not give up.
func (r *restrainer) holdClaimTakers() {
	var takers map[string]*Slot
	for s := range flat.Each(r.Slots) {
		if s.Work == nil {
			continue
		}
		for _, claim := range r.NewClaims(s) {
			if takers == nil {
				takers, r.waiters, r.keeps = map[string]*Slot{}, map[*Instance][]*Slot{}, map[*Instance][]string{}
			}
			if rival := takers[claim]; rival != nil {
				r.holdTaker(s, r.newHold(cause.ClaimTaken, s.Target()).about(rival.Target()).with(claim))
			} else {
				takers[claim] = s
			}
			for claimant := range r.Claimants(claim) {
				if claimant.When == Early || r.givesUp(claimant, claim) {
					r.waiters[claimant] = append(r.waiters[claimant], s)
					continue
				}
				h := r.newHold(cause.ClaimTaken, s.Target()).about(claimant.Target()).with(claim)
				if why := r.Of(claimant); why != nil && !why.Quiet {
					h.following(why)
				}
				r.holdTaker(s, h)
			}
		}
	}
}

// givesUp reports whether a write to an instance that stays frees a claim.
func (r *restrainer) givesUp(in *Instance, claim string) bool {
	if !in.IsCurrent() || !in.Slot.Work.Writes() || in.Slot.Work.RecordOnly && in.Seen.Claims != nil {
		return false
	}
	keeps, known := r.keeps[in]
	if !known {
		keeps = in.Group.Claims(in.Member, int(in.Ordinal))
		r.keeps[in] = keeps
	}
	_, kept := slices.BinarySearch(keeps, claim)
	return !kept
}

// holdTaker holds a slot that cannot have a claim. If all that it would do is
// start, it may not even do that.
func (r *restrainer) holdTaker(s *Slot, h *Hold) {
	if !s.Work.puts() {
		r.forbidStart(s)
	}
	r.holdSlot(s, h)
}

// holdClaimWaiters holds whoever waits for a claim of an instance that is held.
func (r *restrainer) holdClaimWaiters(in *Instance, h *Hold) {
	for _, s := range r.waiters[in] {
		r.holdSlot(s, r.newHold(cause.ClaimantIsHeld, s.Target()).about(in.Target()).following(h))
	}
}
