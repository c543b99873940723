package schedule

import (
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// Rule 8, Claims first: whoever gives up a claim goes before whoever takes it.

func (s *scheduler) claimsFirst() {
	for slot := range flat.Each(s.Slots) {
		if slot.Work == nil {
			continue
		}
		for _, claim := range s.NewClaims(slot) {
			for claimant := range s.Claimants(claim) {
				if claimant.Goes() {
					s.before(s.gone(claimant), s.putsOf(slot).take, ClaimsFirst, required)
				} else {
					s.before(s.of(claimant).written, s.putsOf(slot).take, ClaimsFirst, ifClaimIsFree)
				}
			}
		}
	}
}

// claimsInCircle returns the slots that wait for a claim which cannot be given up first.
func (s *scheduler) claimsInCircle() (slots []*decide.Slot) {
	for _, in := range s.stuck(ifClaimIsFree) {
		slots = append(slots, in.Slot)
	}
	return slots
}
