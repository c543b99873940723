package diff

import "github.com/reconplan/reconplan/internal/value"

// compareContainers compares two lists or two objects. One may be null, for empty.
func (w *walker) compareContainers(t *trio, n *node) *fault {
	f := w.enter()
	// Without these, a live member matters only if it is stated.
	statedOnly := t.applied.Kind() == value.Null && !n.has(exact) && !n.hasBeneath(exact) && !w.inOrder
	switch {
	case f != nil:
	case t.want.Kind() == value.List || t.live.Kind() == value.List:
		f = w.compareLists(t, n)
	case value.SameStruct(t.want, t.live) && (t.applied.Kind() == value.Null || value.SameStruct(t.want, t.applied)):
		f = w.compareStructs(t, n, statedOnly)
	case statedOnly && t.want.AnyMap() != nil && t.live.AnyMap() != nil:
		f = w.compareAnyMaps(t, n)
	case statedOnly && !n.hasBeneath(appliedOnly|normalized) && containsAll(t.live.StringMap(), t.want.StringMap()):
	default:
		f = w.compareObjects(t, n)
	}
	w.depth--
	return f
}

// compareObjects joins the sorted members of any three objects. The other
// functions in this file are short cuts to the same result.
func (w *walker) compareObjects(t *trio, n *node) *fault {
	mark := w.Mark()
	var sides [3][]value.Member
	for i, v := range [...]value.Value{t.want, t.live, t.applied} {
		var f *fault
		if sides[i], f = w.members(v); f != nil {
			return f
		}
	}
	want, live, applied := sides[0], sides[1], sides[2]
	for len(want)+len(live)+len(applied) > 0 {
		name := firstName(want, live, applied)
		wanted, found := take(&want, name), take(&live, name)
		child := trio{wanted.Value, found.Value, take(&applied, name).Value, wanted.Field, found.Field}
		if f := w.descend(t.want, Step{Name: name}, child, n.member(name)); f != nil {
			return f
		}
	}
	w.Release(mark)
	return nil
}

func firstName(sides ...[]value.Member) string {
	first, found := "", false
	for _, members := range sides {
		if len(members) > 0 && (!found || members[0].Name < first) {
			first, found = members[0].Name, true
		}
	}
	return first
}

// take removes the first of members if it has the given name.
func take(members *[]value.Member, name string) (m value.Member) {
	if len(*members) > 0 && (*members)[0].Name == name {
		m, *members = (*members)[0], (*members)[1:]
	}
	return m
}

func (w *walker) compareStructs(t *trio, n *node, statedOnly bool) *fault {
	batches, threeWay := t.want.Batches(), t.applied.Kind() != value.Null
	for i := range batches {
		batch := &batches[i]
		set := batch.Present(t.want)
		if !statedOnly {
			set |= batch.Present(t.live)
		}
		if threeWay && n.hasBeneath(appliedOnly) {
			set |= batch.Present(t.applied)
		}
		for ; set != 0; set = set.Rest() {
			field := batch.First(set)
			at := n.member(field.Name)
			if at.has(skipped) || field.IsString() && at.takesAsIs() && field.String(t.want) == field.String(t.live) {
				continue
			}
			want, live := field.GetBoth(t.want, t.live)
			if at.takesAsIs() && want.IsScalar() && value.EqualScalars(want, live) {
				continue
			}
			child := trio{want: want, live: live, wantField: field, liveField: field}
			if threeWay {
				child.applied = field.Get(t.applied)
			}
			if f := w.descend(t.want, Step{Name: field.Name}, child, at); f != nil {
				return f
			}
		}
	}
	return nil
}

func (w *walker) compareAnyMaps(t *trio, n *node) *fault {
	live := t.live.AnyMap()
	for name, entry := range t.want.AnyMap() {
		at, found := n.member(name), live[name]
		if s, ok := entry.(string); ok && at.takesAsIs() {
			if other, ok := found.(string); ok && s == other {
				continue
			}
		}
		child := trio{want: value.Of(entry), live: value.Of(found)}
		if f := w.descend(t.want, Step{Name: name}, child, at); f != nil {
			return f
		}
	}
	return nil
}

func containsAll(live, want map[string]string) bool {
	for name, entry := range want {
		if found, ok := live[name]; !ok || found != entry {
			return false
		}
	}
	return want != nil
}
