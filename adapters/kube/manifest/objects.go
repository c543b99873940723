package manifest

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func parse(file string, data []byte, aliases *aliasBudget) ([]Manifest, error) {
	text, err := toText(file, data)
	if err != nil {
		return nil, err
	}
	var c collector
	for i, doc := range splitDocuments(text) {
		at := Source{File: file, Document: i + 1, Line: doc.line}
		// A template that renders to nothing can leave null or {} behind.
		if value, err := doc.decode(at, aliases); err != nil {
			c.add(nil, err)
		} else if fields, ok := value.(map[string]any); value != nil && (!ok || len(fields) > 0) {
			c.add(objectsIn(value, at))
		}
	}
	return c.result()
}

// objectsIn returns the object that a value is, or the objects that it lists.
func objectsIn(value any, at Source) ([]Manifest, error) {
	items, isList := listItems(value)
	if !isList {
		obj, err := asObject(value, at)
		if err != nil {
			return nil, err
		}
		return []Manifest{{Object: obj, Source: at}}, nil
	}
	var c collector
	outermost := at.Item == 0
	for i, item := range items {
		if outermost {
			at.Item = i + 1
		}
		c.add(objectsIn(item, at))
	}
	return c.result()
}

// listItems unwraps an array or a list kind. A custom kind may have a name that ends in List, and even a
// field called items, but unlike a list it has a name of its own.
func listItems(value any) (items []any, isList bool) {
	if items, ok := value.([]any); ok {
		return items, true
	}
	fields, _ := value.(map[string]any)
	list := unstructured.Unstructured{Object: fields}
	itemKind, isList := strings.CutSuffix(list.GetKind(), "List")
	stated, hasItems := fields["items"]
	items, isArray := stated.([]any)
	if !isList || !hasItems || stated != nil && !isArray || itemKind != "" && list.GetName() != "" {
		return nil, false
	}
	// The server leaves the kind out of the items of a typed list.
	for _, item := range items {
		if item, ok := item.(map[string]any); ok && itemKind != "" && item["kind"] == nil && item["apiVersion"] == nil {
			item["kind"], item["apiVersion"] = itemKind, fields["apiVersion"]
		}
	}
	return items, true
}

func asObject(value any, at Source) (*unstructured.Unstructured, error) {
	fields, ok := value.(map[string]any)
	if !ok {
		return nil, at.fault(ErrNotObject, "it is %s, not a mapping with apiVersion, kind and metadata", typeName(value))
	}
	obj := &unstructured.Unstructured{Object: fields}
	if obj.GetKind() == "List" {
		return nil, at.fault(ErrNotObject, "a List needs a list called items")
	}
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "namespace"}} {
		name := strings.Join(path, ".")
		switch value, _, _ := unstructured.NestedFieldNoCopy(fields, path...); {
		case value != nil && typeName(value) != "text":
			return nil, at.fault(ErrNotObject, "%s is %s; put it in quotes", name, typeName(value))
		case value != nil && value != "", name == "metadata.namespace":
		case name == "metadata.name" && obj.GetGenerateName() != "":
			return nil, at.fault(ErrNotObject, "metadata.name is missing; generateName cannot be applied")
		case name == "metadata.name" && fields["items"] != nil:
			return nil, at.fault(ErrNotObject, "metadata.name is missing; if this is a list, its kind must be List, not %q", obj.GetKind())
		default:
			return nil, at.fault(ErrNotObject, "%s is missing", name)
		}
	}
	if gv, err := schema.ParseGroupVersion(obj.GetAPIVersion()); err != nil || gv.Version == "" {
		return nil, at.fault(ErrNotObject, "apiVersion %q is not of the form group/version", obj.GetAPIVersion())
	}
	// Unstructured's getters give no labels at all if one of them is not text.
	for _, field := range []string{"labels", "annotations"} {
		value, _, _ := unstructured.NestedFieldNoCopy(fields, "metadata", field)
		entries, ok := value.(map[string]any)
		if value != nil && !ok {
			return nil, at.fault(ErrNotObject, "metadata.%s is %s, not a mapping", field, typeName(value))
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if entry := entries[key]; entry != nil && typeName(entry) != "text" {
				return nil, at.fault(ErrNotObject, "metadata.%s[%q] is %s; put it in quotes", field, key, typeName(entry))
			}
		}
	}
	return obj, nil
}

func typeName(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "text"
	case bool:
		return "a boolean"
	case []any:
		return "a list"
	case map[string]any:
		return "a mapping"
	}
	return "a number"
}
