package dryrun

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// settleEmptied looks at each object or list from which the merge has pruned the last part, and makes it what a new
// object would have: empty if the manifest states it, and otherwise absent. Most releases of the server leave
// null instead. It reports whether that matters: a custom kind refuses null, and a pointer tells it from {}.
func settleEmptied(n *shape.Node, live, desired, merged any) (matters bool) {
	if n == nil {
		return false
	}
	fields := object.Child(merged)
	for name, stated := range object.Child(desired) {
		// An apply does not own an empty list, and so prunes one along with its last item, and any parent that has no more.
		if _, kept := fields[name]; !kept && fields != nil && stated != nil {
			field := n.Fields[name]
			fields[name], matters = stated, matters || field == nil || !field.DropsZero
		}
	}
	for name, value := range fields {
		was := object.Get(live, name)
		stated, isStated := object.Child(desired)[name]
		switch {
		case len(object.Child(was)) == 0 && len(object.List(was)) == 0:
		case value != nil && !isEmpty(value):
			matters = settleEmptied(n.Child(name), was, stated, value) || matters
		case !mergesParts(n.Child(name), was):
		case isStated:
			fields[name] = stated
			field := n.Fields[name]
			matters = matters || stated != nil && (field == nil || !field.DropsZero)
		default:
			delete(fields, name)
			field := n.Fields[name]
			matters = matters || field == nil || !field.DropsNull
		}
	}
	if items := object.List(merged); n.MergesItems {
		was, stated := object.List(live), object.List(desired)
		inStated := pairItems(n, items, stated)
		for i, j := range pairItems(n, items, was) {
			if j >= 0 {
				matters = settleEmptied(n.Item, was[j], itemAt(stated, inStated[i]), items[i]) || matters
			}
		}
	}
	return matters
}

// emptyLists returns the paths to the keyed lists and sets that have no items.
func emptyLists(n *shape.Node, at fieldpath.Path, value any) (found []fieldpath.Path) {
	switch items, isList := value.([]any); {
	case !mergesParts(n, value):
	case isList && len(items) == 0:
		return []fieldpath.Path{at}
	case isList && len(n.Keys) > 0:
		for _, item := range items {
			var key []any
			for _, field := range n.Key(item) {
				key = append(key, field.Name, field.Value)
			}
			found = append(found, emptyLists(n.Item, append(slices.Clip(at), fieldpath.PathElement{Key: fieldpath.KeyByFields(key...)}), item)...)
		}
	default:
		for name, child := range object.Child(value) {
			found = append(found, emptyLists(n.Child(name), append(slices.Clip(at), fieldpath.PathElement{FieldName: &name}), child)...)
		}
	}
	return found
}

// mergesParts reports whether a value is an object or a list whose parts have owners of their own.
func mergesParts(n *shape.Node, value any) bool {
	return n != nil && (n.MergesItems && object.List(value) != nil || n.MergesFields && object.Child(value) != nil)
}

func itemAt(list []any, i int) any {
	if i < 0 {
		return nil
	}
	return list[i]
}
