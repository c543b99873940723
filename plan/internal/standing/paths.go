package standing

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// reach returns an entry's closure under next, itself included, or nil if that has more than limit entries.
func reach(from []*entry, next func(*entry) iter.Seq[*entry], limit int) map[*entry]bool {
	reached := map[*entry]bool{}
	for _, e := range from {
		reached[e] = true
	}
	for todo := slices.Clone(from); len(todo) > 0; todo = todo[1:] {
		for e := range next(todo[0]) {
			if !reached[e] {
				if reached[e], todo = true, append(todo, e); len(reached) > limit {
					return nil
				}
			}
		}
	}
	return reached
}

// within limits a way from entry to entry to some of them.
func within(some map[*entry]bool, next func(*entry) iter.Seq[*entry]) func(*entry) iter.Seq[*entry] {
	return func(from *entry) iter.Seq[*entry] {
		return func(yield func(*entry) bool) {
			for e := range next(from) {
				if some[e] && !yield(e) {
					return
				}
			}
		}
	}
}

// openCycle opens all that needs an entry and is needed by it. It searches both
// ways in growing steps, so it takes as long as the shorter way does.
func (p *part) openCycle(e *entry) {
	ways := [...]func(*entry) iter.Seq[*entry]{p.dependentsOf, p.neededBy}
	for limit := 8; ; limit *= 4 {
		for i, way := range ways {
			if closure := reach([]*entry{e}, way, limit); closure != nil {
				for on := range reach([]*entry{e}, within(closure, ways[1-i]), math.MaxInt) {
					p.add(on, opened, OnACycle)
				}
				return
			}
		}
	}
}

// addPaths adds what lies between the busy entries, as order and holds pass through that, and
// finds their order in the whole spec. It reports false if that would take about as long as a cold plan.
func (p *part) addPaths() bool {
	var busy []*entry
	for e := range p.busy {
		if e.resource != nil {
			busy = append(busy, e)
		}
	}
	if len(busy) < 2 || p.without == Paths {
		return true
	}
	above := reach(busy, p.dependentsOf, p.limit())
	if above == nil {
		return false
	}
	for e := range reach(busy, within(above, p.neededBy), math.MaxInt) {
		p.add(e, stub, Paths)
	}

	// The order of a spec is that of a search from each key in turn. Only what leads to an entry bears on when that reaches it.
	outlines := make([]desired.Resource, 0, len(above))
	for e := range above {
		outline := outlineOf(e.resource, func(key desired.Key) bool { return above[p.entries[key]] })
		if e.isFaulty { // its stand-in has all its members' needs as its own
			for n := range needsOf(new(outline)) {
				outline.Needs = append(slices.Clip(outline.Needs), *n)
			}
			outline.Replicas = nil
		}
		outlines = append(outlines, outline)
	}
	spec, err := desired.NewLenient(outlines...)
	if err != nil {
		return false
	}
	outline := sealed.Open(spec)
	p.order, p.grew = map[desired.Key]int{}, true
	for place, i := range outline.Order {
		p.order[outline.Resources[i].Key] = place
	}
	return true
}

// outlineOf returns a resource with nothing but some of its needs.
func outlineOf(r *desired.Resource, keep func(desired.Key) bool) desired.Resource {
	kept := func(needs []desired.Need) (bare []desired.Need) {
		for _, n := range needs {
			if keep(n.On) {
				bare = append(bare, desired.Need{On: n.On})
			}
		}
		return bare
	}
	outline := desired.Resource{Key: r.Key, Needs: kept(r.Needs)}
	if r.Replicas != nil && len(r.Replicas.Members) > 0 {
		outline.Replicas = new(desired.Replicas)
		for _, m := range r.Replicas.Members {
			outline.Replicas.Members = append(outline.Replicas.Members, desired.Member{Ordinal: m.Ordinal, Needs: kept(m.Needs)})
		}
	}
	return outline
}

// reorder gives the resources of a part the order that they have in the whole spec.
// One that has no place there needs none that has, so it can go first.
func reorder(spec *facts.Spec, places map[desired.Key]int) {
	place := func(i int32) int {
		if place, ok := places[spec.Resources[i].Key]; ok {
			return place
		}
		return -1
	}
	slices.SortStableFunc(spec.Order, func(x, y int32) int { return cmp.Compare(place(x), place(y)) })
}
