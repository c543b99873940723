package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
)

// Deleting an object deletes what it owns, which the set's label does not find: the volume claims that an
// operator has made for a database, or the Namespace that one has made for a tenant.

// clusterWideData are the kinds besides volume claims that hold what no manifest brings back.
var clusterWideData = []schema.GroupVersionKind{
	corev1.SchemeGroupVersion.WithKind("Namespace"),
	corev1.SchemeGroupVersion.WithKind("PersistentVolume"),
	definitionKind.WithVersion("v1"),
}

// ownersOfData climbs from all data that the objects could own to its owners. Where it cannot, each custom
// object that the garbage collector would accept as the owner counts as one.
func (k *cluster) ownersOfData(ctx context.Context, objects []kube.Object) (sets.Set[types.UID], error) {
	owners, namespaces, clusterWide := sets.New[types.UID](), sets.New[string](), false
	for _, obj := range objects {
		namespaces.Insert(obj.GetNamespace()) // none stands for all
		clusterWide = clusterWide || obj.GetNamespace() == "" || k.isCustom(obj)
	}
	var faults []error
	search := func(kind schema.GroupVersionKind, namespace string) {
		found, err := k.ownersOf(ctx, kind, namespace)
		suspects := false
		for _, obj := range objects {
			suspect := err != nil && obj.GetNamespace() == namespace && k.isCustom(obj)
			if suspects = suspects || suspect; suspect || found.Has(obj.GetUID()) {
				owners.Insert(obj.GetUID())
			}
		}
		if suspects {
			faults = append(faults, fmt.Errorf("deleting a custom object needs approval, as it may own a %s: %w", kind.Kind, err))
		}
	}
	for _, namespace := range sets.List(namespaces) {
		search(claimKind.WithVersion("v1"), namespace)
	}
	for _, kind := range clusterWideData {
		if clusterWide {
			search(kind, "")
		}
	}
	return owners, errors.Join(faults...)
}

func (k *cluster) isCustom(obj kube.Object) bool {
	return kindOf(obj) != definitionKind && !k.client.Scheme().Recognizes(obj.GetObjectKind().GroupVersionKind())
}

// ownersOf returns whatever owns an object of a kind, directly or not. With an error, it has those that it found.
func (k *cluster) ownersOf(ctx context.Context, kind schema.GroupVersionKind, namespace string) (sets.Set[types.UID], error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	err := k.client.List(ctx, list, client.InNamespace(namespace))
	owners := sets.New[types.UID]()
	for queue := slices.Clone(list.Items); len(queue) > 0; queue = queue[1:] {
		for _, reference := range queue[0].OwnerReferences {
			if reference.Kind == "Pod" || owners.Has(reference.UID) { // a claim that a Pod owns is scratch space
				continue
			}
			owners.Insert(reference.UID)
			owner, unread := k.owner(ctx, queue[0].Namespace, reference)
			if err = cmp.Or(err, unread); owner != nil {
				queue = append(queue, *owner)
			}
		}
	}
	return owners, err
}

// owner returns the object that a reference in a namespace leads to, or nil if there is none.
func (k *cluster) owner(ctx context.Context, namespace string, reference metav1.OwnerReference) (*metav1.PartialObjectMetadata, error) {
	owner := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: reference.APIVersion, Kind: reference.Kind}}
	if namespace == "" && k.namespaced(kindOf(owner)) {
		return nil, nil // the reference does not say where it is
	}
	err := k.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: reference.Name}, owner)
	if meta.IsNoMatchError(err) {
		return nil, nil
	}
	if err != nil || owner.UID != reference.UID {
		return nil, client.IgnoreNotFound(err)
	}
	return owner, nil
}
