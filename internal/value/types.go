package value

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// form says how a type is read. Most forms are a reflect.Kind.
type form = reflect.Kind

const (
	formBytes form = iota + 32
	formNumber
	formAny
	formJSON
	formText
	formTextInterface
	formInvalid
)

// A goType is a Go type compiled for reading.
type goType struct {
	form        form
	size        uintptr
	rtype       reflect.Type
	elem        *goType // of a pointer, slice, array or map
	length      int     // of an array
	fields      []Field // of a struct, by name
	batches     []Batch // the same fields
	mapping     mapping // of a map
	inWord      bool    // an interface holds the value itself, not a pointer to it
	transparent bool    // values that are == are alike in every way

	typeWord unsafe.Pointer // the first word of an any that holds this type
	methods  unsafe.Pointer // the first word of a marshaler interface that holds a pointer to this type
	invalid  Value          // why the type cannot be read
}

// words is the layout of an interface.
type words struct{ typ, data unsafe.Pointer }

func wordsOf[I any](i I) words { return *(*words)(unsafe.Pointer(&i)) }

func interfaceOf[I any](typ, data unsafe.Pointer) I {
	w := words{typ, data}
	return *(*I)(unsafe.Pointer(&w))
}

// typeKey includes addressability, because encoding/json calls a method with a
// pointer receiver only on an addressable value.
type typeKey struct {
	rtype       reflect.Type
	addressable bool
}

var (
	compiling sync.Mutex
	compiled  = map[typeKey]*goType{}

	// dynamic holds the finished types of values met in interfaces; recent is a
	// direct-mapped cache in front of it.
	dynamic sync.Map
	recent  [256]atomic.Pointer[goType]

	anyMap, anyItem *goType
)

func init() {
	anyMap, anyItem = dynamicType(map[string]any(nil)), dynamicType([]any(nil)).elem
}

var (
	jsonMarshalerType = reflect.TypeFor[json.Marshaler]()
	textMarshalerType = reflect.TypeFor[encoding.TextMarshaler]()
)

func dynamicType(v any) *goType {
	word := wordsOf(v).typ
	slot := &recent[uintptr(word)>>5%uintptr(len(recent))]
	if t := slot.Load(); t != nil && t.typeWord == word {
		return t
	}
	rtype := reflect.TypeOf(v)
	found, ok := dynamic.Load(rtype)
	if !ok {
		compiling.Lock()
		found = compile(rtype, false)
		compiling.Unlock()
		dynamic.Store(rtype, found)
	}
	t := found.(*goType)
	slot.Store(t)
	return t
}

// compile must be called with compiling held.
func compile(rtype reflect.Type, addressable bool) *goType {
	key := typeKey{rtype, addressable}
	if t, ok := compiled[key]; ok {
		return t
	}
	t := &goType{form: rtype.Kind(), size: rtype.Size(), rtype: rtype}
	compiled[key] = t // before its parts, which may lead back to it
	zero := wordsOf(reflect.Zero(rtype).Interface())
	t.typeWord, t.inWord = zero.typ, zero.data == nil
	if t.compileMarshaler(addressable) {
		t.transparent = !t.inWord && isTransparent(rtype)
		return t
	}

	switch rtype.Kind() {
	case reflect.String:
		if rtype == reflect.TypeFor[json.Number]() {
			t.form = formNumber
		}
	case reflect.Interface:
		if rtype.NumMethod() == 0 {
			t.form = formAny
		}
	case reflect.Pointer:
		t.elem = compile(rtype.Elem(), true)
	case reflect.Slice:
		if t.elem = compile(rtype.Elem(), true); t.elem.form == reflect.Uint8 {
			t.form = formBytes
		}
	case reflect.Array:
		t.elem, t.length = compile(rtype.Elem(), addressable), rtype.Len()
	case reflect.Map:
		t.compileMap()
	case reflect.Struct:
		t.compileStruct(addressable)
	case reflect.Func, reflect.Chan, reflect.Complex64, reflect.Complex128, reflect.UnsafePointer:
		t.refuse(fmt.Errorf("%v: %w; tag the field `json:\"-\"` or ignore its path", rtype, ErrUnsupported))
	}
	return t
}

func (t *goType) refuse(err error) { t.form, t.invalid = formInvalid, Fail(err) }

// compileMarshaler reports whether encoding/json would ask t to write itself.
func (t *goType) compileMarshaler(addressable bool) bool {
	switch t.form {
	case reflect.Pointer:
		return false // what it leads to decides
	case reflect.Interface: // so does what it holds, unless it names the method to call
		if !t.rtype.Implements(textMarshalerType) || t.rtype.Implements(jsonMarshalerType) {
			return false
		}
		t.form = formTextInterface
		return true
	}
	receiver := t.rtype
	if addressable {
		receiver = reflect.PointerTo(receiver)
	}
	pointer := reflect.Zero(reflect.PointerTo(t.rtype)).Interface()
	switch {
	case receiver.Implements(jsonMarshalerType):
		t.form, t.methods = formJSON, wordsOf(pointer.(json.Marshaler)).typ
	case receiver.Implements(textMarshalerType):
		t.form, t.methods = formText, wordsOf(pointer.(encoding.TextMarshaler)).typ
	default:
		return false
	}
	return true
}

// at returns the value of type t at p, for the paths that need reflection.
func (t *goType) at(p unsafe.Pointer) reflect.Value { return reflect.NewAt(t.rtype, p).Elem() }
