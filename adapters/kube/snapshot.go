package kube

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconplan/reconplan/adapters/kube/internal/convert"
	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

const statefulSetKind = "StatefulSet.apps"

// An Owner is whom a plan is made for.
type Owner struct {
	// Name is the Owner in plan.Options, and the value of the owner label.
	Name string

	// UID is that of the object that the owner's controller references point to, if it sets any. An object
	// with any other controller is never touched.
	UID types.UID
}

// A Listing is what was read from a cluster for an owner.
type Listing struct {
	Owner   Owner
	Objects []Object

	// Unobserved has what could not be read: a key, or without a Name a whole kind.
	Unobserved []desired.Key
}

// Snapshot returns the listing with an instance for each object. Each edit then sees each instance, and may
// say more of it; see [Edit] and [Set.Place].
//
// An object with the owner's label is the owner's if its [ObjectAnnotation] names it or, lacking that, if its
// managedFields show our write. One that has neither is pruned only with approval.
//
// Of the objects that a plan prunes or destroys, custom ones are gone before workloads, Services and RBAC go.
//
// Three things show only if the listing has other objects too:
//   - Deleting an object deletes what it owns. So one that owns a volume, a claim, a Namespace or a CRD is
//     protected, if the listing has that and any owners in between.
//   - A claim that waits for its first consumer is ready, if the listing has its StorageClass.
//   - The untouched ServiceAccount "default" needs no adopting, if the listing has its Namespace and the owner
//     created that.
//
// A [k8s.io/apimachinery/pkg/apis/meta/v1.PartialObjectMetadata] will do for an object that is not desired.
// Under a desired key it makes the planner's Build fail with [ErrInvalidObject].
//
// The error joins one that wraps [ErrInvalidObject] for each object at fault.
func (a *Adapter) Snapshot(listing Listing, edits ...func(*observe.Instance)) (*observe.Snapshot, error) {
	instances := make([]observe.Instance, len(listing.Objects))
	var faults []error
	for i, obj := range listing.Objects {
		var err error
		if instances[i], err = a.instance(obj, listing.Owner); err != nil {
			faults = append(faults, err)
		}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	owned := protectOwnersOfData(instances)
	linkToContainers(instances, owned, a.definedKind)
	a.claimDefaultAccounts(instances, listing.Owner)
	a.readyUnusedClaims(instances)
	for i := range instances {
		for _, edit := range edits {
			edit(&instances[i])
		}
	}
	protectBareLabels(instances)
	snapshot, err := observe.New(instances...)
	if err != nil {
		return nil, err
	}
	return snapshot.WithUnobserved(listing.Unobserved...), nil
}

// Edit returns an edit for [Adapter.Snapshot] that sees the instances whose objects are of type T.
func Edit[T Object](edit func(*observe.Instance, T)) func(*observe.Instance) {
	return func(in *observe.Instance) {
		if obj, ok := in.Value.(T); ok {
			edit(in, obj)
		}
	}
}

func (a *Adapter) instance(obj Object, owner Owner) (observe.Instance, error) {
	key, err := a.Key(obj)
	if err != nil {
		return observe.Instance{}, err
	}
	arena := convert.NewArena()
	defer arena.Release()
	content, err := a.outline(obj, arena)
	if err != nil {
		return observe.Instance{}, err
	}
	if key.Kind == partialKind {
		return observe.Instance{}, invalid(key, errNoKind)
	}
	wish := wishOf(obj)
	in := observe.Instance{
		Key: key, ID: string(obj.GetUID()), Value: obj, Version: obj.GetResourceVersion(),
		Health:    a.status(key.Kind, obj, content).Health,
		Protected: wish.confirm, Retained: wish.keep, Wave: waveOf(schema.ParseGroupKind(key.Kind)),
	}
	a.attribute(&in, obj, owner)
	switch key.Kind {
	case serviceKind:
		if !isPartial(obj) {
			in.Claims = liveClaims(content, in.Record)
		}
	case statefulSetKind: // its metadata does not say whether it takes its claims along
		in.Protected = in.Protected || isPartial(obj) || kinds.ObjectHoldsData(content)
	}
	if obj.GetDeletionTimestamp() != nil {
		in.Phase = observe.Terminating
	}
	return in, nil
}

// definedKind returns the group and the kind that a CRD defines. Its metadata alone tells only the group.
func (a *Adapter) definedKind(crd Object) schema.GroupKind {
	if isPartial(crd) {
		return schema.GroupKind{Group: schema.ParseGroupResource(crd.GetName()).Group}
	}
	content, _ := a.outline(crd, nil) // it has been read once already
	return schema.GroupKind{Group: object.String(content, "spec", "group"), Kind: object.String(content, "spec", "names", "kind")}
}

// indexByName finds the instances of a cluster-wide kind.
func indexByName(instances []observe.Instance, kind string) map[string]*observe.Instance {
	byName := map[string]*observe.Instance{}
	for i := range instances {
		if in := &instances[i]; in.Key.Kind == kind {
			byName[in.Key.Name] = in
		}
	}
	return byName
}
