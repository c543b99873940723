package builtin

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

func statefulSets(live, manifest object.Map) (old, next appsv1.StatefulSet, ok bool) {
	decode := runtime.DefaultUnstructuredConverter.FromUnstructured
	ok = object.GVK(live) == appsv1.SchemeGroupVersion.WithKind("StatefulSet") && decode(live, &old) == nil && decode(manifest, &next) == nil
	return old, next, ok
}

// TakesOverPods reports whether live is a StatefulSet with Pods that its replacement can run as they are. That
// must select them, and want no other subdomain and no new claim: the controller can give a running Pod neither.
func TakesOverPods(live, manifest object.Map) bool {
	old, next, ok := statefulSets(live, manifest)
	if !ok || old.Status.ObservedGeneration == 0 || old.Spec.ServiceName != next.Spec.ServiceName {
		return false
	}
	if !equality.Semantic.DeepEqual(old.Spec.Selector, next.Spec.Selector) {
		// In the middle of a rollout, some Pods have labels that the template no longer shows.
		settled := old.Status.ObservedGeneration == old.Generation && old.Status.CurrentRevision == old.Status.UpdateRevision
		selector, err := metav1.LabelSelectorAsSelector(next.Spec.Selector)
		if !settled || err != nil || !selector.Matches(labels.Set(old.Spec.Template.Labels)) {
			return false
		}
	}
	return containsAll(claimNames(&old), claimNames(&next))
}

// OutdatedClaims names the claim templates that a StatefulSet's manifest changes. The claims that were made from
// them stay as they are.
func OutdatedClaims(live, manifest object.Map) (names []string) {
	old, next, ok := statefulSets(live, manifest)
	if !ok {
		return nil
	}
	setDefaults(&old)
	setDefaults(&next)
	for _, claim := range next.Spec.VolumeClaimTemplates {
		if slices.ContainsFunc(old.Spec.VolumeClaimTemplates, func(was corev1.PersistentVolumeClaim) bool {
			return was.Name == claim.Name && !equality.Semantic.DeepEqual(was.Spec, claim.Spec)
		}) {
			names = append(names, claim.Name)
		}
	}
	return names
}

func claimNames(set *appsv1.StatefulSet) (names []string) {
	for _, claim := range set.Spec.VolumeClaimTemplates {
		names = append(names, claim.Name)
	}
	return names
}
