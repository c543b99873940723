package plan

import (
	"slices"

	"github.com/reconplan/reconplan/internal/graph"
)

// condense numbers the steps that are needed. It leaves out small joins, and
// edges that a short path implies, so that a plan reads well.
func (d *dag) condense() (nodes []stepID, after graph.Graph) {
	const small = 8
	users := make([]int32, len(d.steps))
	soleUser := make([]stepID, len(d.steps))
	for _, id := range slices.Backward(d.sorted) {
		if users[id] > 0 || !d.steps[id].optional {
			for _, p := range d.preceding.Of(id) {
				users[p]++
				soleUser[p] = id
			}
		}
	}

	after = graph.NewLists[int32](len(d.steps), len(d.edges))
	nodes = make([]stepID, 0, len(d.steps))
	number := make([]int32, len(d.steps))
	inlined := graph.NewLists[int32](len(d.steps)/2, len(d.edges)/2) // what joins stand for; their numbers are ^index
	var list []int32
	for _, id := range d.sorted {
		s := &d.steps[id]
		if users[id] == 0 && s.optional {
			continue
		}
		list = list[:0]
		for _, p := range d.preceding.Of(id) {
			if number[p] < 0 {
				list = append(list, inlined.Of(^number[p])...)
			} else {
				list = append(list, number[p])
			}
		}
		slices.Sort(list)
		if list = slices.Compact(list); len(list) <= 2*small {
			list = withoutImplied(list, &after)
		}
		if s.action == Join && (len(list) <= small || users[id] == 1 && d.steps[soleUser[id]].action != Join) {
			number[id] = ^int32(inlined.Len())
			inlined.Add(list...)
			continue
		}
		number[id], nodes = int32(len(nodes)), append(nodes, id)
		after.Add(list...)
	}
	return nodes, after
}

// withoutImplied drops from a sorted list what others in it come after anyway,
// as far as a short search can tell.
func withoutImplied(list []int32, after *graph.Graph) []int32 {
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
