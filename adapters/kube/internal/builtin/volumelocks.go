package builtin

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

const (
	attributesClassPath = "spec.volumeAttributesClassName"
	claimSizePath       = "spec.resources.requests.storage"
	attributesClassKept = "a volume cannot go back to having no attributes class"
)

func volumeLocks(old, next *corev1.PersistentVolumeSpec) []rule.Lock {
	source := immutableExcept("spec.volumeMode")
	for f := range reflect.TypeFor[corev1.PersistentVolumeSource]().Fields() {
		source.Paths = append(source.Paths, object.Pattern{"spec", shape.JSONName(f)})
	}
	if old.CSI != nil && old.CSI.ControllerExpandSecretRef == nil {
		source.Except = patterns("spec.csi.controllerExpandSecretRef")
	}
	list := append(immutableIf(old.NodeAffinity != nil, "spec.nodeAffinity"), source)
	if old.VolumeAttributesClassName != nil && next.VolumeAttributesClassName == nil {
		list = append(list, forbidden(attributesClassPath, attributesClassKept))
	}
	return list
}

// claimLocks locks a claim's spec, but for what is set once and what a bound volume can adapt to.
func claimLocks(old, next *corev1.PersistentVolumeClaim) []rule.Lock {
	var list []rule.Lock
	var mutable []string
	if old.Spec.VolumeName == "" {
		mutable = append(mutable, "spec.volumeName")
	}

	// The class may be named late, and may move from its former annotation into the field.
	const annotation = corev1.BetaStorageClassAnnotation
	annotated, wasAnnotated := old.Annotations[annotation]
	named := old.Spec.StorageClassName == nil && (!wasAnnotated || ptr.Equal(next.Spec.StorageClassName, &annotated))
	if named {
		mutable = append(mutable, "spec.storageClassName")
	}
	if _, isAnnotated := next.Annotations[annotation]; isAnnotated || !named {
		list = append(list, rule.Lock{
			Paths:  object.Patterns{{"metadata", "annotations", annotation}},
			Effect: rule.Replace,
			Reason: immutableReason,
		})
	}

	if old.Status.Phase == corev1.ClaimBound {
		mutable = append(mutable, claimSizePath, attributesClassPath)
		// A request may be lowered only to back out of an expansion that has not happened.
		size := next.Spec.Resources.Requests.Storage()
		if size.Cmp(*old.Spec.Resources.Requests.Storage()) < 0 && size.Cmp(*old.Status.Capacity.Storage()) <= 0 {
			list = append(list, forbidden(claimSizePath, "a bound claim cannot shrink"))
		}
		if old.Status.CurrentVolumeAttributesClassName != nil && ptr.Deref(next.Spec.VolumeAttributesClassName, "") == "" {
			list = append(list, forbidden(attributesClassPath, attributesClassKept))
		}
	}
	return append(list, immutableExcept("spec", mutable...))
}
