package plan

import (
	"slices"

	"github.com/reconplan/reconplan/internal/graph"
)

// A dag is the steps of one round, and the edges between them.
type dag struct {
	steps     []step
	edges     []edge
	trails    slab[trail]
	marks     []marks // by group
	detaches  map[*tie]stepID
	providers map[*group]*instance

	preceding graph.Graph // the edges that stand, once cycles are broken
	sorted    []stepID
}

type edge struct {
	from, to stepID
	strength strength
}

// strength is rule 7: what gives way when edges form a cycle.
type strength uint8

const (
	required strength = iota // never on a cycle of their own

	// On a cycle, the work is held.
	claimed  // a claim that an update gives up
	budgeted // a rollout's budget

	// On a cycle, the edge is dropped; the weakest first.
	preferSwap    // a swap creates before it stops the old instance
	preferHolders // what uses an instance goes before it does
	preferRunning // an instance runs until its holders are gone
	preferLast    // prunes follow puts; dependents follow a scale-down; old content outlasts its users
	preferWaves
)

func (d *dag) append(s step) stepID {
	if len(d.steps) == 0 {
		d.steps = append(d.steps, step{action: Join, optional: true}) // no step
	}
	d.steps = push(d.steps, s)
	return stepID(len(d.steps) - 1)
}

// before has from end before to starts, if there are both.
func (d *dag) before(from, to stepID, s strength) {
	if from != 0 && to != 0 && from != to {
		d.edges = push(d.edges, edge{from, to, s})
	}
}

// gate returns a new join with no edges.
func (d *dag) gate() stepID { return d.append(step{action: Join, optional: true}) }

// join returns a step that follows all of parts. It keeps the edges between
// two groups linear in their sizes.
func (d *dag) join(parts []stepID) stepID {
	parts = slices.Compact(slices.DeleteFunc(parts, func(id stepID) bool { return id == 0 }))
	switch len(parts) {
	case 0:
		return 0
	case 1:
		return parts[0]
	}
	join := d.gate()
	for _, part := range parts {
		d.before(part, join, required)
	}
	return join
}

// trail returns the steps on an instance in this round.
func (d *dag) trail(in *instance) *trail {
	if in.trail == nil {
		in.trail = d.trails.new()
	}
	return in.trail
}

// upTo returns the graph of the edges that are at least as strong as weakest.
func (d *dag) upTo(weakest strength) graph.Graph {
	return graph.Gather(len(d.steps), func(yield func(int32, int32) bool) {
		for _, e := range d.edges {
			if e.strength <= weakest && !yield(e.to, e.from) {
				return
			}
		}
	})
}

// onCycles returns a test for the edges of a strength that close a cycle with
// each other and the stronger ones.
func (d *dag) onCycles(s strength) func(edge) bool {
	if !slices.ContainsFunc(d.edges, func(e edge) bool { return e.strength == s }) {
		return func(edge) bool { return false }
	}
	g := d.upTo(s)
	label := graph.Components(&g)
	return func(e edge) bool { return e.strength == s && label[e.from] == label[e.to] }
}

func (d *dag) sort() (acyclic bool) {
	d.preceding = d.upTo(preferWaves)
	d.sorted, acyclic = graph.Sort(&d.preceding)
	return acyclic
}

// breakCycles sorts the steps, and reports false if it had to hold some instead.
func (b *builder) breakCycles() bool {
	if b.sort() {
		return true
	}
	for _, in := range b.waitingOnCycles(claimed) {
		b.holdTaker(in.slot, newHold(in.slot.target(), HoldClaimConflict, "it waits for a claim that cannot be given up first", "change them in two steps, or name one in Options.Force"))
	}
	if b.spreadHolds(); b.heldMore {
		return false
	}
	waiting, over := b.waitingOnCycles(budgeted), map[*group]bool{}
	if slices.ContainsFunc(waiting, (*instance).disrupted) { // rather hold those than what only mends
		waiting = slices.DeleteFunc(waiting, func(in *instance) bool { return !in.disrupted() })
	}
	for _, in := range waiting {
		if !over[in.group] {
			over[in.group] = true
			b.overBudget(in.group)
		}
	}
	if b.heldMore {
		return false
	}
	for s := preferSwap; s <= preferWaves; s++ {
		b.edges = slices.DeleteFunc(b.edges, b.onCycles(s))
	}
	return b.sort()
}

// waitingOnCycles returns the instances whose steps wait for an edge that onCycles picks.
func (d *dag) waitingOnCycles(s strength) (waiting []*instance) {
	cyclic := d.onCycles(s)
	for _, e := range d.edges {
		if in := d.steps[e.to].on; in != nil && cyclic(e) {
			waiting = append(waiting, in)
		}
	}
	return waiting
}
