package graph

import (
	"math"
	"slices"
)

// Condense sorts the steps that stay, and lists what each comes after, by its
// place in that order. It leaves out small joins, and edges that a short path
// implies, so that the graph reads well. It reports false if there is a cycle.
//
// The order is that of [Sort]: steps as they were added, each preceded by what
// it comes after, in the order in which those edges were added.
func (d *Draft) Condense() (steps []Step, after Graph, acyclic bool) {
	const small = 8
	preceding := d.upTo(math.MaxUint8)
	sorted, acyclic := Sort(&preceding)
	if !acyclic {
		return nil, Graph{}, false
	}
	users := make([]int32, len(d.roles))
	soleUser := make([]Step, len(d.roles))
	staying := 0
	for _, s := range slices.Backward(sorted) {
		if users[s] > 0 || d.roles[s] == Needed {
			staying++
			for _, p := range preceding.Of(s) {
				users[p]++
				soleUser[p] = s
			}
		}
	}

	after = NewLists[int32](staying, len(d.edges))
	steps = make([]Step, 0, staying)
	place := make([]int32, len(d.roles))
	inlined := NewLists[int32](len(d.roles)/2, len(d.edges)/2) // what joins stand for; their places are ^index
	var list []int32
	for _, s := range sorted {
		if users[s] == 0 && d.roles[s] != Needed {
			continue
		}
		list = list[:0]
		for _, p := range preceding.Of(s) {
			if place[p] < 0 {
				list = append(list, inlined.Of(^place[p])...)
			} else {
				list = append(list, place[p])
			}
		}
		slices.Sort(list)
		if list = slices.Compact(list); len(list) <= 2*small {
			list = withoutImplied(list, &after)
		}
		if d.roles[s] == Join && (len(list) <= small || users[s] == 1 && d.roles[soleUser[s]] != Join) {
			place[s] = ^int32(inlined.Len())
			inlined.Add(list...)
			continue
		}
		place[s], steps = int32(len(steps)), append(steps, s)
		after.Add(list...)
	}
	return steps, after, true
}

// withoutImplied drops from a sorted list what others in it come after anyway,
// as far as a short search can tell.
func withoutImplied(list []int32, after *Graph) []int32 {
	if len(list) < 2 {
		return list
	}
	var buf [40]int32
	found := append(buf[:0], list...)
	for next := 1; next < len(found); next++ {
		before := after.Of(found[next])
		for i := len(before) - 1; i >= 0 && before[i] >= list[0] && len(found) < len(buf); i-- {
			found = append(found, before[i])
		}
	}
	reached := found[len(list):]
	return slices.DeleteFunc(list, func(n int32) bool { return slices.Contains(reached, n) })
}
