package kube

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/convert"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/desired"
)

// An Object is a Kubernetes object: a pointer to an API type, or an *unstructured.Unstructured. It has the
// methods of controller-runtime's client.Object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Key returns the key of an object, such as Deployment.apps/shop/web. Its Kind is the object's kind and
// group, as [schema.GroupKind.String] writes them, and its Scope the namespace. An object of an unknown
// kind that states no namespace is taken to be cluster-wide.
func (a *Adapter) Key(obj Object) (desired.Key, error) {
	gvk, err := a.kindOf(obj)
	if err != nil {
		return desired.Key{}, err
	}
	key := desired.Key{Kind: gvk.GroupKind().String(), Scope: obj.GetNamespace(), Name: obj.GetName()}
	switch namespaced, known := a.catalog.Namespaced(gvk.GroupKind()); {
	case key.Name == "":
		return desired.Key{}, fmt.Errorf("%w: a %s has no name", ErrInvalidObject, key.Kind)
	case known && !namespaced:
		key.Scope = ""
	case known && key.Scope == "":
		if key.Scope = a.config.Namespace; key.Scope == "" {
			return desired.Key{}, invalid(key, errors.New("it has no namespace"))
		}
	}
	return key, nil
}

func keyOf(id object.ID) desired.Key {
	return desired.Key{Kind: id.GroupKind().String(), Scope: id.Namespace, Name: id.Name}
}

func invalid(key desired.Key, cause error) error {
	return fmt.Errorf("%w %v: %w", ErrInvalidObject, key, cause)
}

// kindOf asks the object, and then the schemes: typed objects seldom state their kind.
func (a *Adapter) kindOf(obj Object) (schema.GroupVersionKind, error) {
	if v := reflect.ValueOf(obj); v.Kind() != reflect.Pointer || v.IsNil() {
		return schema.GroupVersionKind{}, fmt.Errorf("%w: it is nil, or not a pointer", ErrInvalidObject)
	}
	if gvk := obj.GetObjectKind().GroupVersionKind(); gvk.Kind != "" && gvk.Version != "" {
		return gvk, nil
	}
	if _, ok := obj.(runtime.Unstructured); ok {
		return schema.GroupVersionKind{}, fmt.Errorf("%w: %q needs an apiVersion and a kind", ErrInvalidObject, obj.GetName())
	}
	for _, scheme := range []*runtime.Scheme{a.config.Scheme, builtin.Scheme()} {
		if gvks, _, err := scheme.ObjectKinds(obj); err == nil && len(gvks) == 1 {
			return gvks[0], nil
		}
	}
	return schema.GroupVersionKind{}, fmt.Errorf("%w: Config.Scheme does not name one kind for %T", ErrInvalidObject, obj)
}

// content returns an object as decoded JSON, which may be the object's own and must not be changed. It
// lives as long as the arena, which may be nil.
func (a *Adapter) content(obj Object, arena *convert.Arena) (object.Map, error) {
	return a.read(obj, convert.Options{Arena: arena})
}

// stated is content for a desired object. A Go type cannot leave out its status, so that is never stated.
func (a *Adapter) stated(obj Object, arena *convert.Arena) (object.Map, error) {
	content, err := a.read(obj, convert.Options{UnsetScalars: true, Arena: arena})
	if _, ok := obj.(runtime.Unstructured); !ok {
		delete(content, "status")
	}
	return content, err
}

// outline is content that may lack the bulk, which says nothing of health.
func (a *Adapter) outline(obj Object, arena *convert.Arena) (object.Map, error) {
	return a.read(obj, convert.Options{Skip: bulk, Arena: arena})
}

var bulk = []string{
	"managedFields", "labels", "annotations", "template", "jobTemplate", "selector", "containers", "volumes", "data", "versions",
}

func (a *Adapter) read(obj Object, options convert.Options) (object.Map, error) {
	gvk, err := a.kindOf(obj)
	if err != nil {
		return nil, err
	}
	if u, ok := obj.(runtime.Unstructured); ok {
		return u.UnstructuredContent(), nil
	}
	content, err := options.Object(obj)
	if err != nil || content == nil {
		return nil, fmt.Errorf("%w: %s %q: %w", ErrInvalidObject, gvk.Kind, obj.GetName(), cmp.Or(err, errors.New("its JSON is not an object")))
	}
	content["apiVersion"], content["kind"] = gvk.ToAPIVersionAndKind()
	return content, nil
}

// inNamespace returns obj, or a copy if it states another namespace.
func inNamespace(obj Object, namespace string) Object {
	if obj.GetNamespace() == namespace {
		return obj
	}
	if u, ok := obj.(*unstructured.Unstructured); ok {
		// A deep copy panics on values such as an int, which Go programs often put there.
		u = &unstructured.Unstructured{Object: maps.Clone(u.Object)}
		u.Object["metadata"] = maps.Clone(object.Child(u.Object, "metadata"))
		obj = u
	} else if copied, ok := obj.DeepCopyObject().(Object); ok {
		obj = copied
	}
	obj.SetNamespace(namespace)
	return obj
}
