package diff

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/reconplan/reconplan/internal/value"
)

func (w *walker) compareUnordered(want, live, applied list, n *node) *fault {
	wanted, f := w.pairUnordered(want, live, n)
	if f != nil {
		return f
	}
	written, f := w.pairUnordered(applied, live, n)
	if f != nil {
		return f
	}
	stated, source := w.invert(wanted, live.len()), w.invert(written, live.len())
	if f := w.preferUnchanged(want, applied, wanted, source, n); f != nil {
		return f
	}
	for j, i := range stated {
		if i == unpaired {
			f = w.reportItem(live.at(j), value.Value{}, j, n)
		} else if !w.probing { // pairing was the probe; a second would double the work at each level
			child := trio{want: want.at(i), live: live.at(j), applied: applied.at(source[j])}
			f = w.descend(want.Value, Step{Item: true, Index: j}, child, n.item)
		}
		if f != nil {
			return f
		}
	}
	for i, j := range wanted {
		if j == unpaired {
			if f := w.reportItem(value.Value{}, want.at(i), i, n); f != nil {
				return f
			}
		}
	}
	return nil
}

// preferUnchanged makes an item that was applied just as it is desired its own
// source. Alike items can pair either way, and must not seem to lose a field.
func (w *walker) preferUnchanged(want, applied list, wanted, source []int, n *node) *fault {
	unchanged, f := w.pairEqual(want, applied, n)
	for i, k := range unchanged {
		if k != unpaired && wanted[i] != unpaired {
			source[wanted[i]] = k
		}
	}
	return f
}

// pairUnordered pairs as many items of want as it can with live items that hold
// all that they state. Equal items pair first, which never spoils a better
// pairing. The rest have extra live fields, and are a matching problem.
func (w *walker) pairUnordered(want, live list, n *node) ([]int, *fault) {
	pairs, f := w.pairEqual(want, live, n)
	if f != nil || !slices.Contains(pairs, unpaired) || live.len() == 0 {
		return pairs, f
	}
	m := matcher{
		walker: w, want: want, live: live, item: n.item,
		pairs: pairs, holder: w.invert(pairs, live.len()),
		effort: effortPerItem*(want.len()+live.len()) + effortPerList,
	}
	m.run()
	return pairs, m.fault
}

// No method matches partial items in linear time, whatever they are. When the
// effort is spent, the items that are left count as changed.
const (
	effortPerItem = 64
	effortPerList = 1 << 20
)

// A matcher finds a maximum matching by augmenting paths. It probes only live
// items that agree with a desired one on its plain scalar fields.
type matcher struct {
	*walker
	want, live    list
	item          *node
	pairs, holder []int // want to live, and back
	candidates    map[int]*bucket
	visited       map[int]bool
	effort        int
	fault         *fault
}

// A bucket holds live items that agree on some fields. Those before free are taken.
type bucket struct {
	items []int
	free  int
}

// leaves maps the paths of an item's plain scalar fields to their forms.
type leaves map[string]string

func (m *matcher) run() {
	live, having := map[int]leaves{}, map[string][]int{}
	var all []int
	for j, i := range m.holder {
		if i == unpaired {
			live[j], all = m.leavesOf(m.live.at(j)), append(all, j)
			for path := range live[j] {
				having[path] = append(having[path], j)
			}
		}
	}

	// Desired items that state the same fields share one index of the live ones.
	indexes := map[string]map[string]*bucket{}
	m.candidates, m.visited = map[int]*bucket{}, map[int]bool{}
	for i, j := range m.pairs {
		if j != unpaired || m.effort <= 0 {
			continue
		}
		stated := m.leavesOf(m.want.at(i))
		paths := slices.Sorted(maps.Keys(stated))
		shape := signature(paths, func(path string) string { return path })
		if indexes[shape] == nil {
			rarest := all
			for _, path := range paths {
				if len(having[path]) < len(rarest) {
					rarest = having[path]
				}
			}
			indexes[shape] = indexBy(paths, rarest, live)
			m.effort -= len(rarest)
		}
		m.candidates[i] = indexes[shape][signature(paths, func(path string) string { return stated[path] })]
		if m.augment(i) {
			clear(m.visited) // after a failure, what was visited still leads nowhere
		}
	}
}

func indexBy(paths []string, items []int, live map[int]leaves) map[string]*bucket {
	index := map[string]*bucket{}
	for _, j := range items {
		id := signature(paths, func(path string) string { return live[j][path] })
		if index[id] == nil {
			index[id] = &bucket{}
		}
		index[id].items = append(index[id].items, j)
	}
	return index
}

func signature(paths []string, of func(string) string) string {
	var b []byte
	for _, path := range paths {
		b = appendText(b, of(path))
	}
	return string(b)
}

// appendText appends s so that it cannot run into what follows.
func appendText(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// augment finds a live item for desired item i, moving others along if need be.
func (m *matcher) augment(i int) bool {
	b := m.candidates[i]
	if b == nil {
		return false
	}
	for b.free < len(b.items) && m.holder[b.items[b.free]] != unpaired {
		b.free++
	}
	for _, j := range b.items[b.free:] {
		if m.effort--; m.effort < 0 {
			return false
		}
		if m.holder[j] == unpaired && m.holds(i, j) {
			m.pairs[i], m.holder[j] = j, i
			return true
		}
	}
	for _, j := range b.items {
		if m.effort--; m.effort < 0 {
			return false
		}
		if m.holder[j] == unpaired || m.visited[j] || !m.holds(i, j) {
			continue
		}
		if m.visited[j] = true; m.augment(m.holder[j]) {
			m.pairs[i], m.holder[j] = j, i
			return true
		}
	}
	return false
}

// holds reports whether live item j holds all that desired item i states.
func (m *matcher) holds(i, j int) bool {
	probing, differs, threeWay := m.probing, m.differs, m.threeWay
	m.probing, m.differs, m.threeWay = true, false, false
	f := m.descend(m.want.Value, Step{Item: true, Index: j}, trio{want: m.want.at(i), live: m.live.at(j)}, m.item)
	holds := f == nil && !m.differs
	m.probing, m.differs, m.threeWay = probing, differs, threeWay
	if f != nil {
		m.fault, m.effort = f, 0
	}
	return holds
}

// leavesOf lists what a live item must share with v to hold it. Both have been
// encoded before, so neither has a fault or a cycle.
func (m *matcher) leavesOf(v value.Value) leaves {
	found := leaves{}
	var visit func(path []byte, v value.Value, n *node)
	visit = func(path []byte, v value.Value, n *node) {
		switch v = n.normal(v); {
		case n.has(skipped | appliedOnly | defaulted | deferred | keyed | unordered):
		case v.IsScalar():
			if start := len(m.buf); m.encode(v, nil) == nil {
				found[string(path)], m.buf = string(m.buf[start:]), m.buf[:start]
			}
		default:
			_ = m.each(v, n, func(step Step, part value.Member, child *node) *fault {
				if counts, _ := m.counts(part, child); counts && !part.Value.IsZeroScalar() {
					visit(binary.AppendUvarint(appendText(path, step.Name), uint64(step.Index)), part.Value, child)
				}
				return nil
			})
		}
	}
	visit(nil, v, m.item)
	return found
}
