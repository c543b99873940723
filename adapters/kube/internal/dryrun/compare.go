package dryrun

import (
	"encoding/json"
	"slices"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// compare lists the differences between two stored objects, each as an update.
func compare(n *shape.Node, old, next object.Map) []Change {
	var c comparison
	c.fields(n, nil, old, next)
	return c.changes
}

type comparison struct{ changes []Change }

func difference(at object.Path, old, next any) Change {
	op := Changed
	if old == nil {
		op = Added
	} else if next == nil {
		op = Removed
	}
	return Change{Path: at, Op: op, Old: old, New: next, Effect: rule.Update}
}

func (c *comparison) add(op Op, at object.Path, old, next any) {
	c.changes = append(c.changes, Change{Path: at, Op: op, Old: old, New: next, Effect: rule.Update})
}

func (c *comparison) value(n *shape.Node, at object.Path, old, next any) {
	if object.Equal(old, next) {
		return
	}
	oldFields, wasObject := old.(object.Map)
	nextFields, isObject := next.(object.Map)
	oldItems, wasList := old.([]any)
	nextItems, isList := next.([]any)
	switch {
	case wasObject && isObject:
		c.fields(n, at, oldFields, nextFields)
	case wasList && isList && (n != nil && n.MergesItems || len(oldItems) == len(nextItems)):
		c.items(n, at, oldItems, nextItems)
	default:
		c.add(Changed, at, old, next)
	}
}

func (c *comparison) fields(n *shape.Node, at object.Path, old, next object.Map) {
	for _, name := range fieldNames(old, next) {
		before, was := old[name]
		after, is := next[name]
		child := n.Child(name)
		// A dictionary that comes or goes is reported by its entries, as rules and ignored paths name those.
		if isDictionary(child) && (!was && len(object.Child(after)) > 0 || !is && len(object.Child(before)) > 0) {
			c.fields(child, at.Field(name), object.Child(before), object.Child(after))
			continue
		}
		switch {
		case !was:
			c.add(Added, at.Field(name), nil, after)
		case !is:
			c.add(Removed, at.Field(name), before, nil)
		default:
			c.value(child, at.Field(name), before, after)
		}
	}
}

func isDictionary(n *shape.Node) bool { return n != nil && len(n.Fields) == 0 && n.Other != nil }

func (c *comparison) items(n *shape.Node, at object.Path, old, next []any) {
	var kept []int
	for i, j := range pairItems(n, next, old) {
		path := at.Item(i, n.Key(next[i])...)
		if j < 0 {
			c.add(Added, path, nil, next[i])
			continue
		}
		kept = append(kept, j)
		c.value(n.Items(), path, old[j], next[i])
	}
	inOrder := slices.Sorted(slices.Values(kept))
	for j, item := range old {
		if _, found := slices.BinarySearch(inOrder, j); !found {
			c.add(Removed, at.Item(j, n.Key(item)...), item, nil)
		}
	}
	if !slices.Equal(kept, inOrder) {
		names := func(indexes []int) []any {
			list := make([]any, len(indexes))
			for i, j := range indexes {
				list[i] = itemName(n, old[j])
			}
			return list
		}
		c.add(Reordered, at, names(inOrder), names(kept))
	}
}

// pairItems gives, for each item of list, the index of the same item in other, or -1. The items of an
// atomic list pair up by position.
func pairItems(n *shape.Node, list, other []any) []int {
	pairs := slices.Repeat([]int{-1}, len(list))
	if n == nil || !n.MergesItems {
		for i := range min(len(list), len(other)) {
			pairs[i] = i
		}
		return pairs
	}
	index := indexItems(n, other)
	for i, item := range list {
		if key := itemKey(n, item); len(index[key]) > 0 {
			pairs[i], index[key] = index[key][0], index[key][1:]
		}
	}
	return pairs
}

// indexItems gives the positions at which each key occurs.
func indexItems(n *shape.Node, list []any) map[string][]int {
	index := make(map[string][]int, len(list))
	for i, item := range list {
		key := itemKey(n, item)
		index[key] = append(index[key], i)
	}
	return index
}

func itemKey(n *shape.Node, item any) string {
	name := itemName(n, item)
	if text, ok := name.(string); ok {
		return `"` + text
	}
	text, _ := json.Marshal(name) // What is not JSON is refused when it is cloned.
	return string(text)
}

// itemName is the member of a set, the one key of an item, or its several keys.
func itemName(n *shape.Node, item any) any {
	switch len(n.Keys) {
	case 0:
		return item
	case 1:
		return n.KeyValue(object.Child(item), n.Keys[0])
	}
	name := object.Map{}
	for _, field := range n.Key(item) {
		name[field.Name] = field.Value
	}
	return name
}
