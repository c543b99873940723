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
	probes   []probe
	unprobed FieldSet
}

// A probe is a word of a struct that is 0 only if a field is null.
type probe struct {
	offset uintptr
	field  FieldSet
}

// A FieldSet is some of the fields of a Batch.
type FieldSet uint64

// Rest returns s without its first field.
func (s FieldSet) Rest() FieldSet { return s & (s - 1) }

// Batches returns the fields of a Struct, sorted by name.
func (v Value) Batches() []Batch { return v.typ.batches }

// First returns the first field in s.
func (b *Batch) First(s FieldSet) *Field { return &b.fields[bits.TrailingZeros64(uint64(s))] }

// Present returns the fields that may be stated in v.
func (b *Batch) Present(v Value) FieldSet {
	set := b.unprobed
	for _, p := range b.probes {
		word := uint64(*(*uintptr)(unsafe.Add(v.ptr, p.offset)))
		set |= p.field & FieldSet(int64(word|-word)>>63) // all ones, unless word is 0
	}
	return set
}

func newBatch(fields []Field) Batch {
	b := Batch{fields: fields}
	for i, f := range fields {
		switch form := f.typ.form; {
		case f.via != nil:
			b.unprobed |= 1 << i
		case f.empty == emptyLength:
			b.probes = append(b.probes, probe{f.offset + unsafe.Offsetof(sliceHeader{}.len), 1 << i})
		case f.empty == emptyPointer, f.empty == emptyMap,
			form == reflect.Slice, form == formBytes, form == reflect.Map, form == formAny:
			b.probes = append(b.probes, probe{f.offset, 1 << i})
		default:
			b.unprobed |= 1 << i
		}
	}
	return b
}
