package main

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A report says what is applied and healthy. It is what apply prints with -o json, so fields may
// be added, and none changes its meaning.
type report struct {
	Version int            `json:"version"`
	Objects []objectReport `json:"objects"`
	Held    []holdReport   `json:"held"`
}

type objectReport struct {
	Key desired.Key `json:"key"`
	// Desired is false for an object that has left the manifests and is not gone yet.
	Desired bool `json:"desired"`
	// Applied says that an apply of its manifest would change nothing.
	Applied bool   `json:"applied"`
	Health  string `json:"health"`
	Failed  bool   `json:"failed,omitzero"`
	Message string `json:"message,omitzero"`

	seen bool
	idle bool // it is told not to run, so there is nothing to wait for
}

type holdReport struct {
	Key      desired.Key   `json:"key"`
	Code     string        `json:"code"`
	Message  string        `json:"message"`
	Approval plan.Approval `json:"approval,omitzero"`
	// Flag lifts the hold.
	Flag string `json:"flag,omitzero"`
	// Remedy says what to do where no flag helps.
	Remedy string `json:"remedy,omitzero"`
}

func (a *applier) newReport(p *plan.Plan, snapshot *observe.Snapshot) report {
	r := report{Version: 1, Objects: []objectReport{}, Held: holdReports(p)}
	live, held := map[desired.Key]observe.Instance{}, map[desired.Key]bool{}
	for in := range snapshot.All() {
		live[in.Key] = in
	}
	for _, h := range r.Held {
		held[h.Key] = true
	}
	for _, known := range a.tracker.Status() {
		resource, _ := a.set.spec.Get(known.Key)
		if resource.Leave != nil {
			continue // a namespace that is only lived in
		}
		row := objectReport{Key: known.Key, Desired: known.Desired, Health: known.Health.String(), Message: "not seen"}
		if obj, ok := live[known.Key].Value.(kube.Object); ok {
			status := a.set.adapter.Status(obj)
			if kindOf(obj) == claimKind && live[known.Key].Health != status.Health { // the snapshot knows its class
				status.Message = "it waits for its first consumer"
			}
			row.seen, row.Failed, row.Message = true, status.Failed, status.Message
			row.idle = isToldToRest(resource.Value) && isToldToRest(obj)
			row.Applied = known.Desired && !held[known.Key] && p.Outcome(known.Key) == plan.OutcomeNone
		}
		r.Objects = append(r.Objects, row)
	}
	return r
}

// restSwitches are the fields of the spec that keep an object of a kind from ever becoming ready.
var restSwitches = map[string]string{jobKind: "suspend", deploymentKind: "paused"}

// isToldToRest is asked of the manifest too: a Job that only a queue has suspended is yet to run.
func isToldToRest(value any) bool {
	obj, ok := value.(*unstructured.Unstructured)
	if !ok {
		return false
	}
	field, has := restSwitches[kindOf(obj).String()]
	on, _, _ := unstructured.NestedBool(obj.Object, "spec", field)
	return has && on
}

func holdReports(p *plan.Plan) []holdReport {
	holds := []holdReport{}
	for _, h := range p.Held() {
		if h.Root().Code == plan.HoldLeft {
			continue // a prune that waits for a rollout
		}
		report := holdReport{Key: h.Key, Code: h.Code.String(), Message: h.Message, Approval: h.Approval}
		switch {
		case h.Approval != "":
			report.Flag = "--approve " + string(h.Approval)
		case h.Code == plan.HoldForeign && h.Remedy != "":
			report.Flag = "--adopt"
		case h.Code == plan.HoldEmptySpec:
			report.Flag = "--allow-empty"
		case h.Cause == nil:
			report.Remedy = h.Remedy
		}
		holds = append(holds, report)
	}
	return holds
}
