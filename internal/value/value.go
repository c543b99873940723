// Package value is the one view of Go values that diff and hash share: a value
// as encoding/json would write it, read in place.
//
// It is the only package that uses unsafe. Each type is compiled once into a
// table of offsets, so reading a value costs no reflection and no allocation,
// except where a marshaler allocates.
package value

import (
	"bytes"
	"encoding/base64"
	"errors"
	"unsafe"
)

// MaxDepth is how deeply values may nest.
const MaxDepth = 1000

// The causes of an [Invalid] value.
var (
	ErrCycle       = errors.New("the value contains itself")
	ErrOpaque      = errors.New("its content is invisible")
	ErrUnsupported = errors.New("it has no JSON form")
	ErrMarshal     = errors.New("its marshaler failed")
)

// Kind is what a Value holds.
type Kind uint8

// The kinds. Int, Float and Decimal are JSON numbers; String and Bytes are JSON
// strings; Struct and Map are JSON objects.
const (
	Null Kind = iota
	Bool
	Int     // any number that is an int64
	Float   // any other float
	Decimal // any other number, as JSON text
	String
	Bytes
	List
	Struct
	Map
	Invalid // see [Value.Err]
)

// A Value is a Go value with its pointers, interfaces and marshalers followed.
// The zero Value is null.
type Value struct {
	kind Kind
	typ  *goType        // of a struct or map, or of a list's items
	ptr  unsafe.Pointer // the text, the first item, the struct, the map itself, or an *error
	n    uint64         // a length, or a scalar's bits
}

// Of returns the view of v.
func Of(v any) Value { return of(v, 0) }

// Kind reports what v holds.
func (v Value) Kind() Kind { return v.kind }

// IsObject reports whether v has named members.
func (v Value) IsObject() bool { return v.kind == Struct || v.kind == Map }

// IsScalar reports whether v is a boolean, a number or a string.
func (v Value) IsScalar() bool { return v.kind >= Bool && v.kind <= Bytes }

// IsZeroScalar reports whether v is false, 0 or "".
func (v Value) IsZeroScalar() bool { return v.n == 0 && v.IsScalar() }

// Bool returns a Bool.
func (v Value) Bool() bool { return v.n != 0 }

// Int returns an Int.
func (v Value) Int() int64 { return int64(v.n) }

// Text returns a String, or Bytes as base64.
func (v Value) Text() string {
	if v.kind == Bytes {
		return base64.StdEncoding.EncodeToString(v.Bytes())
	}
	return v.text()
}

// Bytes returns Bytes, which the caller must not change.
func (v Value) Bytes() []byte { return unsafe.Slice((*byte)(v.ptr), int(v.n)) }

// Len returns the length of a List.
func (v Value) Len() int { return int(v.n) }

// Item returns item i of a List.
func (v Value) Item(i int) Value {
	return v.typ.read(unsafe.Add(v.ptr, uintptr(i)*v.typ.size), 0)
}

// Err says why an Invalid value cannot be read.
func (v Value) Err() error { return *(*error)(v.ptr) }

// Fail returns an Invalid value.
func Fail(err error) Value { return Value{kind: Invalid, ptr: unsafe.Pointer(&err)} }

// EqualScalars reports whether a and b are the same boolean, number or string.
func EqualScalars(a, b Value) bool {
	switch {
	case a.kind == String && b.kind == String:
		return a.text() == b.text()
	case a.kind == b.kind && a.kind >= Bool && a.kind <= Float:
		return a.n == b.n
	case a.kind == Bytes && b.kind == Bytes:
		return bytes.Equal(a.Bytes(), b.Bytes())
	case a.isText() && b.isText():
		return a.Text() == b.Text()
	case a.isFraction() && b.isFraction():
		var x, y [32]byte
		return bytes.Equal(a.AppendDecimal(x[:0]), b.AppendDecimal(y[:0]))
	}
	return false
}

func (v Value) isText() bool     { return v.kind == String || v.kind == Bytes }
func (v Value) isFraction() bool { return v.kind == Float || v.kind == Decimal }
func (v Value) text() string     { return unsafe.String((*byte)(v.ptr), int(v.n)) }

// Text returns a String.
func Text(s string) Value { return textual(String, s) }

func textual(kind Kind, s string) Value {
	return Value{kind: kind, ptr: unsafe.Pointer(unsafe.StringData(s)), n: uint64(len(s))}
}

func integer(i int64) Value { return Value{kind: Int, n: uint64(i)} }

func boolean(b bool) Value {
	if b {
		return Value{kind: Bool, n: 1}
	}
	return Value{kind: Bool}
}
