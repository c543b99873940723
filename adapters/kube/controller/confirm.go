package controller

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// confirm asks the server whether the owner and the inputs are still as a pass has read them. A write to a child
// has a precondition on that child, but none on what it was worked out from. After a restart, a cache may show an
// old status or an old Secret, and no generation tells.
func (r *reconciler) confirm(ctx context.Context, p *pass) (current bool, _ error) {
	owner := handle{key: keyOf(kind{GroupVersionKind: r.ownerKind}, p.stored), live: p.stored}
	read := []*Input{{handle: owner, kind: kind{GroupVersionKind: r.ownerKind}}}
	for _, in := range append(read, p.children.inputs...) {
		now := &metav1.PartialObjectMetadata{}
		now.SetGroupVersionKind(in.kind.GroupVersionKind)
		switch err := r.uncached.Get(ctx, client.ObjectKey{Namespace: in.key.Scope, Name: in.key.Name}, now); {
		case apierrors.IsNotFound(err) && in.live == nil:
		case err != nil && !apierrors.IsNotFound(err):
			return false, fmt.Errorf("get %v: %w", in.key, err)
		case in.live == nil: // a selector may hide it from the cache
			r.memoryOf(p.stored).hidden.Insert(in.key)
			return false, nil
		case now.ResourceVersion != in.live.GetResourceVersion():
			return false, nil
		}
	}
	return true, nil
}
