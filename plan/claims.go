package plan

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/internal/value"
)

// claims returns what a replica should occupy, sorted.
func (g *group) claims(member int32, ordinal int) []string {
	claims := g.resource.Claims
	if member != noMember {
		claims = slices.Concat(claims, g.member(member).Claims)
	} else if g.set != nil && g.resource.Replicas.Claims != nil {
		claims = slices.Concat(claims, g.replicaClaims(ordinal))
	}
	if len(claims) < 2 {
		return claims
	}
	return slices.Compact(slices.Sorted(slices.Values(claims)))
}

// replicaClaims calls the spec's function, and keeps a panic for claimFault.
func (g *group) replicaClaims(ordinal int) []string {
	defer value.Recover(&g.set.fault)
	return g.resource.Replicas.Claims(ordinal)
}

// claimFault returns the panic of a set's Claims function, if there was one.
func (g *group) claimFault() error {
	if g.set == nil || g.set.fault == nil {
		return nil
	}
	return &desired.Error{Key: g.resource.Key, Err: fmt.Errorf("%w: Claims: %w", desired.ErrInvalidReplicas, g.set.fault)}
}

func (b *builder) claimFaults() error {
	var errs []error
	for g := range each(b.groups) {
		if err := g.claimFault(); err != nil {
			errs = append(errs, err)
		}
	}
	return faults.Join(errs...)
}

// occupies returns the claims that an instance has: from observation, else from
// its record, else from the spec. A swap takes its claims with the rename.
func (in *instance) occupies() []string {
	switch {
	case in.Claims != nil:
		return in.Claims
	case in.is(temporary) || in.is(fresh):
		return nil
	case in.is(recorded):
		return in.record().Claims
	case in.group.resource != nil:
		return in.group.claims(in.member, in.ordinal)
	}
	return nil
}

func (b *builder) claimantsOf(claim string) []*instance {
	if b.claimants == nil {
		b.claimants = map[string][]*instance{}
		for in := range each(b.instances) {
			_, upcoming := b.upcoming(in)
			for _, claims := range [...][]string{upcoming, in.occupies()} {
				for _, claim := range claims {
					b.claimants[claim] = append(b.claimants[claim], in)
				}
			}
		}
	}
	return b.claimants[claim]
}

// newClaims returns the claims that a slot's puts take.
func (b *builder) newClaims(s *slot) (claims []string) {
	w, in, g := s.work, s.current, s.group
	renames := w != nil && w.rename // a claim may be its name
	// A stopped instance may have let go of a port, say, that its start takes again.
	if !s.arrives() && !renames && (w == nil || w.write == noAction) && !b.starts(s) {
		return nil
	}
	wanted := g.claims(s.member, in.ordinal)
	switch {
	case renames: // it takes its new name, even if it is kept
	case (s.held != nil || in.keptDiverged()) && in.is(recorded):
		wanted = in.record().Claims // it stays as it was made
	case s.arrives() && w.strategy == CreateFirst && g.surgesByOrdinal() && in.ordinal == s.ordinal:
		wanted = g.resource.Claims // it is yet to get its new ordinal
	}
	for _, claim := range wanted {
		if !slices.Contains(b.claimantsOf(claim), in) {
			claims = append(claims, claim)
		}
	}
	return claims
}

// holdTaker holds a slot that cannot have a claim. If all that it would do is
// start, it may not even do that.
func (b *builder) holdTaker(s *slot, h *hold) {
	if !s.work.puts() {
		s.noStart, b.heldMore = true, true
	}
	b.holdSlot(s, h)
}

// holdClaims notes who must give up a claim before each slot can have it, and
// holds the slot if one of them will not.
func (b *builder) holdClaims() {
	var takers map[string]*slot
	for s := range each(b.slots) {
		if s.work == nil {
			continue
		}
		conflict := func(claim, by string, cause *hold) {
			h := newHold(s.target(), HoldClaimConflict, strconv.Quote(claim)+" is taken by "+by, "remove or change what has it")
			if cause != nil && !cause.quiet {
				h.causedBy(cause)
			}
			b.holdTaker(s, h)
		}
		for _, claim := range b.newClaims(s) {
			if rival := takers[claim]; rival != nil {
				conflict(claim, rival.target().String(), nil)
			} else if takers == nil {
				takers = map[string]*slot{claim: s}
			} else {
				takers[claim] = s
			}
			for _, holder := range b.claimantsOf(claim) {
				if holder.fate == early || holder.givesUp(claim) {
					s.work.claims = append(s.work.claims, holder)
					b.waiters[holder] = append(b.waiters[holder], s)
				} else {
					conflict(claim, holder.target().String(), holder.why())
				}
			}
		}
	}
}

// givesUp reports whether a write to an instance that stays frees a claim.
func (in *instance) givesUp(claim string) bool {
	s := in.slot
	if s == nil || s.current != in || s.work == nil || s.work.write == noAction || s.work.recordOnly && in.Claims != nil {
		return false
	}
	if s.work.keeps == nil {
		s.work.keeps = new(in.group.claims(in.member, in.ordinal))
	}
	_, kept := slices.BinarySearch(*s.work.keeps, claim)
	return !kept
}
