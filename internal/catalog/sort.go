package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// A Key has the layout of a resource's key.
type Key struct{ Kind, Scope, Name string }

// Sorted returns a copy of items in the order of their keys, and the place of
// each item in it. Items with equal keys keep their order.
//
// The copy's keys are packed together in memory, so that a pass over them in
// order never waits for a cache miss.
func Sorted[T any](items []T, key func(*T) *Key) (sorted []T, places []int32) {
	entries := make([]entry, len(items))
	for i := range entries {
		entries[i].item = int32(i)
	}
	sortEntries(entries, func(item int32, part int) string {
		k := key(&items[item])
		return [...]string{k.Kind, k.Scope, k.Name}[part]
	})

	sorted, places = make([]T, len(items)), make([]int32, len(items))
	size := 0
	for i, e := range entries {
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

// sortEntries sorts by one chunk, and then each run of ties by the next.
func sortEntries(all []entry, text func(item int32, part int) string) {
	type run struct {
		entries      []entry
		part, offset int
	}
	for todo := append(make([]run, 0, 8), run{entries: all}); len(todo) > 0; {
		r := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		mixed := false
		for i := range r.entries {
			e := &r.entries[i]
			e.chunk = chunkOf(text(e.item, r.part)[r.offset:])
			mixed = mixed || e.chunk != r.entries[0].chunk
		}
		if mixed {
			sortByChunk(r.entries)
		}
		for rest := r.entries; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].chunk == rest[0].chunk {
				n++
			}
			switch {
			case n == 1:
			case uint8(rest[0].chunk) == 8:
				todo = append(todo, run{rest[:n], r.part, r.offset + 7})
			case r.part < 2:
				todo = append(todo, run{rest[:n], r.part + 1, 0})
			}
			rest = rest[n:]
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
func sortByChunk(entries []entry) {
	if len(entries) < 128 {
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.chunk, b.chunk), int(a.item-b.item)) })
		return
	}
	var varying uint64
	for _, e := range entries {
		varying |= e.chunk ^ entries[0].chunk
	}
	from, to := entries, make([]entry, len(entries))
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
