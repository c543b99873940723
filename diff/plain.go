package diff

import "github.com/reconplan/reconplan/internal/value"

// This file has short cuts to the canonical form, for values that no rule shapes.

func (w *walker) encodePlainStruct(v value.Value) *fault {
	w.buf = append(w.buf, tagObject)
	batches := v.Batches()
	for i := range batches {
		batch := &batches[i]
		for set := batch.Present(v); set != 0; set = set.Rest() {
			field := batch.First(set)
			if field.IsString() {
				if s := field.String(v); s != "" {
					w.putStringField(field, s)
				}
			} else if member := field.Get(v); member.Kind() != value.Null {
				if f := w.encodePlainField(field, member); f != nil {
					return f.in(v, Step{Name: field.Name})
				}
			}
		}
	}
	return nil
}

// encodePlainField is encodeMember.
func (w *walker) encodePlainField(field *value.Field, v value.Value) *fault {
	switch custom := field.Inline() && !field.Basic(); {
	case custom && !v.IsScalar():
		return w.encodeMember(field.Name, v, field, nil)
	case custom && value.EqualScalars(v, field.Zero()), field.Basic() && v.IsZeroScalar():
		return nil
	}
	start := len(w.buf)
	w.putFieldName(field)
	if v.Kind() != value.Struct || w.depth >= value.MaxDepth {
		return w.encode(v, nil)
	}
	body := len(w.buf)
	w.depth++
	f := w.encodePlainStruct(v)
	w.depth--
	if w.buf = append(w.buf, tagEnd); field.Inline() && len(w.buf) == body+2 {
		w.buf = w.buf[:start]
	}
	return f
}

func (w *walker) encodePlainItems(list value.Value) *fault {
	for i := range list.Len() {
		var f *fault
		if item := list.Item(i); item.Kind() != value.Struct || w.depth >= value.MaxDepth {
			f = w.encode(item, nil)
		} else {
			w.depth++
			f = w.encodePlainStruct(item)
			w.depth--
			w.buf = append(w.buf, tagEnd)
		}
		if f != nil {
			return f.in(list, Step{Item: true, Index: i})
		}
	}
	return nil
}

// putFieldName is putName, with a copy of fixed size, which needs no call.
func (w *walker) putFieldName(field *value.Field) {
	const size = len(field.Padded)
	start := len(w.buf)
	if len(field.Name) > size || cap(w.buf)-start <= size {
		w.putName(field.Name)
		return
	}
	room := w.buf[start : start+1+size]
	room[0] = byte(len(field.Name) + 1)
	*(*[size]byte)(room[1:]) = field.Padded
	w.buf = w.buf[:start+1+len(field.Name)]
}

// putStringField is putFieldName and putString, with one check for room.
func (w *walker) putStringField(field *value.Field, s string) {
	const size, short = len(field.Padded), 0x7f
	start, name := len(w.buf), len(field.Name)
	if name > size || len(s) > short || cap(w.buf)-start < size+short+3 {
		w.putName(field.Name)
		w.putString(s)
		return
	}
	room := (*[size + short + 3]byte)(w.buf[start:cap(w.buf)])
	room[0] = byte(name + 1)
	*(*[size]byte)(room[1:]) = field.Padded
	room[name+1], room[name+2] = tagString, byte(len(s))
	w.buf = w.buf[:start+name+3+len(s)]
	copy(room[name+3:], s)
}

const fewStrings = 12

// encodeStrings encodes a map of at most fewStrings, such as labels.
func (w *walker) encodeStrings(m map[string]string) {
	type entry struct{ name, text string }
	var few [fewStrings]entry
	size := 0
	for name, text := range m { // an insertion sort
		i := size
		for size++; i > 0 && name < few[i-1].name; i-- {
			few[i] = few[i-1]
		}
		if few[i] = (entry{name, text}); size == len(m) {
			break // sooner than the iterator finds that out
		}
	}
	w.buf = append(w.buf, tagObject)
	for _, e := range few[:size] {
		w.putName(e.name)
		w.putString(e.text)
	}
}
