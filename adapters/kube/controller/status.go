package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// The conditions of an owner. kstatus reads the first three. All but Ready are there only while they are true.
const (
	conditionReady       = "Ready"
	conditionReconciling = "Reconciling"
	conditionStalled     = "Stalled"
	conditionPaused      = "Paused"
)

// state returns the one condition that is true of an owner, with its reason and its message.
func (v *verdict) state() metav1.Condition {
	const limit = 4096
	list := func(messages []string) string {
		const shown = 3
		if more := len(messages) - shown; more > 0 {
			messages = append(messages[:shown:shown], fmt.Sprintf("and %d more", more))
		}
		return oneLine(strings.Join(messages, "; "), limit)
	}
	switch {
	case v.paused:
		return metav1.Condition{Type: conditionPaused, Reason: "Paused", Message: "the annotation " + PauseAnnotation + " is set"}
	case len(v.troubles) > 0:
		return metav1.Condition{Type: conditionStalled, Reason: v.troubles[0].reason, Message: list(messagesOf(v.troubles))}
	case len(v.retries) > 0:
		return metav1.Condition{Type: conditionReconciling, Reason: reasonRetrying, Message: list(messagesOf(v.retries))}
	case len(v.waits) > 0:
		return metav1.Condition{Type: conditionReconciling, Reason: "Progressing", Message: list(v.waits)}
	}
	return metav1.Condition{Type: conditionReady, Reason: "Ready", Message: "all children are ready"}
}

func messagesOf(troubles []trouble) (messages []string) {
	for _, t := range troubles {
		messages = append(messages, t.message)
	}
	return messages
}

// setConditions writes a verdict into a status. A type that lacks these fields loses them again.
func (v *verdict) setConditions(owner object.Map, generation int64) error {
	var status struct {
		Conditions []metav1.Condition `json:"conditions"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Child(owner, "status"), &status); err != nil {
		return fmt.Errorf("its status.conditions: %w", err)
	}
	state := v.state()
	state.Status, state.ObservedGeneration = metav1.ConditionTrue, generation
	for _, name := range []string{conditionReconciling, conditionStalled, conditionPaused} {
		if name != state.Type {
			meta.RemoveStatusCondition(&status.Conditions, name)
		}
	}
	meta.SetStatusCondition(&status.Conditions, state)
	if state.Type != conditionReady {
		if state.Type, state.Status = conditionReady, metav1.ConditionFalse; v.paused {
			state.Status = metav1.ConditionUnknown
		}
		meta.SetStatusCondition(&status.Conditions, state)
	}
	written, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&status)
	if err != nil {
		return err
	}
	if object.Child(owner, "status") == nil {
		owner["status"] = object.Map{}
	}
	if maps.Copy(object.Child(owner, "status"), written); !v.paused {
		object.Child(owner, "status")["observedGeneration"] = generation
	}
	return nil
}

// report tells of a verdict in metrics and events, and in the owner's status if that changes it.
func (r *reconciler) report(ctx context.Context, p *pass, v verdict) error {
	stored := p.stored
	m, told := r.memoryOf(stored), sets.New[string]()
	m.gauges.set(v.gauges(r.name))
	for _, t := range slices.Concat(v.troubles, v.retries) {
		if told.Insert(t.message); !m.told.Has(t.message) {
			r.event(stored, t.about, corev1.EventTypeWarning, t.reason, t.message)
		}
	}
	if m.told = told; r.options.NoStatus {
		return nil
	}
	if err := p.tell(v); err != nil {
		return err
	}
	return unlessMoved(r.storeStatus(ctx, p, func(owner object.Map) error { return v.setConditions(owner, stored.GetGeneration()) }))
}

// storeStatus writes the status that the function has set, with an addition, if that changes it.
func (r *reconciler) storeStatus(ctx context.Context, p *pass, add func(owner object.Map) error) error {
	next := p.stored.DeepCopyObject().(client.Object)
	if err := edit(next, func(content object.Map) error {
		if status := object.Child(contentOf(p.owner.DeepCopyObject().(client.Object)), "status"); status != nil {
			content["status"] = status
		}
		return add(content)
	}); err != nil || equality.Semantic.DeepEqual(contentOf(next)["status"], contentOf(p.stored)["status"]) {
		return err
	}
	if err := r.client.Status().Patch(ctx, next, client.MergeFromWithOptions(p.stored, client.MergeFromWithOptimisticLock{}), r.fieldOwner()); err != nil {
		return fmt.Errorf("write the status: %w", err)
	}
	p.stored, r.memoryOf(next).version = next, next.GetResourceVersion()
	return nil
}
