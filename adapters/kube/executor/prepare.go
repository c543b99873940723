package executor

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/plan"
)

// prepareAndApply sends the requests of an update, each on condition that the object is as the one before left it.
// It may stop between any two: the next plan finds the rest to do.
func (e *Executor) prepareAndApply(ctx context.Context, op plan.Operation, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	op, err := e.inFull(ctx, op, manifest)
	if err != nil {
		return nil, err
	}
	patch, err := e.adapter.Preparation(op)
	if err != nil {
		return nil, err
	}
	result, err := e.patchAndApply(ctx, op, patch, manifest)
	if err != nil || patch == nil {
		return result, err
	}
	// A patch that has changed values owns them, until they are taken over in turn.
	op = observing(op, result)
	if patch, err = e.adapter.Preparation(op); err != nil || patch == nil {
		return result, err
	}
	return e.patchAndApply(ctx, op, patch, manifest)
}

// inFull reads the object again if it comes from a cache that drops managedFields, or is in another version than the manifest.
func (e *Executor) inFull(ctx context.Context, op plan.Operation, manifest *unstructured.Unstructured) (plan.Operation, error) {
	if op.Observed == nil {
		return op, nil
	}
	listed, ok := op.Observed.Value.(kube.Object)
	if !ok {
		return op, nil
	}
	if gvk, _ := e.client.GroupVersionKindFor(listed); gvk == manifest.GroupVersionKind() && len(listed.GetManagedFields()) > 0 {
		return op, nil
	}
	live := blankOf(manifest)
	switch err := e.getUncached(ctx, live); {
	case apierrors.IsNotFound(err), err == nil && op.Version != "" && live.GetResourceVersion() != op.Version:
		return op, e.notYet()
	case err != nil:
		return op, err
	}
	return observing(op, live), nil
}

func (e *Executor) patchAndApply(ctx context.Context, op plan.Operation, patch []byte, manifest *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj := manifest.DeepCopy()
	obj.SetUID(types.UID(op.InstanceID))
	obj.SetResourceVersion(op.Version)
	if patch != nil {
		prepared := blankOf(manifest)
		err := e.client.Patch(ctx, prepared, client.RawPatch(types.JSONPatchType, patch), client.FieldOwner(kube.PreparationManager))
		if err != nil {
			return nil, e.unlessOvertaken(ctx, op, manifest, err)
		}
		obj.SetResourceVersion(prepared.GetResourceVersion())
	}
	return obj, e.unlessStale(e.apply(ctx, obj))
}

// unlessOvertaken is unlessStale for a JSON patch. The server follows its paths before it looks at its
// version, so on an object that has changed it may fail in any way.
func (e *Executor) unlessOvertaken(ctx context.Context, op plan.Operation, manifest *unstructured.Unstructured, failure error) error {
	if apierrors.IsConflict(failure) || apierrors.IsNotFound(failure) {
		return e.notYet()
	}
	live := blankOf(manifest)
	if e.getUncached(ctx, live) == nil && live.GetResourceVersion() != op.Version {
		return e.notYet()
	}
	return failure
}

// observing returns an operation whose target is a later state of the same object.
func observing(op plan.Operation, live kube.Object) plan.Operation {
	op.Observed = new(*op.Observed)
	op.Observed.Value, op.Version = live, live.GetResourceVersion()
	return op
}

// blankOf returns an object that has only the version, kind and name of another.
func blankOf(obj *unstructured.Unstructured) *unstructured.Unstructured {
	empty := &unstructured.Unstructured{}
	empty.SetGroupVersionKind(obj.GroupVersionKind())
	empty.SetNamespace(obj.GetNamespace())
	empty.SetName(obj.GetName())
	return empty
}
