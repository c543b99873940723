package builtin

import (
	"fmt"
	"maps"
	"slices"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// malformedQuantity names the first quantity that cannot be read, which the decoder's own error does not.
func malformedQuantity(n *shape.Node, at object.Path, value any) error {
	if n == nil || value == nil {
		return nil
	}
	if _, ok := shape.ParseQuantity(value); n.Quantity && !ok {
		return fmt.Errorf("%v: expected a quantity, such as 2, 500m or 1Gi", at)
	}
	fields := object.Child(value)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := malformedQuantity(n.Child(name), at.Field(name), fields[name]); err != nil {
			return err
		}
	}
	for i, item := range object.List(value) {
		if err := malformedQuantity(n.Item, at.Item(i, n.Key(item)...), item); err != nil {
			return err
		}
	}
	return nil
}
