package graph_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/internal/graph"
)

func of(lists ...[]int32) *graph.Graph {
	g := graph.NewLists[int32](0, 0)
	for _, list := range lists {
		g.Add(list...)
	}
	return &g
}

func TestSortAndCycles(t *testing.T) {
	for _, c := range []struct {
		name   string
		graph  *graph.Graph
		order  []int32
		cycles [][]int32
	}{
		{"empty", of(), []int32{}, nil},
		{"ascending where it can be", of([]int32{2}, nil, nil, []int32{0, 1}), []int32{2, 0, 1, 3}, nil},
		{"a loop", of(nil, []int32{1}), nil, [][]int32{{1}}},
		{"the shortest cycle", of([]int32{1, 3}, []int32{2}, []int32{3}, []int32{0}), nil, [][]int32{{0, 3}}},
		{"one for each tangle", of([]int32{1}, []int32{0, 2}, []int32{3}, []int32{4}, []int32{2}), nil, [][]int32{{0, 1}, {2, 3, 4}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			order, ok := graph.Sort(c.graph)
			assert.Equal(t, c.order, order)
			assert.Equal(t, c.cycles == nil, ok)
			assert.Equal(t, c.cycles, graph.Cycles(c.graph))
		})
	}
}

func TestComponentsAgreeWithReachability(t *testing.T) {
	const n = 9
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		var reaches [n][n]bool
		lists := make([][]int32, n)
		for range random.IntN(2 * n) {
			from, to := random.IntN(n), random.IntN(n)
			lists[from], reaches[from][to] = append(lists[from], int32(to)), true
		}
		for via := range n {
			for from := range n {
				for to := range n {
					reaches[from][to] = reaches[from][to] || from == to || reaches[from][via] && reaches[via][to]
				}
			}
		}
		reversed := graph.Reverse(of(lists...))
		for _, label := range [][]int32{graph.Components(of(lists...)), graph.Components(&reversed)} {
			for a := range n {
				for b := range n {
					require.Equal(t, reaches[a][b] && reaches[b][a], label[a] == label[b], "seed %d: %d and %d", seed, a, b)
				}
			}
		}
	}
}

func TestHeap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var (
		heap   graph.Heap
		sorted []int32
	)
	for range 2000 {
		if len(sorted) > 0 && random.IntN(5) < 2 {
			require.Equal(t, sorted[0], heap.Pop())
			sorted = sorted[1:]
			continue
		}
		node := random.Int32N(100)
		heap.Push(node)
		sorted = append(sorted, node)
		slices.Sort(sorted)
	}
}
