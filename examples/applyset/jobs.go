package main

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

const jobKind = "Job.batch"

var jobListKind = batchv1.SchemeGroupVersion.WithKind("JobList")

// replayTimeout bounds a watch of events that have all happened already.
const replayTimeout = 10 * time.Second

// expiringJobs looks after the Jobs that the cluster removes once they have ended. A pass that misses one must
// not run it again, and must still learn its result. With a TTL of 0, no poll can: it takes a watch.
type expiringJobs struct {
	client client.WithWatch
	set    *set
	keys   []desired.Key // of the Jobs whose manifests have a TTL

	last map[desired.Key]*unstructured.Unstructured // as each was last seen
	// since is a version of the cluster from before the last reading. That of a Job itself will not do to watch
	// from, as the server forgets the events of minutes ago.
	since string
}

func newExpiringJobs(c client.WithWatch, s *set) *expiringJobs {
	jobs := &expiringJobs{client: c, set: s, last: map[desired.Key]*unstructured.Unstructured{}}
	for r := range s.spec.All() {
		if job, ok := r.Value.(*unstructured.Unstructured); ok && r.Key.Kind == jobKind && expires(job) {
			jobs.keys = append(jobs.keys, r.Key)
		}
	}
	return jobs
}

func expires(job *unstructured.Unstructured) bool {
	_, has, _ := unstructured.NestedInt64(job.Object, "spec", "ttlSecondsAfterFinished")
	return has
}

// remember keeps those that a plan has found as they should be. A webhook may have given one its TTL.
func (jobs *expiringJobs) remember(snapshot *observe.Snapshot, p *plan.Plan) {
	for in := range snapshot.All() {
		job, ok := in.Value.(*unstructured.Unstructured)
		if _, wanted := jobs.set.spec.Get(in.Key); ok && wanted && in.Key.Kind == jobKind && expires(job) && p.Outcome(in.Key) == plan.OutcomeNone {
			jobs.last[in.Key] = job
		}
	}
}

// rememberWrite keeps one that has just been written, as it may be gone by the next pass.
func (jobs *expiringJobs) rememberWrite(e plan.Event) {
	op := e.Operation
	if op.Action == plan.Await || e.Done.ID == "" || !slices.Contains(jobs.keys, op.Key) {
		return
	}
	if job, err := jobs.set.adapter.Manifest(op); err == nil {
		job.SetUID(types.UID(e.Done.ID))
		job.SetResourceVersion(e.Done.Version)
		jobs.last[op.Key] = job
	}
}

// around returns what read does, with the Jobs that are going or gone as if they stayed.
func (jobs *expiringJobs) around(ctx context.Context, read func() (kube.Listing, error)) (kube.Listing, error) {
	now := jobs.clusterVersion(ctx)
	listing, err := read()
	if slices.ContainsFunc(listing.Unobserved, func(key desired.Key) bool { return key.Kind == jobKind }) {
		return listing, err
	}
	gone := maps.Clone(jobs.last)
	for _, obj := range listing.Objects {
		key, _ := jobs.set.adapter.Key(obj) // List has found it
		if job := jobs.last[key]; job != nil && job.GetUID() == obj.GetUID() {
			obj.SetDeletionTimestamp(nil)
		}
		delete(gone, key)
	}
	for key, job := range gone {
		jobs.last[key] = jobs.asItEnded(ctx, job)
		listing.Objects = append(listing.Objects, jobs.last[key])
	}
	jobs.since = now
	return listing, err
}

// clusterVersion returns nothing if no Job needs it, or if it cannot be had.
func (jobs *expiringJobs) clusterVersion(ctx context.Context) string {
	i := slices.IndexFunc(jobs.keys, func(key desired.Key) bool { return jobs.last[key] == nil || !jobs.hasEnded(jobs.last[key]) })
	if i < 0 {
		return ""
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(jobListKind)
	if jobs.client.List(ctx, list, client.InNamespace(jobs.keys[i].Scope), client.Limit(1)) != nil {
		return ""
	}
	return list.ResourceVersion
}

func (jobs *expiringJobs) hasEnded(job *unstructured.Unstructured) bool {
	status := jobs.set.adapter.Status(job)
	return status.Health == observe.Ready || status.Failed
}

// asItEnded returns a Job that is gone, with its result. One whose result cannot be learnt counts as failed.
func (jobs *expiringJobs) asItEnded(ctx context.Context, job *unstructured.Unstructured) *unstructured.Unstructured {
	if jobs.hasEnded(job) {
		return job
	}
	final, err := jobs.replay(ctx, job)
	if err == nil && jobs.hasEnded(final) {
		return final
	}
	message := "it was removed before its result was seen"
	if err != nil {
		message += "; allow the verb watch on Jobs, or raise ttlSecondsAfterFinished: " + err.Error()
	}
	job.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": "Stalled", "status": "True", "message": message}}}
	return job
}

// replay watches what has become of a Job since the last pass, and returns its state at its deletion.
func (jobs *expiringJobs) replay(ctx context.Context, job *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	ctx, cancel := context.WithTimeout(ctx, replayTimeout)
	defer cancel()
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(jobListKind)
	events, err := jobs.client.Watch(ctx, list, client.InNamespace(job.GetNamespace()), client.MatchingFields{"metadata.name": job.GetName()},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: cmp.Or(jobs.since, job.GetResourceVersion())}})
	if err != nil {
		return nil, err
	}
	deletion, err := watchtools.UntilWithoutRetry(ctx, events, func(e watch.Event) (bool, error) {
		if e.Type == watch.Error {
			return false, apierrors.FromObject(e.Object)
		}
		seen, ok := e.Object.(*unstructured.Unstructured)
		return ok && e.Type == watch.Deleted && seen.GetUID() == job.GetUID(), nil
	})
	if err != nil {
		return nil, err
	}
	final := deletion.Object.(*unstructured.Unstructured)
	final.SetDeletionTimestamp(nil)
	return final, nil
}
