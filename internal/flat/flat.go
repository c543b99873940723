// Package flat has helpers for data that lies in large flat arrays, where it
// costs the garbage collector little.
package flat

import (
	"iter"
	"slices"
	"sync"
)

// Each yields a pointer to each element of a slice.
func Each[T any](s []T) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := range s {
			if !yield(&s[i]) {
				return
			}
		}
	}
}

// Find returns the first element that passes a test, or nil.
func Find[T any](s []T, test func(*T) bool) *T {
	for i := range s {
		if test(&s[i]) {
			return &s[i]
		}
	}
	return nil
}

// Any reports whether some element passes a test.
func Any[T any](s []T, test func(*T) bool) bool { return Find(s, test) != nil }

// Push is append, but it doubles: append grows a large slice in small steps,
// and so copies it many times over.
func Push[T any](s []T, v T) []T {
	if len(s) == cap(s) {
		s = slices.Grow(s, len(s))
	}
	return append(s, v)
}

// FalseFirst compares two booleans, for sorting.
func FalseFirst(x, y bool) int {
	switch {
	case x == y:
		return 0
	case y:
		return -1
	}
	return 1
}

// An Allocator hands out zero values, which it allocates many at a time.
type Allocator[T any] struct{ block []T }

// New is the built-in new.
func (a *Allocator[T]) New() *T {
	if len(a.block) == cap(a.block) {
		a.block = make([]T, 0, min(2*cap(a.block)+4, 1024))
	}
	a.block = a.block[:len(a.block)+1]
	return &a.block[len(a.block)-1]
}

// A Sparse has a T for each index, and takes memory only for those that are written.
type Sparse[T any] struct {
	indexes, expected int

	values    []*T
	allocator Allocator[T]
}

// Reserve says how many indexes there are, and about how many will be written.
func (s *Sparse[T]) Reserve(indexes, expected int) { s.indexes, s.expected = indexes, expected }

// Get returns a copy of the value at an index.
func (s *Sparse[T]) Get(i int32) (v T) {
	if int(i) < len(s.values) && s.values[i] != nil {
		return *s.values[i]
	}
	return v
}

// Edit returns the value at an index, to be written.
func (s *Sparse[T]) Edit(i int32) *T {
	if s.values == nil {
		s.values, s.allocator.block = make([]*T, s.indexes), make([]T, 0, s.expected)
	}
	if s.values[i] == nil {
		s.values[i] = s.allocator.New()
	}
	return s.values[i]
}

// A Lazy is a value that is made on first use. It is safe for concurrent use.
type Lazy[T any] struct {
	once  sync.Once
	value T
}

// Get returns the value, which the first call builds.
func (l *Lazy[T]) Get(build func() T) *T {
	l.once.Do(func() { l.value = build() })
	return &l.value
}
