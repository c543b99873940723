package main

import (
	"fmt"

	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/plan"
)

// setStatus sums up a pass. The controller keeps the conditions and observedGeneration.
func setStatus(c *Cluster, ready int, r controller.Report) {
	status := &c.Status
	if r.Plan == nil {
		status.Phase, status.Reason = Failing, r.Err.Error()
		return
	}
	status.CurrentPrimary, status.TargetPrimary = c.currentPrimary(), c.targetPrimary()
	status.ReadyInstances, status.Warnings = ready, warningsOf(c, r.Plan)
	switch next := nextStep(c, r.Plan); {
	case r.Err != nil:
		status.Phase, status.Reason = Failing, r.Err.Error()
	case c.switchingOver():
		status.Phase, status.Reason = Progressing, fmt.Sprintf("switching over from %s to %s", c.currentPrimary(), c.targetPrimary())
	case next != "":
		status.Phase, status.Reason = Progressing, next
	case len(status.Warnings) > 0:
		status.Phase, status.Reason = Held, status.Warnings[0].Name+": "+status.Warnings[0].Message
	case status.ReadyInstances < c.Spec.Instances:
		status.Phase, status.Reason = Progressing, fmt.Sprintf("%d of %d instances are ready", status.ReadyInstances, c.Spec.Instances)
	default:
		status.Phase, status.Reason = Healthy, ""
	}
}

// nextStep describes the first write of a plan or, if it has none, the first thing that it waits for.
func nextStep(c *Cluster, p *plan.Plan) (step string) {
	for op := range p.Operations() {
		switch {
		case op.Action == plan.Join:
		case op.Action != plan.Await:
			return inWords(c, op)
		case step == "":
			step = inWords(c, op)
		}
	}
	return step
}

func inWords(c *Cluster, op plan.Operation) string {
	return fmt.Sprintf("%v %s %s: %s", op.Action, op.Key.Kind, nameOf(c, op.Target), op.Reason.Message)
}

func warningsOf(c *Cluster, p *plan.Plan) (warnings []Warning) {
	for _, h := range p.Held() {
		if h.Transient || h.Key.Kind == "Pod" && c.switchingOver() { // which fences them all
			continue // it needs nobody
		}
		warnings = append(warnings, Warning{Kind: h.Key.Kind, Name: nameOf(c, h.Target), Code: h.Code.String(), Message: h.Message, Approval: string(h.Approval)})
	}
	for _, w := range p.Warnings() {
		if w.Code == plan.WarnCheckError {
			warnings = append(warnings, Warning{Kind: w.Key.Kind, Name: nameOf(c, w.Target), Code: w.Code.String(), Message: w.Message})
		}
	}
	return warnings
}

func nameOf(c *Cluster, t plan.Target) string {
	if t.Ordinal > 0 {
		return c.instanceName(t.Ordinal)
	}
	return t.Key.Name
}
