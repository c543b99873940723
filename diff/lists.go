package diff

import (
	"strings"

	"github.com/reconplan/reconplan/internal/value"
)

// unpaired marks an item that has no counterpart.
const unpaired = -1

// A list is a value as a list. Anything else is an empty one.
type list struct{ value.Value }

func (l list) len() int {
	if l.Kind() != value.List {
		return 0
	}
	return l.Len()
}

// at returns item i, or null if there is none.
func (l list) at(i int) value.Value {
	if i < 0 || i >= l.len() {
		return value.Value{}
	}
	return l.Item(i)
}

func (w *walker) compareLists(t *trio, n *node) *fault {
	want, live, applied := list{t.want}, list{t.live}, list{t.applied}
	switch {
	case n.has(keyed):
		return w.compareKeyed(want, live, applied, n)
	case n.has(unordered):
		return w.compareUnordered(want, live, applied, n)
	}
	for i := range max(want.len(), live.len()) {
		var f *fault
		if i < want.len() && i < live.len() {
			child := trio{want: want.Item(i), live: live.Item(i), applied: applied.at(i)}
			f = w.descend(t.want, Step{Item: true, Index: i}, &child, n.items())
		} else {
			f = w.reportItem(live.at(i), want.at(i), i, n)
		}
		if f != nil {
			return f
		}
	}
	return nil
}

// reportItem reports an item that is added to the list at n, or removed from it.
func (w *walker) reportItem(from, to value.Value, index int, n *node) *fault {
	found, item := len(w.changes), from
	if to.Kind() != value.Null {
		item = to
	}
	step := Step{Item: true, Index: index, Key: w.label(item, n)}
	if n.items().has(skipped) { // only its place counts
		from, to = value.Value{}, value.Value{}
	}
	if f := w.report(from, to, n.items()); f != nil {
		return f.in(item, step)
	}
	if w.probing {
		w.differs = w.differs || !n.has(deferred)
		return nil
	}
	w.changes[found].Impact = max(w.changes[found].Impact, n.cost())
	w.under(step, found)
	return nil
}

func (w *walker) compareKeyed(want, live, applied list, n *node) *fault {
	var pairs [3][]int // want to live, want to applied, live to applied
	for i, sides := range [...][2]list{{want, live}, {want, applied}, {live, applied}} {
		var f *fault
		if pairs[i], f = w.pairEqual(sides[0], sides[1], n); f != nil {
			return f
		}
	}
	stated := make([]bool, live.len())
	for i, j := range pairs[0] {
		if j == unpaired {
			if f := w.reportItem(value.Value{}, want.at(i), i, n); f != nil {
				return f
			}
			continue
		}
		stated[j] = true
		found := len(w.changes)
		child := trio{want: want.at(i), live: live.at(j), applied: applied.at(pairs[1][i])}
		if f := w.descend(want.Value, Step{Item: true, Index: j}, &child, n.item); f != nil {
			return f
		}
		if changes := w.changes[found:]; len(changes) > 0 {
			label := w.label(want.at(i), n)
			for _, c := range changes {
				c.Path[len(c.Path)-1].Key = label
			}
		}
	}
	for j := range live.len() {
		if !stated[j] && (n.has(exact) || pairs[2][j] != unpaired) {
			if f := w.reportItem(live.at(j), value.Value{}, j, n); f != nil {
				return f
			}
		}
	}
	return nil
}

// pairEqual returns, for each item of a, the first free item of b with the same
// key or, if the list has no keys, the same canonical form.
func (w *walker) pairEqual(a, b list, n *node) ([]int, *fault) {
	pairs := make([]int, a.len())
	if a.len() == 0 || b.len() == 0 {
		for i := range pairs {
			pairs[i] = unpaired
		}
		return pairs, nil
	}
	first := make(map[string]int, b.len())
	next := make([]int, b.len()) // the following item with the same identity
	for j := b.len() - 1; j >= 0; j-- {
		id, f := w.identity(b, j, n)
		if f != nil {
			return nil, f
		}
		if following, ok := first[id]; ok {
			next[j] = following
		} else {
			next[j] = unpaired
		}
		first[id] = j
	}
	for i := range pairs {
		id, f := w.identity(a, i, n)
		if f != nil {
			return nil, f
		}
		if j, ok := first[id]; ok && j != unpaired {
			pairs[i], first[id] = j, next[j]
		} else {
			pairs[i] = unpaired
		}
	}
	return pairs, nil
}

func (w *walker) identity(l list, i int, n *node) (string, *fault) {
	var f *fault
	start := len(w.buf)
	if n.has(keyed) {
		f = w.encodeKey(l.at(i), n)
	} else {
		f = w.encodeItem(l.at(i), n.items())
	}
	id := string(w.buf[start:])
	if w.buf = w.buf[:start]; f != nil {
		return "", f.in(l.Value, Step{Item: true, Index: i})
	}
	return id, nil
}

// label returns the key of an item of the list at n, as people read it.
func (w *walker) label(item value.Value, n *node) string {
	if !n.has(keyed) || w.probing {
		return ""
	}
	defer w.Release(w.Mark())
	members, _ := w.members(item)
	var parts []string
	for _, name := range n.keys {
		at := n.item.member(name)
		if at.has(sensitive) {
			return ""
		}
		if document, _, f := w.render(find(members, name).Value, at); f == nil && document != nil {
			parts = append(parts, name+"="+string(document))
		}
	}
	return strings.Join(parts, ",")
}
