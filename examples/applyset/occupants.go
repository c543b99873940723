package main

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
)

// Deleting a Namespace or a CRD takes along what lives in it, which the set's label does not find. A plan can
// spare only what it sees.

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
