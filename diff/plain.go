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
					w.putFieldName(field)
					w.putString(s)
				}
				continue
			}
			var f *fault
			switch member := field.Get(v); {
			case member.Kind() == value.Null:
			case field.Inline() && !field.Basic():
				f = w.encodeMember(field.Name, member, field, nil)
			case member.Kind() == value.Struct && w.depth < value.MaxDepth:
				start := len(w.buf)
				w.putFieldName(field)
				body := len(w.buf)
				w.depth++
				f = w.encodePlainStruct(member)
				w.depth--
				if w.buf = append(w.buf, tagEnd); field.Inline() && len(w.buf) == body+2 {
					w.buf = w.buf[:start]
				}
			case !field.Inline() || !member.IsZeroScalar():
				w.putFieldName(field)
				f = w.encode(member, nil)
			}
			if f != nil {
				return f.in(v, Step{Name: field.Name})
			}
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
		few[i] = entry{name, text}
	}
	w.buf = append(w.buf, tagObject)
	for _, e := range few[:size] {
		w.putName(e.name)
		w.putString(e.text)
	}
}
