package value

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// mapping says how the entries of a map type are read.
type mapping uint8

const (
	mapByReflection mapping = iota
	mapOfAny
	mapOfStrings
)

func (t *goType) compileMap() {
	key := t.rtype.Key()
	t.elem = compile(t.rtype.Elem(), false)
	switch kind := key.Kind(); {
	case t.rtype.ConvertibleTo(reflect.TypeFor[map[string]any]()):
		t.mapping = mapOfAny
	case t.rtype.ConvertibleTo(reflect.TypeFor[map[string]string]()):
		t.mapping = mapOfStrings
	case kind == reflect.String, kind >= reflect.Int && kind <= reflect.Uintptr, key.Implements(textMarshalerType):
	default:
		t.refuse(fmt.Errorf("%v: %w; map keys must be strings, integers or text marshalers", t.rtype, ErrUnsupported))
	}
}

// AnyMap returns a Map that is a map[string]any, or nil.
func (v Value) AnyMap() map[string]any {
	if v.kind != Map || v.typ.mapping != mapOfAny {
		return nil
	}
	return *(*map[string]any)(unsafe.Pointer(&v.ptr))
}

// StringMap returns a Map that is a map[string]string, or nil.
func (v Value) StringMap() map[string]string {
	if v.kind != Map || v.typ.mapping != mapOfStrings {
		return nil
	}
	return *(*map[string]string)(unsafe.Pointer(&v.ptr))
}

// A Member is one named part of an object, and never null.
type Member struct {
	Name  string
	Value Value
	Field *Field // nil in a map
}

// A Reader lists the members of objects, reusing its memory. The values that it
// returns are valid until Reset.
type Reader struct {
	// Paired says that maps come in pairs with much the same entries, so that it
	// pays to remember what their marshalers wrote.
	Paired bool

	stack  []Member
	peak   int
	arenas map[*goType]*arena
	used   []*arena
}

// Mark returns a position to Release to.
func (r *Reader) Mark() int { return len(r.stack) }

// Release ends the life of the lists returned since mark.
func (r *Reader) Release(mark int) { r.stack = r.stack[:mark] }

// Reset drops every reference to the caller's values.
func (r *Reader) Reset() {
	clear(r.stack[:r.peak])
	r.stack, r.peak, r.Paired = r.stack[:0], 0, false
	for _, a := range r.used {
		a.reset()
	}
	r.used = r.used[:0]
}

// Members returns the members of v sorted by name, or none if v is no object.
func (r *Reader) Members(v Value) ([]Member, error) {
	var err error
	start := len(r.stack)
	switch {
	case v.kind == Struct:
		for i := range v.typ.fields {
			f := &v.typ.fields[i]
			r.push(f.Name, f.Get(v), f)
		}
	case v.kind != Map:
	case v.typ.mapping == mapOfAny:
		for name, entry := range v.AnyMap() {
			r.push(name, of(entry, 0), nil)
		}
	case v.typ.mapping == mapOfStrings:
		for name, entry := range v.StringMap() {
			r.push(name, Text(entry), nil)
		}
	default:
		err = r.pushEntries(v)
	}
	r.peak = max(r.peak, len(r.stack))
	members := r.stack[start:]
	if v.kind != Map || err != nil {
		return members, err
	}
	sortByName(members)
	if v.typ.mapping == mapByReflection {
		for i := 1; i < len(members); i++ {
			if members[i-1].Name == members[i].Name {
				return nil, fmt.Errorf("%v: %w: two keys have the same text", v.typ.rtype, ErrMarshal)
			}
		}
	}
	return members, nil
}

func (r *Reader) push(name string, v Value, f *Field) {
	if v.kind != Null {
		r.stack = append(r.stack, Member{name, v, f})
	}
}

func sortByName(members []Member) {
	if len(members) > 12 {
		slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
		return
	}
	for i := 1; i < len(members); i++ {
		m, j := members[i], i
		for ; j > 0 && less(m.Name, members[j-1].Name); j-- {
			members[j] = members[j-1]
		}
		members[j] = m
	}
}

// less is a < b, but most names differ in their first byte.
func less(a, b string) bool {
	if a != "" && b != "" && a[0] != b[0] {
		return a[0] < b[0]
	}
	return a < b
}

func (r *Reader) pushEntries(v Value) error {
	a := r.arena(v.typ)
	var entries reflect.MapIter
	m := reflect.ValueOf(interfaceOf[any](v.typ.typeWord, v.ptr))
	entries.Reset(m)
	for left := m.Len(); left > 0 && entries.Next(); left-- { // sooner than the iterator finds the end
		a.key.SetIterKey(&entries)
		name, err := keyName(a.key)
		if err != nil {
			return fmt.Errorf("a key of %v: %w: %w", v.typ.rtype, ErrMarshal, err)
		}
		copied := a.next()
		copied.SetIterValue(&entries)
		switch t, p := v.typ.elem, unsafe.Pointer(copied.UnsafeAddr()); {
		case t.form != formJSON && t.form != formText:
			r.push(name, t.read(p, 0), nil)
		case r.Paired:
			r.push(name, a.marshalOnce(t, name, p), nil)
		default:
			r.push(name, t.marshal(p, &a.texts), nil)
		}
	}
	return nil
}

func keyName(key reflect.Value) (name string, err error) {
	switch {
	case key.Kind() == reflect.String:
		return key.String(), nil
	case key.Type().Implements(textMarshalerType):
		return marshalText(key)
	case key.CanInt():
		return strconv.FormatInt(key.Int(), 10), nil
	}
	return strconv.FormatUint(key.Uint(), 10), nil
}

// An arena gives addresses to the entries of one map type, which have none.
type arena struct {
	typ     *goType
	key     reflect.Value
	entries reflect.Value // a slice
	n       int
	inUse   bool

	texts  []byte       // what its entries wrote for themselves
	recent [4]marshaled // a ring
}

// marshaled is what the map entry at an address wrote for itself.
type marshaled struct {
	name string
	at   unsafe.Pointer
	view Value
}

// marshalOnce spares a marshaler the second call for an entry that was just met
// in another map.
func (a *arena) marshalOnce(t *goType, name string, p unsafe.Pointer) Value {
	for i := range a.recent {
		if m := &a.recent[i]; m.name == name && t.twins(m.at, p) {
			return m.view
		}
	}
	v := t.marshal(p, &a.texts)
	a.recent[a.n%len(a.recent)] = marshaled{name, p, v}
	return v
}

func (r *Reader) arena(t *goType) *arena {
	if n := len(r.used); n > 0 && r.used[n-1].typ == t {
		return r.used[n-1]
	}
	a := r.arenas[t]
	if a == nil {
		if r.arenas == nil {
			r.arenas = map[*goType]*arena{}
		}
		a = &arena{
			typ:     t,
			key:     reflect.New(t.rtype.Key()).Elem(),
			entries: reflect.MakeSlice(reflect.SliceOf(t.elem.rtype), 8, 8),
		}
		r.arenas[t] = a
	}
	if !a.inUse {
		a.inUse, r.used = true, append(r.used, a)
	}
	return a
}

func (a *arena) next() reflect.Value {
	if a.n == a.entries.Len() { // values in the full block keep it alive
		a.entries, a.n = reflect.MakeSlice(a.entries.Type(), 2*a.n, 2*a.n), 0
	}
	a.n++
	return a.entries.Index(a.n - 1)
}

func (a *arena) reset() {
	if a.texts = a.texts[:0]; a.entries.Len() <= 2*a.n+8 {
		a.entries.Clear()
	} else {
		a.entries.Slice(0, a.n).Clear()
	}
	a.key.SetZero()
	a.recent = [len(a.recent)]marshaled{}
	a.n, a.inUse = 0, false
}
