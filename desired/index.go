package desired

import (
	"hash/maphash"
	"math/bits"
	"slices"
)

// sortedByKey returns a sorted copy of resources.
func sortedByKey(resources []Resource) []Resource {
	order := make([]int32, len(resources))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return resources[a].Key.compare(&resources[b].Key) })
	sorted := make([]Resource, len(resources))
	for i, from := range order {
		sorted[i] = resources[from]
	}
	return sorted
}

// An index finds resources by key. It is a hash table of their positions, in a
// fraction of the memory that a map would take for a copy of every key.
type index struct {
	resources []Resource
	slots     []indexSlot
}

type indexSlot struct {
	hash  uint32
	after int32 // the position plus one; 0 is a free slot
}

var indexSeed = maphash.MakeSeed()

func newIndex(resources []Resource) *index {
	x := &index{resources, make([]indexSlot, 1<<bits.Len(uint(len(resources)*3/2)))}
	for i := range resources {
		slot, hash := x.probe(&resources[i].Key)
		*slot = indexSlot{hash, int32(i) + 1}
	}
	return x
}

func (x *index) find(key *Key) int32 {
	slot, _ := x.probe(key)
	return slot.after - 1
}

// probe returns the slot of a key, or the free one where it belongs.
func (x *index) probe(key *Key) (*indexSlot, uint32) {
	hash := uint32(maphash.Comparable(indexSeed, *key))
	for i, mask := hash, uint32(len(x.slots)-1); ; i++ {
		slot := &x.slots[i&mask]
		if slot.after == 0 || slot.hash == hash && x.resources[slot.after-1].Key == *key {
			return slot, hash
		}
	}
}
