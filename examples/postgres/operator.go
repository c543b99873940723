package main

import (
	"context"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/plan"
)

// untilEvent is the delay of an operation that goes on when a watched object changes.
const untilEvent = 0

// An operator carries out one plan for one Cluster. It knows how to restart PostgreSQL and how to switch over,
// and leaves the rest to the executor.
type operator struct {
	*reconciler
	cluster *Cluster
	pause   time.Duration // what is left of the delay between instances
}

func (o operator) do(ctx context.Context, op plan.Operation) (plan.Done, error) {
	switch {
	case o.pause > 0 && op.Disrupts:
		return plan.Done{}, plan.NotYet(o.pause)
	case op.Until == plan.UntilReady:
		// The next instance is chosen, and the pause begins, in a plan that has seen this one ready.
		return plan.Done{}, plan.NotYet(untilEvent)
	case op.Action == plan.Restart:
		return o.restart(ctx, op)
	case op.Action == plan.HandOver:
		return plan.Done{}, o.switchOver(ctx, op)
	}
	return o.executor.Do(ctx, op)
}

// restart asks a Pod's agent to restart PostgreSQL. It patches the annotations alone, since the rest of the Pod
// may differ in ways that are not checked, and cannot be changed.
func (o operator) restart(ctx context.Context, op plan.Operation) (plan.Done, error) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: o.cluster.Namespace, Name: o.cluster.instanceName(op.Ordinal)}}
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {
		UID: types.UID(op.InstanceID), ResourceVersion: op.Version,
		Annotations: map[string]string{restartAnnotation: o.cluster.Annotations[restartAnnotation], restartingAnnotation: "true"},
	}})
	if err == nil {
		err = o.client.Patch(ctx, pod, client.RawPatch(types.MergePatchType, patch))
	}
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return plan.Done{}, plan.NotYet(executor.DefaultPoll)
	}
	return plan.Done{ID: string(pod.UID), Version: pod.ResourceVersion}, err
}

// switchOver names the next primary, and never finishes: once the agents have changed roles, the old primary is
// a follower in the next plan.
func (o operator) switchOver(ctx context.Context, op plan.Operation) error {
	next := o.cluster.DeepCopy()
	next.Status.TargetPrimary = next.instanceName(op.Peer.Ordinal)
	switch err := o.client.Status().Update(ctx, next); {
	case apierrors.IsConflict(err):
		return plan.NotYet(untilEvent)
	case err != nil:
		return err
	}
	*o.cluster = *next
	o.event(o.cluster, referenceTo(o.cluster, op.Peer), corev1.EventTypeNormal, "Switchover",
		"switching over from "+next.currentPrimary()+" to "+next.targetPrimary()+": "+op.Reason.Message)
	return plan.NotYet(untilEvent)
}

var eventReasons = map[plan.Action]string{plan.Create: "Created", plan.Update: "Updated", plan.Restart: "Restarted", plan.Delete: "Deleted"}

// progress records an Event for each change, with the reason that the plan gives.
func (o operator) progress(e plan.Event) {
	if reason, ok := eventReasons[e.Operation.Action]; ok && e.State == plan.StateSucceeded && e.Err == nil {
		o.event(o.cluster, referenceTo(o.cluster, e.Operation.Target), corev1.EventTypeNormal, reason, describe(o.cluster, e.Operation))
	}
}
