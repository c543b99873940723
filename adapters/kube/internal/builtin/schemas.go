package builtin

import (
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdopenapi "k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/applyconfigurations"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	aggregatorconfigurations "k8s.io/kube-aggregator/pkg/client/applyconfiguration"
	"k8s.io/kube-openapi/pkg/schemaconv"
	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// mergeSchema returns the schema by which the server merges a kind. One that is never stored, such as a
// TokenReview, has none.
func mergeSchema(gvk schema.GroupVersionKind, goType reflect.Type) (typed.ParseableType, error) {
	newConverter := applyconfigurations.NewTypeConverter
	switch gvk.Group {
	case apiextensionsv1.GroupName:
		return definitionSchema(goType)
	case apiregistrationv1.GroupName:
		newConverter = aggregatorconfigurations.NewTypeConverter
	}
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(gvk)
	value, err := newConverter(Scheme()).ObjectToTyped(empty)
	if err != nil {
		return typed.ParseableType{}, err
	}
	return typed.ParseableType{Schema: value.Schema(), TypeRef: value.TypeRef()}, nil
}

// definitionSchema starts from the server's OpenAPI, since the client for CRDs has no schema before v0.37.
func definitionSchema(goType reflect.Type) (typed.ParseableType, error) {
	models := map[string]*spec.Schema{}
	refer := func(name string) spec.Ref { return spec.MustCreateRef("#/definitions/" + name) }
	for name, definition := range crdopenapi.GetOpenAPIDefinitions(refer) {
		models[name] = &definition.Schema
	}
	all, err := schemaconv.ToSchemaFromOpenAPI(models, false)
	if err != nil {
		return typed.ParseableType{}, err
	}
	t := typed.ParseableType{Schema: all}
	t.TypeRef.NamedType = new(util.GetCanonicalTypeName(reflect.New(goType).Interface()))
	return t, nil
}
