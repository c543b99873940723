package custom

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
)

// mergeSchema builds the schema by which the server merges objects of a custom kind.
func mergeSchema(root *structural.Structural) (typed.ParseableType, error) {
	name := "resource"
	model := root.ToKubeOpenAPI()
	declareMetadata(model, true)
	own, err := schemaconv.ToSchemaFromOpenAPI(map[string]*spec.Schema{name: model}, false)
	if err != nil {
		return typed.ParseableType{}, err
	}
	// Any built-in kind brings along the schema of metadata.
	core := builtin.Lookup(corev1.SchemeGroupVersion.WithKind("ConfigMap")).Schema.Schema
	return typed.ParseableType{
		Schema:  &schema.Schema{Types: slices.Concat(core.Types, own.Types)},
		TypeRef: schema.TypeRef{NamedType: &name},
	}, nil
}

// declareMetadata gives the root, and each embedded resource, the fields that every object has.
func declareMetadata(model *spec.Schema, isRoot bool) {
	for name, property := range model.Properties {
		declareMetadata(&property, false)
		model.Properties[name] = property
	}
	if model.Items != nil && model.Items.Schema != nil {
		declareMetadata(model.Items.Schema, false)
	}
	if model.AdditionalProperties != nil && model.AdditionalProperties.Schema != nil {
		declareMetadata(model.AdditionalProperties.Schema, false)
	}
	if embedded, _ := model.Extensions.GetBool("x-kubernetes-embedded-resource"); embedded || isRoot {
		model.SetProperty("apiVersion", *spec.StringProperty())
		model.SetProperty("kind", *spec.StringProperty())
		model.SetProperty("metadata", *spec.RefSchema("#/definitions/" + metav1.ObjectMeta{}.OpenAPIModelName()))
	}
}
