package controller

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconplan/reconplan/plan"
)

// needsFinalizer reports whether the owner has, or is to have, a child that no reference can take along.
func (p *pass) needsFinalizer() bool {
	if p.options.NoFinalizer {
		return false
	}
	for in := range p.snapshot.All() {
		if in.Owner == p.identity.Name && in.Controller == "" && !in.Retained {
			return true
		}
	}
	return slices.ContainsFunc(p.children.children, func(c *Child) bool { return !p.canControl(c.key) })
}

// approveWhatIsCollected lifts the holds of a teardown on what has a controller reference. The garbage collector
// deletes that once the owner has gone, so a hold would keep nothing but the owner.
func (p *pass) approveWhatIsCollected(teardown *plan.Plan) (*plan.Plan, error) {
	var tokens []plan.Approval
	for _, h := range teardown.Held() {
		if live := p.live[h.Key]; live != nil && h.Approval != "" && metav1.IsControlledBy(live, p.owner) {
			tokens = append(tokens, h.Approval)
		}
	}
	return teardown.Approved(tokens...)
}

// setFinalizer adds or removes the controller's finalizer, unless the owner has changed since it was read.
func (r *reconciler) setFinalizer(ctx context.Context, owner client.Object, wanted bool) error {
	if controllerutil.ContainsFinalizer(owner, r.finalizer()) == wanted {
		return nil
	}
	before := owner.DeepCopyObject().(client.Object)
	if wanted {
		controllerutil.AddFinalizer(owner, r.finalizer())
	} else {
		controllerutil.RemoveFinalizer(owner, r.finalizer())
	}
	err := r.client.Patch(ctx, owner, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}), r.fieldOwner())
	if err == nil {
		r.memoryOf(owner).version = owner.GetResourceVersion()
	}
	return err
}
