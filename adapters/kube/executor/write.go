package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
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
	case apierrors.IsAlreadyExists(err), apierrors.IsConflict(err) && e.isAbout(obj, err):
		return plan.Done{}, plan.ErrExists
	case apierrors.IsConflict(err):
		return plan.Done{}, e.notYet() // admission has lost a race, as for the status of a busy ResourceQuota
	case meta.IsNoMatchError(err) && slices.ContainsFunc(op.Links, isToDefinition):
		return plan.Done{}, e.notYet() // discovery lags behind a CRD that is established
	case err != nil:
		return plan.Done{}, err
	}
	return e.done(obj), nil
}

// isAbout reports whether an error of the server names an object, and not another that the request touched.
func (e *Executor) isAbout(obj *unstructured.Unstructured, err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Details == nil {
		return false
	}
	details, gvk := status.ErrStatus.Details, obj.GroupVersionKind()
	mapping, err := e.client.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	return details.Name == obj.GetName() && details.Group == gvk.Group && (err != nil || details.Kind == mapping.Resource.Resource)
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
	if obj, err = e.prepareAndApply(ctx, op, obj); err != nil {
		return plan.Done{}, err
	}
	if obj.GetResourceVersion() == op.Version {
		e.futile.Add(attempt, nil)
	}
	return e.done(obj), nil
}

// apply replaces obj with the result.
func (e *Executor) apply(ctx context.Context, obj *unstructured.Unstructured) error {
	manifest := obj.DeepCopy()
	if err := e.client.Apply(ctx, client.ApplyConfigurationFromUnstructured(obj), e.fieldOwner(), client.ForceOwnership); err != nil {
		return err
	}
	return e.noteOrder(ctx, manifest, obj)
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
	err = e.client.Delete(ctx, obj, preconditions, client.PropagationPolicy(e.adapter.Propagation(op)))
	if apierrors.IsNotFound(err) {
		return plan.ErrNotFound
	}
	return e.unlessStale(err)
}
