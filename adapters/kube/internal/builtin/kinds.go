package builtin

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// kindsByGroup is a set of kinds.
type kindsByGroup map[string][]string

func (k kindsByGroup) has(kind schema.GroupKind) bool {
	return slices.Contains(k[kind.Group], kind.Kind)
}

var clusterWide = kindsByGroup{
	"": {"ComponentStatus", "Namespace", "Node", "PersistentVolume"},
	"admissionregistration.k8s.io": {
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration",
	},
	"apiextensions.k8s.io":         {"CustomResourceDefinition"},
	"apiregistration.k8s.io":       {"APIService"},
	"authentication.k8s.io":        {"SelfSubjectReview", "TokenReview"},
	"authorization.k8s.io":         {"SelfSubjectAccessReview", "SelfSubjectRulesReview", "SubjectAccessReview"},
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"flowcontrol.apiserver.k8s.io": {"FlowSchema", "PriorityLevelConfiguration"},
	"internal.apiserver.k8s.io":    {"StorageVersion"},
	"networking.k8s.io":            {"IPAddress", "IngressClass", "ServiceCIDR"},
	"node.k8s.io":                  {"RuntimeClass"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "DeviceTaintRule", "ResourcePoolStatusRequest", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"storage.k8s.io":               {"CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"},
	"storagemigration.k8s.io":      {"StorageVersionMigration"},
}

// dataHolders take with them something that no manifest brings back: a volume's contents, or the
// objects that live inside them.
var dataHolders = kindsByGroup{
	"":                     {"Namespace", "PersistentVolume", "PersistentVolumeClaim"},
	"apiextensions.k8s.io": {"CustomResourceDefinition"},
}

var allKinds = sync.OnceValue(func() sets.Set[schema.GroupKind] {
	kinds := sets.New[schema.GroupKind]()
	for gvk, goType := range Scheme().AllKnownTypes() {
		if isObject(goType) {
			kinds.Insert(gvk.GroupKind())
		}
	}
	return kinds
})

// Namespaced reports whether objects of a kind live in a namespace, and whether the kind is built in.
func Namespaced(kind schema.GroupKind) (namespaced, known bool) {
	known = allKinds().Has(kind)
	return known && !clusterWide.has(kind), known
}

// HoldsData reports whether deleting any object of a kind can destroy data.
func HoldsData(kind schema.GroupKind) bool { return dataHolders.has(kind) }

// DeletesClaims reports whether an object is a StatefulSet that takes its volume claims with it.
func DeletesClaims(obj object.Map) bool {
	return object.GVK(obj).GroupKind() == schema.GroupKind{Group: "apps", Kind: "StatefulSet"} &&
		len(object.List(obj, "spec", "volumeClaimTemplates")) > 0 &&
		object.String(obj, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") == "Delete"
}

// DataHolders returns the kinds of which HoldsData is true, in no order.
func DataHolders() (holders []schema.GroupKind) {
	for group, names := range dataHolders {
		for _, name := range names {
			holders = append(holders, schema.GroupKind{Group: group, Kind: name})
		}
	}
	return holders
}

var podSpecPaths = map[schema.GroupKind]object.Pattern{
	{Kind: "Pod"}:                        {"spec"},
	{Kind: "PodTemplate"}:                {"template", "spec"},
	{Kind: "ReplicationController"}:      {"spec", "template", "spec"},
	{Group: "apps", Kind: "DaemonSet"}:   {"spec", "template", "spec"},
	{Group: "apps", Kind: "Deployment"}:  {"spec", "template", "spec"},
	{Group: "apps", Kind: "ReplicaSet"}:  {"spec", "template", "spec"},
	{Group: "apps", Kind: "StatefulSet"}: {"spec", "template", "spec"},
	{Group: "batch", Kind: "Job"}:        {"spec", "template", "spec"},
	{Group: "batch", Kind: "CronJob"}:    {"spec", "jobTemplate", "spec", "template", "spec"},
}

// PodSpecPath returns where a kind keeps the spec of its pods, if it has one.
func PodSpecPath(kind schema.GroupKind) (object.Pattern, bool) {
	path, ok := podSpecPaths[kind]
	return path, ok
}
