package diff

import "github.com/reconplan/reconplan/internal/sealed"

// internals has what packages hash and plan need of Rules, and users do not.
// They reach it with sealed.Open.
type internals struct{}

type plumbing = sealed.Box[internals]

var _ *internals = sealed.Open(new(Rules))

// Impact returns the cost of a change that no rule on a deeper path explains.
func (internals) Impact(r *Rules) Impact { return r.top().cost() }

// ReadsAllBack reports whether every path is compared with the live value.
func (internals) ReadsAllBack(r *Rules) bool { return r.top().reach()&appliedOnly == 0 }

// Exhaustive reports whether [Rules.Compare] sees every change that a digest does.
func (in internals) Exhaustive(r *Rules) bool { return r.top().has(exact) && in.ReadsAllBack(r) }

// AtLeast returns rules under which every change cheaper than floor is
// Deferred, so that a digest covers only what costs floor or more.
func (internals) AtLeast(r *Rules, floor Impact) *Rules {
	raised := Rules{floor: floor}
	if r != nil {
		raised.clauses, raised.floor = r.clauses, max(floor, r.floor)
	}
	raised.root, _ = buildAutomaton(raised.clauses, raised.floor) // it has the nodes of r, so it fits
	return &raised
}
