package value

import (
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf8"
	"unsafe"
)

// A Field is a member of a Struct.
type Field struct {
	offset   uintptr
	empty    emptiness
	plain    bool // none of via, isZero and quoted applies
	inline   bool
	basic    bool
	isString bool
	quoted   bool
	typ      *goType

	// Name is the field's name in JSON.
	Name string

	// Padded is as much of Name as fits.
	Padded [24]byte

	via    []uintptr
	isZero func(unsafe.Pointer) bool
	zero   func() Value
}

// SameStruct reports whether a and b are Structs with the same Fields.
func SameStruct(a, b Value) bool { return a.kind == Struct && b.kind == Struct && a.typ == b.typ }

// IsString reports whether the field is simply a Go string, for [Field.String].
func (f *Field) IsString() bool { return f.isString }

// String returns such a field of v, even if it is empty and would be left out.
func (f *Field) String(v Value) string { return *(*string)(unsafe.Add(v.ptr, f.offset)) }

// Get returns field f of v, or null if encoding/json would leave it out.
func (f *Field) Get(v Value) Value {
	if !f.plain {
		return f.getWithOptions(v.ptr)
	}
	p := unsafe.Add(v.ptr, f.offset)
	switch {
	case f.typ.form == reflect.Struct:
		return Value{kind: Struct, typ: f.typ, ptr: p}
	case f.typ.form == reflect.Pointer:
		if p = *(*unsafe.Pointer)(p); p == nil {
			return Value{}
		}
		return f.typ.elem.read(p, 1)
	case f.empty != neverEmpty && f.empty.holds(p):
		return Value{}
	}
	return f.typ.read(p, 0)
}

// GetBoth is Get for two structs. If they hold the same marshaler, it is called once.
func (f *Field) GetBoth(a, b Value) (Value, Value) {
	t, first := f.typ, f.Get(a)
	if f.plain && (t.transparent || t.form == reflect.Pointer && t.elem.transparent) {
		p, q := unsafe.Add(a.ptr, f.offset), unsafe.Add(b.ptr, f.offset)
		if t.form == reflect.Pointer {
			t, p, q = t.elem, *(*unsafe.Pointer)(p), *(*unsafe.Pointer)(q)
		}
		if t.twins(p, q) {
			return first, first
		}
	}
	return first, f.Get(b)
}

// Inline reports whether the field holds its value directly, not through a
// pointer or an interface, so that it cannot tell unset from zero.
func (f *Field) Inline() bool { return f != nil && f.inline }

// Zero returns what an inline field holds when it is not set.
func (f *Field) Zero() Value { return f.zero() }

func zeroOf(t *goType, quoted bool) Value {
	if quoted {
		return quote(reflect.Zero(t.rtype))
	}
	return t.read(reflect.New(t.rtype).UnsafePointer(), 0)
}

// Basic reports whether the field is inline, and unset exactly when it holds
// false, 0, "" or a struct of unset fields.
func (f *Field) Basic() bool { return f != nil && f.basic }

func (f *Field) getWithOptions(p unsafe.Pointer) Value {
	for _, offset := range f.via {
		if p = *(*unsafe.Pointer)(unsafe.Add(p, offset)); p == nil {
			return Value{}
		}
	}
	p = unsafe.Add(p, f.offset)
	if f.empty.holds(p) {
		return Value{}
	}
	if f.isZero != nil {
		if zero, err := f.callIsZero(p); err != nil {
			return Fail(fmt.Errorf("%v: %w: IsZero: %w", f.typ.rtype, ErrMarshal, err))
		} else if zero {
			return Value{}
		}
	}
	v := f.typ.read(p, 0)
	if f.quoted && v.IsScalar() {
		return quote(f.typ.at(p))
	}
	return v
}

func (f *Field) callIsZero(p unsafe.Pointer) (zero bool, err error) {
	defer Recover(&err)
	return f.isZero(p), nil
}

// quote applies the ",string" option to a scalar.
func quote(v reflect.Value) Value {
	if s := reflect.Indirect(v); s.Kind() == reflect.String && !utf8.ValidString(s.String()) {
		return Fail(fmt.Errorf("a string that is not UTF-8, with the option \",string\": %w", ErrUnsupported))
	}
	text, err := json.Marshal(v.Interface())
	if err != nil {
		return Fail(fmt.Errorf("%w: %w", ErrUnsupported, err))
	}
	return Text(string(text))
}

// emptiness is how to test a type for "omitempty".
type emptiness uint8

const (
	neverEmpty   emptiness = iota
	emptyPointer           // the first word is nil
	emptyLength            // the second word is 0
	emptyByte
	emptyInt16
	emptyInt32
	emptyInt64
	emptyFloat32
	emptyFloat64
	emptyMap
	alwaysEmpty
)

func emptinessOf(t reflect.Type) emptiness {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer, kind == reflect.Interface:
		return emptyPointer
	case kind == reflect.String, kind == reflect.Slice:
		return emptyLength
	case kind == reflect.Map:
		return emptyMap
	case kind == reflect.Array && t.Len() == 0:
		return alwaysEmpty
	case kind == reflect.Float32:
		return emptyFloat32
	case kind == reflect.Float64:
		return emptyFloat64
	case kind <= reflect.Uintptr:
		return map[uintptr]emptiness{1: emptyByte, 2: emptyInt16, 4: emptyInt32, 8: emptyInt64}[t.Size()]
	}
	return neverEmpty
}

func (e emptiness) holds(p unsafe.Pointer) bool {
	switch e {
	case neverEmpty:
		return false
	case emptyPointer:
		return *(*unsafe.Pointer)(p) == nil
	case emptyLength:
		return len(*(*string)(p)) == 0
	case emptyByte:
		return *(*byte)(p) == 0
	case emptyInt16:
		return *(*int16)(p) == 0
	case emptyInt32:
		return *(*int32)(p) == 0
	case emptyInt64:
		return *(*int64)(p) == 0
	case emptyFloat32:
		return *(*float32)(p) == 0
	case emptyFloat64:
		return *(*float64)(p) == 0
	case emptyMap:
		return len(*(*map[string]any)(p)) == 0 // all maps keep their length in one place
	}
	return true
}

type zeroer interface{ IsZero() bool }

// zeroTest returns the test for "omitzero".
func zeroTest(t *goType) func(unsafe.Pointer) bool {
	zeroerType := reflect.TypeFor[zeroer]()
	switch {
	case reflect.PointerTo(t.rtype).Implements(zeroerType):
		methods := wordsOf(reflect.Zero(reflect.PointerTo(t.rtype)).Interface().(zeroer)).typ
		return func(p unsafe.Pointer) bool { return interfaceOf[zeroer](methods, p).IsZero() }
	case t.rtype.Implements(zeroerType): // a pointer or an interface
		return func(p unsafe.Pointer) bool {
			held := t.at(p).Interface()
			v := reflect.ValueOf(held)
			return held == nil || v.Kind() == reflect.Pointer && v.IsNil() || held.(zeroer).IsZero()
		}
	}
	return func(p unsafe.Pointer) bool { return t.at(p).IsZero() }
}
