package graph

// A Heap gives out its lowest node first. A sorted slice is a Heap.
type Heap []int32

// Push adds a node.
func (h *Heap) Push(node int32) {
	*h = append(*h, node)
	for nodes, i := *h, len(*h)-1; i > 0 && nodes[(i-1)/2] > nodes[i]; i = (i - 1) / 2 {
		nodes[(i-1)/2], nodes[i] = nodes[i], nodes[(i-1)/2]
	}
}

// Pop removes the lowest node.
func (h *Heap) Pop() int32 {
	nodes, last := *h, len(*h)-1
	lowest := nodes[0]
	nodes[0], *h = nodes[last], nodes[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && nodes[child+1] < nodes[child] {
			child++
		}
		if nodes[i] <= nodes[child] {
			break
		}
		nodes[i], nodes[child] = nodes[child], nodes[i]
	}
	return lowest
}
