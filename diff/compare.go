package diff

import (
	"slices"

	"github.com/reconplan/reconplan/internal/value"
)

// Compare returns what must change in live for it to hold all that desired
// states. The error is a [*ValueError].
func Compare(desired, live any) (Changes, error) { return (*Rules)(nil).Compare(desired, live) }

// Compare is the package's [Compare], under the rules.
func (r *Rules) Compare(desired, live any) (Changes, error) {
	return r.CompareApplied(desired, live, nil)
}

// CompareApplied is a three-way comparison: it also removes what was last
// applied, is still live, and is no longer desired. A nil applied is unknown.
func (r *Rules) CompareApplied(desired, live, applied any) (Changes, error) {
	t := trio{want: value.Of(desired), live: value.Of(live), applied: value.Of(applied)}
	changes, f := r.compare(t, false)
	if f != nil {
		// Of several faults, always report the same one.
		if _, first := r.compare(t, true); first != nil {
			f = first
		}
		return nil, r.explain(f)
	}
	return changes, nil
}

func (r *Rules) compare(t trio, inOrder bool) (Changes, *fault) {
	w := newWalker()
	defer w.release()
	w.threeWay, w.inOrder, w.Paired = t.applied.Kind() != value.Null, inOrder, true
	var f *fault
	if root := r.top(); root.has(exact) {
		f = w.compareItem(&t, root) // as in a digest, where null is a value
	} else {
		f = w.compareMember(&t, root)
	}
	if f != nil || len(w.changes) == 0 {
		return nil, f
	}
	for i := range w.changes {
		c := &w.changes[i]
		slices.Reverse(c.Path)
		c.Path, _ = r.top().follow(c.Path)
	}
	slices.SortStableFunc(w.changes, func(a, b Change) int { return comparePaths(a.Path, b.Path) })
	merged := w.changes[:1]
	for _, c := range w.changes[1:] { // changes inside one sensitive value are one
		if last := &merged[len(merged)-1]; c.Sensitive && last.Sensitive && slices.Equal(c.Path, last.Path) {
			last.Impact = max(last.Impact, c.Impact)
		} else {
			merged = append(merged, c)
		}
	}
	return merged, nil
}

// A trio is the desired, live and last applied value at one path.
type trio struct {
	want, live, applied  value.Value
	wantField, liveField *value.Field
}

// descend compares a member, or an item, of the desired value parent. Changes
// gather their paths on the way out, as faults do. It takes t by value, since the
// address of a loop's variable would escape through the recursion.
func (w *walker) descend(parent value.Value, step Step, t trio, n *node) *fault {
	var f *fault
	found := len(w.changes)
	switch {
	case n == nil && t.want.IsObject() && t.live.IsObject(): // a short cut
		f = w.compareContainers(&t, n)
	case step.Item:
		f = w.compareItem(&t, n)
	default:
		f = w.compareMember(&t, n)
	}
	if f != nil {
		return f.in(parent, step)
	}
	w.under(step, found)
	return nil
}

// under puts the changes since found beneath step.
func (w *walker) under(step Step, found int) {
	for i := found; i < len(w.changes); i++ {
		w.changes[i].Path = append(w.changes[i].Path, step)
	}
}

// prepare applies the rules at n to t, and reports whether to go on.
func (w *walker) prepare(t *trio, n *node) bool {
	if n.has(skipped) || n.has(appliedOnly) && !w.threeWay {
		return false
	}
	if n.has(defaulted) && n.reach()&appliedOnly != 0 && t.want.Kind() != value.Null && t.applied.Kind() == value.Null {
		t.applied = n.fallback // it stands in for the live value
	}
	if n.has(appliedOnly) {
		t.live, t.liveField = t.applied, t.wantField
	}
	return true
}

// compareItem compares items that have been paired, where null is a value.
func (w *walker) compareItem(t *trio, n *node) *fault {
	if n != nil {
		if t.want.Kind() == value.Null {
			t.want = n.fallback
		}
		if !w.prepare(t, n) {
			return nil
		}
		if t.live.Kind() == value.Null {
			t.live = n.fallback
		}
		t.want, t.live, t.applied = n.normal(t.want), n.normal(t.live), n.normal(t.applied)
	}
	found := len(w.changes)
	f := w.compareValues(t, n)
	if len(w.changes) > found && (t.want.Kind() == value.Null || t.live.Kind() == value.Null) {
		w.changes[found].Impact = max(w.changes[found].Impact, n.cost()) // even if all that is in it costs less
	}
	return f
}

// compareMember compares members, where null is absence.
func (w *walker) compareMember(t *trio, n *node) *fault {
	if n != nil && !w.prepare(t, n) {
		return nil
	}
	rawWant, rawLive := t.want, t.live
	if n.has(normalized) {
		t.want, t.live, t.applied = n.normal(t.want), n.normal(t.live), n.normal(t.applied)
	}
	switch wanted, present := t.want.Kind() != value.Null, t.live.Kind() != value.Null; {
	case wanted && present:
		return w.compareValues(t, n)
	case wanted:
		return w.compareAdded(t, rawWant, n)
	case present:
		return w.compareUnstated(t, rawLive, n)
	}
	return nil
}

// compareAdded handles a stated member that is not live.
func (w *walker) compareAdded(t *trio, raw value.Value, n *node) *fault {
	switch {
	case n.has(defaulted):
		t.live = n.normal(n.fallback)
		return w.compareValues(t, n)
	case t.want.IsObject() && n.hasBeneath(appliedOnly) && !n.has(appliedOnly) && w.hasContent(t.want, n):
		return w.compareContainers(t, n) // a parent of what is never read back may be missing too
	}
	return w.reportIfCounts(value.Member{Value: raw, Field: t.wantField}, t, n)
}

// compareUnstated handles a live member that is not stated.
func (w *walker) compareUnstated(t *trio, raw value.Value, n *node) *fault {
	ours := t.applied.Kind() != value.Null
	switch {
	case !ours && !n.has(exact):
		if n.hasBeneath(exact) && t.live.IsObject() {
			return w.compareContainers(t, n)
		}
		return nil
	case n.has(defaulted) && (n.has(exact) || !t.live.IsObject()):
		t.want = n.normal(n.fallback)
		return w.compareValues(t, n)
	case n.has(exact):
	case t.live.IsObject() && t.applied.IsObject(), n.has(keyed) && t.live.Kind() == value.List:
		if shared, f := w.shared(t, n); shared || f != nil {
			return f
		}
	}
	return w.reportIfCounts(value.Member{Value: raw, Field: t.liveField}, t, n)
}

// shared removes only our part of a container that we no longer state, and
// reports whether that settles it. It does not if all that we applied was the
// empty container, and that is all there is.
func (w *walker) shared(t *trio, n *node) (bool, *fault) {
	if w.isEmpty(t.applied) && w.isEmpty(t.live) {
		return false, nil
	}
	return true, w.compareContainers(t, n)
}

func (w *walker) isEmpty(v value.Value) bool {
	defer w.Release(w.Mark())
	members, _ := w.members(v)
	return len(members) == 0 && v.IsObject() || v.Kind() == value.List && v.Len() == 0
}

// hasContent reports whether any member of an object counts.
func (w *walker) hasContent(v value.Value, n *node) bool {
	defer w.Release(w.Mark())
	members, _ := w.members(v) // a fault shows again when the object is reported
	return slices.ContainsFunc(members, func(m value.Member) bool {
		counts, _ := w.counts(m, n.member(m.Name))
		return counts
	})
}

func (w *walker) reportIfCounts(m value.Member, t *trio, n *node) *fault {
	if counts, f := w.counts(m, n); !counts {
		return f
	}
	return w.report(t.live, t.want, n)
}

// counts reports whether a member differs from an absent one. It asks the
// canonical form, so that comparisons and digests cannot disagree.
func (w *walker) counts(m value.Member, n *node) (bool, *fault) {
	start, was := len(w.buf), w.withDeferred
	w.withDeferred = true
	f := w.encodeMember("", m.Value, m.Field, n)
	counts := f == nil && len(w.buf) > start
	w.buf, w.withDeferred = w.buf[:start], was
	return counts, f
}

func (w *walker) compareValues(t *trio, n *node) *fault {
	switch want, live := t.want, t.live; {
	case want.IsScalar() && value.EqualScalars(want, live):
		return nil
	case want.IsObject() && live.IsObject(), want.Kind() == value.List && live.Kind() == value.List:
		return w.compareContainers(t, n)
	case want.Kind() == value.Null && live.Kind() == value.Null:
		return nil
	}
	return w.report(t.live, t.want, n)
}

func (w *walker) report(from, to value.Value, n *node) *fault {
	if w.probing && !n.has(deferred) && !n.hasBeneath(deferred) {
		w.differs = true
		return unreadable(to, from)
	}
	after, added, f := w.render(to, n)
	if f != nil {
		return f
	}
	before, removed, f := w.render(from, n)
	if f != nil {
		return f
	}
	c := Change{From: before, To: after, Impact: max(added, removed)}
	if n.has(sensitive) {
		c.From, c.To, c.Sensitive = nil, nil, true
	}
	if w.probing {
		w.differs = w.differs || c.Impact > Deferred
	} else {
		w.changes = append(w.changes, c)
	}
	return nil
}
