package dryrun

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// best applies under a ledger, and then under each edit of it that may bring the result nearer to a new object.
// An edit is kept if an update can then make the change, if it makes the change cheaper, or if only then does a field
// go that has left the manifest.
func (s *simulation) best(l ledger) (*attempt, error) {
	a, err := s.attempt(l)
	if err != nil {
		return nil, err
	}
	for _, edit := range []func(*attempt) ledger{s.claimObstacles, s.claimStaleDefaults, s.releaseLockedNulls} {
		if l := edit(a); !l.ours.fields.Equals(a.ledger.ours.fields) {
			if b, err := s.attempt(l); err == nil && (b.effect() <= rule.Update || b.effect() < a.effect() || s.withdrawsMore(a, b)) {
				a = b
			}
		}
	}
	return a, nil
}

// withdrawsMore reports whether b removes a field that the manifest has dropped or emptied, and that the server puts
// back in a: the serviceAccountName of a Job, from its deprecated twin. The account "default" is as good as none.
func (s *simulation) withdrawsMore(a, b *attempt) bool {
	return b.effect() < rule.Forbidden && slices.ContainsFunc(members(a.ledger.ours.fields), func(path fieldpath.Path) bool {
		merged, restored := valueAt(a.merged, path), valueAt(a.next, path)
		return (merged == nil || merged == "") && restored != nil && restored != "" && restored != "default" && valueAt(b.next, path) == nil
	})
}

// unowned returns the greatest parts of the live object that are not in a set. Of the fields that nobody owns, the
// server has defaulted or allocated some, and admission has added the others.
func (s *simulation) unowned(owned *fieldpath.Set) []fieldpath.Path {
	found := fieldpath.NewSet()
	for _, leaf := range members(s.present.Difference(owned)) {
		if top := *leaf[0].FieldName; top == "metadata" || top == "status" {
			continue
		}
		set := owned
		for i, element := range leaf {
			below := set.WithPrefix(element)
			if below.Empty() && !set.Members.Has(element) {
				found.Insert(leaf[:i+1])
				break
			}
			set = below
		}
	}
	return slices.DeleteFunc(members(found), func(path fieldpath.Path) bool {
		at, _, _ := locate(s.live, path)
		return s.req.Ignore.Overlaps(at)
	})
}

// defaultsOutside returns the parts of the live object that are neither in a set nor stated, and that the server
// would fill in just as they are.
func (s *simulation) defaultsOutside(owned *fieldpath.Set) []fieldpath.Path {
	unstated := s.unowned(owned.Union(s.stated))
	underived := unstated // Without managedFields, what is stated now must stand for what was stated before.
	if len(s.req.entries()) > 0 {
		underived = s.unowned(owned)
	}
	rederived, err := s.t.Store(without(s.live, underived), nil)
	return slices.DeleteFunc(unstated, func(path fieldpath.Path) bool {
		return err != nil || !object.Equal(valueAt(rederived, path), valueAt(s.old, path))
	})
}

// claimStaleDefaults claims the defaults that followed from what the apply changes: the rollingUpdate of a strategy
// that is now Recreate, or the twin of a serviceAccountName. The server then works them out afresh.
func (s *simulation) claimStaleDefaults(a *attempt) ledger {
	defaults := s.defaultsOutside(a.ledger.owned())
	defaults = append(defaults, s.strandedDefaults(a.ledger, defaults)...)
	fresh, err := s.t.Store(without(a.merged, defaults), s.old)
	if err != nil {
		return a.ledger
	}
	return a.ledger.claim(slices.DeleteFunc(defaults, func(path fieldpath.Path) bool {
		return object.Equal(valueAt(fresh, path), valueAt(a.next, path))
	}))
}

// strandedDefaults returns the fields, besides the known defaults, that nobody owns and that are as the server fills
// them in when nothing beside them is stated. They are left from another writer's plain edit: the rollingUpdate of a
// strategy that kubectl has made OnDelete. After our own write of the manifest, such a field is the work of admission.
func (s *simulation) strandedDefaults(l ledger, known []fieldpath.Path) []fieldpath.Path {
	if s.req.Written || len(s.req.entries()) == 0 {
		return nil
	}
	blanks := map[string]object.Map{} // the object with a parent's defaults, by that parent
	return slices.DeleteFunc(s.unowned(l.owned().Union(s.stated)), func(path fieldpath.Path) bool {
		parent := path[:len(path)-1]
		if len(parent) < 2 || parent[len(parent)-1].FieldName == nil || slices.ContainsFunc(known, path.Equals) {
			return true
		}
		blank, ok := blanks[parent.String()]
		if !ok {
			blank, _ = s.t.Store(without(s.live, []fieldpath.Path{parent}), nil)
			blanks[parent.String()] = blank
		}
		return valueAt(blank, path) == nil || !object.Equal(valueAt(blank, path), valueAt(s.old, path))
	})
}

// withoutEmptyLists takes the empty lists that have left the manifest out of a merged object. No apply can, as it
// knows a list only by its items. It reports whether there were any.
func (s *simulation) withoutEmptyLists(l ledger, merged object.Map) (object.Map, bool) {
	left := slices.DeleteFunc(emptyLists(s.t.Shape, nil, s.old), func(path fieldpath.Path) bool {
		at, _, found := locate(merged, path)
		isOurs := !s.req.Written && len(s.req.entries()) > 0 || l.ours.fields.Has(path)
		return !found || !isOurs || slices.ContainsFunc(l.others, func(h holding) bool { return h.fields.Has(path) }) ||
			valueAt(s.desired, path) != nil || !isEmpty(valueAt(merged, path)) || at[0].Field == "status" || s.req.Ignore.Overlaps(at)
	})
	if len(left) == 0 {
		return merged, false
	}
	return without(merged, left), true
}

// claimObstacles claims as few defaulted or injected fields as it takes for the server to accept the result. The
// server credits its defaults to whoever sends an update, who has not asked for them.
func (s *simulation) claimObstacles(a *attempt) ledger {
	if a.effect() != rule.Forbidden {
		return a.ledger
	}
	obstacles := slices.Concat(s.unowned(a.ledger.owned().Union(s.stated)), s.defaultsOutside(a.ledger.applied()))
	for _, pattern := range builtin.Injected(object.GVK(s.desired).GroupKind()) {
		if path := fieldPath(object.Fields(pattern...)); valueAt(s.live, path) != nil && !s.stated.Has(path) {
			obstacles = append(obstacles, path)
		}
	}
	faults := s.newFaults(a.next)
	obstacles = slices.DeleteFunc(obstacles, func(path fieldpath.Path) bool {
		at, _, found := locate(a.next, path)
		return !found || !slices.ContainsFunc(faults, func(fault *field.Error) bool { return isNear(at, fault.Field) })
	})
	clears := func(paths []fieldpath.Path) bool {
		b, err := s.attempt(a.ledger.claim(paths))
		return err == nil && b.effect() < rule.Forbidden
	}
	if len(obstacles) == 0 || !clears(obstacles) {
		return a.ledger
	}
	return a.ledger.claim(fewest(nil, obstacles, clears))
}

// isNear reports whether a path lies in the object in which the server finds fault with a field.
func isNear(at object.Path, serverPath string) bool {
	return serverPath == "<nil>" || nearness(at, words(serverPath)) >= len(words(serverPath))-1
}

// fewest returns a part of candidates that, together with given, is enough, and of which nothing can be spared.
// All of them must be enough. It halves, so that thousands of candidates take only a few tries.
func fewest[T any](given, candidates []T, enough func([]T) bool) []T {
	if len(candidates) == 0 || enough(given) {
		return nil
	}
	if len(candidates) == 1 {
		return candidates
	}
	front, back := candidates[:len(candidates)/2], candidates[len(candidates)/2:]
	back = fewest(slices.Concat(given, front), back, enough)
	return slices.Concat(fewest(slices.Concat(given, back), front, enough), back)
}

// releaseLockedNulls lets the fields stay that the manifest gives as null, if removing them would cost data.
func (s *simulation) releaseLockedNulls(a *attempt) ledger {
	if !builtin.HoldsData(object.GVK(s.desired).GroupKind()) {
		return a.ledger
	}
	return a.ledger.release(slices.DeleteFunc(slices.Clone(s.nulls), func(path fieldpath.Path) bool {
		at, _, _ := locate(s.live, path)
		return !slices.ContainsFunc(a.changes, func(c Change) bool { return c.Effect >= rule.Replace && isPrefix(at, c.Path) })
	}))
}

// ownedNulls returns the live fields that are ours, and that the manifest had as null before it was restated.
func (s *simulation) ownedNulls(l ledger) []fieldpath.Path {
	return slices.DeleteFunc(members(l.ours.fields.Difference(s.stated)), func(path fieldpath.Path) bool {
		_, value, found := locate(s.req.Desired, path)
		return !found || value != nil || valueAt(s.live, path) == nil || isEmpty(valueAt(s.live, path))
	})
}

// claimStringData claims the data of a Secret that we own only as stringData, and no longer state.
func (s *simulation) claimStringData(l ledger) ledger {
	if !isSecret(s.desired) {
		return l
	}
	var claims []fieldpath.Path
	for key := range object.Child(s.live, "data") {
		data, text := fieldpath.MakePathOrDie("data", key), fieldpath.MakePathOrDie("stringData", key)
		if l.ours.fields.Has(text) && !s.stated.Has(data) &&
			!slices.ContainsFunc(l.others, func(h holding) bool { return h.fields.Has(data) || h.fields.Has(text) }) {
			claims = append(claims, data)
		}
	}
	return l.claim(claims)
}

// nameCulprits says, of each change that the server refuses, whether another manager is the cause.
func (s *simulation) nameCulprits(a *attempt) {
	var rivals []string
	for _, h := range a.ledger.others {
		if s.req.isRival(h.entry) {
			rivals = append(rivals, managerOf(h.entry))
		}
	}
	yield := func(managers []string) bool {
		b, err := s.best(a.ledger.takeOver(s.req.Manager, func(entry any) bool {
			return s.req.isRival(entry) && slices.Contains(managers, managerOf(entry))
		}))
		return err == nil && b.effect() < rule.Forbidden
	}
	var blockers []string
	if a.effect() == rule.Forbidden && len(rivals) > 0 && yield(rivals) {
		blockers = fewest(nil, rivals, yield)
	}
	for i := range a.changes {
		switch c := &a.changes[i]; {
		case c.Effect == rule.Forbidden && len(blockers) > 0:
			c.Reason += "; a field of " + quoteAll(blockers) + " is in the way"
			c.Remedy = "remove that field, or " + nameAsFormer(blockers)
		case c.Effect >= rule.Replace && c.Op != Added && !s.req.ownsAny(c.Path, func(entry any) bool { return isOurs(entry, s.req.Manager) }):
			if setters := s.req.owners(c.Path); len(setters) > 0 {
				c.Reason += "; the live value was set by " + quoteAll(setters)
				c.Remedy = "state the live value in the manifest"
			}
		}
	}
}
