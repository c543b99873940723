package main

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// statusOf returns what to tell of a Cluster, once a plan has run and perhaps failed.
func statusOf(c *Cluster, snapshot *observe.Snapshot, p *plan.Plan, failure error) ClusterStatus {
	status := ClusterStatus{
		ObservedGeneration: c.Generation,
		CurrentPrimary:     c.currentPrimary(),
		TargetPrimary:      c.targetPrimary(),
		Warnings:           warningsOf(c, p),
	}
	set := podSet(c)
	for in := range snapshot.All() {
		if in.Key == set.Key && in.Controller == c.Name && in.Ready() {
			status.ReadyInstances++
		}
	}
	switch next := nextStep(c, p); {
	case failure != nil:
		status.Phase, status.Reason = Failing, failure.Error()
	case c.switchingOver():
		status.Phase, status.Reason = Progressing, fmt.Sprintf("switching over from %s to %s", c.currentPrimary(), c.targetPrimary())
	case next != "":
		status.Phase, status.Reason = Progressing, next
	case len(status.Warnings) > 0:
		status.Phase, status.Reason = Held, status.Warnings[0].Name+": "+status.Warnings[0].Message
	case status.ReadyInstances < c.Spec.Instances:
		status.Phase, status.Reason = Progressing, fmt.Sprintf("%d of %d instances are ready", status.ReadyInstances, c.Spec.Instances)
	default:
		status.Phase = Healthy
	}
	return status
}

// nextStep describes the first write of a plan or, if it has none, the first thing that it waits for.
func nextStep(c *Cluster, p *plan.Plan) (step string) {
	for op := range p.Operations() {
		switch {
		case op.Action == plan.Join:
		case op.Action != plan.Await:
			return describe(c, op)
		case step == "":
			step = describe(c, op)
		}
	}
	return step
}

func describe(c *Cluster, op plan.Operation) string {
	object := referenceTo(c, op.Target)
	return fmt.Sprintf("%v %s %s: %s", op.Action, object.Kind, object.Name, op.Reason.Message)
}

func warningsOf(c *Cluster, p *plan.Plan) (warnings []Warning) {
	for _, h := range p.Held() {
		if h.Transient || h.Key.Kind == podKind && c.switchingOver() { // which fences them all
			continue // it needs nobody
		}
		object := referenceTo(c, h.Target)
		warnings = append(warnings, Warning{Kind: object.Kind, Name: object.Name, Code: h.Code.String(), Message: h.Message, Approval: string(h.Approval)})
	}
	for _, w := range p.Warnings() {
		if w.Code == plan.WarnCheckError {
			object := referenceTo(c, w.Target)
			warnings = append(warnings, Warning{Kind: object.Kind, Name: object.Name, Code: w.Code.String(), Message: w.Message})
		}
	}
	return warnings
}

func referenceTo(c *Cluster, t plan.Target) *corev1.ObjectReference {
	object := &corev1.ObjectReference{APIVersion: "v1", Kind: t.Key.Kind, Namespace: c.Namespace, Name: t.Key.Name, UID: types.UID(t.InstanceID)}
	if t.Ordinal > 0 {
		object.Name = c.instanceName(t.Ordinal)
	}
	return object
}
