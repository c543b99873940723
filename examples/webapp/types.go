package main

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

var groupVersion = schema.GroupVersion{Group: "example.com", Version: "v1"}

// A WebApp is a web application with a database. config/crd.yaml is its definition.
type WebApp struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WebAppSpec   `json:"spec"`
	Status WebAppStatus `json:"status,omitzero"`
}

// WebAppSpec is what the user wants.
type WebAppSpec struct {
	Image          string            `json:"image"`
	Settings       map[string]string `json:"settings,omitempty"` // for the environment
	DatabaseSecret string            `json:"databaseSecret"`     // the name of a Secret of the user's
	Replicas       int32             `json:"replicas,omitempty"`
	MaxReplicas    int32             `json:"maxReplicas,omitempty"` // if set, there is an autoscaler
}

// WebAppStatus is how it is. The controller keeps the first two fields.
type WebAppStatus struct {
	ObservedGeneration int64              `json:"observedGeneration,omitempty"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	MigratedImage      string             `json:"migratedImage,omitempty"`
}

// A WebAppList is a list of them.
type WebAppList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []WebApp `json:"items"`
}

// DeepCopyObject implements [runtime.Object].
func (app *WebApp) DeepCopyObject() runtime.Object {
	c := *app
	c.ObjectMeta, c.Spec.Settings, c.Status.Conditions = *app.DeepCopy(), maps.Clone(app.Spec.Settings), slices.Clone(app.Status.Conditions)
	return &c
}

// DeepCopyObject implements [runtime.Object].
func (list *WebAppList) DeepCopyObject() runtime.Object {
	c := &WebAppList{TypeMeta: list.TypeMeta, ListMeta: *list.DeepCopy()}
	for i := range list.Items {
		c.Items = append(c.Items, *list.Items[i].DeepCopyObject().(*WebApp))
	}
	return c
}

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypes(groupVersion, &WebApp{}, &WebAppList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
	return scheme
}
