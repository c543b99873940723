package plan

import (
	"slices"

	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/plan/internal/standing"
)

// Actions returns the action of each operation, without describing it.
func (p *Plan) Actions() (all []Action) {
	for i := range int32(p.Len()) {
		all = append(all, actions[p.graph.Step(i).Action].action)
	}
	return all
}

// Without returns a faulty plan, in which one operation does not wait for
// another. It still waits for all that the other does.
func (p *Plan) Without(drop func(before, after Operation) bool) (faulty *Plan, dropped int) {
	faulty = new(*p)
	faulty.after = graph.NewLists[int32](p.Len(), 0)
	for i := range int32(p.Len()) {
		var kept []int32
		for _, before := range p.after.Of(i) {
			if drop(p.outline(before, nil), p.outline(i, nil)) {
				kept, dropped = append(kept, faulty.after.Of(before)...), dropped+1
			} else {
				kept = append(kept, before)
			}
		}
		slices.Sort(kept)
		faulty.after.Add(slices.Compact(kept)...)
	}
	return faulty, dropped
}

// Edges returns the number of edges, without describing the operations.
func (p *Plan) Edges() (n int) {
	for i := range int32(p.Len()) {
		n += len(p.after.Of(i))
	}
	return n
}

// Without takes one of the rules of replanning out.
func (r *Replanner) Without(rule standing.Rule) { r.store.Without(rule) }

// Size counts all that a Replanner keeps.
func (r *Replanner) Size() int { return r.store.Size() + len(r.writes.keys) }
