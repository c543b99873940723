package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/observe"
)

// A survey is one reading of the cluster for a set.
type survey struct {
	*cluster
	kube.Listing
	set      *set
	executor *executor.Executor
	known    map[types.UID]bool
	faults   []error
}

// read gets the desired objects by name, and whatever else bears on what the plan may delete.
func (k *cluster) read(ctx context.Context, s *set) (kube.Listing, error) {
	v := survey{cluster: k, set: s, executor: executor.New(k.client, s.adapter), known: map[types.UID]bool{}}
	v.Owner = s.owner
	if k.prune {
		v.readForPruning(ctx)
	} else {
		v.merge(v.executor.List(ctx, executor.Query{Owner: s.owner, Spec: s.spec}))
	}
	v.addStorageClasses(ctx)
	return v.Listing, errors.Join(v.faults...)
}

// addStorageClasses adds the class of each desired claim that is not bound. It tells whether the claim only waits
// for its first consumer.
func (v *survey) addStorageClasses(ctx context.Context) {
	names := sets.New[string]()
	for _, obj := range v.Objects {
		if claim, ok := obj.(*unstructured.Unstructured); ok && kindOf(obj) == claimKind && v.isWanted(obj) && v.set.adapter.Status(obj).Health != observe.Ready {
			if name, _, _ := unstructured.NestedString(claim.Object, "spec", "storageClassName"); name != "" {
				names.Insert(name)
			}
		}
	}
	for _, name := range sets.List(names) {
		class := emptyObject(storagev1.SchemeGroupVersion.WithKind("StorageClass"))
		switch err := v.client.Get(ctx, client.ObjectKey{Name: name}, class); {
		case err == nil:
			class.SetLabels(nil) // it is only looked at, and must not come within reach of a prune
			v.add(class)
		case v.wait && !apierrors.IsNotFound(err):
			v.faults = append(v.faults, fmt.Errorf("cannot tell whether claims of the class %q wait for a consumer: %w", name, err))
		}
	}
}

// merge adds a listing, without the by-products that have only inherited the set's label.
func (v *survey) merge(listing kube.Listing, err error) {
	v.Unobserved, v.faults = append(v.Unobserved, listing.Unobserved...), append(v.faults, err)
	for _, obj := range listing.Objects {
		if v.isWanted(obj) || obj.GetAnnotations()[kube.RecordAnnotation] != "" || !isByproduct(obj) {
			v.add(obj)
		}
	}
}

func (v *survey) add(obj kube.Object) {
	if !v.known[obj.GetUID()] {
		v.known[obj.GetUID()], v.Objects = true, append(v.Objects, obj)
	}
}

func (v *survey) isWanted(obj kube.Object) bool {
	key, _ := v.set.adapter.Key(obj) // List has found it
	_, wanted := v.set.spec.Get(key)
	return wanted
}

// readForPruning lists every kind that the server has by the set's label, which finds kinds that have left the
// manifests with no inventory to keep.
func (v *survey) readForPruning(ctx context.Context) {
	stated, others, discoveryErr := v.deletableKinds()
	v.faults = append(v.faults, discoveryErr)
	v.merge(v.executor.List(ctx, executor.Query{Owner: v.Owner, Namespace: v.onlyNamespace, Kinds: stated, Spec: v.set.spec}))

	// Whoever may not even list a kind has applied none of it.
	var forbidden []schema.GroupKind
	for _, kind := range others {
		listing, err := v.executor.List(ctx, executor.Query{Owner: v.Owner, Namespace: v.onlyNamespace, Kinds: []kube.Object{kind}})
		if apierrors.IsForbidden(err) {
			forbidden = append(forbidden, kindOf(kind))
		} else {
			v.merge(listing, err)
		}
	}
	if len(forbidden) > 0 {
		v.faults = append(v.faults, fmt.Errorf("nothing is pruned of the %d kinds that may not be listed, such as %v", len(forbidden), forbidden[0]))
	}

	kinds := slices.Concat(stated, others)
	v.spareWhatIsShared(ctx, kinds)
	v.addOccupants(ctx, kinds, discoveryErr == nil)
}

// deletableKinds returns the kinds of the manifests, in their versions, and the others, as the server prefers
// them. With an error, it still has those that could be discovered.
func (v *survey) deletableKinds() (stated, others []kube.Object, _ error) {
	versions := map[schema.GroupKind]string{}
	for r := range v.set.spec.All() {
		if obj, ok := r.Value.(kube.Object); ok {
			versions[kindOf(obj)] = obj.GetObjectKind().GroupVersionKind().Version
		}
	}
	groups, err := v.discovery.ServerPreferredResources()
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, groups) {
		for _, resource := range group.APIResources {
			gvk := schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind)
			if version, ok := versions[gvk.GroupKind()]; ok {
				stated = append(stated, emptyObject(gvk.GroupKind().WithVersion(version)))
			} else {
				others = append(others, emptyObject(gvk))
			}
		}
	}
	slices.SortFunc(others, func(x, y kube.Object) int { return strings.Compare(kindOf(x).String(), kindOf(y).String()) })
	return stated, others, err
}

// spareWhatIsShared leaves cluster-wide objects unpruned if -n may show only a part of the set: they may be
// those of the manifests that were applied under the same name in another namespace.
func (v *survey) spareWhatIsShared(ctx context.Context, kinds []kube.Object) {
	atRisk := func(obj kube.Object) bool { return obj.GetNamespace() == "" && !v.isWanted(obj) }
	if v.onlyNamespace == "" || !slices.ContainsFunc(v.Objects, atRisk) {
		return
	}
	everywhere, err := v.executor.List(ctx, executor.Query{Owner: v.Owner, Kinds: kinds})
	if err != nil || v.hasMembersElsewhere(everywhere) {
		v.Objects = slices.DeleteFunc(v.Objects, atRisk)
		v.faults = append(v.faults, errors.New("nothing cluster-wide is pruned, as the set may have objects outside the namespace that -n names"))
	}
}

// hasMembersElsewhere does not count the objects that have only a copy of the set's label.
func (v *survey) hasMembersElsewhere(everywhere kube.Listing) bool {
	snapshot, err := v.set.adapter.Snapshot(everywhere)
	for in := range snapshot.All() {
		if in.Key.Scope != "" && in.Key.Scope != v.onlyNamespace && in.Owner == v.Owner.Name && in.Controller == "" {
			return true
		}
	}
	return err != nil
}

// isByproduct reports whether an object exists only for the sake of another, or of its namespace.
func isByproduct(obj kube.Object) bool {
	kind := kindOf(obj).String()
	return len(obj.GetOwnerReferences()) > 0 ||
		slices.Contains([]string{"Event", "Event.events.k8s.io", "Endpoints", "Lease.coordination.k8s.io"}, kind) ||
		slices.Contains([]string{"ServiceAccount/default", "ConfigMap/kube-root-ca.crt"}, kind+"/"+obj.GetName())
}
