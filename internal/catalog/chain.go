package catalog

import "slices"

// A Chain is an immutable list that grows without being copied. Nil is empty.
type Chain[T any] struct {
	earlier *Chain[T]
	items   []T
	size    int
}

// With returns the list with a copy of items at its end.
func (c *Chain[T]) With(items ...T) *Chain[T] {
	if len(items) == 0 {
		return c
	}
	next := &Chain[T]{c, slices.Clone(items), len(items)}
	if c != nil {
		next.size += c.size
	}
	return next
}

// Slice returns a copy of the items, or nil if there are none.
func (c *Chain[T]) Slice() []T {
	if c == nil {
		return nil
	}
	all := make([]T, c.size)
	for ; c != nil; c = c.earlier {
		copy(all[c.size-len(c.items):], c.items)
	}
	return all
}
