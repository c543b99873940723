package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconplan/reconplan/adapters/kube/internal/dryrun"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// Manifest returns what to apply for an operation, with force and as [Config.FieldManager]: a copy of its
// value with the record and the owner label, with create-only paths as they are live, and without what the
// server maintains. It has no preconditions.
func (a *Adapter) Manifest(op plan.Operation) (*unstructured.Unstructured, error) {
	obj, _ := op.Value.(Object)
	if obj == nil {
		return nil, invalid(op.Key, fmt.Errorf("its value is a %T", op.Value))
	}
	req := dryrun.Request{Catalog: a.catalog, Ignore: patternsOf(op.KeepPaths)}
	var err error
	if req.Desired, err = a.stated(obj, nil); err != nil {
		return nil, err
	}
	if len(op.KeepPaths) > 0 {
		if req.Live, err = a.content(observed(op), nil); err != nil {
			return nil, err
		}
	}
	content, err := dryrun.KeepLive(req)
	if err != nil {
		return nil, invalid(op.Key, errors.Unwrap(err))
	}
	if t := a.catalog.Lookup(object.GVK(content)); t != nil && t.SeparateStatus {
		delete(content, "status")
	}
	metadata := object.Child(content, "metadata")
	if metadata == nil {
		return nil, invalid(op.Key, errors.New("it has no metadata"))
	}
	for _, field := range serverMetadata {
		delete(metadata, field)
	}
	// A manifest that was saved from a cluster has the record of that object.
	delete(object.Child(metadata, "annotations"), RecordAnnotation)
	if err := a.mark(metadata, op.Record); err != nil {
		return nil, invalid(op.Key, err)
	}
	return &unstructured.Unstructured{Object: content}, nil
}

// MetadataPatch returns a JSON merge patch that stores an operation's record and owner label, and changes
// nothing else; for a [plan.Forget], one that removes them. It also adds the controller reference that the
// value states, or removes the one that is there. Its preconditions are the operation's.
func (a *Adapter) MetadataPatch(op plan.Operation) ([]byte, error) {
	live := observed(op)
	if live == nil {
		return nil, invalid(op.Key, errors.New("it has not been observed"))
	}
	metadata := object.Map{}
	for name, value := range map[string]string{"uid": op.InstanceID, "resourceVersion": op.Version} {
		if value != "" {
			metadata[name] = value
		}
	}
	references, controller := slices.Clone(live.GetOwnerReferences()), metav1.GetControllerOf(live)
	if op.Action == plan.Forget {
		metadata["annotations"], metadata["labels"] = object.Map{RecordAnnotation: nil}, object.Map{a.config.OwnerLabel: nil}
		if controller != nil {
			metadata["ownerReferences"] = withoutOwner(references, controller)
		}
		return json.Marshal(object.Map{"metadata": metadata})
	}
	if obj, ok := op.Value.(Object); ok && controller == nil {
		if wanted := metav1.GetControllerOf(obj); wanted != nil {
			metadata["ownerReferences"] = append(withoutOwner(references, wanted), *wanted)
		}
	}
	if err := a.mark(metadata, op.Record); err != nil {
		return nil, invalid(op.Key, err)
	}
	return json.Marshal(object.Map{"metadata": metadata})
}

func withoutOwner(references []metav1.OwnerReference, owner *metav1.OwnerReference) []metav1.OwnerReference {
	return slices.DeleteFunc(references, func(r metav1.OwnerReference) bool { return r.UID == owner.UID })
}

// mark adds a record, and the label of the owner that it names.
func (a *Adapter) mark(metadata object.Map, text string) error {
	if text == "" {
		return nil
	}
	var record observe.Record
	if err := record.Parse(text); err != nil {
		return err
	}
	if err := setEntry(metadata, "annotations", RecordAnnotation, text); err != nil || record.Owner == "" {
		return err
	}
	return setEntry(metadata, "labels", a.config.OwnerLabel, record.Owner)
}

func setEntry(metadata object.Map, field, name, value string) error {
	if metadata[field] == nil {
		metadata[field] = object.Map{}
	}
	entries, ok := metadata[field].(object.Map)
	if !ok {
		return fmt.Errorf("metadata.%s is not a map", field)
	}
	entries[name] = value
	return nil
}

func observed(op plan.Operation) Object {
	if op.Observed == nil {
		return nil
	}
	live, _ := op.Observed.Value.(Object)
	return live
}
