package object

import "k8s.io/apimachinery/pkg/runtime/schema"

// ID names an object. An API version is no part of it. Namespace is empty for a cluster-wide object.
type ID struct {
	Group, Kind, Namespace, Name string
}

// IDOf returns the identity that an object states.
func IDOf(obj Map) ID {
	gvk := GVK(obj)
	return ID{gvk.Group, gvk.Kind, String(obj, "metadata", "namespace"), String(obj, "metadata", "name")}
}

// GroupKind returns the kind of the object.
func (id ID) GroupKind() schema.GroupKind { return schema.GroupKind{Group: id.Group, Kind: id.Kind} }

// String gives "Deployment.apps shop/web".
func (id ID) String() string {
	if id.Namespace == "" {
		return id.GroupKind().String() + " " + id.Name
	}
	return id.GroupKind().String() + " " + id.Namespace + "/" + id.Name
}

// GVK returns the group, version and kind that an object states.
func GVK(obj Map) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(String(obj, "apiVersion"), String(obj, "kind"))
}
