package catalog

import (
	"hash/maphash"
	"math/bits"
)

// An Index finds items by key. It is a hash table of their positions, in a
// fraction of the memory that a map would take for a copy of every key. The
// zero Index is empty.
type Index struct {
	key   func(int32) *Key
	slots []indexSlot
}

type indexSlot struct {
	hash  uint32
	after int32 // the position plus one; 0 is a free slot
}

// seed decides only where things lie in a table, never a result.
var seed = maphash.MakeSeed()

// NewIndex returns an Index of n items.
func NewIndex(n int, key func(int32) *Key) Index {
	x := Index{key, make([]indexSlot, 1<<bits.Len(uint(n*3/2)))}
	var hashes [Batch]uint32
	for start := int32(0); int(start) < n; start += Batch {
		batch := hashes[:min(Batch, n-int(start))]
		for i := range batch {
			batch[i] = hashOf(key(start + int32(i)))
		}
		for i, hash := range batch { // apart, so that its cache misses overlap
			*x.probe(key(start+int32(i)), hash) = indexSlot{hash, start + int32(i) + 1}
		}
	}
	return x
}

// Find returns the position of the item with a key, or -1.
func (x *Index) Find(key *Key) int32 {
	if len(x.slots) <= 1 {
		return -1
	}
	return x.probe(key, hashOf(key)).after - 1
}

// probe returns the slot of a key, or the free one where it belongs.
func (x *Index) probe(key *Key, hash uint32) *indexSlot {
	for i := hash; ; i++ {
		slot := x.slot(i)
		if slot.after == 0 || slot.hash == hash && *x.key(slot.after - 1) == *key {
			return slot
		}
	}
}

func hashOf(key *Key) uint32 { return uint32(maphash.Comparable(seed, *key)) }

func (x *Index) slot(hash uint32) *indexSlot { return &x.slots[hash&uint32(len(x.slots)-1)] }

// Prefetch reads ahead what it takes to find some keys, one level of pointers at a time.
func (x *Index) Prefetch(keys []*Key) {
	var (
		p   Prefetch
		buf [4 * Batch]uint32
	)
	keys = keys[:min(len(keys), len(buf))]
	for _, key := range keys {
		p.Text(key.Name)
	}
	for i, key := range keys {
		buf[i] = hashOf(key)
	}
	for i := range keys {
		buf[i] = uint32(max(x.slot(buf[i]).after-1, 0))
	}
	for i := range keys {
		p.Text(x.key(int32(buf[i])).Name)
	}
	p.Done()
}

// Repeats returns the groups of items that have the same text, which is not
// empty. Each group is ascending, and they are in no order.
func Repeats(n int, text func(int32) string) (groups [][]int32) {
	sorter := newSorter(n)
	defer sorters.Put(sorter)
	entries := sorter.entries[:0]
	for i := range int32(n) {
		if Due(int(i), n) {
			var p Prefetch
			for j := i; j < min(i+Batch, int32(n)); j++ {
				p.Text(text(j))
			}
			p.Done()
		}
		if s := text(i); s != "" {
			entries = append(entries, entry{uint64(uint32(maphash.String(seed, s))), i})
		}
	}
	sorter.sortByChunk(entries)
	for run := range runs(entries) {
		if len(run) == 1 {
			continue
		}
		same := map[string][]int32{}
		for _, e := range run {
			same[text(e.item)] = append(same[text(e.item)], e.item)
		}
		for _, group := range same {
			if len(group) > 1 {
				groups = append(groups, group)
			}
		}
	}
	return groups
}
