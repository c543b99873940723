package convert

import (
	"cmp"
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// A layout is what must be known of a Go type to convert its values.
type layout struct {
	// needsJSON says that the type writes itself, or uses a feature of encoding/json that API types seldom do.
	needsJSON bool
	fields    []field
	// elem is lazy, as a field's layout is, since a type may contain itself.
	elem func() *layout
}

type field struct {
	name      string
	index     []int
	omitEmpty bool
	isZero    func(reflect.Value) bool // for omitzero
	layout    func() *layout
}

func (f *field) omits(v reflect.Value) bool {
	if f.isZero != nil && f.isZero(v) {
		return true
	}
	switch v.Kind() {
	case reflect.Struct:
		return false
	case reflect.Pointer:
		return v.IsNil() // null, if it is not omitted
	case reflect.String, reflect.Slice, reflect.Map, reflect.Array:
		return f.omitEmpty && v.Len() == 0
	}
	return f.omitEmpty && v.IsZero()
}

var layouts sync.Map // of *layout, by reflect.Type

func layoutOf(t reflect.Type) *layout {
	l, ok := layouts.Load(t)
	if !ok {
		l, _ = layouts.LoadOrStore(t, newLayout(t))
	}
	return l.(*layout)
}

func lazyLayout(t reflect.Type) func() *layout {
	return sync.OnceValue(func() *layout { return layoutOf(t) })
}

func newLayout(t reflect.Type) *layout {
	pointer := reflect.PointerTo(t)
	l := &layout{needsJSON: pointer.Implements(reflect.TypeFor[json.Marshaler]()) || pointer.Implements(reflect.TypeFor[encoding.TextMarshaler]())}
	switch t.Kind() {
	case reflect.Map:
		l.needsJSON, l.elem = l.needsJSON || t.Key().Kind() != reflect.String, lazyLayout(t.Elem())
	case reflect.Pointer, reflect.Slice:
		l.elem = lazyLayout(t.Elem())
	case reflect.Struct:
		l.needsJSON = l.needsJSON || !l.addFields(t, nil)
	}
	return l
}

// addFields reports false for a struct that is best left to encoding/json.
func (l *layout) addFields(t reflect.Type, at []int) bool {
	for i := range t.NumField() {
		f, index := t.Field(i), append(slices.Clip(at), i)
		tag := f.Tag.Get("json")
		options := strings.Split(tag, ",")
		name := cmp.Or(options[0], f.Name)
		switch {
		case tag == "-" || !f.IsExported() && !f.Anonymous:
		case !f.IsExported(), slices.Contains(options[1:], "string"), slices.ContainsFunc(l.fields, func(other field) bool { return other.name == name }):
			return false
		case f.Anonymous && options[0] == "":
			if f.Type.Kind() != reflect.Struct || !l.addFields(f.Type, index) {
				return false
			}
		default:
			added := field{name: name, index: index, omitEmpty: slices.Contains(options[1:], "omitempty"), layout: lazyLayout(f.Type)}
			if slices.Contains(options[1:], "omitzero") {
				added.isZero = zeroTest(f.Type)
			}
			l.fields = append(l.fields, added)
		}
	}
	return true
}

func zeroTest(t reflect.Type) func(reflect.Value) bool {
	type zeroer interface{ IsZero() bool }
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[zeroer]()):
		return func(v reflect.Value) bool { return v.Addr().Interface().(zeroer).IsZero() }
	case t.Implements(reflect.TypeFor[zeroer]()):
		return func(v reflect.Value) bool { return v.IsZero() || v.Interface().(zeroer).IsZero() }
	}
	return reflect.Value.IsZero
}
