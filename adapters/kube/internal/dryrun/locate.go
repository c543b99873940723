package dryrun

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// fieldPath converts a path that leads through fields alone.
func fieldPath(path object.Path) fieldpath.Path {
	converted := make(fieldpath.Path, len(path))
	for i, step := range path {
		converted[i].FieldName = &step.Field
	}
	return converted
}

// members lists the paths in a set.
func members(set *fieldpath.Set) (paths []fieldpath.Path) {
	set.Iterate(func(path fieldpath.Path) { paths = append(paths, path.Copy()) })
	return paths
}

// locate follows a path of managedFields through an object.
func locate(value any, path fieldpath.Path) (at object.Path, _ any, found bool) {
	for _, element := range path {
		i := -1
		switch items := object.List(value); {
		case element.FieldName != nil:
			if value, found = object.Child(value)[*element.FieldName]; !found {
				return nil, nil, false
			}
			at = at.Field(*element.FieldName)
			continue
		case element.Key != nil:
			key := make(object.Map, len(*element.Key))
			for _, field := range *element.Key {
				key[field.Name] = field.Value.Unstructured()
			}
			i, _ = itemWith(items, key)
			at = at.Item(i, keyFields(key)...)
		case element.Value != nil:
			member := (*element.Value).Unstructured()
			i = slices.IndexFunc(items, func(item any) bool { return object.Equal(item, member) })
			at = at.Item(i)
		}
		if i < 0 {
			return nil, nil, false
		}
		value = object.List(value)[i]
	}
	return at, value, true
}

func valueAt(obj object.Map, path fieldpath.Path) any {
	_, value, _ := locate(obj, path)
	return value
}

// without returns a copy of an object that lacks some paths.
func without(obj object.Map, paths []fieldpath.Path) object.Map {
	var found []object.Path
	for _, path := range paths {
		if at, _, ok := locate(obj, path); ok {
			found = append(found, at)
		}
	}
	return withoutPaths(obj, found)
}

// withoutPaths returns a copy of an object that lacks some paths, all of which it has.
func withoutPaths(obj object.Map, paths []object.Path) object.Map {
	obj, _ = object.Clone(obj) // It is a clone already.
	// From the back, so that no index moves before it is used.
	for _, path := range slices.Backward(slices.SortedFunc(slices.Values(paths), comparePaths)) {
		remove(obj, path)
	}
	return obj
}

func remove(value any, path object.Path) any {
	fields, items := object.Child(value), object.List(value)
	switch step, last := path[0], len(path) == 1; {
	case step.IsItem && last:
		return slices.Delete(items, step.Index, step.Index+1)
	case step.IsItem:
		items[step.Index] = remove(items[step.Index], path[1:])
	case last:
		delete(fields, step.Field)
	default:
		fields[step.Field] = remove(fields[step.Field], path[1:])
	}
	return value
}

// itemWith finds the item with a key, or returns -1. A key field that an item leaves out is taken to have been
// defaulted, unless another item has the whole key.
func itemWith(list any, key object.Map) (index int, found any) {
	index = -1
	for i, item := range object.List(list) {
		matches, whole := true, true
		for name, value := range key {
			stated := object.Get(item, name)
			matches, whole = matches && (stated == nil || object.Equal(stated, value)), whole && stated != nil
		}
		if matches && whole {
			return i, item
		}
		if matches && index < 0 {
			index, found = i, item
		}
	}
	return index, found
}

func keyFields(key object.Map) []object.KeyField {
	var fields []object.KeyField
	for _, name := range fieldNames(key, nil) {
		fields = append(fields, object.KeyField{Name: name, Value: key[name]})
	}
	return fields
}

// isEmpty reports whether a value is an object or a list with nothing in it.
func isEmpty(value any) bool {
	switch v := value.(type) {
	case object.Map:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return false
}
