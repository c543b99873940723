// Package graph has the algorithms that the planner needs, on nodes that are
// small integers. None of them recurses, and all take linear time.
package graph

import (
	"iter"
	"slices"
)

// Lists holds one list for each node, in two flat arrays.
type Lists[T any] struct {
	ends  []int32
	items []T
}

// NewLists returns empty Lists with room for the given sizes.
func NewLists[T any](nodes, items int) Lists[T] {
	return Lists[T]{make([]int32, 1, nodes+1), make([]T, 0, items)}
}

// Gather sorts items into n lists, keeping their order. It reads all twice.
func Gather[T any](n int, all iter.Seq2[int32, T]) Lists[T] {
	ends := make([]int32, n+2)
	for node := range all {
		ends[node+2]++
	}
	for i := 2; i < len(ends); i++ {
		ends[i] += ends[i-1]
	}
	items := make([]T, ends[n+1])
	for node, item := range all {
		items[ends[node+1]] = item
		ends[node+1]++
	}
	return Lists[T]{ends[:n+1], items}
}

// Add appends the list of the next node.
func (l *Lists[T]) Add(items ...T) {
	l.items = append(l.items, items...)
	l.ends = append(l.ends, int32(len(l.items)))
}

// Len returns the number of nodes.
func (l *Lists[T]) Len() int { return max(len(l.ends)-1, 0) }

// Of returns the list of a node.
func (l *Lists[T]) Of(node int32) []T {
	end := l.ends[node+1]
	return l.items[l.ends[node]:end:end]
}

// A Graph lists, for each node, the nodes that come before it.
type Graph = Lists[int32]

// Reverse returns g with every edge turned round.
func Reverse(g *Graph) Graph {
	return Gather(g.Len(), func(yield func(int32, int32) bool) {
		for node := range int32(g.Len()) {
			for _, before := range g.Of(node) {
				if !yield(before, node) {
					return
				}
			}
		}
	})
}

type frame struct{ node, next int32 }

// Sort returns the nodes in ascending order, except that each follows all that
// come before it. It reports false if there is a cycle.
func Sort(g *Graph) (order []int32, ok bool) {
	const open, closed = 1, 2
	state := make([]uint8, g.Len())
	order = make([]int32, 0, g.Len())
	stack := make([]frame, 0, 16)
	for root := range int32(g.Len()) {
		if state[root] != 0 {
			continue
		}
		state[root], stack = open, append(stack, frame{root, g.ends[root]})
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			if top.next == g.ends[top.node+1] {
				state[top.node], order, stack = closed, append(order, top.node), stack[:len(stack)-1]
				continue
			}
			node := g.items[top.next]
			top.next++
			switch state[node] {
			case open:
				return nil, false
			case 0:
				state[node], stack = open, append(stack, frame{node, g.ends[node]})
			}
		}
	}
	return order, true
}

// Components labels each node with its strongly connected component: an edge is
// on a cycle exactly when its ends have the same label.
func Components(g *Graph) []int32 {
	var (
		label   = slices.Repeat([]int32{-1}, g.Len())
		visited = make([]int32, g.Len()) // when, from 1
		lowest  = make([]int32, g.Len())
		pending []int32
		stack   []frame
		clock   int32
	)
	enter := func(node int32) {
		clock++
		visited[node], lowest[node] = clock, clock
		pending, stack = append(pending, node), append(stack, frame{node, g.ends[node]})
	}
	for root := range int32(g.Len()) {
		if visited[root] == 0 {
			enter(root)
		}
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			node := top.node
			if top.next < g.ends[node+1] {
				if next := g.items[top.next]; visited[next] == 0 {
					enter(next) // this edge is looked at again afterwards
				} else if top.next++; label[next] < 0 {
					lowest[node] = min(lowest[node], lowest[next])
				}
				continue
			}
			stack = stack[:len(stack)-1]
			for lowest[node] == visited[node] && label[node] < 0 {
				last := len(pending) - 1
				label[pending[last]], pending = node, pending[:last]
			}
		}
	}
	return label
}

// Cycles returns one cycle for each tangle in g: the shortest through its
// lowest node, which comes first.
func Cycles(g *Graph) [][]int32 {
	label := Components(g)
	from := slices.Repeat([]int32{-1}, g.Len())
	searched := make([]bool, g.Len())
	var cycles [][]int32
	for start := range int32(g.Len()) {
		if searched[label[start]] {
			continue
		}
		searched[label[start]] = true
		for queue := []int32{start}; len(queue) > 0 && from[start] < 0; queue = queue[1:] {
			for _, next := range g.Of(queue[0]) {
				if label[next] == label[start] && from[next] < 0 {
					from[next], queue = queue[0], append(queue, next)
				}
			}
		}
		if from[start] < 0 {
			continue
		}
		cycle := []int32{start}
		for node := from[start]; node != start; node = from[node] {
			cycle = append(cycle, node)
		}
		slices.Reverse(cycle[1:])
		cycles = append(cycles, cycle)
	}
	return cycles
}
