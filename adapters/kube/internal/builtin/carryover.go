package builtin

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// carryOver does to next what the server, and the admission plugins that are on by default, do to an
// update of old. Both have the same type.
func carryOver(old, next runtime.Object) {
	switch next := next.(type) {
	case *corev1.Service:
		old := old.(*corev1.Service)
		keepAllocations(&old.Spec, &next.Spec)
		dropLeftovers(&old.Spec, &next.Spec)
	case *appsv1.StatefulSet:
		gateMaxUnavailable(old.(*appsv1.StatefulSet).Spec.UpdateStrategy.RollingUpdate, next.Spec.UpdateStrategy.RollingUpdate)
	case *appsv1.DaemonSet:
		if generation, ok := old.(*appsv1.DaemonSet).Annotations[appsv1.DeprecatedTemplateGeneration]; ok {
			next.Annotations = with(next.Annotations, appsv1.DeprecatedTemplateGeneration, generation)
		}
	case *corev1.Pod:
		admitPod(&old.(*corev1.Pod).Spec, &next.Spec)
	case *corev1.PersistentVolumeClaim:
		pairDataSources(&old.(*corev1.PersistentVolumeClaim).Spec, &next.Spec)
	case *corev1.Node:
		if old.(*corev1.Node).Spec.ConfigSource == nil { //nolint:staticcheck // The server drops it because it is deprecated.
			next.Spec.ConfigSource = nil //nolint:staticcheck // As above.
		}
	case *discoveryv1.EndpointSlice:
		if !equality.Semantic.DeepEqual(old.(*discoveryv1.EndpointSlice).Endpoints, next.Endpoints) {
			for i := range next.Endpoints {
				next.Endpoints[i].DeprecatedTopology = nil // It can be kept, but not written.
			}
		}
	case *corev1.Namespace:
		next.Spec = old.(*corev1.Namespace).Spec
	case *certificatesv1.CertificateSigningRequest:
		next.Spec = old.(*certificatesv1.CertificateSigningRequest).Spec
	case *resourcev1beta2.DeviceTaintRule:
		setIfZero(&next.Spec.Taint.TimeAdded, old.(*resourcev1beta2.DeviceTaintRule).Spec.Taint.TimeAdded)
	case *apiextensionsv1.CustomResourceDefinition:
		for _, version := range next.Spec.Versions {
			if version.Storage && !slices.Contains(next.Status.StoredVersions, version.Name) {
				next.Status.StoredVersions = append(next.Status.StoredVersions, version.Name)
			}
		}
	}
}

const defaultTolerationSeconds = int64(300)

func admitPod(old, next *corev1.PodSpec) {
	setIfZero(&next.Priority, old.Priority)
	setIfZero(&next.PreemptionPolicy, old.PreemptionPolicy)
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		tolerates := func(t corev1.Toleration) bool {
			return (t.Key == "" || t.Key == taint) && (t.Effect == "" || t.Effect == corev1.TaintEffectNoExecute)
		}
		// A live Pod without the toleration shows that its cluster does not inject it.
		if slices.ContainsFunc(old.Tolerations, tolerates) && !slices.ContainsFunc(next.Tolerations, tolerates) {
			next.Tolerations = append(next.Tolerations, corev1.Toleration{
				Key:               taint,
				Operator:          corev1.TolerationOpExists,
				Effect:            corev1.TaintEffectNoExecute,
				TolerationSeconds: new(defaultTolerationSeconds),
			})
		}
	}
}

// pairDataSources fills in dataSource from dataSourceRef, or the other way round.
// A new dataSource on its own is dropped unless it names a claim or a snapshot.
func pairDataSources(old, spec *corev1.PersistentVolumeClaimSpec) {
	if local := spec.DataSource; local != nil && spec.DataSourceRef == nil && old.DataSource == nil && old.DataSourceRef == nil {
		kind := schema.GroupKind{Group: ptr.Deref(local.APIGroup, ""), Kind: local.Kind}.String()
		if kind != "PersistentVolumeClaim" && kind != "VolumeSnapshot.snapshot.storage.k8s.io" {
			spec.DataSource = nil
		}
	}
	if local := spec.DataSource; local != nil {
		setIfZero(&spec.DataSourceRef, &corev1.TypedObjectReference{APIGroup: local.APIGroup, Kind: local.Kind, Name: local.Name})
	} else if ref := spec.DataSourceRef; ref != nil && ptr.Deref(ref.Namespace, "") == "" {
		spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: ref.APIGroup, Kind: ref.Kind, Name: ref.Name}
	}
}
