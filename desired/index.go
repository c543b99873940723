package desired

import (
	"hash/maphash"
	"math/bits"

	"github.com/reconplan/reconplan/internal/catalog"
)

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
	var hashes [catalog.Batch]uint32
	for start := 0; start < len(resources); start += len(hashes) {
		batch := catalog.Ahead(resources, start)
		for i := range batch {
			hashes[i] = hashOf(&batch[i].Key)
		}
		for i, hash := range hashes[:len(batch)] { // apart, so that its cache misses overlap
			*x.probe(&batch[i].Key, hash) = indexSlot{hash, int32(start+i) + 1}
		}
	}
	return x
}

func (x *index) find(key *Key) int32 { return x.probe(key, hashOf(key)).after - 1 }

// probe returns the slot of a key, or the free one where it belongs.
func (x *index) probe(key *Key, hash uint32) *indexSlot {
	for i := hash; ; i++ {
		slot := x.slot(i)
		if slot.after == 0 || slot.hash == hash && x.resources[slot.after-1].Key == *key {
			return slot
		}
	}
}

func hashOf(key *Key) uint32 { return uint32(maphash.Comparable(indexSeed, *key)) }

func (x *index) slot(hash uint32) *indexSlot { return &x.slots[hash&uint32(len(x.slots)-1)] }

// prefetch reads ahead what it takes to find the needs of some resources, one
// level of pointers at a time.
func (x *index) prefetch(resources []Resource) {
	var (
		p      catalog.Prefetch
		buf    [4 * catalog.Batch]uint32
		hashes = buf[:0]
	)
	for i := range resources {
		for j := range resources[i].Needs {
			p.Text(resources[i].Needs[j].On.Name)
		}
	}
	for i := range resources {
		for j := 0; j < len(resources[i].Needs) && len(hashes) < len(buf); j++ {
			hashes = append(hashes, hashOf(&resources[i].Needs[j].On))
		}
	}
	for i, hash := range hashes {
		hashes[i] = uint32(max(x.slot(hash).after-1, 0))
	}
	for _, found := range hashes {
		p.Text(x.resources[found].Key.Name)
	}
	p.Done()
}
