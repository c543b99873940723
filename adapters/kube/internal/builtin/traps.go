package builtin

// This file has what a plain apply gets wrong: where it leaves an object unlike a new one of the same manifest.

import (
	"encoding/base64"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

var (
	secretKind      = schema.GroupKind{Kind: "Secret"}
	serviceKind     = schema.GroupKind{Kind: "Service"}
	clusterRoleKind = schema.GroupKind{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}
)

// restate rewrites a manifest, in place, so that its manager owns what is stored and nothing else.
func restate(root *shape.Node, manifest object.Map) {
	dropNulls(root, manifest)
	switch object.GVK(manifest).GroupKind() {
	case secretKind:
		foldStringData(manifest)
	case clusterRoleKind:
		if manifest["aggregationRule"] != nil {
			delete(manifest, "rules") // A controller writes them.
		}
	}
}

// foldStringData moves a Secret's stringData into its data. The server would do so after it has noted who owns
// what, and so never remove such a key. What is not text stays, to be refused.
func foldStringData(secret object.Map) {
	data, isMap := secret["data"].(object.Map)
	texts, hasTexts := secret["stringData"].(object.Map)
	if !hasTexts || !isMap && secret["data"] != nil {
		return
	}
	for key, value := range texts {
		if text, ok := value.(string); ok || value == nil {
			data = with(data, key, any(base64.StdEncoding.EncodeToString([]byte(text))))
			secret["data"] = data
			delete(texts, key)
		}
	}
	if len(texts) == 0 {
		delete(secret, "stringData")
	}
}

// Obsolete reports whether a manager is one of the server's controllers that the manifest no longer calls for,
// and that does not take back what it wrote.
func Obsolete(manager string, manifest object.Map) bool {
	return manager == "clusterrole-aggregation-controller" && manifest["aggregationRule"] == nil
}

var injected = map[string]object.Patterns{
	"APIService.apiregistration.k8s.io":             patterns("spec.caBundle"),
	"CustomResourceDefinition.apiextensions.k8s.io": patterns("spec.conversion.webhook.clientConfig.caBundle"),
}

// Injected returns the fields that other managers fill in only to serve what the manifest states beside them.
func Injected(kind schema.GroupKind) object.Patterns { return injected[kind.String()] }

// Reset states, in merged, the default of each field that has just left it and that the server would keep as it is
// live. It reports whether there was one.
func Reset(live, merged object.Map) bool {
	was, spec := object.String(live, "spec", "ipFamilyPolicy"), object.Child(merged, "spec")
	if object.GVK(live).GroupKind() != serviceKind || was == "" || spec == nil || spec["ipFamilyPolicy"] != nil ||
		spec["type"] == string(corev1.ServiceTypeExternalName) {
		return false
	}
	policy := corev1.IPFamilyPolicySingleStack
	if spec["clusterIP"] == corev1.ClusterIPNone && len(object.Child(spec, "selector")) == 0 {
		policy = corev1.IPFamilyPolicyRequireDualStack
	}
	if was == string(policy) {
		return false
	}
	spec["ipFamilyPolicy"] = string(policy)
	return true
}

// Lingering returns the live fields that the manifest does not state, of the sorts that a plain apply leaves
// behind without an owner.
func Lingering(manifest, live object.Map) (paths []object.Path) {
	switch kind := object.GVK(manifest).GroupKind(); kind {
	case secretKind:
		isStated := func(field, key string) bool { _, ok := object.Child(manifest, field)[key]; return ok }
		for _, key := range slices.Sorted(maps.Keys(object.Child(live, "data"))) {
			if !isStated("data", key) && !isStated("stringData", key) {
				paths = append(paths, object.Fields("data", key))
			}
		}
	case serviceKind:
		if object.String(live, "spec", "clusterIP") == corev1.ClusterIPNone && object.Get(manifest, "spec", "clusterIP") == nil {
			paths = append(paths, object.Fields("spec", "clusterIP"))
		}
	case autoscalerKind: // To apply a target in version 1 takes all the metrics from their owner, and keeps them.
		if at := []string{"metadata", "annotations", metricsAnnotation}; object.Get(live, at...) != nil && object.Get(manifest, at...) == nil && object.GVK(manifest).Version == "v1" {
			paths = append(paths, object.Fields(at...))
		}
	default:
		// A Pod is given its account by admission.
		if at, ok := PodSpecPath(kind); ok && kind.Kind != "Pod" && object.Get(object.Get(live, at...), "serviceAccountName") != nil {
			if stated := object.Child(manifest, at...); stated["serviceAccountName"] == nil && stated["serviceAccount"] == nil {
				paths = append(paths, object.Fields(at...).Field("serviceAccountName"))
			}
		}
	}
	return paths
}
