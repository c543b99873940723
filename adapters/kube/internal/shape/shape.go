// Package shape lays a merge schema out as a tree that can be walked beside an object, and adds what
// only the Go types of built-in kinds know: which values the server cannot tell apart.
package shape

import (
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// Node describes the values at one place in an object.
type Node struct {
	// Fields are the declared fields of an object; Other describes any other field, if those are allowed.
	Fields map[string]*Field
	Other  *Node
	// Item describes the items of a list.
	Item *Node
	// Keys, in alphabetical order, identify the items of a keyed list. A set has none.
	Keys []string
	// MergesFields and MergesItems say that an object or a list is merged part by part.
	// Otherwise it is atomic: an apply replaces it whole.
	MergesFields, MergesItems bool
	// Quantity says that the server parses the value as a resource.Quantity.
	Quantity bool
	// RoundsQuantities says that the server rounds the values of this object up to thousandths.
	RoundsQuantities bool
}

// Field is a declared field of an object.
type Field struct {
	*Node
	// Default is the value that the server gives the field whenever it is absent, or nil.
	Default any
	// KeyDefault stands in for the field when it is absent from the key of a list item.
	KeyDefault any
	// DropsNull says that null is the same as absent, and DropsZero that "", 0, false, [] and {} are too.
	DropsNull, DropsZero bool
}

// Child describes the field of that name. It is nil if the schema has no such field.
func (n *Node) Child(name string) *Node {
	if n == nil {
		return nil
	}
	if field := n.Fields[name]; field != nil {
		return field.Node
	}
	return n.Other
}

// Items describes the items of a list. It is nil if the schema has no list here.
func (n *Node) Items() *Node {
	if n == nil {
		return nil
	}
	return n.Item
}

// At describes the value at the end of a path, or is nil.
func (n *Node) At(path object.Path) *Node {
	for _, step := range path {
		if step.IsItem {
			n = n.Items()
		} else {
			n = n.Child(step.Field)
		}
	}
	return n
}

// KeyValue returns one of the key fields of an item of this list.
func (n *Node) KeyValue(item object.Map, name string) any {
	if value, ok := item[name]; ok {
		return value
	}
	if field := n.Item.Fields[name]; field != nil {
		return field.KeyDefault
	}
	return nil
}

// Key returns the fields that identify an item of this list, or nil if it is not a keyed list.
func (n *Node) Key(item any) []object.KeyField {
	if n == nil {
		return nil
	}
	fields, _ := item.(object.Map)
	var key []object.KeyField
	for _, name := range n.Keys {
		key = append(key, object.KeyField{Name: name, Value: n.KeyValue(fields, name)})
	}
	return key
}

// SameItem reports whether two items of this keyed list or set are the same member of it.
func (n *Node) SameItem(a, b any) bool {
	if len(n.Keys) == 0 {
		return object.Equal(a, b)
	}
	x, _ := a.(object.Map)
	y, _ := b.(object.Map)
	for _, name := range n.Keys {
		if !object.Equal(n.KeyValue(x, name), n.KeyValue(y, name)) {
			return false
		}
	}
	return true
}

// ParseQuantity reads a quantity written as a string or as a number.
func ParseQuantity(value any) (resource.Quantity, bool) {
	text, ok := value.(string)
	if n, isInt := object.Int(value); isInt {
		text, ok = strconv.FormatInt(n, 10), true
	} else if f, isFloat := value.(float64); isFloat {
		text, ok = strconv.FormatFloat(f, 'f', -1, 64), true
	}
	quantity, err := resource.ParseQuantity(text)
	return quantity, ok && err == nil
}
