// Package kinds answers, without a server, what is known about a kind: built in, or defined by a given CRD.
package kinds

import (
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/custom"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// Catalog holds the built-in kinds and some custom ones. Its zero value holds just the built-in kinds.
// It is safe for concurrent use, and worth keeping: it remembers the schemas that it has compiled.
type Catalog struct {
	custom map[schema.GroupKind]*custom.Definition
}

// DefinitionError reports a CustomResourceDefinition that cannot be read.
type DefinitionError struct {
	Name string
	Err  error
}

func (e *DefinitionError) Error() string {
	return fmt.Sprintf("CustomResourceDefinition %q: %v", e.Name, e.Err)
}

func (e *DefinitionError) Unwrap() error { return e.Err }

// IsDefinition reports whether an object is a CustomResourceDefinition.
func IsDefinition(obj object.Map) bool { return object.GVK(obj).GroupKind() == custom.DefinitionKind }

// With returns a catalog that also holds the kinds that the given CustomResourceDefinitions define.
// Of two definitions of one kind, the later counts.
func (c Catalog) With(crds ...object.Map) (Catalog, error) {
	extended := make(map[schema.GroupKind]*custom.Definition, len(c.custom)+len(crds))
	maps.Copy(extended, c.custom)
	for _, crd := range crds {
		definition, err := custom.Define(crd)
		if err != nil {
			return Catalog{}, &DefinitionError{Name: object.IDOf(crd).Name, Err: err}
		}
		extended[definition.Kind] = definition
	}
	return Catalog{custom: extended}, nil
}

// Lookup returns a version of a kind, or nil if its schema is not known.
func (c Catalog) Lookup(gvk schema.GroupVersionKind) *rule.Type {
	if definition := c.custom[gvk.GroupKind()]; definition != nil {
		return definition.Lookup(gvk.Version)
	}
	return builtin.Lookup(gvk)
}

// Namespaced reports whether objects of a kind live in a namespace, and whether the kind is known at all.
func (c Catalog) Namespaced(kind schema.GroupKind) (namespaced, known bool) {
	if definition := c.custom[kind]; definition != nil {
		return definition.Namespaced, true
	}
	return builtin.Namespaced(kind)
}

// Definition returns the CustomResourceDefinition that defines a kind, if the catalog was given one.
func (c Catalog) Definition(kind schema.GroupKind) (object.ID, bool) {
	definition := c.custom[kind]
	if definition == nil {
		return object.ID{}, false
	}
	return object.ID{Group: custom.DefinitionKind.Group, Kind: custom.DefinitionKind.Kind, Name: definition.Name}, true
}

// Convert rewrites an object, in place, for another version of its kind. It reports false if only
// the server can do so.
func (c Catalog) Convert(obj object.Map, version string) bool {
	gvk := object.GVK(obj)
	if definition := c.custom[gvk.GroupKind()]; definition != nil {
		if definition.ConvertsByWebhook {
			return false
		}
	} else if !builtin.Convert(obj, version) {
		return false
	}
	obj["apiVersion"] = schema.GroupVersion{Group: gvk.Group, Version: version}.String()
	return true
}

// ConvertsByWebhook reports whether the versions of a kind may differ in ways that only the server knows.
func (c Catalog) ConvertsByWebhook(kind schema.GroupKind) bool {
	definition := c.custom[kind]
	return definition != nil && definition.ConvertsByWebhook
}

// Renames returns the fields that have another name in the given version of a kind than in the others, and whether
// that is known.
func (c Catalog) Renames(to schema.GroupVersionKind) (_ []builtin.Rename, known bool) {
	if definition := c.custom[to.GroupKind()]; definition != nil {
		return nil, !definition.ConvertsByWebhook
	}
	return builtin.Renames(to)
}

// Versions returns the versions in which a kind may be served, and whether the kind is known at all.
func (c Catalog) Versions(kind schema.GroupKind) (versions []string, known bool) {
	if definition := c.custom[kind]; definition != nil {
		return definition.Served, true
	}
	for _, version := range builtin.Scheme().VersionsForGroupKind(kind) {
		versions = append(versions, version.Version)
	}
	return versions, len(versions) > 0
}

// HoldsData reports whether deleting any object of a kind can destroy data that no manifest brings back.
func HoldsData(kind schema.GroupKind) bool { return builtin.HoldsData(kind) }

// ObjectHoldsData is HoldsData for one object. It also knows a StatefulSet that takes its claims with it.
func ObjectHoldsData(obj object.Map) bool {
	return HoldsData(object.GVK(obj).GroupKind()) || builtin.DeletesClaims(obj)
}

// DataHolders returns the kinds of which HoldsData is true, in no order.
func DataHolders() []schema.GroupKind { return builtin.DataHolders() }
