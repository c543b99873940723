package plan

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/graph"
)

// relink has an instance that stays detached from what goes, and attached to
// what it needs.
func (b *builder) relink(s *slot) {
	in := s.current
	if in == nil || in.is(fresh) {
		return
	}
	needs := b.needs(s.group, s.member)
	for t := range each(in.ties) {
		t.undone = s.held == nil && t.link == desired.Attached && t.to != nil && !t.to.is(phantom) &&
			!t.lasts(names(needs, t.group, desired.Attached))
		if t.undone {
			s.todo().detach = true
		}
	}
	for _, n := range needs {
		to := &b.groups[n.To]
		if desired.Link(n.Link) == desired.Attached && s.held == nil && in.partner(n) == nil && (to.exists || !n.Is(optional)) {
			w := s.todo()
			w.attach = append(w.attach, to)
		}
	}
}

// lasts reports whether an attachment of a current instance stays. One that the
// spec does not name is its own divergence.
func (t *tie) lasts(named bool) bool {
	if named {
		return t.to.fate == serves
	}
	return !t.to.doomed() && t.from.group.policy == keep
}

// partner returns the instance that in stays bound or attached to for a need.
func (in *instance) partner(n need) (partner *instance) {
	for _, t := range in.tiesTo(n.To) {
		if t.link == desired.Link(n.Link) && t.to != nil && !t.undone && (partner == nil || t.to.fate == serves) {
			partner = t.to
		}
	}
	return partner
}

// untangle has a doomed instance detached from what cannot wait for its
// deletion: what goes earlier, or holds it in turn.
func (b *builder) untangle() {
	tangled := false
	for in := range each(b.instances) {
		if in.fate == serves {
			continue
		}
		for t := range each(in.ties) {
			t.undone = t.link == desired.Attached && t.bothDeleted() && in.fate != early && t.to.fate >= awaited
			tangled = tangled || b.strayTies && t.bothDeleted()
		}
	}
	if !tangled {
		return
	}
	for _, link := range []desired.Link{desired.Attached, desired.Bound} {
		cyclic := b.cyclicTies()
		for _, t := range cyclic {
			if t.link == desired.Attached {
				t.undone = true
			} else if link == desired.Bound {
				b.pin(t.from, newHold(t.from.target(), HoldAmbiguous, "it and "+t.to.target().String()+" are bound to each other, so neither can go first", "mend their records or links"))
			}
		}
		if len(cyclic) == 0 {
			return
		}
	}
}

func (t *tie) bothDeleted() bool { return t.from.deleted() && t.to != nil && t.to.deleted() }

// cyclicTies returns the ties between deleted instances that are on a cycle.
func (b *builder) cyclicTies() (cyclic []*tie) {
	ties := func(yield func(*tie) bool) {
		for in := range each(b.instances) {
			for t := range each(in.ties) {
				if t.bothDeleted() && !t.undone && !yield(t) {
					return
				}
			}
		}
	}
	holding := graph.Gather(len(b.instances), func(yield func(int32, int32) bool) {
		ties(func(t *tie) bool { return yield(t.from.index, t.toIndex) })
	})
	label := graph.Components(&holding)
	for t := range ties {
		if label[t.from.index] == label[t.toIndex] {
			cyclic = append(cyclic, t)
		}
	}
	return cyclic
}
