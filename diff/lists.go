package diff

import (
	"strings"

	"github.com/reconplan/reconplan/internal/value"
)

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
	if n.has(keyed | unordered) {
		defer w.releasePairs(len(w.pairs))
	}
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
			f = w.descend(t.want, Step{Item: true, Index: i}, child, n.items())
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
	for i, j := range pairs[0] {
		if j == unpaired {
			if f := w.reportItem(value.Value{}, want.at(i), i, n); f != nil {
				return f
			}
			continue
		}
		found := len(w.changes)
		child := trio{want: want.at(i), live: live.at(j), applied: applied.at(pairs[1][i])}
		if f := w.descend(want.Value, Step{Item: true, Index: j}, child, n.item); f != nil {
			return f
		}
		if changes := w.changes[found:]; len(changes) > 0 {
			label := w.label(want.at(i), n)
			for _, c := range changes {
				c.Path[len(c.Path)-1].Key = label
			}
		}
	}
	for j, i := range w.invert(pairs[0], live.len()) {
		if i == unpaired && (n.has(exact) || pairs[2][j] != unpaired) {
			if f := w.reportItem(live.at(j), value.Value{}, j, n); f != nil {
				return f
			}
		}
	}
	return nil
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
