package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// Each write leaves three marks on its object: the two annotations below, and the label [Config.OwnerLabel].
// A check of your own that compares annotations must pass over these.
const (
	// RecordAnnotation holds the record of each object that a plan writes.
	RecordAnnotation = "reconplan/record"

	// ObjectAnnotation holds the key of the object that the marks were written on, such as Secret/shop/login.
	// On any other object, it shows that they are copies.
	ObjectAnnotation = "reconplan/object"
)

// ownerLabelPrefix is stored on users' objects, and so can never change.
const ownerLabelPrefix = "owner.reconplan/"

// markPaths says where the marks are.
func (a *Adapter) markPaths() object.Patterns {
	return object.Patterns{
		{"metadata", "annotations", RecordAnnotation},
		{"metadata", "annotations", ObjectAnnotation},
		{"metadata", "labels", a.config.OwnerLabel},
	}
}

// MetadataPatch returns a JSON merge patch that stores an operation's record and the other marks, and changes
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
		metadata["annotations"] = object.Map{RecordAnnotation: nil, ObjectAnnotation: nil}
		metadata["labels"] = object.Map{a.config.OwnerLabel: nil}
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
	if err := a.mark(metadata, live, op.Record); err != nil {
		return nil, invalid(op.Key, err)
	}
	return json.Marshal(object.Map{"metadata": metadata})
}

func withoutOwner(references []metav1.OwnerReference, owner *metav1.OwnerReference) []metav1.OwnerReference {
	return slices.DeleteFunc(references, func(r metav1.OwnerReference) bool { return r.UID == owner.UID })
}

// mark puts into the metadata of a write to obj its record, its key, and the label of the owner that the record
// names. The key is the object's own, which in a [Set] is not the operation's.
func (a *Adapter) mark(metadata object.Map, obj Object, recordText string) error {
	// A manifest that was saved from a cluster has the marks of that object.
	delete(object.Child(metadata, "annotations"), RecordAnnotation)
	delete(object.Child(metadata, "annotations"), ObjectAnnotation)
	if recordText == "" {
		return nil
	}
	var record observe.Record
	if err := record.Parse(recordText); err != nil {
		return err
	}
	key, err := a.Key(obj)
	if err != nil {
		return err
	}
	err = setEntries(metadata, "annotations", object.Map{RecordAnnotation: recordText, ObjectAnnotation: key.String()})
	if err != nil || record.Owner == "" {
		return err
	}
	return setEntries(metadata, "labels", object.Map{a.config.OwnerLabel: record.Owner})
}

func setEntries(metadata object.Map, field string, more object.Map) error {
	if metadata[field] == nil {
		metadata[field] = object.Map{}
	}
	entries, ok := metadata[field].(object.Map)
	if !ok {
		return fmt.Errorf("metadata.%s is not a map", field)
	}
	maps.Copy(entries, more)
	return nil
}

// withoutObjectMark returns a desired object, or a copy if it has the [ObjectAnnotation] of the live object that
// it was made from. No rule can keep that annotation out of digests: a new rule would outdate every record.
func withoutObjectMark(obj Object) Object {
	if annotationsOf(obj).get(ObjectAnnotation) == "" {
		return obj
	}
	if u, ok := obj.(*unstructured.Unstructured); ok { // as in inNamespace, a deep copy might panic
		metadata := maps.Clone(object.Child(u.Object, "metadata"))
		annotations := maps.Clone(object.Child(metadata, "annotations"))
		delete(annotations, ObjectAnnotation)
		u = &unstructured.Unstructured{Object: maps.Clone(u.Object)}
		u.Object["metadata"], metadata["annotations"] = metadata, annotations
		return u
	}
	if copied, ok := obj.DeepCopyObject().(Object); ok {
		annotations := copied.GetAnnotations()
		delete(annotations, ObjectAnnotation)
		copied.SetAnnotations(annotations)
		return copied
	}
	return obj
}

// metadataEntries are the labels or the annotations of an object. GetLabels and GetAnnotations copy those of an
// unstructured object, and give none at all if one is not a string.
type metadataEntries struct {
	typed        map[string]string
	unstructured object.Map
}

func labelsOf(obj Object) metadataEntries { return entriesOf(obj, "labels", obj.GetLabels) }

func annotationsOf(obj Object) metadataEntries {
	return entriesOf(obj, "annotations", obj.GetAnnotations)
}

func entriesOf(obj Object, field string, typed func() map[string]string) metadataEntries {
	if u, ok := obj.(runtime.Unstructured); ok {
		return metadataEntries{unstructured: object.Child(u.UnstructuredContent(), "metadata", field)}
	}
	return metadataEntries{typed: typed()}
}

func (e metadataEntries) get(name string) string {
	if value, ok := e.unstructured[name].(string); ok {
		return value
	}
	return e.typed[name]
}
