package graph

import (
	"slices"

	"github.com/reconplan/reconplan/internal/flat"
)

// A Draft is a graph of steps while it is put together. It may have cycles,
// which the strengths of its edges help to break.
type Draft struct {
	roles []Role
	edges []Edge
}

// A Step is a node of a Draft. 0 is no step, and an edge to or from it is no edge.
type Step = int32

// Role says whether a step must be part of the finished graph.
type Role uint8

// The roles.
const (
	Needed   Role = iota
	Optional      // it is left out unless a step that stays comes after it
	Join          // it is optional, and only gathers edges
)

// An Edge has From end before To starts.
type Edge struct {
	From, To Step
	Label
}

// A Label says why there is an edge, in numbers that the caller chooses.
type Label struct {
	Rule     uint8
	Weakness uint8 // on a cycle, the weakest edges give way
}

// NewDraft returns an empty Draft with room for the given sizes.
func NewDraft(steps, edges int) Draft {
	return Draft{append(make([]Role, 0, steps+1), Join), make([]Edge, 0, edges)}
}

// Add adds a step. Steps are numbered from 1.
func (d *Draft) Add(role Role) Step {
	d.roles = flat.Push(d.roles, role)
	return Step(len(d.roles) - 1)
}

// Need makes an optional step a needed one.
func (d *Draft) Need(s Step) { d.roles[s] = Needed }

// IsNeeded reports whether a step is there for its own sake.
func (d *Draft) IsNeeded(s Step) bool { return d.roles[s] == Needed }

// Edges returns the edges, in the order in which they were added.
func (d *Draft) Edges() []Edge { return d.edges }

// Before adds an edge, if there are both steps.
func (d *Draft) Before(from, to Step, label Label) {
	if from != 0 && to != 0 && from != to {
		d.edges = flat.Push(d.edges, Edge{from, to, label})
	}
}

// upTo returns the graph of the edges that are no weaker than a limit.
func (d *Draft) upTo(weakness uint8) Graph {
	return Gather(len(d.roles), func(yield func(int32, int32) bool) {
		for _, e := range d.edges {
			if e.Weakness <= weakness && !yield(e.To, e.From) {
				return
			}
		}
	})
}

// onCycle returns a test for the edges of one weakness that close a cycle with
// each other and the stronger ones.
func (d *Draft) onCycle(weakness uint8) func(Edge) bool {
	if !slices.ContainsFunc(d.edges, func(e Edge) bool { return e.Weakness == weakness }) {
		return func(Edge) bool { return false }
	}
	g := d.upTo(weakness)
	label := Components(&g)
	return func(e Edge) bool { return e.Weakness == weakness && label[e.From] == label[e.To] }
}

// Stuck returns the step at the end of each edge of one weakness that closes a
// cycle with its like and the stronger edges.
func (d *Draft) Stuck(weakness uint8) (steps []Step) {
	cyclic := d.onCycle(weakness)
	for _, e := range d.edges {
		if cyclic(e) {
			steps = append(steps, e.To)
		}
	}
	return steps
}

// Drop removes the edges that [Draft.Stuck] finds.
func (d *Draft) Drop(weakness uint8) { d.edges = slices.DeleteFunc(d.edges, d.onCycle(weakness)) }
