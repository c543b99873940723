package dryrun

import (
	"maps"
	"slices"
	"strings"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// TouchedByOthers reports whether another manager may have written at a path, or below it. Admission leaves
// no such trace: what it changes counts as the work of whoever sent the object.
func TouchedByOthers(req Request, path object.Path) bool {
	return slices.ContainsFunc(object.List(req.Live, "metadata", "managedFields"), func(entry any) bool {
		return !isOurs(entry, req.Manager) && owns(fieldsOf(entry), path)
	})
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

// Withdrawn lists the live fields that only the manager owns and that the manifest no longer states. It needs
// no schema, and so cannot know which of them would come back as a default.
func Withdrawn(req Request) []Change {
	var changes []Change
	var walk func(at object.Path, owned object.Map, desired, live any)
	walk = func(at object.Path, owned object.Map, desired, live any) {
		if live == nil || req.Ignore.Covers(at) || len(at) > object.MaxDepth {
			return
		}
		if desired == nil && !req.Ignore.Overlaps(at) && !TouchedByOthers(req, at) {
			changes = append(changes, Change{Path: at, Op: Removed, Old: live, Effect: rule.Update})
			return
		}
		for _, name := range slices.Sorted(maps.Keys(owned)) {
			below := object.Child(owned, name)
			if field, ok := strings.CutPrefix(name, "f:"); ok {
				walk(at.Field(field), below, object.Get(desired, field), object.Get(live, field))
			} else if key, ok := itemFields(name); ok {
				if i, item := itemWith(live, key); item != nil {
					_, stated := itemWith(desired, key)
					walk(at.Item(i, keyFields(key)...), below, stated, item)
				}
			}
		}
	}
	for _, entry := range object.List(req.Live, "metadata", "managedFields") {
		if isOurs(entry, req.Manager) && object.String(entry, "apiVersion") == object.String(req.Desired, "apiVersion") {
			walk(nil, fieldsOf(entry), req.Desired, req.Live)
		}
	}
	return changes
}

// itemWith finds the item with a key. A key field that an item leaves out is taken to have been defaulted.
func itemWith(list any, key object.Map) (int, any) {
	for i, item := range object.List(list) {
		matches := true
		for name, value := range key {
			stated := object.Get(item, name)
			matches = matches && (stated == nil || object.Equal(stated, value))
		}
		if matches {
			return i, item
		}
	}
	return 0, nil
}

func keyFields(key object.Map) []object.KeyField {
	var fields []object.KeyField
	for _, name := range slices.Sorted(maps.Keys(key)) {
		fields = append(fields, object.KeyField{Name: name, Value: key[name]})
	}
	return fields
}
