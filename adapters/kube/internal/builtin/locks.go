package builtin

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1beta1 "k8s.io/api/certificates/v1beta1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	eventsv1 "k8s.io/api/events/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	storagemigrationv1beta1 "k8s.io/api/storagemigration/v1beta1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// locks returns what may not change between two objects of the same type.
func locks(old, next runtime.Object, minor int) []rule.Lock {
	switch old := old.(type) {
	case *appsv1.Deployment, *appsv1.DaemonSet, *appsv1.ReplicaSet:
		return immutable("spec.selector")
	case *appsv1.StatefulSet:
		return immutable("spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates")
	case *appsv1.ControllerRevision:
		return immutable("data")
	case *batchv1.Job:
		return jobLocks(old, next.(*batchv1.Job), minor)
	case *corev1.Pod:
		return append(podLocks(&old.Spec, &next.(*corev1.Pod).Spec), podAnnotationLock(old, next.(*corev1.Pod)))
	case *corev1.Service:
		return serviceLocks(&old.Spec, &next.(*corev1.Service).Spec)
	case *corev1.ConfigMap:
		return sealed(old.Immutable)
	case *corev1.Secret:
		return append(sealed(old.Immutable), immutable("type")...)
	case *corev1.PersistentVolume:
		return volumeLocks(&old.Spec, &next.(*corev1.PersistentVolume).Spec)
	case *corev1.PersistentVolumeClaim:
		return claimLocks(old, next.(*corev1.PersistentVolumeClaim))
	case *corev1.ResourceQuota:
		return immutableIf(!sets.New(old.Spec.Scopes...).Equal(sets.New(next.(*corev1.ResourceQuota).Spec.Scopes...)), "spec.scopes")
	case *corev1.Node:
		return slices.Concat(
			immutable("spec.externalID"),
			immutableIf(old.Spec.ProviderID != "", "spec.providerID"),
			immutableIf(old.Spec.PodCIDR != "", "spec.podCIDR", "spec.podCIDRs"),
		)
	case *eventsv1.Event:
		return []rule.Lock{immutableExcept(object.Wildcard, "metadata", "series")}
	case *rbacv1.RoleBinding, *rbacv1.ClusterRoleBinding:
		return immutable("roleRef")
	case *discoveryv1.EndpointSlice:
		return immutable("addressType")
	case *networkingv1.IngressClass:
		return immutable("spec.controller")
	case *networkingv1.IPAddress:
		return immutable("spec.parentRef")
	case *networkingv1.ServiceCIDR:
		return immutableIf(!hasPrefix(next.(*networkingv1.ServiceCIDR).Spec.CIDRs, old.Spec.CIDRs), "spec.cidrs")
	case *nodev1.RuntimeClass:
		return immutable("handler")
	case *schedulingv1.PriorityClass:
		return immutable("value", "preemptionPolicy")
	case *storagev1.StorageClass:
		return immutable("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode")
	case *storagev1.VolumeAttributesClass:
		return immutable("driverName", "parameters")
	case *storagev1.CSIDriver:
		return immutable("spec.attachRequired", "spec.volumeLifecycleModes")
	case *storagev1.CSIStorageCapacity:
		return immutable("nodeTopology", "storageClassName")
	case *storagev1.CSINode:
		return driverLocks(old.Spec.Drivers, next.(*storagev1.CSINode).Spec.Drivers, minor)
	case *resourcev1.ResourceSlice:
		return immutable("spec.driver", "spec.nodeName", "spec.pool.name")
	case *certificatesv1beta1.ClusterTrustBundle:
		return immutable("spec.signerName")
	case *storagev1.VolumeAttachment, *resourcev1.ResourceClaim, *resourcev1.ResourceClaimTemplate,
		*certificatesv1beta1.PodCertificateRequest, *storagemigrationv1beta1.StorageVersionMigration:
		return immutable("spec")
	case *apiextensionsv1.CustomResourceDefinition:
		return immutableIf(apihelpers.IsCRDConditionTrue(old, apiextensionsv1.Established), "spec.scope", "spec.names.kind")
	}
	return nil
}

func patterns(paths ...string) object.Patterns {
	list := make(object.Patterns, len(paths))
	for i, path := range paths {
		list[i] = object.Dotted(path)
	}
	return list
}

const immutableReason = "the field is immutable"

func immutable(paths ...string) []rule.Lock {
	return []rule.Lock{{Paths: patterns(paths...), Effect: rule.Replace, Reason: immutableReason}}
}

func immutableIf(condition bool, paths ...string) []rule.Lock {
	if !condition {
		return nil
	}
	return immutable(paths...)
}

func immutableExcept(path string, mutable ...string) rule.Lock {
	return rule.Lock{Paths: patterns(path), Except: patterns(mutable...), Effect: rule.Replace, Reason: immutableReason}
}

func forbidden(path, reason string) rule.Lock {
	return rule.Lock{Paths: patterns(path), Effect: rule.Forbidden, Reason: reason}
}

// sealed locks the contents of a ConfigMap or Secret that is marked immutable.
func sealed(flag *bool) []rule.Lock {
	return immutableIf(ptr.Deref(flag, false), "data", "binaryData", "immutable")
}

// mutableAllocatableSince is the minor release from which a driver's volume limit may change.
const mutableAllocatableSince = 35

// driverLocks lets drivers come and go, and locks the ones that stay.
func driverLocks(old, next []storagev1.CSINodeDriver, minor int) []rule.Lock {
	var list []rule.Lock
	for i, driver := range next {
		for _, before := range old {
			if minor >= mutableAllocatableSince {
				before.Allocatable = driver.Allocatable
			}
			if before.Name == driver.Name && !equality.Semantic.DeepEqual(before, driver) {
				list = append(list, immutable("spec.drivers."+strconv.Itoa(i))...)
			}
		}
	}
	return list
}
