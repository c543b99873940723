package controller

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

const podKind = "Pod"

// kindFor returns the adapter's kind, with what a controller adds to it.
func kindFor(adapter *kube.Adapter, name string, rules ...diff.Rule) plan.Kind {
	k := adapter.Kind(name, rules...)
	if name == podKind {
		k.Checks = append(k.Checks, plan.NewCheck("ended", podHasEnded))
	}
	return k
}

// podHasEnded replaces a Pod that was to run for good and has ended, as after an eviction. No kubelet starts it again.
func podHasEnded(pair plan.Pair[client.Object, client.Object]) (plan.Finding, error) {
	live := contentOf(pair.Live)
	if phase := object.String(live, "status", "phase"); (phase == "Failed" || phase == "Succeeded") && object.String(live, "spec", "restartPolicy") == "Always" {
		return plan.Finding{Impact: diff.Replace, Repair: true, Message: "the Pod has ended in the phase " + phase}, nil
	}
	return plan.Finding{}, nil
}
