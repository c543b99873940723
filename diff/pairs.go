package diff

import (
	"bytes"
	"slices"
)

// unpaired marks an item that has no counterpart.
const unpaired = -1

// newPairs returns a counterpart for each of size items, all unpaired. It is
// valid until releasePairs.
func (w *walker) newPairs(size int) []int {
	start := len(w.pairs)
	for range size {
		w.pairs = append(w.pairs, unpaired)
	}
	return w.pairs[start:]
}

func (w *walker) releasePairs(mark int) { w.pairs = w.pairs[:mark] }

// invert returns the pairs as seen from the other list, which has size items.
func (w *walker) invert(pairs []int, size int) []int {
	inverse := w.newPairs(size)
	for i, j := range pairs {
		if j != unpaired {
			inverse[j] = i
		}
	}
	return inverse
}

// pairEqual returns, for each item of a, the first free item of b with the same
// key or, if the list has no keys, the same form. Items that are alike even in
// what the canonical form leaves out, deferred parts and zero fields, pair first.
func (w *walker) pairEqual(a, b list, n *node) ([]int, *fault) {
	var f *fault
	pairs := w.newPairs(a.len())
	for _, verbatim := range [...]bool{true, false} {
		if f == nil && b.len() > 0 && slices.Contains(pairs, unpaired) {
			w.withDeferred, w.withZeros = verbatim, verbatim
			f = w.pairRest(pairs, a, b, n)
			w.withDeferred, w.withZeros = false, false
		}
	}
	return pairs, f
}

// pairRest adds to pairs, by joining the free items in the order of their identities.
func (w *walker) pairRest(pairs []int, a, b list, n *node) *fault {
	var few [2][16]identity
	start := len(w.buf)
	left, f := w.identify(few[0][:0], a, pairs, n)
	if f != nil {
		return f
	}
	right, f := w.identify(few[1][:0], b, w.invert(pairs, b.len()), n)
	for len(left) > 0 && len(right) > 0 {
		switch order := bytes.Compare(left[0].in(w.buf), right[0].in(w.buf)); {
		case order < 0:
			left = left[1:]
		case order > 0:
			right = right[1:]
		default:
			pairs[left[0].index] = right[0].index
			left, right = left[1:], right[1:]
		}
	}
	w.buf = w.buf[:start]
	return f
}

// A span is a part of the walker's buffer, which may move.
type span struct{ start, end int }

func (s span) in(buf []byte) []byte { return buf[s.start:s.end] }

// An identity is the key, or else the form, of the item at an index.
type identity struct {
	span
	index int
}

// identify appends the identities of the unpaired items of l, and sorts them.
func (w *walker) identify(ids []identity, l list, pairs []int, n *node) ([]identity, *fault) {
	for i, counterpart := range pairs {
		if counterpart != unpaired {
			continue
		}
		var f *fault
		start := len(w.buf)
		if n.has(keyed) {
			f = w.encodeKey(l.Item(i), n)
		} else {
			f = w.encodeItem(l.Item(i), n.items())
		}
		if f != nil {
			return nil, f.in(l.Value, Step{Item: true, Index: i})
		}
		ids = append(ids, identity{span{start, len(w.buf)}, i})
	}
	slices.SortFunc(ids, func(a, b identity) int {
		if order := bytes.Compare(a.in(w.buf), b.in(w.buf)); order != 0 {
			return order
		}
		return a.index - b.index
	})
	return ids, nil
}
