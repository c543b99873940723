package main

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
)

// A deletion takes other objects along, which the set's label does not find. A plan can spare only those
// that it sees.

// addOccupants adds what others keep in each Namespace and CRD that would be pruned.
func (v *survey) addOccupants(ctx context.Context, kinds []kube.Object, kindsAreAll bool) {
	for _, obj := range slices.Clone(v.Objects) {
		inside := v.inside(obj, kinds)
		if v.isWanted(obj) || len(inside.Kinds) == 0 {
			continue
		}
		occupants, err := v.executor.List(ctx, inside)
		if v.faults = append(v.faults, err); err != nil || !kindsAreAll {
			key, _ := v.set.adapter.Key(obj) // List has found it
			v.Unobserved = append(v.Unobserved, key)
		}
		for _, occupant := range slices.DeleteFunc(occupants.Objects, isByproduct) {
			v.add(occupant)
		}
	}
}

// inside returns the query for all that lives in a Namespace or a CRD. For any other object it has no kinds.
func (k *cluster) inside(obj kube.Object, kinds []kube.Object) executor.Query {
	query := executor.Query{Selector: labels.Everything()}
	var holds func(schema.GroupKind) bool
	switch kindOf(obj) {
	case schema.GroupKind{Kind: "Namespace"}:
		query.Namespace, holds = obj.GetName(), k.namespaced
	case definitionKind:
		holds = func(kind schema.GroupKind) bool {
			mapping, err := k.client.RESTMapper().RESTMapping(kind)
			return err == nil && mapping.Resource.GroupResource().String() == obj.GetName()
		}
	default:
		return query
	}
	query.Kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind kube.Object) bool { return !holds(kindOf(kind)) })
	return query
}

// addOwnedClaims adds the volume claims that operators have made for the set's custom objects.
func (v *survey) addOwnedClaims(ctx context.Context) {
	var namespaces []string // the empty one stands for all
	for _, obj := range v.Objects {
		if kindOf(obj) != definitionKind && !v.client.Scheme().Recognizes(obj.GetObjectKind().GroupVersionKind()) {
			namespaces = append(namespaces, obj.GetNamespace())
		}
	}
	slices.Sort(namespaces)
	claimKind := emptyObject(corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"))
	for _, namespace := range slices.Compact(namespaces) {
		claims, err := v.executor.List(ctx, executor.Query{Namespace: namespace, Kinds: []kube.Object{claimKind}, Selector: labels.Everything()})
		if err != nil {
			v.faults = append(v.faults, fmt.Errorf("volume claims that custom objects own are not protected: %w", err))
		}
		for _, claim := range claims.Objects {
			v.addIfOwned(ctx, claim, maxOwners)
		}
	}
}

// maxOwners bounds a chain of owners, which may be a circle.
const maxOwners = 5

// addIfOwned adds an object, and the owners in between, if one that is known owns it.
func (v *survey) addIfOwned(ctx context.Context, obj kube.Object, depth int) (owned bool) {
	for _, reference := range obj.GetOwnerReferences() {
		owner := emptyObject(schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
		owned = owned || v.known[reference.UID] || depth > 1 &&
			v.client.Get(ctx, client.ObjectKey{Namespace: obj.GetNamespace(), Name: reference.Name}, owner) == nil && v.addIfOwned(ctx, owner, depth-1)
	}
	if owned {
		v.add(obj)
	}
	return owned
}
