package value

import (
	"math/bits"
	"reflect"
	"unsafe"
)

// A Batch is up to 64 fields of a struct. Most fields of most API types are not
// set, and a batch finds the others without a branch for each.
type Batch struct {
	fields   []Field
	words    []probe[uintptr]
	ints     []probe[uint32]
	bytes    []probe[uint8]
	unprobed FieldSet
}

// A probe is a part of a struct that is 0 only if a field is null.
type probe[T uintptr | uint32 | uint8] struct {
	offset uintptr
	field  FieldSet
}

func nonzero[T uintptr | uint32 | uint8](probes []probe[T], base unsafe.Pointer) (set FieldSet) {
	for _, p := range probes {
		if *(*T)(unsafe.Add(base, p.offset)) == 0 {
			p.field = 0 // a conditional move
		}
		set |= p.field
	}
	return set
}

// A FieldSet is some of the fields of a Batch.
type FieldSet uint64

// Rest returns s without its first field.
func (s FieldSet) Rest() FieldSet { return s & (s - 1) }

// Batches returns the fields of a Struct, sorted by name.
func (v Value) Batches() []Batch { return v.typ.batches }

// First returns the first field in s.
func (b *Batch) First(s FieldSet) *Field { return &b.fields[bits.TrailingZeros64(uint64(s))] }

// Present returns the fields that may be stated in v. Inlined, its loops would
// have no registers left.
//
//go:noinline
func (b *Batch) Present(v Value) FieldSet {
	return b.unprobed | nonzero(b.words, v.ptr) | nonzero(b.ints, v.ptr) | nonzero(b.bytes, v.ptr)
}

func newBatch(fields []Field) Batch {
	b := Batch{fields: fields}
	for i, f := range fields {
		switch form := f.typ.form; {
		case f.via != nil:
			b.unprobed |= 1 << i
		case f.empty == emptyLength:
			b.words = append(b.words, probe[uintptr]{f.offset + unsafe.Offsetof(sliceHeader{}.len), 1 << i})
		case f.empty == emptyPointer, f.empty == emptyMap,
			form == reflect.Slice, form == formBytes, form == reflect.Map, form == formAny:
			b.words = append(b.words, probe[uintptr]{f.offset, 1 << i})
		case f.empty == emptyInt32:
			b.ints = append(b.ints, probe[uint32]{f.offset, 1 << i})
		case f.empty == emptyByte:
			b.bytes = append(b.bytes, probe[uint8]{f.offset, 1 << i})
		default:
			b.unprobed |= 1 << i
		}
	}
	return b
}
