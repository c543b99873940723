package kube

import (
	"encoding/json"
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
	if writtenOn == "" && in.Owner != "" && (in.Owner == owner.Name || owner.Name == "") && !a.hasApplied(obj) {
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

// hasApplied reports whether an object's managedFields show an apply of ours. It is the proof for most of what
// the first release wrote, so it decodes nothing.
func (a *Adapter) hasApplied(obj Object) bool {
	if u, ok := obj.(runtime.Unstructured); ok {
		return slices.ContainsFunc(object.List(u.UnstructuredContent(), "metadata", "managedFields"), func(entry any) bool {
			return object.String(entry, "manager") == a.config.FieldManager &&
				object.String(entry, "operation") == string(metav1.ManagedFieldsOperationApply) && object.String(entry, "subresource") == ""
		})
	}
	return slices.ContainsFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == a.config.FieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
	})
}

// weighLabel decides on an object that has the owner's label, no [ObjectAnnotation], and no apply of ours.
// The first release may have stamped it, or written it under another field manager. Otherwise it is a copy.
func (a *Adapter) weighLabel(in *observe.Instance, obj Object, owner Owner) {
	const doubt = "its owner label may have been copied from another object"
	entries := obj.GetManagedFields()
	if len(entries) == 0 {
		in.Doubt = doubt + ": it has neither the annotation " + ObjectAnnotation + " nor managedFields"
		return
	}
	for _, entry := range entries {
		switch fields := fieldsOf(entry); {
		case object.Get(fields, "f:metadata", "f:annotations", "f:"+RecordAnnotation) == nil:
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
