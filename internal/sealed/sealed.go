// Package sealed lets the packages of this module share the insides of a public
// type without exporting them.
package sealed

// A Box is embedded, under an unexported alias, in the public type.
type Box[T any] struct{ contents T }

// New returns a Box with some contents.
func New[T any](contents T) Box[T] { return Box[T]{contents} }

func (b *Box[T]) open() *T { return &b.contents }

// Open returns the contents of the Box that x embeds.
func Open[T any](x interface{ open() *T }) *T { return x.open() }
