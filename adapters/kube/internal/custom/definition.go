// Package custom knows what the API server does with a custom kind, from the kind's CustomResourceDefinition.
package custom

import (
	"errors"
	"slices"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// DefinitionKind is the kind of the objects that define custom kinds.
var DefinitionKind = schema.GroupKind{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}

// Definition is a custom kind. It is safe for concurrent use.
type Definition struct {
	// Name is the name of the CustomResourceDefinition.
	Name       string
	Kind       schema.GroupKind
	Namespaced bool
	// ConvertsByWebhook says that its versions may differ in more than their name.
	ConvertsByWebhook bool
	// Served lists the versions that the server offers.
	Served []string

	versions map[string]func() *rule.Type
}

// Define reads a CustomResourceDefinition. A version's schema is compiled when it is first used.
func Define(crd object.Map) (*Definition, error) {
	if object.GVK(crd) != DefinitionKind.WithVersion("v1") {
		return nil, errors.New("it is not a CustomResourceDefinition of apiextensions.k8s.io/v1")
	}
	text, err := json.Marshal(crd)
	if err != nil {
		return nil, err
	}
	// Unlike the converter of unstructured objects, a JSON decoder names the field at fault.
	var decoded apiextensionsv1.CustomResourceDefinition
	if err := json.Unmarshal(text, &decoded); err != nil {
		return nil, err
	}
	spec := decoded.Spec
	if spec.Group == "" || spec.Names.Kind == "" {
		return nil, errors.New("spec.group and spec.names.kind are required")
	}
	d := &Definition{
		Name:              decoded.Name,
		Kind:              schema.GroupKind{Group: spec.Group, Kind: spec.Names.Kind},
		Namespaced:        spec.Scope != apiextensionsv1.ClusterScoped,
		ConvertsByWebhook: spec.Conversion != nil && spec.Conversion.Strategy == apiextensionsv1.WebhookConverter,
		versions:          make(map[string]func() *rule.Type, len(spec.Versions)),
	}
	stored := slices.IndexFunc(spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Storage })
	for i, version := range spec.Versions {
		var storage *apiextensionsv1.CustomResourceValidation
		if stored >= 0 && stored != i && !d.ConvertsByWebhook {
			storage = spec.Versions[stored].Schema
		}
		if version.Served {
			d.Served = append(d.Served, version.Name)
		}
		d.versions[version.Name] = sync.OnceValue(func() *rule.Type { return compile(version, storage) })
	}
	return d, nil
}

// Lookup returns a version of the kind, or nil if it has no such version with a structural schema.
func (d *Definition) Lookup(version string) *rule.Type {
	if compiled, ok := d.versions[version]; ok {
		return compiled()
	}
	return nil
}

// structuralSchema returns nil if there is no schema, or it is not structural.
func structuralSchema(declared *apiextensionsv1.CustomResourceValidation) *structural.Structural {
	if declared == nil || declared.OpenAPIV3Schema == nil {
		return nil
	}
	var props apiextensions.JSONSchemaProps
	if apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(declared.OpenAPIV3Schema, &props, nil) != nil {
		return nil
	}
	root, err := structural.NewStructural(&props)
	if err != nil || len(structural.ValidateStructural(nil, root)) > 0 {
		return nil
	}
	return root
}

func compile(version apiextensionsv1.CustomResourceDefinitionVersion, storage *apiextensionsv1.CustomResourceValidation) *rule.Type {
	root := structuralSchema(version.Schema)
	if root == nil {
		return nil
	}
	merge, err := mergeSchema(root)
	if err != nil {
		return nil
	}
	return &rule.Type{
		Schema:         merge,
		Shape:          shape.FromSchema(merge),
		SeparateStatus: version.Subresources != nil && version.Subresources.Status != nil,
		Restate:        func(manifest object.Map) { dropNulls(root, manifest, true) },
		Strategy:       newStrategy(root, structuralSchema(storage)),
	}
}
