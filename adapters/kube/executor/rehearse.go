package executor

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/plan"
)

func isReplacement(op plan.Operation) bool {
	return op.Value != nil && !slices.Contains([]plan.ReasonCode{plan.ReasonPruned, plan.ReasonDestroyed, plan.ReasonScaledDown, plan.ReasonDuplicate}, op.Reason.Code)
}

// rehearseCreate asks the server whether it would create the desired object, were the live one gone. Offline
// validation is partial, and a bad manifest must not cost the live object.
func (e *Executor) rehearseCreate(ctx context.Context, op plan.Operation) error {
	obj, err := e.adapter.Manifest(op)
	if err != nil {
		return err
	}
	if op.Key.Kind == "Service" && op.Observed != nil {
		live, err := runtime.DefaultUnstructuredConverter.ToUnstructured(op.Observed.Value)
		if err != nil {
			return err
		}
		dropAllocated(object.Child(obj.Object, "spec"), object.Child(live, "spec"))
	}
	err = e.client.Create(ctx, obj, client.DryRunAll, e.fieldOwner(), client.FieldValidation(metav1.FieldValidationStrict))
	if err == nil || apierrors.IsAlreadyExists(err) || liveIsInTheWay(err) {
		return nil
	}
	return err
}

// dropAllocated takes the address and the node ports that the live Service holds out of a spec. The server
// would find them taken, and stop before it validates.
func dropAllocated(spec, live object.Map) {
	if ip := object.String(live, "clusterIP"); ip != corev1.ClusterIPNone {
		if stated := object.List(spec, "clusterIPs"); spec["clusterIP"] == ip || len(stated) > 0 && stated[0] == ip {
			delete(spec, "clusterIP")
			delete(spec, "clusterIPs")
		}
	}
	held := []any{live["healthCheckNodePort"]}
	for _, port := range object.List(live, "ports") {
		held = append(held, object.Get(port, "nodePort"))
	}
	drop := func(from object.Map, field string) {
		if slices.ContainsFunc(held, func(port any) bool { return object.Equal(port, from[field]) }) {
			delete(from, field)
		}
	}
	drop(spec, "healthCheckNodePort")
	for _, port := range object.List(spec, "ports") {
		drop(object.Child(port), "nodePort")
	}
}

// liveIsInTheWay recognises the refusals that come after validation, and that the live object causes by what
// it takes up: a quota, or the place of the default PriorityClass. The server has no codes for them.
func liveIsInTheWay(err error) bool {
	return apierrors.IsForbidden(err) &&
		(strings.Contains(err.Error(), "exceeded quota") || strings.Contains(err.Error(), "already marked as default"))
}
