// Package schedule is the third stage of a plan. It turns decisions into steps,
// and orders those by the rules of docs/ordering.md, a file for each.
//
// # What fixes the ids
//
// An operation's id is its place in the finished graph, and is promised to stay
// the same between releases. That place follows from the order in which steps are
// added, and from the order in which the edges into each step are: see
// [graph.Draft.Condense]. Awaits are added by whichever rule first asks for one.
// So neither the calls in build nor the loops in a rule may be reordered, and a
// new rule goes last. The tests in internal/golden fail if an id moves.
package schedule

import (
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// A Graph is the operations of a plan, in the order of their ids.
type Graph struct {
	After graph.Graph // what each comes after, by its place in that order

	order     []stepID
	steps     []Step
	sequences flat.Sparse[Sequence] // by instance
	detaches  map[*facts.Link]stepID
	waits     bool
}

// A Result is a Graph, and the decisions that its steps point into.
type Result struct {
	*decide.Decisions
	*Graph
}

// Build returns the graph for some decisions, or else the work that no order fits.
//
// Required edges cannot form a cycle: stops and detaches, then early deletes,
// then puts in the order of the spec, then late deletes satisfies them all. The
// error says that they did all the same.
func Build(d *decide.Decisions) (*Graph, decide.Conflicts, error) {
	busy := countBusy(d)
	if busy == 0 {
		return &nothing, decide.Conflicts{}, nil
	}
	return newScheduler(d, busy).build()
}

func (s *scheduler) build() (*Graph, decide.Conflicts, error) {
	s.expand()
	s.needsFirst()
	s.dependentsFirst()
	s.replacements()
	s.oldContentLast()
	s.claimsFirst()
	s.restartLinks()
	s.prunesLast()
	s.waves()
	if overBudget := s.rollouts(); overBudget != nil {
		return nil, decide.Conflicts{Budgets: overBudget}, nil
	}
	s.oldOutputsLast()
	return s.sort()
}

// rollouts applies the rules for sets, and returns those whose budget no order keeps.
func (s *scheduler) rollouts() (overBudget []*decide.Group) {
	for g := range flat.Each(s.Desired()) {
		if g.Budgeted() && !s.keepBudget(g) {
			overBudget = append(overBudget, g)
		} else if g.Set != nil {
			s.surplusBeforeReplacements(g)
			s.leaderLast(g)
		}
	}
	return overBudget
}

// A scheduler writes a Graph, and only reads the decisions.
type scheduler struct {
	*decide.Decisions
	*Graph
	draft graph.Draft
}

var nothing Graph

// countBusy returns how many instances may get a step.
func countBusy(d *decide.Decisions) (busy int) {
	for s := range flat.Each(d.Slots) {
		if s.Work != nil {
			busy++
		}
	}
	for in := range flat.Each(d.Instances) {
		if in.Fate > decide.Serves || in.Unseen == facts.UnseenWrite {
			busy++
		}
	}
	return busy
}

func newScheduler(d *decide.Decisions, busy int) *scheduler {
	steps := busy + busy/2                                                                     // with awaits and joins
	s := &scheduler{d, &Graph{steps: make([]Step, 1, 1+steps)}, graph.NewDraft(steps, 2*busy)} // step 0 is none
	s.sequences.Reserve(d.IDs(), busy)
	return s
}

// Len returns the number of operations.
func (g *Graph) Len() int { return len(g.order) }

// Step returns operation i, which counts from 0.
func (g *Graph) Step(i int32) *Step { return &g.steps[g.order[i]] }

// Waits reports whether there is an await for its own sake, and not only for what follows it.
func (g *Graph) Waits() bool { return g.waits }
