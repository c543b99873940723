package diff

import (
	"bytes"
	"encoding/base64"
	"slices"

	"github.com/reconplan/reconplan/internal/value"
)

// The tags of the canonical form. Digests of it are stored on users' objects,
// so nothing that this file writes can ever change. docs/digests.md specifies it.
const (
	tagNull    = 'n'
	tagFalse   = 'f'
	tagTrue    = 't'
	tagInt     = 'i'
	tagDecimal = 'd'
	tagString  = 's'
	tagList    = '['
	tagObject  = '{'
	tagEnd     = 0
)

// AppendCanonical appends the canonical form of v: the bytes that package hash
// digests. Deferred paths aside, two values of the same types have the same
// form exactly when an exact comparison finds nothing.
func (internals) AppendCanonical(r *Rules, dst []byte, v any) ([]byte, error) {
	return r.appendCanonical(dst, value.Of(v))
}

func (r *Rules) appendCanonical(dst []byte, v value.Value) ([]byte, error) {
	w := newWalker()
	defer w.release()
	own := w.buf
	w.buf = dst
	f := w.encodeItem(v, r.top())
	out := w.buf
	w.buf = own
	if f != nil {
		return dst, r.explain(f)
	}
	return out, nil
}

// encodeItem encodes a value that has a place whatever it holds.
func (w *walker) encodeItem(v value.Value, n *node) *fault {
	if n != nil {
		if w.omits(v, n) {
			v = value.Value{}
		} else if v.Kind() == value.Null {
			v = n.fallback
		}
		v = n.normal(v)
	}
	return w.encode(v, n)
}

// omits reports whether the rules leave v out.
func (w *walker) omits(v value.Value, n *node) bool {
	return n.has(skipped) ||
		n.has(deferred) && !w.withDeferred && (v.IsScalar() || !n.hasBeneath(immediate))
}

func (w *walker) encode(v value.Value, n *node) *fault {
	switch v.Kind() {
	case value.String:
		w.putString(v.Text())
	case value.Int:
		w.buf = append(w.buf, tagInt)
		w.putUnsigned(uint64(v.Int()<<1 ^ v.Int()>>63))
	case value.Struct, value.Map, value.List:
		return w.encodeContainer(v, n)
	case value.Bool:
		if v.Bool() {
			w.buf = append(w.buf, tagTrue)
		} else {
			w.buf = append(w.buf, tagFalse)
		}
	case value.Null:
		w.buf = append(w.buf, tagNull)
	case value.Float, value.Decimal:
		w.buf = append(v.AppendDecimal(append(w.buf, tagDecimal)), tagEnd)
	case value.Bytes:
		w.buf = append(w.buf, tagString)
		w.putSize(base64.StdEncoding.EncodedLen(len(v.Bytes())))
		w.buf = base64.StdEncoding.AppendEncode(w.buf, v.Bytes())
	default:
		return unreadable(v)
	}
	return nil
}

// The put methods append to w.buf in place, which spares a write barrier.

func (w *walker) putSize(n int) { w.putUnsigned(uint64(n)) }

func (w *walker) putUnsigned(n uint64) {
	for ; n >= 0x80; n >>= 7 {
		w.buf = append(w.buf, byte(n)|0x80)
	}
	w.buf = append(w.buf, byte(n))
}

func (w *walker) putString(s string) {
	w.buf = append(w.buf, tagString)
	w.putSize(len(s))
	w.buf = append(w.buf, s...)
}

// putName writes the length plus one, so that no name starts like tagEnd.
func (w *walker) putName(name string) {
	w.putSize(len(name) + 1)
	w.buf = append(w.buf, name...)
}

func (w *walker) encodeContainer(v value.Value, n *node) *fault {
	if !n.has(keyed|unordered) && !n.hasBeneath(shaping) {
		n = nil
	}
	f := w.enter()
	switch {
	case f != nil:
	case v.Kind() == value.List:
		f = w.encodeList(v, n)
	case v.Kind() == value.Struct && n == nil && !w.withZeros:
		f = w.encodePlainStruct(v)
	case v.Kind() == value.Struct:
		f = w.encodeStruct(v, n)
	case n == nil && v.StringMap() != nil && len(v.StringMap()) <= fewStrings:
		w.encodeStrings(v.StringMap())
	default:
		f = w.encodeMap(v, n)
	}
	w.buf = append(w.buf, tagEnd)
	w.depth--
	return f
}

func (w *walker) encodeStruct(v value.Value, n *node) *fault {
	w.buf = append(w.buf, tagObject)
	batches := v.Batches()
	for i := range batches {
		batch := &batches[i]
		for set := batch.Present(v); set != 0; set = set.Rest() {
			field := batch.First(set)
			switch child := n.member(field.Name); {
			case field.IsString() && !child.has(shaping) && !w.withZeros: // a short cut, for most fields
				if s := field.String(v); s != "" {
					w.putStringField(field, s)
				}
			case child.has(skipped): // without calling its marshaler
			default:
				if f := w.encodeMember(field.Name, field.Get(v), field, child); f != nil {
					return f.in(v, Step{Name: field.Name})
				}
			}
		}
	}
	return nil
}

func (w *walker) encodeMap(v value.Value, n *node) *fault {
	w.buf = append(w.buf, tagObject)
	mark := w.Mark()
	members, f := w.members(v)
	for i := range members {
		m := &members[i]
		if f := w.encodeMember(m.Name, m.Value, nil, n.member(m.Name)); f != nil {
			return f.in(v, Step{Name: m.Name})
		}
	}
	w.Release(mark)
	return f
}

// encodeMember writes a name and a value, unless the value is as good as absent.
func (w *walker) encodeMember(name string, v value.Value, field *value.Field, n *node) *fault {
	if v.Kind() == value.Null {
		return nil
	}
	if n != nil {
		if w.omits(v, n) {
			return nil
		}
		if v = n.normal(v); v.Kind() == value.Null {
			return nil
		}
	}
	start := len(w.buf)
	w.putName(name)
	body := len(w.buf)
	var f *fault
	if v.IsObject() {
		f = w.encodeContainer(v, n)
	} else {
		f = w.encode(v, n)
	}
	if f == nil && (n != nil || field.Inline()) && w.vacant(v, body, field, n) {
		w.buf = w.buf[:start]
	}
	return f
}

// vacant reports whether v, just encoded at buf[body:], says no more than its
// absence would.
func (w *walker) vacant(v value.Value, body int, field *value.Field, n *node) bool {
	empty := v.IsObject() && len(w.buf) == body+2
	switch {
	case n.has(defaulted):
		return w.encodesLike(n.fallback, body, n)
	case v.IsObject() && n.hasBeneath(skipped|defaulted|deferred):
		return empty // it may have held only what the rules leave out
	case !field.Inline(), w.withZeros:
		return false
	case field.Basic() && n.reach()&(defaulted|normalized) == 0:
		return v.IsZeroScalar() || empty && v.Kind() == value.Struct
	}
	return w.encodesLike(field.Zero(), body, n)
}

// encodesLike reports whether v has the form at buf[body:].
func (w *walker) encodesLike(v value.Value, body int, n *node) bool {
	end, mark := len(w.buf), w.Mark()
	same := w.encode(n.normal(v), n) == nil && bytes.Equal(w.buf[body:end], w.buf[end:])
	w.buf = w.buf[:end]
	w.Release(mark)
	return same
}

func (w *walker) encodeList(v value.Value, n *node) *fault {
	w.buf = append(w.buf, tagList)
	if n.has(keyed | unordered) {
		return w.encodeSorted(v, n)
	}
	if n == nil && !w.withZeros {
		return w.encodePlainItems(v)
	}
	for i := range v.Len() {
		if f := w.encodeItem(v.Item(i), n.items()); f != nil {
			return f.in(v, Step{Item: true, Index: i})
		}
	}
	return nil
}

// encodeSorted writes items in the order of their keys, or else of their forms.
func (w *walker) encodeSorted(v value.Value, n *node) *fault {
	type item struct{ rank, form span }
	var few [16]item
	items, base := few[:0], len(w.buf)
	for i := range v.Len() {
		start, part := len(w.buf), v.Item(i)
		f := w.encodeKey(part, n)
		body := len(w.buf)
		if f == nil {
			f = w.encodeItem(part, n.items())
		}
		if f != nil {
			return f.in(v, Step{Item: true, Index: i})
		}
		it := item{rank: span{start, body}, form: span{body, len(w.buf)}}
		if !n.has(keyed) {
			it.rank = it.form
		}
		items = append(items, it)
	}
	buf := w.buf
	slices.SortFunc(items, func(a, b item) int {
		if order := bytes.Compare(a.rank.in(buf), b.rank.in(buf)); order != 0 {
			return order
		}
		return a.form.start - b.form.start
	})
	for _, it := range items {
		w.buf = append(w.buf, it.form.in(buf)...)
	}
	w.buf = append(w.buf[:base], w.buf[len(buf):]...)
	return nil
}

// encodeKey writes the key of an item of the list at n, if that is keyed.
func (w *walker) encodeKey(item value.Value, n *node) *fault {
	if !n.has(keyed) {
		return nil
	}
	defer w.Release(w.Mark())
	defer func(was bool) { w.withDeferred = was }(w.withDeferred)
	w.withDeferred = true // a key tells items apart, whatever a change of it costs
	if item.Kind() == value.Null && n.item.has(defaulted) {
		item = n.item.fallback
	}
	members, f := w.members(n.item.normal(item))
	for _, name := range n.keys {
		m, child := find(members, name), n.item.member(name)
		if m.Value.IsZeroScalar() && !child.has(defaulted|normalized) {
			m.Value = value.Value{} // a struct cannot tell zero from missing
		}
		if f := w.encodeItem(m.Value, child); f != nil {
			return f.in(item, Step{Name: name})
		}
	}
	return f
}

func find(members []value.Member, name string) value.Member {
	for _, m := range members {
		if m.Name == name {
			return m
		}
	}
	return value.Member{}
}
