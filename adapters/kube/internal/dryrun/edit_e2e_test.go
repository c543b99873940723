//go:build e2e

package dryrun

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// editor makes seeded edits to manifests. Of their kind it knows only the schema.
type editor struct {
	*rand.Rand
	kind *rule.Type
}

// place is a value inside an object, with the way to it.
type place struct {
	path  object.Path
	value any
}

// fixed is what identifies an object, or is not written by an apply.
var fixed = object.Patterns{
	{"apiVersion"}, {"kind"}, {"status"}, {"metadata", "name"}, {"metadata", "namespace"}, {"metadata", "uid"},
	{"metadata", "resourceVersion"}, {"metadata", "generation"}, {"metadata", "creationTimestamp"}, {"metadata", "managedFields"},
}

func places(at object.Path, value any) []place {
	if fixed.Covers(at) {
		return nil
	}
	var found []place
	if !fixed.Overlaps(at) {
		found = append(found, place{at, value})
	}
	for _, name := range fieldNames(object.Child(value), nil) {
		found = append(found, places(at.Field(name), object.Get(value, name))...)
	}
	for i, item := range object.List(value) {
		found = append(found, places(at.Item(i), item)...)
	}
	return found
}

// absent is the value whose putting removes a field or an item.
type absent struct{}

// put returns a copy of root with a value at a path. What is missing on the way is made up.
func put(root any, path object.Path, value any) any {
	if len(path) == 0 {
		return value
	}
	step := path[0]
	if !step.IsItem {
		fields := object.Map{}
		maps.Copy(fields, object.Child(root))
		if fields[step.Field] = put(fields[step.Field], path[1:], value); fields[step.Field] == (absent{}) {
			delete(fields, step.Field)
		}
		return fields
	}
	items := slices.Clone(object.List(root))
	i := min(step.Index, len(items))
	if i == len(items) {
		items = append(items, nil)
	}
	if items[i] = put(items[i], path[1:], value); items[i] == (absent{}) {
		return slices.Delete(items, i, i+1)
	}
	return items
}

func pick[T any](e editor, from []T) T { return from[e.IntN(len(from))] }

// edit changes one place of obj, possibly to what one of the donors has there, and says what it did.
func (e editor) edit(obj object.Map, donors ...object.Map) (object.Map, string) {
	own, donated := places(nil, obj), places(nil, pick(e, donors))
	var at place
	switch way := e.IntN(12); {
	case way >= 10:
		at = e.invent(obj, append(own, place{nil, obj}))
	case way < 4 && len(donated) > 0:
		at = pick(e, donated)
	case way == 4 || len(own) == 0:
		at = place{object.Path{}.Field("metadata").Field(pick(e, []string{"labels", "annotations"})).Field("extra"), "x"}
	case way < 7:
		at = place{pick(e, own).path, absent{}}
	default:
		at = pick(e, own)
		at.value = e.vary(at.value)
	}
	return put(obj, at.path, at.value).(object.Map), fmt.Sprintf("%v = %#v", at.path, at.value)
}

// invent states some field of the schema, which need not be in any manifest.
func (e editor) invent(obj object.Map, own []place) place {
	for {
		parent := pick(e, own).path
		n := e.kind.Shape.At(parent)
		if n == nil || len(n.Fields) == 0 {
			continue
		}
		at := parent.Field(pick(e, slices.Sorted(maps.Keys(n.Fields))))
		if fixed.Overlaps(at) {
			return place{object.Path{}.Field("metadata").Field("finalizers"), []any{"example.com/c"}}
		}
		values := []any{true, false, int64(0), int64(1), "", "x", object.Map{}, []any{}, []any{"x"}, []any{object.Map{}}}
		for _, i := range e.Perm(len(values)) {
			if _, err := e.kind.Schema.FromUnstructured(put(obj, at, values[i])); err == nil {
				return place{at, values[i]}
			}
		}
		return place{at, nil}
	}
}

func (e editor) vary(value any) any {
	switch v := value.(type) {
	case object.Map:
		return pick(e, []any{nil, object.Map{}, put(v, object.Path{}.Field("extra"), "x")})
	case []any:
		reversed := slices.Clone(v)
		slices.Reverse(reversed)
		return pick(e, []any{nil, []any{}, reversed, reversed, slices.Concat(v, e.renamed(v)), slices.Concat(e.renamed(v), v)})
	case bool:
		return !v
	case int64:
		return pick(e, []any{nil, int64(0), v + 1, v - 1})
	case string:
		if quantity, ok := shape.ParseQuantity(v); ok {
			return pick(e, []any{"1" + v, quantity.AsApproximateFloat64(), fmt.Sprintf("%dm", quantity.MilliValue()), fmt.Sprintf("%de-3", quantity.MilliValue())})
		}
		return pick(e, []any{nil, "", v + "x", v + "x"})
	}
	return value
}

// renamed makes up at most one more item for a list.
func (e editor) renamed(list []any) []any {
	if len(list) == 0 {
		return nil
	}
	item := pick(e, list)
	if text, ok := item.(string); ok {
		return []any{text + "x"}
	}
	if name := object.String(item, "name"); name != "" {
		item = put(item, object.Path{}.Field("name"), name+"x")
	}
	return []any{item}
}
