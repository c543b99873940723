package dryrun

import (
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// settleEmptied looks at each object or list from which the merge has pruned the last part, and makes it what a new
// object would have: empty if the manifest states it, and otherwise absent. Most releases of the server leave
// null instead. It reports whether that matters: a custom kind refuses null, and a pointer tells it from {}.
func settleEmptied(n *shape.Node, live, desired, merged any) (matters bool) {
	fields := object.Child(merged)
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
	if items := object.List(merged); n != nil && n.MergesItems {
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
