package custom

import (
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// dropNulls removes, in place, the nulls that the schema does not take for values. A create prunes those, but an
// apply that has one is refused.
func dropNulls(s *structural.Structural, value any, isResource bool) {
	if s == nil {
		return
	}
	fields := object.Child(value)
	for name, child := range fields {
		declared, ok := s.Properties[name]
		if !ok && s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil {
			declared, ok = *s.AdditionalProperties.Structural, true
		}
		switch {
		case name == "metadata" && (isResource || s.XEmbeddedResource):
			for name, entry := range object.Child(child) {
				if entry == nil {
					delete(object.Child(child), name)
				}
			}
		case ok && child == nil && !declared.Nullable:
			delete(fields, name)
		case ok:
			dropNulls(&declared, child, false)
		}
	}
	for _, item := range object.List(value) {
		dropNulls(s.Items, item, false)
	}
}
