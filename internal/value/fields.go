package value

import (
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// A candidate is a struct field, perhaps of an embedded struct, that competes
// for a JSON name.
type candidate struct {
	reflect.StructField
	options     []string
	tagged      bool
	depth       int
	addressable bool
	via         []uintptr // offsets of the embedded pointers on the way
	offset      uintptr   // from the last of them
}

func (t *goType) compileStruct(addressable bool) {
	byName, hidden := candidates(t.rtype, addressable)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if c, ok := dominant(byName[name]); ok {
			t.fields = append(t.fields, newField(name, c))
		}
	}
	for fields := range slices.Chunk(t.fields, 64) {
		t.batches = append(t.batches, newBatch(fields))
	}
	switch {
	case !hidden:
		return
	case hasLaterMarshaler(t.rtype):
		t.refuse(fmt.Errorf("%v writes its unexported fields with MarshalJSONTo or AppendText alone, so %w; give it a MarshalJSON method", t.rtype, ErrOpaque))
		return
	case len(byName) > 0:
		return
	}
	remedy := "give it a MarshalJSON method, or ignore its path"
	if p := reflect.PointerTo(t.rtype); p.Implements(jsonMarshalerType) || p.Implements(textMarshalerType) {
		remedy = "its marshaler needs a pointer, so pass the value by pointer"
	}
	t.refuse(fmt.Errorf("%v has only unexported fields, so %w; %s", t.rtype, ErrOpaque, remedy))
}

// hasLaterMarshaler reports whether a type has only such a marshaler as
// encoding/json calls from Go 1.27 on.
func hasLaterMarshaler(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	_, streams := p.MethodByName("MarshalJSONTo")
	return (streams || p.Implements(reflect.TypeFor[encoding.TextAppender]())) && !p.Implements(jsonMarshalerType) && !p.Implements(textMarshalerType)
}

// candidates lists the fields of a struct and of those that it embeds, the
// shallowest first, and reports whether it passed over unexported state.
func candidates(root reflect.Type, addressable bool) (byName map[string][]candidate, hidden bool) {
	byName = map[string][]candidate{}
	visited := map[reflect.Type]bool{}
	level := []candidate{{StructField: reflect.StructField{Type: root}, addressable: addressable}}
	for len(level) > 0 {
		copies := map[reflect.Type]int{}
		for _, parent := range level {
			copies[parent.Type]++
		}
		var deeper []candidate
		for _, parent := range level {
			if visited[parent.Type] {
				continue
			}
			visited[parent.Type] = true
			for f := range parent.Type.Fields() {
				c, name := parent.child(f)
				embedsStruct := f.Anonymous && indirect(f.Type).Kind() == reflect.Struct
				switch {
				case f.Tag.Get("json") == "-":
				case !f.IsExported() && !embedsStruct:
					hidden = hidden || f.Name != "_" && f.Type.Size() > 0
				case embedsStruct && !c.tagged:
					deeper = append(deeper, c.entered())
				default:
					// A struct embedded twice at one depth conflicts with itself.
					byName[name] = append(byName[name], slices.Repeat([]candidate{c}, copies[parent.Type])...)
				}
			}
		}
		level = deeper
	}
	return byName, hidden
}

func (c candidate) child(f reflect.StructField) (_ candidate, name string) {
	parts := strings.Split(f.Tag.Get("json"), ",")
	c.StructField, c.options, c.tagged = f, parts[1:], isJSONName(parts[0])
	c.depth++
	c.offset += f.Offset
	if c.tagged {
		return c, parts[0]
	}
	return c, f.Name
}

// entered steps through an embedded pointer.
func (c candidate) entered() candidate {
	if c.Type.Kind() == reflect.Pointer {
		c.via = append(slices.Clip(c.via), c.offset)
		c.Type, c.offset, c.addressable = c.Type.Elem(), 0, true
	}
	return c
}

// dominant picks the only shallowest candidate, or the only tagged one of them.
func dominant(rivals []candidate) (candidate, bool) {
	depth := rivals[0].depth
	rivals = slices.DeleteFunc(rivals, func(c candidate) bool { return c.depth > depth })
	if slices.ContainsFunc(rivals, func(c candidate) bool { return c.tagged }) {
		rivals = slices.DeleteFunc(rivals, func(c candidate) bool { return !c.tagged })
	}
	return rivals[0], len(rivals) == 1
}

func isJSONName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("!#$%&()*+-./:;<=>?@[]^_{|}~ ", r)
	})
}

func indirect(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer && t.Name() == "" {
		return t.Elem()
	}
	return t
}

func newField(name string, c candidate) Field {
	t := compile(c.Type, c.addressable)
	f := Field{Name: name, typ: t, via: c.via, offset: c.offset}
	copy(f.Padded[:], name)
	kind := c.Type.Kind()
	f.inline = kind != reflect.Pointer && kind != reflect.Interface
	if slices.Contains(c.options, "omitempty") {
		f.empty = emptinessOf(c.Type)
	} else if kind == reflect.Pointer {
		f.empty = emptyPointer // null, and so as good as omitted
	}
	if slices.Contains(c.options, "omitzero") {
		f.isZero = zeroTest(t)
	}
	if slices.Contains(c.options, "string") {
		form := compile(indirect(c.Type), c.addressable || !f.inline).form
		f.quoted = form >= reflect.Bool && form <= reflect.Float64 || form == reflect.String || form == formNumber
	}
	f.zero = sync.OnceValue(func() Value { return zeroOf(t, f.quoted) })
	f.plain = f.via == nil && f.isZero == nil && !f.quoted
	f.basic = f.inline && !f.quoted && !slices.Contains([]form{formJSON, formText, formBytes, reflect.Array}, t.form)
	f.isString = f.plain && t.form == reflect.String
	return f
}
