package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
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

// addOwnedClaims adds the volume claims that operators have made for the set's custom objects. Where it cannot
// tell, any of those objects may own one.
func (v *survey) addOwnedClaims(ctx context.Context) {
	custom := map[string][]types.UID{} // by namespace, where none stands for all
	for _, obj := range v.Objects {
		if kindOf(obj) != definitionKind && !v.client.Scheme().Recognizes(obj.GetObjectKind().GroupVersionKind()) {
			custom[obj.GetNamespace()] = append(custom[obj.GetNamespace()], obj.GetUID())
		}
	}
	claimKind := emptyObject(corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"))
	for _, namespace := range slices.Sorted(maps.Keys(custom)) {
		claims, err := v.executor.List(ctx, executor.Query{Namespace: namespace, Kinds: []kube.Object{claimKind}, Selector: labels.Everything()})
		for _, claim := range claims.Objects {
			_, unread := v.addIfOwned(ctx, claim, maxOwners)
			err = cmp.Or(err, unread)
		}
		if err != nil {
			v.mayOwnData = append(v.mayOwnData, custom[namespace]...)
			v.faults = append(v.faults, fmt.Errorf("deleting a custom object needs approval, as it may own a volume claim: %w", err))
		}
	}
}

// maxOwners bounds a chain of owners, which may be a circle.
const maxOwners = 5

// addIfOwned adds an object, and the owners in between, if one that is known owns it.
func (v *survey) addIfOwned(ctx context.Context, obj kube.Object, depth int) (owned bool, err error) {
	for _, reference := range obj.GetOwnerReferences() {
		if owned = owned || v.known[reference.UID]; owned || depth == 1 || reference.Kind == "Pod" {
			continue
		}
		owner := emptyObject(schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
		unread := v.client.Get(ctx, client.ObjectKey{Namespace: obj.GetNamespace(), Name: reference.Name}, owner)
		if unread == nil {
			owned, unread = v.addIfOwned(ctx, owner, depth-1)
		}
		if !meta.IsNoMatchError(unread) {
			err = cmp.Or(err, client.IgnoreNotFound(unread))
		}
	}
	if owned {
		obj.SetLabels(nil) // if it is not known yet, it has at most inherited the set's
		v.add(obj)
	}
	return owned, err
}
