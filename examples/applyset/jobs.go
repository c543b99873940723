package main

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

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
		if _, wanted := spec.Get(in.Key); ok && wanted && in.Key.Kind == jobKind && p.Outcome(in.Key) == plan.OutcomeNone {
			jobs.keep(in.Key, job)
		}
	}
}

// rememberCreate keeps one that has just been made, as it may be gone by the next pass.
func (jobs expiringJobs) rememberCreate(e plan.Event, adapter *kube.Adapter) {
	if e.Operation.Key.Kind != jobKind || e.Operation.Action != plan.Create || e.Done.ID == "" {
		return
	}
	if job, err := adapter.Manifest(e.Operation); err == nil {
		job.SetUID(types.UID(e.Done.ID))
		jobs.keep(e.Operation.Key, job)
	}
}

func (jobs expiringJobs) keep(key desired.Key, obj *unstructured.Unstructured) {
	if _, expires, _ := unstructured.NestedInt64(obj.Object, "spec", "ttlSecondsAfterFinished"); expires {
		jobs[key] = obj
	}
}

// restore has a listing show those that are going or gone as if they stayed. One that went before it was seen
// to end counts as failed.
func (jobs expiringJobs) restore(listing *kube.Listing, adapter *kube.Adapter) {
	if slices.ContainsFunc(listing.Unobserved, func(key desired.Key) bool { return key.Kind == jobKind }) {
		return
	}
	gone := maps.Clone(jobs)
	for _, obj := range listing.Objects {
		key, _ := adapter.Key(obj) // List has found it
		if job := jobs[key]; job != nil && job.GetUID() == obj.GetUID() {
			obj.SetDeletionTimestamp(nil)
		}
		delete(gone, key)
	}
	for _, job := range gone {
		if status := adapter.Status(job); status.Health != observe.Ready && !status.Failed {
			job.Object["status"] = map[string]any{"conditions": []any{map[string]any{
				"type": "Stalled", "status": "True", "message": "it was removed before its result was seen; raise ttlSecondsAfterFinished",
			}}}
		}
		listing.Objects = append(listing.Objects, job)
	}
}
