package schedule

import (
	"errors"
	"slices"

	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// A Rule is why one step comes after another. docs/ordering.md explains each under this name.
type Rule uint8

// The rules, with the manual's numbers.
const (
	OneAtATime Rule = iota
	NeedsFirst
	DependentsFirst
	Replacement
	EarlyDeletes // it has no edges of its own
	RestartLinks
	Gone
	OldContentLast
	ClaimsFirst
	PrunesLast
	Waves
	SurplusFirst
	Budgets
	LeaderLast
	OldOutputsLast

	// Rules is one more than the last rule.
	Rules
)

// A strength says what gives way when edges form a cycle. A greater one is weaker.
type strength uint8

const (
	required strength = iota // never on a cycle of their own

	// On a cycle, the work is held.
	ifClaimIsFree
	ifWithinBudget

	// On a cycle, the edge is dropped; the weakest first.
	preferSwap       // a swap creates before it stops the old instance
	preferDependents // what uses an instance goes before it does
	preferRunning    // an instance runs until its dependents are gone
	preferLast       // prunes, surplus replicas and old content
	preferWaves

	strengths // one more than the weakest
)

// before has one step end before another starts, if there are both.
func (s *scheduler) before(first, then stepID, rule Rule, strength strength) {
	s.draft.Before(first, then, graph.Label{Rule: uint8(rule), Weakness: uint8(strength)})
}

// newJoin returns a join with no edges.
func (s *scheduler) newJoin() stepID { return s.append(Step{Action: Join}, graph.Join) }

// join returns a step that follows all of parts. It keeps the edges between
// two large sets of steps linear in their sizes.
func (s *scheduler) join(parts []stepID, rule Rule) stepID {
	switch parts = slices.Compact(slices.DeleteFunc(parts, func(id stepID) bool { return id == 0 })); len(parts) {
	case 0:
		return 0
	case 1:
		return parts[0]
	}
	join := s.newJoin()
	for _, part := range parts {
		s.before(part, join, rule, required)
	}
	return join
}

// sort finishes the graph. If there are cycles, it drops the preferred edges on
// them, or reports the work whose conditional edges are.
func (s *scheduler) sort() (*Graph, decide.Conflicts, error) {
	var acyclic bool
	if s.order, s.After, acyclic = s.draft.Condense(); !acyclic {
		if claims := s.claimsInCircle(); claims != nil {
			return nil, decide.Conflicts{Claims: claims}, nil
		}
		if budgets := s.budgetsInCircle(); budgets != nil {
			return nil, decide.Conflicts{Budgets: budgets}, nil
		}
		for strength := preferSwap; strength < strengths; strength++ {
			s.draft.Drop(uint8(strength))
		}
		if s.order, s.After, acyclic = s.draft.Condense(); !acyclic {
			return nil, decide.Conflicts{}, errors.New("plan: required edges form a cycle; this is a fault in reconplan")
		}
	}
	s.waits = slices.ContainsFunc(s.order, func(id stepID) bool { return s.steps[id].Action.Awaits() && s.draft.IsNeeded(id) })
	return s.Graph, decide.Conflicts{}, nil
}

// stuck returns the instances whose steps wait for an edge of some strength that is on a cycle.
func (s *scheduler) stuck(strength strength) (instances []*decide.Instance) {
	for _, id := range s.draft.Stuck(uint8(strength)) {
		if in := s.steps[id].On; in != nil {
			instances = append(instances, in)
		}
	}
	return instances
}
