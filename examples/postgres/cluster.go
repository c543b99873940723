// +groupName=postgres.example.com
// +versionName=v1
// +kubebuilder:object:generate=false

package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0 object crd:maxDescLen=0 rbac:roleName=postgres-controller paths=. output:crd:dir=config output:rbac:dir=config

const group = "postgres.example.com"

var groupVersion = schema.GroupVersion{Group: group, Version: "v1"}

// The annotations that people put on a Cluster.
const (
	restartAnnotation   = group + "/restartedAt" // copied to each Pod that has restarted for it
	checkSpecAnnotation = group + "/checkPodSpec"
	fencedAnnotation    = group + "/fenced"
	approveAnnotation   = group + "/approve"
)

// A Cluster is a primary PostgreSQL instance and its followers.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name must fit a label: 63 characters"
// +kubebuilder:printcolumn:name=Instances,type=integer,JSONPath=".spec.instances"
// +kubebuilder:printcolumn:name=Ready,type=integer,JSONPath=".status.readyInstances"
// +kubebuilder:printcolumn:name=Primary,type=string,JSONPath=".status.currentPrimary"
// +kubebuilder:printcolumn:name=Phase,type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=".status.reason"
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   ClusterSpec   `json:"spec"`
	Status ClusterStatus `json:"status,omitempty"`
}

// ClusterList is a list of Clusters.
//
// +kubebuilder:object:root=true
type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Cluster `json:"items"`
}

// ClusterSpec says what the instances should be.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.walStorage) || has(self.walStorage)",message="walStorage holds data, and cannot be removed"
type ClusterSpec struct {
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=99
	Instances int `json:"instances"`

	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`

	Env                       []corev1.EnvVar                   `json:"env,omitempty"`
	Resources                 corev1.ResourceRequirements       `json:"resources,omitzero,omitempty"`
	SchedulerName             string                            `json:"schedulerName,omitempty"`
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`

	// ProjectedVolume is mounted at /projected.
	ProjectedVolume *corev1.ProjectedVolumeSource `json:"projectedVolume,omitempty"`

	// Storage is the size of each instance's volume claim.
	Storage resource.Quantity `json:"storage"`

	// WALStorage, if set, is the size of a second claim, for the write-ahead log.
	WALStorage *resource.Quantity `json:"walStorage,omitempty"`

	UpdatePolicy UpdatePolicy `json:"updatePolicy,omitzero,omitempty"`
}

// UpdatePolicy says how a rollout proceeds.
type UpdatePolicy struct {
	// Primary is Switchover by default.
	Primary PrimaryUpdate `json:"primary,omitempty"`

	// DelaySeconds is how long a rollout pauses after an instance has become ready.
	// +kubebuilder:validation:Minimum=0
	DelaySeconds int32 `json:"delaySeconds,omitempty"`
}

// PrimaryUpdate is a way to roll the primary, once the followers are done.
//
// +kubebuilder:validation:Enum=Switchover;InPlace;OnApproval
type PrimaryUpdate string

// The ways to roll the primary.
const (
	Switchover PrimaryUpdate = "Switchover"
	InPlace    PrimaryUpdate = "InPlace"
	OnApproval PrimaryUpdate = "OnApproval"
)

// ClusterStatus says how the instances are, and what the controller does about it.
//
// +kubebuilder:object:generate=true
type ClusterStatus struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	ReadyInstances     int   `json:"readyInstances,omitempty"`

	// TargetPrimary is set by the controller to ask for a switchover. The instance that has been promoted
	// answers in CurrentPrimary. In a new Cluster, both are the first instance.
	TargetPrimary  string `json:"targetPrimary,omitempty"`
	CurrentPrimary string `json:"currentPrimary,omitempty"`

	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	Phase  Phase  `json:"phase,omitempty"`
	Reason string `json:"reason,omitempty"`

	// Warnings has what is held back, and each check that has failed.
	Warnings []Warning `json:"warnings,omitempty"`
}

// Phase sums up a Cluster.
type Phase string

// The phases.
const (
	Healthy     Phase = "Healthy"     // every instance is ready and up to date
	Progressing Phase = "Progressing" // there is something to do, or to wait for
	Held        Phase = "Held"        // all that is left is held back: see the warnings
	Failing     Phase = "Failing"     // a request to the API server has failed
)

// A Warning is something about a Pod or a volume claim that may need a person.
type Warning struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Code    string `json:"code"`
	Message string `json:"message"`

	// Approval, if set, is the token that lets the work go ahead.
	Approval string `json:"approval,omitempty"`
}

func (c *Cluster) instanceName(ordinal int) string { return c.Name + "-" + strconv.Itoa(ordinal) }

func (c *Cluster) currentPrimary() string { return cmp.Or(c.Status.CurrentPrimary, c.instanceName(1)) }

func (c *Cluster) targetPrimary() string { return cmp.Or(c.Status.TargetPrimary, c.currentPrimary()) }

func (c *Cluster) switchingOver() bool { return c.targetPrimary() != c.currentPrimary() }

func (c *Cluster) fences(instance string) bool {
	fenced := c.annotationList(fencedAnnotation)
	return slices.Contains(fenced, instance) || slices.Contains(fenced, "*")
}

// annotationList reads words with commas or spaces between them, or a JSON array of words.
func (c *Cluster) annotationList(name string) []string {
	return strings.FieldsFunc(c.Annotations[name], func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`,[]"'`, r)
	})
}
