package diff

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/reconplan/reconplan/internal/value"
)

// A node holds all that the rules say about a path, and leads to the nodes of
// its children: the patterns as a deterministic automaton. A nil node has
// nothing to say, there or anywhere beneath.
type node struct {
	traits  trait
	beneath trait // the traits of all descendants
	impact  Impact

	keys      []string
	fallback  value.Value
	normalize func(value.Value) value.Value

	named       map[string]*node
	other, item *node
}

func (n *node) has(t trait) bool        { return n != nil && n.traits&t != 0 }
func (n *node) hasBeneath(t trait) bool { return n != nil && n.beneath&t != 0 }

func (n *node) cost() Impact {
	if n == nil {
		return Update
	}
	return n.impact
}

func (n *node) member(name string) *node {
	if n == nil {
		return nil
	}
	if child, ok := n.named[name]; ok {
		return child
	}
	return n.other
}

func (n *node) items() *node {
	if n == nil {
		return nil
	}
	return n.item
}

// takesAsIs reports whether equal desired and live scalars settle the matter.
func (n *node) takesAsIs() bool { return !n.has(appliedOnly | normalized) }

// normal returns v as the rules want it compared.
func (n *node) normal(v value.Value) value.Value {
	if n.has(normalized) && v.Kind() != value.Null && v.Kind() != value.Invalid {
		return n.normalize(v)
	}
	return v
}

// follow walks down p, and stops where it enters something sensitive.
func (n *node) follow(p Path) (Path, *node) {
	for i, step := range p {
		switch {
		case n.has(sensitive):
			return p[:i], n
		case step.Item:
			n = n.items()
		default:
			n = n.member(step.Name)
		}
	}
	return p, n
}

// A position is how much of one clause's pattern a path has matched.
type position struct{ clause, matched int }

// maxNodes bounds the automaton, which patterns that repeat ** can blow up.
const maxNodes = 1 << 15

type automatonBuilder struct {
	clauses []clause
	floor   Impact
	byState map[string]*node
	states  []state
}

type state struct {
	node      *node
	positions []position
	impact    Impact // before the floor
}

func buildAutomaton(clauses []clause, floor Impact) (*node, error) {
	b := automatonBuilder{clauses: clauses, floor: floor, byState: map[string]*node{}}
	start := make([]position, len(clauses))
	for i := range start {
		start[i].clause = i
	}
	root := b.intern(start, 0, Update)
	for i := 0; i < len(b.states); i++ { //nolint:intrange // The loop adds states.
		s := b.states[i]
		if len(b.states) > maxNodes && floor == None { // a floor adds at most one node
			culprit := slices.MaxFunc(clauses, func(a, b clause) int { return len(a.pattern) - len(b.pattern) })
			return nil, &PatternError{Pattern: culprit.pattern.String(), Reason: "the patterns overlap in too many ways; use fewer wildcards"}
		}
		s.node.other, s.node.item = b.child(s, segment{kind: anyMember}), b.child(s, segment{kind: anyItem})
		for _, p := range s.positions {
			if rest := clauses[p.clause].pattern[p.matched:]; len(rest) > 0 && rest[0].kind == namedMember {
				if s.node.named == nil {
					s.node.named = map[string]*node{}
				}
				if _, done := s.node.named[rest[0].name]; !done {
					s.node.named[rest[0].name] = b.child(s, rest[0])
				}
			}
		}
	}
	b.gatherBeneath()
	return root, b.checkDefaults()
}

// child returns the node that one step leads to. A step of kind anyMember is a
// name that no pattern mentions.
func (b *automatonBuilder) child(s state, step segment) *node {
	var next []position
	for _, p := range s.positions {
		switch rest := b.clauses[p.clause].pattern[p.matched:]; {
		case len(rest) == 0:
		case rest[0].kind == anyDepth:
			next = append(next, p)
		case rest[0].covers(step):
			next = append(next, position{p.clause, p.matched + 1})
		}
	}
	return b.intern(next, s.node.traits&inherited, s.impact)
}

func (b *automatonBuilder) intern(positions []position, traits trait, impact Impact) *node {
	for i := 0; i < len(positions); i++ { // ** also matches nothing
		p := positions[i]
		if rest := b.clauses[p.clause].pattern[p.matched:]; len(rest) > 0 && rest[0].kind == anyDepth {
			positions = append(positions, position{p.clause, p.matched + 1})
		}
	}
	slices.SortFunc(positions, func(a, b position) int {
		return slices.Compare([]int{a.clause, a.matched}, []int{b.clause, b.matched})
	})
	positions = slices.Compact(positions)
	if len(positions) == 0 && traits == 0 && impact == Update && b.floor <= Update {
		return nil
	}
	id := fmt.Sprint(positions, traits, impact)
	if n, ok := b.byState[id]; ok {
		return n
	}

	n := &node{traits: traits}
	for _, p := range positions {
		c := b.clauses[p.clause]
		if p.matched < len(c.pattern) {
			continue
		}
		switch c.trait {
		case costed:
			if !n.has(costed) || c.impact > impact {
				impact = c.impact
			}
		case keyed:
			n.keys = c.keys
		case defaulted:
			n.fallback = c.fallback
		case normalized:
			n.normalize = c.normalize
		}
		n.traits |= c.trait
	}
	if n.impact = impact; impact < b.floor || impact == Deferred {
		n.impact, n.traits = Deferred, n.traits|deferred
	} else {
		n.traits |= immediate
	}
	b.byState[id], b.states = n, append(b.states, state{n, positions, impact})
	return n
}

func (b *automatonBuilder) gatherBeneath() {
	for changed := true; changed; {
		changed = false
		for _, s := range slices.Backward(b.states) {
			n, before := s.node, s.node.beneath
			n.beneath |= n.other.reach() | n.item.reach()
			for _, child := range n.named {
				n.beneath |= child.reach()
			}
			changed = changed || n.beneath != before
		}
	}
}

// checkDefaults refuses a default that applies inside itself, and so has no end.
func (b *automatonBuilder) checkDefaults() error {
	w := newWalker()
	defer w.release()
	var (
		endless = map[*node]bool{} // true while the node's default is being walked
		recurs  func(v value.Value, n *node) bool
	)
	recurs = func(v value.Value, n *node) (found bool) {
		if _, seen := endless[n]; !seen && n.has(defaulted) {
			endless[n] = true
			endless[n] = recurs(n.fallback, &node{named: n.named, other: n.other, item: n.item})
		}
		_ = w.each(v, n, func(_ Step, m value.Member, child *node) *fault { // defaults are known to be readable
			found = found || recurs(m.Value, child)
			return nil
		})
		return found || endless[n]
	}
	for _, s := range b.states {
		if !recurs(value.Value{}, s.node) {
			continue
		}
		for _, p := range slices.Backward(s.positions) {
			if c := b.clauses[p.clause]; c.trait == defaulted && p.matched == len(c.pattern) {
				return &PatternError{Pattern: c.pattern.String(), Reason: "defaults apply inside this default without end; use a pattern without **"}
			}
		}
	}
	return nil
}

// reach returns the traits of n and its descendants.
func (n *node) reach() trait {
	if n == nil {
		return immediate
	}
	return n.traits | n.beneath
}

// reachable yields n and each of its descendants, nil included, once.
func (n *node) reachable() iter.Seq[*node] {
	return func(yield func(*node) bool) {
		seen := map[*node]bool{}
		for todo := []*node{n}; len(todo) > 0; todo = todo[1:] {
			if next := todo[0]; !seen[next] {
				if seen[next] = true; !yield(next) {
					return
				}
				if next != nil {
					todo = slices.AppendSeq(append(todo, next.other, next.item), maps.Values(next.named))
				}
			}
		}
	}
}
