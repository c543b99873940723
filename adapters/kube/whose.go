package kube

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/observe"
)

// Labels and annotations get copied: by kubectl expose, by operators to what they make, by replicators to other
// namespaces. So the owner label only says whose an object might be, and something else must prove it.

// applySetLabel is on each member of one of kubectl's ApplySets, which prunes by it.
const applySetLabel = "applyset.kubernetes.io/part-of"

// attribute sets an instance's Owner, Controller, Record and Doubt.
func (a *Adapter) attribute(in *observe.Instance, obj Object, owner Owner) {
	labels, annotations := labelsOf(obj), annotationsOf(obj)
	in.Owner, in.Record = labels.get(a.config.OwnerLabel), annotations.get(RecordAnnotation)
	writtenOn := annotations.get(ObjectAnnotation)
	// Endpoints are given the labels of their Service, and no controller reference that would tell.
	if writtenOn != "" && writtenOn != in.Key.String() || in.Key.Kind == "Endpoints" && in.Record == "" {
		in.Owner, in.Record = "", ""
	}
	switch controller := metav1.GetControllerOfNoCopy(obj); {
	case controller == nil:
	case owner.UID != "" && controller.UID == owner.UID:
		in.Controller, in.Owner = owner.Name, owner.Name
		return
	default:
		in.Controller = controller.Kind + "/" + controller.Name
	}
	if writtenOn == "" && in.Owner != "" && (in.Owner == owner.Name || owner.Name == "") {
		a.weighLabel(in, obj, owner)
	}
	// A record alone does not make it the owner's: someone has taken the label off, or another tool uses the same name.
	if record := new(observe.Record); in.Owner != owner.Name && record.Parse(in.Record) == nil && record.Owner == owner.Name {
		in.Record = ""
	}
	// The label of an ApplySet may also be one that our own manifest states.
	if set := labels.get(applySetLabel); set != "" && (in.Owner == "" || a.othersOwnLabel(obj, applySetLabel)) {
		in.Owner, in.Record, in.Doubt = "the ApplySet in its label "+applySetLabel+"="+set, "", ""
	}
}

// A writer is an entry of an object's managedFields, as far as it bears on whose the object is.
type writer struct {
	manager    string
	applied    bool // to the object itself, and not to its status
	ownsRecord bool
}

const recordField = "f:" + RecordAnnotation

// writersOf decodes nothing, as it is asked about every object that the first release wrote.
func writersOf(obj Object) iter.Seq[writer] {
	const apply = metav1.ManagedFieldsOperationApply
	return func(yield func(writer) bool) {
		if u, ok := obj.(runtime.Unstructured); ok {
			for _, entry := range object.List(u.UnstructuredContent(), "metadata", "managedFields") {
				applied := object.String(entry, "operation") == string(apply) && object.String(entry, "subresource") == ""
				ownsRecord := object.Get(entry, "fieldsV1", "f:metadata", "f:annotations", recordField) != nil
				if !yield(writer{object.String(entry, "manager"), applied, ownsRecord}) {
					return
				}
			}
			return
		}
		for _, entry := range obj.GetManagedFields() {
			var fields []byte
			if entry.FieldsV1 != nil {
				fields, _ = entry.FieldsV1.MarshalJSON() // if it cannot be read, it proves nothing
			}
			if !yield(writer{entry.Manager, entry.Operation == apply && entry.Subresource == "", bytes.Contains(fields, []byte(recordField))}) {
				return
			}
		}
	}
}

// hasApplied reports whether an object's managedFields show an apply of ours. They can be copied too, but whoever
// creates the copy then takes the record from us.
func (a *Adapter) hasApplied(obj Object) bool {
	var applied, weOwnRecord, othersOwnRecord bool
	for w := range writersOf(obj) {
		if w.manager == a.config.FieldManager {
			applied, weOwnRecord = applied || w.applied, weOwnRecord || w.ownsRecord
		} else {
			othersOwnRecord = othersOwnRecord || w.ownsRecord
		}
	}
	return applied && (weOwnRecord || !othersOwnRecord)
}

// weighLabel decides on an object that has the owner's label and no [ObjectAnnotation]. The first release may have
// applied it, stamped it, or written it under another field manager. Otherwise the label is a copy.
func (a *Adapter) weighLabel(in *observe.Instance, obj Object, owner Owner) {
	const doubt = "its owner label may have been copied from another object"
	if a.hasApplied(obj) {
		if in.Record == "" { // every write of a plan has one, so something else uses the same field manager
			in.Doubt = doubt + ": it has no record"
		}
		return
	}
	entries := obj.GetManagedFields()
	if len(entries) == 0 {
		in.Doubt = doubt + ": it has neither the annotation " + ObjectAnnotation + " nor managedFields"
		return
	}
	for _, entry := range entries {
		switch fields := fieldsOf(entry); {
		case object.Get(fields, "f:metadata", "f:annotations", recordField) == nil:
		case entry.Manager == a.config.FieldManager && len(fields) == 1: // a stamp writes nothing but metadata
			in.Doubt = ""
			return
		case entry.Operation == metav1.ManagedFieldsOperationApply:
			in.Doubt = doubt + ": the field manager " + entry.Manager + " applied it"
		}
	}
	switch {
	case in.Doubt != "":
	case owner.Name == "": // it may be another owner's, which must not be adopted
		in.Doubt = doubt + ": other field managers wrote it"
	default:
		in.Owner, in.Record = "", ""
	}
}

// othersOwnLabel reports whether an object's managedFields show that another manager has set a label.
func (a *Adapter) othersOwnLabel(obj Object, label string) bool {
	return slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager != a.config.FieldManager && object.Get(fieldsOf(entry), "f:metadata", "f:labels", "f:"+label) != nil
	})
}

// fieldsOf returns what a manager owns, or nothing if that cannot be read.
func fieldsOf(entry metav1.ManagedFieldsEntry) (fields object.Map) {
	if text, err := json.Marshal(entry.FieldsV1); err != nil || json.Unmarshal(text, &fields) != nil {
		return nil
	}
	return fields
}

// protectBareLabels keeps a replacement from deleting what has a doubtful label and no record. No write of ours
// leaves the one without the other.
func protectBareLabels(instances []observe.Instance) {
	for i := range instances {
		if in := &instances[i]; in.Doubt != "" && in.Record == "" {
			in.Protected = true
		}
	}
}

// claimDefaultAccounts gives the owner the ServiceAccount "default" of each Namespace that it has created, while
// that is as the cluster made it. The cluster does so at once, and often before a plan can. Until a plan has
// written the account it is retained, and so it is not pruned if no manifest wants it.
func (a *Adapter) claimDefaultAccounts(instances []observe.Instance, owner Owner) {
	var namespaces map[string]*observe.Instance
	for i := range instances {
		in := &instances[i]
		if in.Key.Kind != "ServiceAccount" || in.Key.Name != "default" || !a.isBlankAccount(in.Value.(Object)) {
			continue
		}
		if namespaces == nil {
			namespaces = indexByName(instances, "Namespace")
		}
		// Whoever creates a Namespace other than by an apply owns the label that the server gives it.
		ns := namespaces[in.Key.Scope]
		if ns != nil && ns.Owner == owner.Name && ns.Record != "" && !a.othersOwnLabel(ns.Value.(Object), corev1.LabelMetadataName) {
			in.Owner, in.Retained = owner.Name, true
		}
	}
}

func (a *Adapter) isBlankAccount(account Object) bool {
	content, err := a.content(account, nil)
	return err == nil && !isPartial(account) && len(account.GetOwnerReferences()) == 0 &&
		len(object.Child(content, "metadata", "labels"))+len(object.Child(content, "metadata", "annotations")) == 0 &&
		len(object.List(content, "secrets"))+len(object.List(content, "imagePullSecrets")) == 0 && content["automountServiceAccountToken"] == nil
}
