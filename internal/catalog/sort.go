package catalog

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"
)

// A Key has the layout of a resource's key.
type Key struct{ Kind, Scope, Name string }

// Sorted returns a copy of items in the order of their keys, and the place of
// each item in it. Items with equal keys keep their order.
//
// The copy's keys are packed together in memory, so that a pass over them in
// order never waits for a cache miss.
func Sorted[T any](items []T, key func(*T) *Key) (sorted []T, places []int32) {
	s := newSorter(len(items))
	defer sorters.Put(s)
	entries := s.entries
	for i := range entries {
		entries[i].item = int32(i)
	}
	s.sort(func(item int32, part int) string {
		k := key(&items[item])
		return [...]string{k.Kind, k.Scope, k.Name}[part]
	})

	sorted, places = make([]T, len(items)), make([]int32, len(items))
	size := 0
	for i, e := range entries {
		if Due(i, len(entries)) {
			var p Prefetch
			for _, ahead := range Ahead(entries, i) {
				p.Text(key(&items[ahead.item]).Name)
			}
			p.Done()
		}
		sorted[i], places[e.item] = items[e.item], int32(i)
		size += len(key(&sorted[i]).Name)
	}
	var (
		names    strings.Builder
		previous Key
	)
	names.Grow(size)
	for i := range sorted {
		k := key(&sorted[i])
		if k.Kind == previous.Kind && k.Scope == previous.Scope {
			k.Kind, k.Scope = previous.Kind, previous.Scope
		}
		names.WriteString(k.Name)
		k.Name, previous = names.String()[names.Len()-len(k.Name):], *k
	}
	return sorted, places
}

// An entry stands for an item by a few bytes of its key, so that sorting
// compares integers and follows no pointers.
type entry struct {
	chunk uint64 // seven bytes, and then how many are left from the first, up to 8
	item  int32
}

// A sorter holds the memory of one sort.
type sorter struct{ entries, spare []entry }

var sorters = sync.Pool{New: func() any { return new(sorter) }}

func newSorter(n int) *sorter {
	s := sorters.Get().(*sorter)
	s.entries, s.spare = slices.Grow(s.entries[:0], n)[:n], slices.Grow(s.spare[:0], n)[:n]
	return s
}

// sort sorts by one chunk, and then each run of ties by the next.
func (s *sorter) sort(text func(item int32, part int) string) {
	type run struct {
		entries      []entry
		part, offset int
	}
	for todo := append(make([]run, 0, 8), run{entries: s.entries}); len(todo) > 0; {
		r := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		mixed := false
		for i := range r.entries {
			e := &r.entries[i]
			e.chunk = chunkOf(text(e.item, r.part)[r.offset:])
			mixed = mixed || e.chunk != r.entries[0].chunk
		}
		if mixed {
			s.sortByChunk(r.entries)
		}
		for ties := range runs(r.entries) {
			switch {
			case len(ties) == 1:
			case uint8(ties[0].chunk) == 8:
				todo = append(todo, run{ties, r.part, r.offset + 7})
			case r.part < 2:
				todo = append(todo, run{ties, r.part + 1, 0})
			}
		}
	}
}

// runs yields the stretches of entries that have the same chunk.
func runs(entries []entry) iter.Seq[[]entry] {
	return func(yield func([]entry) bool) {
		for len(entries) > 0 {
			n := 1
			for n < len(entries) && entries[n].chunk == entries[0].chunk {
				n++
			}
			if !yield(entries[:n]) {
				return
			}
			entries = entries[n:]
		}
	}
}

func chunkOf(s string) uint64 {
	chunk := uint64(min(len(s), 8))
	for i := range min(len(s), 7) {
		chunk |= uint64(s[i]) << (56 - 8*i)
	}
	return chunk
}

// sortByChunk is a stable sort: a radix sort, where that pays.
func (s *sorter) sortByChunk(entries []entry) {
	if len(entries) < 128 {
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.chunk, b.chunk), int(a.item-b.item)) })
		return
	}
	var varying uint64
	for _, e := range entries {
		varying |= e.chunk ^ entries[0].chunk
	}
	from, to := entries, s.spare[:len(entries)]
	for shift := 0; shift < 64; shift += 8 {
		if uint8(varying>>shift) == 0 {
			continue
		}
		var next [256]int32
		for _, e := range from {
			next[uint8(e.chunk>>shift)]++
		}
		var start int32
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, e := range from {
			digit := uint8(e.chunk >> shift)
			to[next[digit]] = e
			next[digit]++
		}
		from, to = to, from
	}
	copy(entries, from)
}
