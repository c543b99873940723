package kube

import (
	"encoding/json"
	"errors"
	"fmt"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/dryrun"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// PreparationManager is the field manager under which to send an [Adapter.Preparation]. It is always a former manager.
const PreparationManager = dryrun.Preparer

// Manifest returns what to apply for an operation, with force and as [Config.FieldManager]: a copy of its
// value with the record and the other marks, with create-only paths as they are live, and without what the
// server maintains. It has no preconditions.
//
// The copy states only what is stored. It has no nulls that mean "unset", a Secret's stringData is in its data,
// and an aggregated ClusterRole has no rules.
func (a *Adapter) Manifest(op plan.Operation) (*unstructured.Unstructured, error) {
	req, err := a.requestFor(op)
	if err != nil {
		return nil, err
	}
	content, err := dryrun.Manifest(req)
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
	if err := a.mark(metadata, op.Value.(Object), op.Record); err != nil {
		return nil, invalid(op.Key, err)
	}
	return &unstructured.Unstructured{Object: content}, nil
}

// Preparation returns the JSON patch that must go before the apply of a [plan.Update], or nil if none must. It
// takes over the fields of former managers, and gets round the cases in which an apply alone is refused or
// leaves something behind. Mostly it changes only managedFields, which the observed object must have for that.
//
// Send it as [PreparationManager], in the API version of the manifest. Its precondition is the resourceVersion of
// the observed object. After the apply, ask once more with the result as the observed object, and if there is
// another patch, send that and apply again.
func (a *Adapter) Preparation(op plan.Operation) ([]byte, error) {
	live := observed(op)
	if live == nil {
		return nil, nil
	}
	req, err := a.requestFor(op)
	if err != nil {
		return nil, err
	}
	req.Ignore = append(req.Ignore, a.markPaths()...)
	patch, err := dryrun.Prepare(req)
	if err != nil {
		return nil, invalid(op.Key, errors.Unwrap(err))
	}
	if len(patch) == 0 {
		return nil, nil
	}
	// A failed "test" would be a bad request. A stale version is a conflict.
	return json.Marshal(append(patch, jsonpatch.NewOperation("replace", "/metadata/resourceVersion", live.GetResourceVersion())))
}

// Propagation returns the policy with which to send a [plan.Delete]. It orphans the Pods of a StatefulSet whose
// replacement can take them over, so that they keep running. All else that an object owns goes in the background.
func (a *Adapter) Propagation(op plan.Operation) metav1.DeletionPropagation {
	obj, _ := op.Value.(Object)
	if op.Key.Kind == statefulSetKind && obj != nil && (op.Reason.Code == plan.ReasonChanged || op.Reason.Code == plan.ReasonDrifted) {
		manifest, _ := a.stated(obj, nil) // what cannot be read takes over nothing
		if live, _ := a.content(observed(op), nil); builtin.TakesOverPods(live, manifest) {
			return metav1.DeletePropagationOrphan
		}
	}
	return metav1.DeletePropagationBackground
}

func (a *Adapter) newRequest() dryrun.Request {
	return dryrun.Request{Manager: a.config.FieldManager, Former: a.config.FormerManagers, Catalog: a.catalog, Minor: a.config.ServerMinor}
}

// requestFor describes the write of an operation.
func (a *Adapter) requestFor(op plan.Operation) (req dryrun.Request, err error) {
	obj, _ := op.Value.(Object)
	if obj == nil {
		return req, invalid(op.Key, fmt.Errorf("its value is a %T", op.Value))
	}
	req = a.newRequest()
	if req.Desired, err = a.stated(obj, nil); err != nil {
		return req, err
	}
	req.Ignore = keptPatterns(op.KeepPaths, req.Desired)
	if observed(op) == nil && len(op.KeepPaths) == 0 {
		return req, nil
	}
	var record observe.Record
	if op.Action == plan.Update && op.Observed != nil && record.Parse(op.Observed.Record) == nil {
		req.Written, req.Edited = record.Digest == op.Digest, record.Digest != op.Digest
	}
	req.Live, err = a.content(observed(op), nil)
	return req, err
}

func observed(op plan.Operation) Object {
	if op.Observed == nil {
		return nil
	}
	live, _ := op.Observed.Value.(Object)
	return live
}
