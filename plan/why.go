package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// An Explanation says why a plan does what it does to one key.
type Explanation struct {
	Key desired.Key

	// Changes are what its operations do, each with its chain of causes.
	Changes []*Change

	// Waits are what those operations come after.
	Waits []Wait

	// Holds are on the rest of its work, each with its chain of causes and its Change.
	Holds []Hold

	Warnings []Warning
}

// Why explains what the plan does to a key, or to what formerly had it. For a key
// that the plan does not touch, the lists are empty.
func (p *Plan) Why(key desired.Key) Explanation {
	e := Explanation{Key: key}
	if p.decisions != nil {
		if g := p.decisions.World.GroupOf(&key); int(g.Index) < len(p.decisions.Groups) {
			e.Key, e.Changes = *g.Key, p.changesOf(p.operationsOf(g.Index))
			for _, i := range p.operationsOf(g.Index) {
				e.Waits = append(e.Waits, p.Waits(int(i)+1)...)
			}
		}
	}
	for _, h := range withKey(p.holds(), e.Key, func(h *hold) desired.Key { return h.Key }) {
		e.Holds = append(e.Holds, h.Hold)
	}
	e.Warnings = slices.Clone(withKey(p.warnings, e.Key, func(w Warning) desired.Key { return w.Key }))
	return e
}

// withKey returns the part of a list, sorted by key, that has a key.
func withKey[T any](sorted []T, key desired.Key, keyOf func(T) desired.Key) []T {
	start, found := slices.BinarySearchFunc(sorted, key, func(item T, key desired.Key) int { return keyOf(item).Compare(key) })
	if !found {
		return nil
	}
	end := start
	for end < len(sorted) && keyOf(sorted[end]) == key {
		end++
	}
	return sorted[start:end]
}

func (p *Plan) operationsOf(group int32) []int32 {
	return p.explained.steps.Get(func() graph.Lists[int32] {
		return graph.Gather(len(p.decisions.Groups), func(yield func(int32, int32) bool) {
			for i := range int32(p.Len()) {
				if in := p.graph.Step(i).On; in != nil && !yield(in.Group.Index, i) {
					return
				}
			}
		})
	}).Of(group)
}

// changesOf returns one change for each replica and reason among some operations.
// What only goes with a change, such as the start after a create, is left out.
func (p *Plan) changesOf(operations []int32) (changes []*Change) {
	type sameness struct {
		ordinal int32
		reason  cause.Reason
		other   *desired.Key
	}
	listed, explained := map[sameness]bool{}, map[int32]bool{}
	for _, accessory := range []bool{false, true} {
		for _, i := range operations {
			s := p.graph.Step(i)
			c := s.Change(p.decisions)
			same := sameness{c.Ordinal, c.Why.Reason, c.Why.Other}
			if c.Why.Reason.IsAccessory() == accessory && !listed[same] && (!accessory || !explained[c.Ordinal]) {
				changes, listed[same], explained[c.Ordinal] = append(changes, p.change(c)), true, true
			}
		}
	}
	return changes
}

// String returns the explanation for a person on call. Its layout and sentences may change between releases.
func (e Explanation) String() string {
	var b strings.Builder
	for _, c := range e.Changes {
		writeChain(&b, "", c)
	}
	for i, w := range e.Waits {
		if i == 0 || w.Operation.ID != e.Waits[i-1].Operation.ID {
			fmt.Fprintf(&b, "operation %d, %v, waits for\n", w.Operation.ID, w.Operation)
		}
		fmt.Fprintf(&b, "  %d %v: %s (%v)\n", w.For.ID, w.For, text.Line(w.Message), w.Rule)
	}
	for _, h := range e.Holds {
		b.WriteString("held " + h.String() + "\n")
		writeSome(&b, "  because ", h.Cause, func(h *Hold) *Hold { return h.Cause })
		if h.Change != nil {
			writeChain(&b, "  would ", h.Change)
		}
		if root := h.Root(); h.Remedy != "" && root.Target != h.Target && root.Remedy == h.Remedy {
			b.WriteString("  remedy for " + root.Target.String() + ": " + text.Line(h.Remedy) + "\n")
		} else if h.Remedy != "" {
			b.WriteString("  remedy: " + text.Line(h.Remedy) + "\n")
		}
	}
	for _, w := range e.Warnings {
		b.WriteString("warning: " + w.String() + "\n")
	}
	return cmp.Or(b.String(), "nothing is planned for "+e.Key.String()+"\n")
}

func writeChain(b *strings.Builder, lead string, c *Change) {
	b.WriteString(lead + c.String() + "\n")
	indent := lead[:len(lead)-len(strings.TrimLeft(lead, " "))]
	writeSome(b, indent+"  because of ", c.Cause, func(c *Change) *Change { return c.Cause })
}

// writeSome writes a line for each link of a chain. Of a long one, it leaves out the middle.
func writeSome[T any, P interface {
	*T
	fmt.Stringer
}](b *strings.Builder, lead string, link P, next func(P) P) {
	const shown = 8
	for n := 0; link != nil; n, link = n+1, next(link) {
		if last := next(link) == nil; n < shown || last {
			if n > shown {
				fmt.Fprintf(b, "%s%d more, and\n", lead, n-shown)
			}
			b.WriteString(lead + link.String() + "\n")
		}
	}
}
