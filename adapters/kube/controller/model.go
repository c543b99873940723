package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// A model is the pure half of a controller, once that has a scheme.
type model struct {
	*Controller
	scheme    *runtime.Scheme
	adapter   *kube.Adapter
	planner   *plan.Planner
	ownerKind schema.GroupVersionKind
	kinds     []kind // of the children
}

// A kind is one whose objects are read.
type kind struct {
	schema.GroupVersionKind
	empty    client.Object // of the Go type in which they are
	optional bool
}

// name is the Kind of their keys.
func (k kind) name() string { return k.GroupKind().String() }

// named returns an object of the kind that has only the name of a key.
func (k kind) named(key desired.Key) client.Object {
	obj := reflect.New(reflect.TypeOf(k.empty).Elem()).Interface().(client.Object)
	obj.GetObjectKind().SetGroupVersionKind(k.GroupVersionKind)
	obj.SetNamespace(key.Scope)
	obj.SetName(key.Name)
	return obj
}

// A cluster is what a pass reads.
type cluster interface {
	// scope says whether a kind is served and, if so, whether it has namespaces.
	scope(ctx context.Context, k kind) (served, namespaced bool, _ error)

	// marked returns the objects of a kind that may be an owner's: they have one of its tags.
	marked(ctx context.Context, k kind, tags []tag) ([]client.Object, error)

	// get returns an object, or nil if there is none.
	get(ctx context.Context, k kind, key desired.Key) (client.Object, error)
}

// A tag is something by which an object concerns an owner.
type tag struct {
	label      string    // its owner label
	controller types.UID // its controller reference
	key        desired.Key
}

// tagsOf returns those that an object has by its marks.
func (m *model) tagsOf(obj client.Object) (tags []tag) {
	if name := obj.GetLabels()[m.adapter.Config().OwnerLabel]; name != "" {
		tags = append(tags, tag{label: name})
	}
	if reference := metav1.GetControllerOfNoCopy(obj); reference != nil {
		tags = append(tags, tag{controller: reference.UID})
	}
	return tags
}

func newModel(c *Controller, scheme *runtime.Scheme) (*model, error) {
	invalid := func(err error) (*model, error) {
		return nil, fmt.Errorf("%w: controller %q: %w", kube.ErrInvalidConfig, c.name, err)
	}
	m, config := &model{Controller: c, scheme: scheme}, c.options.Config
	config.FieldManager, config.Scheme = cmp.Or(config.FieldManager, c.name), cmp.Or(config.Scheme, m.scheme)
	if faults := validation.IsQualifiedName(m.finalizer()); len(faults) > 0 {
		return invalid(errors.New("its name: " + faults[0]))
	}
	if c.describe == nil || len(c.options.Kinds)+len(c.options.OptionalKinds) == 0 {
		return invalid(errors.New("it needs a function, and Options.Kinds"))
	}
	owner, err := m.kindOf(c.owner)
	if m.ownerKind = owner.GroupVersionKind; err != nil {
		return invalid(err)
	}
	for i, obj := range slices.Concat(c.options.Kinds, c.options.OptionalKinds) {
		k, err := m.kindOf(obj)
		if _, twice := m.childKind(k.name()); err != nil || twice {
			return invalid(cmp.Or(err, fmt.Errorf("the kind %s is given twice", k.name())))
		}
		k.optional = i >= len(c.options.Kinds)
		m.kinds = append(m.kinds, k)
	}
	if m.adapter, err = kube.New(config); err != nil {
		return nil, err
	}
	m.planner, err = m.adapter.Planner(kindFor(m.adapter, podKind))
	return m, err
}

func (m *model) kindOf(obj client.Object) (kind, error) {
	if v := reflect.ValueOf(obj); v.Kind() != reflect.Pointer || v.IsNil() {
		return kind{}, fmt.Errorf("%w: it is nil, or not a pointer", kube.ErrInvalidObject)
	}
	gvk, err := apiutil.GVKForObject(obj, m.scheme)
	if err != nil {
		return kind{}, fmt.Errorf("%w: %w", kube.ErrInvalidObject, err)
	}
	return kind{GroupVersionKind: gvk, empty: obj}, nil
}

func (m *model) childKind(name string) (kind, bool) {
	i := slices.IndexFunc(m.kinds, func(k kind) bool { return k.name() == name })
	if i < 0 {
		return kind{}, false
	}
	return m.kinds[i], true
}

// looksAfter reports whether an owner calls for a pass.
func (m *model) looksAfter(owner client.Object) bool {
	if owner.GetDeletionTimestamp() != nil {
		return controllerutil.ContainsFinalizer(owner, m.finalizer())
	}
	return m.options.Selector == nil || m.options.Selector.Matches(labels.Set(owner.GetLabels()))
}

func (c *Controller) finalizer() string { return "reconplan/" + c.name }

// convert sets to, which is a pointer, to an object in another Go type, or to a copy.
func convert(from runtime.Object, to client.Object) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(from.DeepCopyObject())
	if err != nil {
		return err
	}
	return fromContent(content, to)
}

func fromContent(content object.Map, to client.Object) error {
	if u, ok := to.(runtime.Unstructured); ok {
		u.SetUnstructuredContent(content)
		return nil
	}
	reflect.ValueOf(to).Elem().SetZero()
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content, to)
}

// contentOf returns an object as decoded JSON. That of an unstructured one is its own.
func contentOf(obj client.Object) object.Map {
	if obj == nil {
		return nil
	}
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(obj) // the adapter reports what cannot be read
	return content
}

// edit changes an object as decoded JSON.
func edit(obj client.Object, change func(object.Map) error) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	if err := change(content); err != nil {
		return err
	}
	return fromContent(content, obj)
}
