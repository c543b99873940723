// Package builtin knows what the API server does with its own kinds: their schemas and defaults,
// the values that it keeps across an update, and the updates that it refuses.
package builtin

import (
	"cmp"
	"reflect"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// Scheme returns the Go types of all built-in kinds. It is apart from client-go's scheme, to which
// programs add their own kinds, and must not be changed.
var Scheme = sync.OnceValue(func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(clientscheme.AddToScheme(s))
	utilruntime.Must(apiextensionsv1.AddToScheme(s))
	utilruntime.Must(apiregistrationv1.AddToScheme(s))
	return s
})

// types caches a *rule.Type for each built-in schema.GroupVersionKind that has been asked for.
var types sync.Map

// Lookup returns a version of a built-in kind, or nil if there is none.
func Lookup(gvk schema.GroupVersionKind) *rule.Type {
	if t, ok := types.Load(gvk); ok {
		return t.(*rule.Type)
	}
	goType, ok := Scheme().AllKnownTypes()[gvk]
	if !ok || !isObject(goType) {
		return nil
	}
	parseable, err := mergeSchema(gvk, goType)
	if err != nil {
		return nil
	}
	root := shape.FromGoType(parseable, goType, prototypes)
	own := strategy{goType, root}
	var rules rule.Strategy = own
	if model := modelOf(gvk); model != nil && model != goType {
		rules = variant{own, strategy{model, root}}
	}
	t, _ := types.LoadOrStore(gvk, &rule.Type{
		Schema:         parseable,
		Shape:          root,
		SeparateStatus: true,
		Restate:        func(manifest object.Map) { restate(root, manifest) },
		Strategy:       rules,
	})
	return t.(*rule.Type)
}

func isObject(goType reflect.Type) bool {
	return reflect.PointerTo(goType).Implements(reflect.TypeFor[metav1.Object]())
}

// strategy works on an object by way of its Go type, as the server does. That alone drops empty
// values and gives quantities, times and base64 their one spelling.
type strategy struct {
	goType reflect.Type
	root   *shape.Node
}

func (s strategy) decode(obj object.Map) (runtime.Object, error) {
	decoded := reflect.New(s.goType).Interface().(runtime.Object)
	return decoded, runtime.DefaultUnstructuredConverter.FromUnstructured(obj, decoded)
}

// decodeStored decodes what Store has encoded, which cannot fail.
func (s strategy) decodeStored(obj object.Map) runtime.Object {
	decoded, _ := s.decode(obj)
	return decoded
}

func (s strategy) Store(obj, old object.Map) (object.Map, error) {
	decoded, err := s.decode(obj)
	if err != nil {
		return nil, cmp.Or(malformedQuantity(s.root, nil, obj), err)
	}
	setDefaults(decoded)
	if old != nil {
		carryOver(s.decodeStored(old), decoded)
	}
	stored, err := runtime.DefaultUnstructuredConverter.ToUnstructured(decoded)
	if err != nil {
		return nil, err
	}
	dropNulls(s.root, stored)
	return object.Clone(stored)
}

func (s strategy) Validate(obj object.Map, _ bool) field.ErrorList {
	return validate(s.decodeStored(obj))
}

func (s strategy) Locks(old, next object.Map, minor int) []rule.Lock {
	return locks(s.decodeStored(old), s.decodeStored(next), minor)
}

// dropNulls removes the nulls that stand for unset fields. Those in free-form JSON are values.
func dropNulls(n *shape.Node, value any) {
	if n == nil {
		return
	}
	for name, child := range object.Child(value) {
		if field := n.Fields[name]; child == nil && field != nil && field.DropsNull {
			delete(object.Child(value), name)
		}
		dropNulls(n.Child(name), child)
	}
	for _, item := range object.List(value) {
		dropNulls(n.Item, item)
	}
}
