package executor

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/internal/custom"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// noSuchVersion makes an apply a create. The server checks a resourceVersion only against an object that
// exists, and none has this one: it is the revision of an empty store. A real create would not do, as the
// fields that it sets are not removed by later applies.
const noSuchVersion = "1"

func (e *Executor) create(ctx context.Context, op plan.Operation) (plan.Done, error) {
	obj, err := e.adapter.Manifest(op)
	if err != nil {
		return plan.Done{}, err
	}
	obj.SetResourceVersion(noSuchVersion)
	switch err := e.apply(ctx, obj); {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
		return plan.Done{}, plan.ErrExists
	case meta.IsNoMatchError(err) && slices.ContainsFunc(op.Links, isToDefinition):
		return plan.Done{}, e.notYet() // discovery lags behind a CRD that is established
	case err != nil:
		return plan.Done{}, err
	}
	return e.done(obj), nil
}

func isToDefinition(link observe.Link) bool { return link.On.Kind == custom.DefinitionKind.String() }

// A futileApply is one that left the object as it was, though the plan saw a change: a webhook undid it, or
// the server dropped the field. It is not sent again until the object or the manifest changes.
type futileApply struct {
	uid, version string
	manifest     hash.Digest
}

const futileLimit = 10_000

func (e *Executor) update(ctx context.Context, op plan.Operation) (plan.Done, error) {
	obj, err := e.adapter.Manifest(op)
	if err != nil {
		return plan.Done{}, err
	}
	digest, err := hash.Of(obj.Object)
	if err != nil {
		return plan.Done{}, err
	}
	attempt := futileApply{op.InstanceID, op.Version, digest}
	if _, known := e.futile.Get(attempt); known {
		return plan.Done{ID: op.InstanceID, Version: op.Version}, nil
	}
	obj.SetUID(types.UID(op.InstanceID))
	obj.SetResourceVersion(op.Version)
	if err := e.apply(ctx, obj); err != nil {
		return plan.Done{}, e.unlessStale(err)
	}
	if obj.GetResourceVersion() == op.Version {
		e.futile.Add(attempt, nil)
	}
	return e.done(obj), nil
}

func (e *Executor) apply(ctx context.Context, obj *unstructured.Unstructured) error {
	return e.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), e.fieldOwner(), client.ForceOwnership)
}

func (e *Executor) fieldOwner() client.FieldOwner {
	return client.FieldOwner(e.adapter.Config().FieldManager)
}

// unlessStale turns the failure of a precondition into "not yet": the next plan sees what has happened.
func (e *Executor) unlessStale(err error) error {
	if apierrors.IsConflict(err) {
		return e.notYet()
	}
	return err
}

func (e *Executor) patchMetadata(ctx context.Context, op plan.Operation) (plan.Done, error) {
	patch, err := e.adapter.MetadataPatch(op)
	if err != nil {
		return plan.Done{}, err
	}
	obj, err := e.target(op)
	if err != nil {
		return plan.Done{}, err
	}
	switch err := e.client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch), e.fieldOwner()); {
	case apierrors.IsNotFound(err) && op.Action == plan.Forget:
		return plan.Done{}, plan.ErrNotFound
	case apierrors.IsNotFound(err):
		return plan.Done{}, e.notYet()
	case err != nil:
		return plan.Done{}, e.unlessStale(err)
	}
	return e.done(obj), nil
}

func (e *Executor) delete(ctx context.Context, op plan.Operation) error {
	obj, err := e.target(op)
	if err != nil {
		return err
	}
	if isReplacement(op) {
		if err := e.rehearseCreate(ctx, op); err != nil {
			return fmt.Errorf("it is kept, as its replacement would be refused: %w", err)
		}
	}
	var preconditions client.Preconditions
	if op.InstanceID != "" {
		preconditions.UID = new(types.UID(op.InstanceID))
	}
	if op.Version != "" {
		preconditions.ResourceVersion = &op.Version
	}
	// Without a policy, a Job would leave its Pods behind.
	err = e.client.Delete(ctx, obj, preconditions, client.PropagationPolicy(metav1.DeletePropagationBackground))
	if apierrors.IsNotFound(err) {
		return plan.ErrNotFound
	}
	return e.unlessStale(err)
}
