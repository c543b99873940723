package dryrun

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// setUnknownAside takes the fields that the schema lacks out of both objects, and compares the stated
// ones as they are written. Such a field is either a mistake or newer than the schema; one that is live
// is the latter.
func (s *simulation) setUnknownAside() {
	takeUnknown(s.t.Shape, nil, s.desired, s.live, func(at object.Path, desired, live any) {
		s.doubt = UnknownFields
		if live == nil || !object.Equal(desired, live) {
			s.unknown = append(s.unknown, difference(at, live, desired))
		}
	})
	takeUnknown(s.t.Shape, nil, s.live, nil, func(at object.Path, _, _ any) {
		if slices.ContainsFunc(s.req.entries(), func(entry any) bool {
			return isOurs(entry, s.req.Manager) && mentions(fieldsOf(entry), "f:"+at[len(at)-1].Field)
		}) {
			s.doubt = UnknownFields
		}
	})
}

// Undeclared returns an error that names the fields of a manifest that a schema lacks, or nil. It changes the manifest.
func Undeclared(n *shape.Node, manifest object.Map) error {
	var paths []object.Path
	takeUnknown(n, nil, manifest, nil, func(at object.Path, _, _ any) { paths = append(paths, at) })
	if len(paths) == 0 {
		return nil
	}
	slices.SortFunc(paths, comparePaths)
	return fmt.Errorf("%s has no field %s", object.GVK(manifest).Kind, listPaths(paths))
}

// Unserved returns the error for a version of a kind that is not among those that are served.
func Unserved(gvk schema.GroupVersionKind, served []string) error {
	if len(served) == 0 {
		return fmt.Errorf("%v is not served, nor is any other version of %s", gvk.GroupVersion(), gvk.Kind)
	}
	return fmt.Errorf("%v is not served; %s has %s", gvk.GroupVersion(), gvk.Kind, strings.Join(served, ", "))
}

// takeUnknown deletes the unknown fields of value, and reports each with its counterpart in other.
func takeUnknown(n *shape.Node, at object.Path, value, other any, report func(at object.Path, value, other any)) {
	switch v := value.(type) {
	case object.Map:
		if n.Fields == nil {
			return
		}
		for name, child := range v {
			if node := n.Child(name); node != nil {
				takeUnknown(node, at.Field(name), child, object.Get(other, name), report)
			} else {
				report(at.Field(name), child, object.Get(other, name))
				delete(v, name)
			}
		}
	case []any:
		if n.Item == nil {
			return
		}
		others := object.List(other)
		for i, j := range pairItems(n, v, others) {
			var counterpart any
			if j >= 0 {
				counterpart = others[j]
			}
			takeUnknown(n.Item, at.Item(i, n.Key(v[i])...), v[i], counterpart, report)
		}
	}
}

func mentions(fields object.Map, key string) bool {
	for name := range fields {
		if name == key || mentions(object.Child(fields, name), key) {
			return true
		}
	}
	return false
}
