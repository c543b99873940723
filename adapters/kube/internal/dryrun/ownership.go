package dryrun

import (
	"iter"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

func (req Request) entries() []any { return object.List(req.Live, "metadata", "managedFields") }

// isOurs reports whether an entry of managedFields records the manager's applies. What the same manager
// wrote in any other way counts as someone else's.
func isOurs(entry any, manager string) bool {
	return managerOf(entry) == manager && object.String(entry, "operation") == "Apply" && object.String(entry, "subresource") == ""
}

// CausedByOthers reports whether another manager may be why a written manifest still calls for a change, or why the
// server refuses that. It owns the field, has a field in the way, or has removed a stated one, which ends the
// ownership of it. Admission leaves no such trace.
func CausedByOthers(req Request, c Change) bool {
	if c.Remedy != "" || len(req.owners(c.Path)) > 0 {
		return true
	}
	if c.Op != Added || len(req.entries()) == 0 || len(req.owningEntries(c.Path)) > 0 {
		return false
	}
	manifest, err := req.restated()
	return err == nil && valueOn(manifest, c.Path) != nil
}

// Applied reports whether the value at a path is one that the manager has applied.
func Applied(req Request, path object.Path) bool {
	return slices.ContainsFunc(req.entries(), func(entry any) bool { return isOurs(entry, req.Manager) && names(fieldsOf(entry), path) })
}

// owners returns the other managers that own a path, or something below it.
func (req Request) owners(path object.Path) (managers []string) {
	for _, entry := range req.owningEntries(path) {
		if !isOurs(entry, req.Manager) {
			managers = append(managers, managerOf(entry))
		}
	}
	return managers
}

func (req Request) ownsAny(path object.Path, selects func(entry any) bool) bool {
	return slices.ContainsFunc(req.owningEntries(path), selects)
}

// owningEntries returns those that own a path. In fieldsV1, owning an atomic value looks just like owning a map
// and none of its keys. It is a map if any entry goes further down the path.
func (req Request) owningEntries(path object.Path) []any {
	deepest := path
	isNamed := func(entry any) bool { return names(fieldsOf(entry), deepest) }
	for len(deepest) > 0 && !slices.ContainsFunc(req.entries(), isNamed) {
		deepest = deepest[:len(deepest)-1]
	}
	return slices.DeleteFunc(slices.Clone(req.entries()), func(entry any) bool { return !isNamed(entry) || !owns(fieldsOf(entry), path) })
}

// owns reports whether fieldsV1 has a path, something below it, or an atomic value above it.
func owns(fields object.Map, path object.Path) bool { return follow(fields, path, true) }

// names reports whether fieldsV1 has a path, or something below it.
func names(fields object.Map, path object.Path) bool { return follow(fields, path, false) }

// follow goes down fieldsV1 along a path. If they end before it does, the answer is atLeaf.
func follow(fields object.Map, path object.Path, atLeaf bool) bool {
	if len(path) == 0 || len(fields) == 0 {
		return fields != nil && (len(path) == 0 || atLeaf)
	}
	step := path[0]
	if !step.IsItem {
		return follow(object.Child(fields, "f:"+step.Field), path[1:], atLeaf)
	}
	for name := range fields {
		key, isKeyed := itemFields(name)
		differs := func(field object.KeyField) bool { return !object.Equal(key[field.Name], field.Value) }
		isAnother := isKeyed && slices.ContainsFunc(step.Key, differs)
		if name != "." && !isAnother && follow(object.Child(fields, name), path[1:], atLeaf) {
			return true
		}
	}
	return false
}

// itemFields reads the name that fieldsV1 gives to an item of a keyed list.
func itemFields(name string) (key object.Map, ok bool) {
	text, ok := strings.CutPrefix(name, "k:")
	ok = ok && utiljson.Unmarshal([]byte(text), &key) == nil
	return key, ok
}

// A part is a place that fieldsV1 names, with what the manifest and the live object have there.
type part struct {
	at            object.Path
	owned         object.Map
	desired, live any
	// statedIndex is the place of an item in the manifest. The path has its place in the live object.
	statedIndex int
}

// parts yields, in order, the fields and items that fieldsV1 names right below a path. It needs no schema.
func parts(at object.Path, owned object.Map, desired, live any) iter.Seq[part] {
	return func(yield func(part) bool) {
		for _, name := range fieldNames(owned, nil) {
			p := part{owned: object.Child(owned, name)}
			var member any
			if field, ok := strings.CutPrefix(name, "f:"); ok {
				p.at, p.desired, p.live = at.Field(field), object.Get(desired, field), object.Get(live, field)
			} else if key, ok := itemFields(name); ok {
				var i int
				i, p.live = itemWith(live, key)
				p.statedIndex, p.desired = itemWith(desired, key)
				p.at = at.Item(i, keyFields(key)...)
			} else if text, ok := strings.CutPrefix(name, "v:"); ok && utiljson.Unmarshal([]byte(text), &member) == nil {
				isMember := func(item any) bool { return object.Equal(item, member) }
				i := slices.IndexFunc(object.List(live), isMember)
				p.statedIndex = slices.IndexFunc(object.List(desired), isMember)
				p.at, p.desired, p.live = at.Item(i), itemAt(object.List(desired), p.statedIndex), itemAt(object.List(live), i)
			} else {
				continue
			}
			if !yield(p) {
				return
			}
		}
	}
}

// Withdrawn lists the live fields that only the manager and its former ones own, and that the manifest no longer
// states. It needs no schema, and so cannot know which of them would come back as a default.
func Withdrawn(req Request) (changes []Change) {
	isHeld := func(entry any) bool { return isOurs(entry, req.Manager) || req.isFormer(entry) }
	isKept := func(at object.Path) bool {
		return req.Ignore.Overlaps(at) || isPrefix(at, lastApplied) || req.ownsAny(at, func(entry any) bool { return !isHeld(entry) })
	}
	var walk func(p part)
	walk = func(p part) {
		switch {
		case p.live == nil || req.Ignore.Covers(p.at) || len(p.at) > object.MaxDepth:
		case p.desired == nil && !isKept(p.at):
			if !hasChangeAt(changes, p.at) {
				changes = append(changes, Change{Path: p.at, Op: Removed, Old: p.live, Effect: rule.Update})
			}
		default:
			for child := range parts(p.at, p.owned, p.desired, p.live) {
				walk(child)
			}
		}
	}
	for _, entry := range req.entries() {
		if isHeld(entry) && object.String(entry, "apiVersion") == object.String(req.Desired, "apiVersion") {
			walk(part{owned: fieldsOf(entry), desired: req.Desired, live: req.Live})
		}
	}
	return changes
}
