// Package api has the custom resources of the release controller.
//
// +kubebuilder:object:generate=true
// +groupName=release.example.com
// +versionName=v1
package api

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// AddToScheme adds the package's kinds to a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "release.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Release{}, &ReleaseList{}, &Config{}, &ConfigList{}, &App{}, &AppList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}

// A Component is one version of a piece of software.
type Component struct {
	// Name is a DNS label.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// Version is a semantic version in lower case, without build metadata.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[0-9]+\.[0-9]+\.[0-9]+(-[a-z0-9]+([-.][a-z0-9]+)*)?$`
	Version string `json:"version"`
}

// ObjectName is the name of the component's App and of its Config. No two components share one, since the first
// dot is always in the version's first number.
func (c Component) ObjectName() string { return c.Name + "-" + c.Version }

// A Release is a set of components that belong together.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Deprecated,type=boolean,JSONPath=.spec.deprecated
// +kubebuilder:printcolumn:name="In use",type=boolean,JSONPath=.status.inUse
type Release struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ReleaseSpec   `json:"spec"`
	Status ReleaseStatus `json:"status,omitempty"`
}

// ReleaseSpec is written by whoever publishes the release.
type ReleaseSpec struct {
	// Components each get an App.
	Components []Component `json:"components,omitempty"`

	// Deprecated releases keep their Apps only while they are in use.
	Deprecated bool `json:"deprecated,omitempty"`
}

// ReleaseStatus is written by whatever installs the release.
type ReleaseStatus struct {
	// InUse says that something runs this release.
	InUse bool `json:"inUse,omitempty"`
}

// A Config has another controller produce the configuration of a component, whose name it has.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Config struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Status References `json:"status,omitempty"`
}

// References name a component's configuration, in the same namespace.
type References struct {
	// ConfigMap is the name of a ConfigMap.
	ConfigMap string `json:"configMap,omitempty"`

	// Secret is the name of a Secret.
	Secret string `json:"secret,omitempty"`
}

// An App has another controller install a component.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name=ConfigMap,type=string,JSONPath=.spec.config.configMap
// +kubebuilder:printcolumn:name=Secret,type=string,JSONPath=.spec.config.secret
type App struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AppSpec `json:"spec"`
}

// AppSpec says what to install.
type AppSpec struct {
	Component `json:",inline"`

	// Config is what the component's Config has produced.
	Config References `json:"config"`
}

// ReleaseList is a list of Releases.
//
// +kubebuilder:object:root=true
type ReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Release `json:"items"`
}

// ConfigList is a list of Configs.
//
// +kubebuilder:object:root=true
type ConfigList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Config `json:"items"`
}

// AppList is a list of Apps.
//
// +kubebuilder:object:root=true
type AppList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []App `json:"items"`
}
