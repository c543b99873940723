package main

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

const jobKind = "Job.batch"

// expiringJobs remembers the Jobs that the cluster removes once they have ended, as they were last seen.
// Otherwise each pass that misses one would run it again.
type expiringJobs map[desired.Key]*unstructured.Unstructured

// remember keeps those that a plan has found as they should be.
func (jobs expiringJobs) remember(snapshot *observe.Snapshot, spec *desired.Spec, p *plan.Plan) {
	for in := range snapshot.All() {
		job, ok := in.Value.(*unstructured.Unstructured)
		if _, wanted := spec.Get(in.Key); !ok || !wanted || in.Key.Kind != jobKind || p.Outcome(in.Key) != plan.OutcomeNone {
			continue
		}
		if _, expires, _ := unstructured.NestedInt64(job.Object, "spec", "ttlSecondsAfterFinished"); expires {
			jobs[in.Key] = job
		}
	}
}

// restore adds those that have gone to a listing. One that was not seen to end counts as failed.
func (jobs expiringJobs) restore(listing *kube.Listing, adapter *kube.Adapter) {
	listed := map[desired.Key]bool{}
	for _, obj := range listing.Objects {
		key, _ := adapter.Key(obj) // List has found it
		listed[key] = true
	}
	if slices.ContainsFunc(listing.Unobserved, func(key desired.Key) bool { return key.Kind == jobKind }) {
		return
	}
	for key, job := range jobs {
		if listed[key] {
			continue
		}
		if status := adapter.Status(job); status.Health != observe.Ready && !status.Failed {
			job.Object["status"] = map[string]any{"conditions": []any{map[string]any{
				"type": "Stalled", "status": "True", "message": "it was removed before its result was seen; raise ttlSecondsAfterFinished",
			}}}
		}
		listing.Objects = append(listing.Objects, job)
	}
}
