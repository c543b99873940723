// Package health says whether a live object has done what its spec asks.
package health

import (
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// State is how far an object has come.
type State string

// Unknown is the state of an object whose status cannot be read.
const (
	Unknown     State = "unknown"
	Progressing State = "progressing"
	Ready       State = "ready"
	Failed      State = "failed"
	Terminating State = "terminating"
)

// Health is the state of one generation of an object.
type Health struct {
	State   State
	Message string
	// Generation is the object's metadata.generation, or 0 if its kind has none. An object whose
	// status is about an earlier generation is Progressing.
	Generation int64
}

var states = map[status.Status]State{
	status.InProgressStatus:  Progressing,
	status.CurrentStatus:     Ready,
	status.FailedStatus:      Failed,
	status.TerminatingStatus: Terminating,
}

// Of judges a live object by the conventions of kstatus, and is stricter in five ways that matter to
// whatever waits for the object: a condition counts only for the generation that it observed, a Pod that has
// failed is not ready, a Job is ready when it is complete rather than when it has started, an APIService
// when it is available, and a StatefulSet of any strategy when its Pods are. It also reads an observedGeneration that is text.
func Of(live object.Map) Health {
	generation, _ := object.Int(object.Get(live, "metadata", "generation"))
	state, message := judge(live, generation)
	return Health{State: state, Message: message, Generation: generation}
}

func judge(live object.Map, generation int64) (State, string) {
	view, err := statusView(live)
	if err != nil {
		return Unknown, err.Error()
	}
	if observed, ok := observedGeneration(view["status"], generation); ok {
		object.Child(view, "status")["observedGeneration"] = observed
	} else {
		delete(object.Child(view, "status"), "observedGeneration")
	}
	result, err := compute(view)
	if err != nil {
		return Unknown, err.Error()
	}
	state, known := states[result.Status]
	if !known {
		return Unknown, result.Message
	}
	kind := object.GVK(live).GroupKind().String()
	if kind == "Job.batch" && state != Failed && state != Terminating && object.Get(live, "spec", "suspend") == true && !isTrue(view, "Complete") {
		return Progressing, "it is suspended"
	}
	if state != Ready && state != Failed {
		return state, result.Message
	}
	for _, name := range []string{"Ready", "Stalled"} {
		if observed, ok := observedGeneration(condition(view, name), generation); ok && observed < generation {
			return Progressing, fmt.Sprintf("condition %s is about generation %d, not %d", name, observed, generation)
		}
	}
	if kind == "Pod" && object.String(view, "status", "phase") == "Failed" {
		return Failed, result.Message
	}
	if kind == "StatefulSet.apps" && state == Ready { // kstatus calls one with the strategy OnDelete ready at once
		wanted, stated := object.Int(object.Get(view, "spec", "replicas"))
		if !stated {
			wanted = 1
		}
		if ready, _ := object.Int(object.Get(view, "status", "readyReplicas")); ready < wanted {
			return Progressing, fmt.Sprintf("Ready: %d/%d", ready, wanted)
		}
	}
	if name, ok := awaited[kind]; ok && state == Ready && !isTrue(view, name) {
		return Progressing, "condition " + name + " is not true yet"
	}
	return state, result.Message
}

// observedGeneration reads that field of a status or a condition. Some controllers write it as text, and some
// write a hash there, which says nothing: it is no number, or one that no generation has reached.
func observedGeneration(holder any, generation int64) (int64, bool) {
	value := object.Get(holder, "observedGeneration")
	if text, ok := value.(string); ok {
		n, err := strconv.ParseInt(text, 10, 64)
		return n, err == nil && n <= generation
	}
	return object.Int(value)
}

// awaited names the condition without which an object of a kind is not ready.
var awaited = map[string]string{"Job.batch": "Complete", "APIService.apiregistration.k8s.io": "Available"}

// statusView copies what kstatus reads, with whole numbers as int64, the only type in which it sees them.
// The bulk of an object, such as its template and its managedFields, is left out.
func statusView(live object.Map) (object.Map, error) {
	metadata := only(object.Child(live, "metadata"), "generation", "deletionTimestamp")
	// kstatus gives up on an unschedulable Pod once it is old enough. One that is never old keeps the
	// answer from depending on the clock.
	metadata["creationTimestamp"] = "9999-01-01T00:00:00Z"
	return object.Clone(object.Map{
		"apiVersion": live["apiVersion"],
		"kind":       live["kind"],
		"metadata":   metadata,
		"spec": only(object.Child(live, "spec"),
			"replicas", "updateStrategy", "progressDeadlineSeconds", "parallelism", "completions", "type", "clusterIP"),
		"status": object.Child(live, "status"),
	})
}

func only(from object.Map, names ...string) object.Map {
	picked := make(object.Map, len(names))
	for _, name := range names {
		if value := from[name]; value != nil {
			picked[name] = value
		}
	}
	return picked
}

// compute guards against the unchecked type assertions with which kstatus reads a Pod's status.
func compute(view object.Map) (result *status.Result, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("malformed status: %v", cause)
		}
	}()
	return status.Compute(&unstructured.Unstructured{Object: view})
}

func isTrue(obj object.Map, conditionType string) bool {
	return object.String(condition(obj, conditionType), "status") == "True"
}

func condition(obj object.Map, kind string) any {
	for _, c := range object.List(obj, "status", "conditions") {
		if object.String(c, "type") == kind {
			return c
		}
	}
	return nil
}
