package apiserver

import (
	"cmp"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// manage has the server's own field manager merge an apply or, without force, note who has changed what in an update.
func (r *request) manage(sent object.Map, force *bool) (object.Map, error) {
	c := converter{typed.DeducedParseableType}
	if r.t != nil {
		c.schema = r.t.Schema
	}
	manager, err := managedfields.NewDefaultCRDFieldManager(c, c, c, c, r.gvk, r.gvk.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	live, _ := c.New(r.gvk)
	if r.live != nil {
		live = &unstructured.Unstructured{Object: clone(r.live)}
	}
	var result runtime.Object
	if force != nil {
		result, err = manager.Apply(live, &unstructured.Unstructured{Object: sent}, r.manager, *force)
	} else {
		result, err = manager.Update(live, &unstructured.Unstructured{Object: sent}, r.manager)
	}
	if err != nil && !apierrors.IsConflict(err) {
		err = apierrors.NewBadRequest(err.Error())
	}
	if err != nil {
		return nil, err
	}
	content := clone(result.(*unstructured.Unstructured).Object)
	forgetTimes(object.List(content, "metadata", "managedFields"))
	return content, nil
}

// forgetTimes takes the clock out of managedFields, by which they are also sorted.
func forgetTimes(entries []any) {
	for _, entry := range entries {
		delete(object.Child(entry), "time")
	}
	slices.SortStableFunc(entries, func(a, b any) int {
		by := func(name string) int { return cmp.Compare(object.String(a, name), object.String(b, name)) }
		return cmp.Or(by("operation"), by("manager"), by("apiVersion"))
	})
}

// A converter is all that the field manager asks about one kind.
type converter struct{ schema typed.ParseableType }

func (c converter) ObjectToTyped(obj runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	return c.schema.FromUnstructured(obj.(*unstructured.Unstructured).Object, options...)
}

func (converter) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	content, err := object.Clone(object.Child(value.AsValue().Unstructured()))
	return &unstructured.Unstructured{Object: content}, err
}

// ConvertToVersion takes the fields of all versions to have the same names.
func (converter) ConvertToVersion(obj runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return obj, nil
}

func (converter) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (converter) ConvertFieldLabel(schema.GroupVersionKind, string, string) (label, value string, _ error) {
	return "", "", errors.ErrUnsupported
}

// Default is left to the step that stores the object.
func (converter) Default(runtime.Object) {}

func (converter) New(gvk schema.GroupVersionKind) (runtime.Object, error) {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(gvk)
	return empty, nil
}
