package schedule

import (
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// Reasons know the rule behind each edge of a Graph. A Graph does not keep them,
// as few are asked; scheduling is pure, so it is simply done again.
type Reasons struct {
	into  graph.Lists[graph.Edge] // by step
	order []stepID
	place []int32 // of each step among the operations, from 1; 0 if it has been left out
}

// Explain returns the Reasons of the Graph that [Build] has made of some decisions.
func Explain(d *decide.Decisions) Reasons {
	s := newScheduler(d, countBusy(d))
	_, _, _ = s.build() // it has gone well before
	r := Reasons{order: s.order, place: make([]int32, len(s.steps))}
	for i, id := range s.order {
		r.place[id] = int32(i) + 1
	}
	r.into = graph.Gather(len(s.steps), func(yield func(int32, graph.Edge) bool) {
		for _, e := range s.draft.Edges() {
			if !yield(e.To, e) {
				return
			}
		}
	})
	return r
}

// Into returns the rule by which operation i comes after each of some others.
// Where there are several, it is the first that has been applied. An edge
// through joins that have been left out has the rule of its last part.
func (r *Reasons) Into(i int32) map[int32]Rule {
	rules, visited := map[int32]Rule{}, map[stepID]bool{}
	for _, last := range r.into.Of(r.order[i]) {
		for todo := []stepID{last.From}; len(todo) > 0; todo = todo[1:] {
			switch id := todo[0]; {
			case visited[id]:
			case r.place[id] != 0:
				visited[id], rules[r.place[id]-1] = true, Rule(last.Rule)
			default:
				visited[id] = true
				for _, e := range r.into.Of(id) {
					todo = append(todo, e.From)
				}
			}
		}
	}
	return rules
}
