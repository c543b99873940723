package kube

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconplan/reconplan/adapters/kube/internal/convert"
	"github.com/reconplan/reconplan/adapters/kube/internal/health"
	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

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
// Deleting an object deletes what it owns. So one that owns a volume claim, or anything else that holds data,
// is protected, if the listing has that and any owners in between.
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
	for i := range instances {
		for _, edit := range edits {
			edit(&instances[i])
		}
	}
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
	in := observe.Instance{
		Key: key, ID: string(obj.GetUID()), Value: obj, Version: obj.GetResourceVersion(),
		Record:    metadataEntry(obj, "annotations", obj.GetAnnotations, RecordAnnotation),
		Health:    healthOf(content).Health,
		Protected: kinds.ObjectHoldsData(content) && !kinds.HoldsData(schema.ParseGroupKind(key.Kind)),
	}
	// Endpoints are given the labels of their Service, and no controller reference that would tell.
	if key.Kind != "Endpoints" || in.Record != "" {
		in.Owner = metadataEntry(obj, "labels", obj.GetLabels, a.config.OwnerLabel)
	}
	switch controller := metav1.GetControllerOfNoCopy(obj); {
	case controller == nil:
	case owner.UID != "" && controller.UID == owner.UID:
		in.Controller, in.Owner = owner.Name, owner.Name
	default:
		in.Controller = controller.Kind + "/" + controller.Name
	}
	// A record alone does not make it the owner's: someone has taken the label off, or another tool uses the same name.
	if record := new(observe.Record); in.Owner != owner.Name && record.Parse(in.Record) == nil && record.Owner == owner.Name {
		in.Record = ""
	}
	if obj.GetDeletionTimestamp() != nil {
		in.Phase = observe.Terminating
	}
	return in, nil
}

func (a *Adapter) definedKind(crd Object) string {
	content, _ := a.outline(crd, nil) // it has been read once already
	return schema.GroupKind{Group: object.String(content, "spec", "group"), Kind: object.String(content, "spec", "names", "kind")}.String()
}

// Status says whether a live object has done what its spec asks.
type Status struct {
	Health observe.Health

	// Failed says that it has given up, as a failed Job or a stalled rollout has.
	Failed bool

	// Message says why, for people.
	Message string
}

// Status judges a live object by the conventions of kstatus. A status that is about an earlier generation is
// not ready, and a Job is ready once it is complete.
func (a *Adapter) Status(obj Object) Status {
	arena := convert.NewArena()
	defer arena.Release()
	content, err := a.outline(obj, arena)
	if err != nil {
		return Status{Message: err.Error()}
	}
	return healthOf(content)
}

func healthOf(content object.Map) Status {
	h := health.Of(content)
	status := Status{Health: observe.NotReady, Failed: h.State == health.Failed, Message: h.Message}
	switch h.State {
	case health.Ready:
		status.Health = observe.Ready
	case health.Unknown:
		status.Health = observe.HealthUnknown
	}
	return status
}
