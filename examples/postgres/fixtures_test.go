package main

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

const (
	agentImage = "agent:1"
	newImage   = "postgres:18.1"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func sampleCluster(t *testing.T, namespace string) *Cluster {
	t.Helper()
	text, err := os.ReadFile("config/sample.yaml")
	require.NoError(t, err)
	c := &Cluster{}
	require.NoError(t, yaml.UnmarshalStrict(text, c))
	c.Namespace = namespace
	return c
}

// A world is all the input of the model.
type world struct {
	model
	*Cluster
	pods       map[string]*corev1.Pod
	claims     map[string]*corev1.PersistentVolumeClaim
	unobserved []desired.Key
}

// newWorld returns the sample Cluster at rest: db-1 is the primary, all are ready, and none lags.
func newWorld(t *testing.T, before func(*Cluster)) *world {
	t.Helper()
	m, err := newModel(agentImage)
	require.NoError(t, err)
	w := &world{model: m, Cluster: sampleCluster(t, "ns"), pods: map[string]*corev1.Pod{}, claims: map[string]*corev1.PersistentVolumeClaim{}}
	w.UID, w.Annotations = "cluster", map[string]string{}
	if before != nil {
		before(w.Cluster)
	}
	require.NoError(t, w.plan(t).Run(t.Context(), w.create).Err)
	return w
}

// create stores an object as the executor sends it, and starts it.
func (w *world) create(_ context.Context, op plan.Operation) (plan.Done, error) {
	manifest, err := w.adapter.Manifest(op)
	if err != nil {
		return plan.Done{}, err
	}
	name := manifest.GetName()
	manifest.SetUID(types.UID(op.Key.Kind + "-" + name))
	if op.Key.Kind == claimKind {
		claim := &corev1.PersistentVolumeClaim{}
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, claim)
		w.claims[name], claim.Status.Phase = claim, corev1.ClaimBound
		return plan.Done{}, err
	}
	pod := &corev1.Pod{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object, pod); err != nil {
		return plan.Done{}, err
	}
	w.pods[name], pod.Status, pod.Annotations[lagAnnotation] = pod, running(corev1.ConditionTrue, noon), "0"
	return plan.Done{}, nil
}

func running(ready corev1.ConditionStatus, since time.Time) corev1.PodStatus {
	return corev1.PodStatus{
		Phase:      corev1.PodRunning,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.NewTime(since)}},
	}
}

func (w *world) listing() kube.Listing {
	listing := kube.Listing{Owner: ownerOf(w.Cluster), Unobserved: w.unobserved}
	for _, name := range slices.Sorted(maps.Keys(w.pods)) {
		listing.Objects = append(listing.Objects, w.pods[name])
	}
	for _, name := range slices.Sorted(maps.Keys(w.claims)) {
		listing.Objects = append(listing.Objects, w.claims[name])
	}
	return listing
}

func (w *world) inputs(t *testing.T) (*desired.Spec, *observe.Snapshot) {
	t.Helper()
	spec, err := w.spec(w.Cluster)
	require.NoError(t, err)
	snapshot, _, err := w.snapshot(w.Cluster, w.listing())
	require.NoError(t, err)
	return spec, snapshot
}

func (w *world) plan(t *testing.T) *plan.Plan {
	t.Helper()
	spec, snapshot := w.inputs(t)
	p, err := w.build(w.Cluster, spec, snapshot)
	require.NoError(t, err)
	return p
}

func (w *world) status(t *testing.T, failure error) ClusterStatus {
	t.Helper()
	_, snapshot := w.inputs(t)
	return statusOf(w.Cluster, snapshot, w.plan(t), failure)
}

// approveAll does what a person would: it copies the tokens from the status to the annotation.
func (w *world) approveAll(t *testing.T) {
	t.Helper()
	for _, warning := range w.status(t, nil).Warnings {
		w.Annotations[approveAnnotation] += warning.Approval + ", "
	}
}

// A change is something that happens to a world at rest.
type change = func(*world)

func upgrade(w *world)       { w.Spec.Image = newImage }
func askForRestart(w *world) { w.Annotations[restartAnnotation] = "noon" }
func disableChecks(w *world) { w.Annotations[checkSpecAnnotation] = "disabled" }

func primaryBy(way PrimaryUpdate) change { return func(w *world) { w.Spec.UpdatePolicy.Primary = way } }
func scaleTo(n int) change               { return func(w *world) { w.Spec.Instances = n } }
func fence(list string) change           { return func(w *world) { w.Annotations[fencedAnnotation] = list } }
func lose(pod string) change             { return func(w *world) { delete(w.pods, pod) } }
func lag(pod, bytes string) change       { return annotate(pod, lagAnnotation, bytes) }

func annotate(pod, name, value string) change {
	return func(w *world) { w.pods[pod].Annotations[name] = value }
}

func unready(pod string) change {
	return func(w *world) { w.pods[pod].Status = running(corev1.ConditionFalse, noon) }
}

func upgraded(pod string) change {
	return func(w *world) { w.pods[pod].Generation, w.pods[pod].Spec.Containers[0].Image = 2, newImage }
}

func primaries(current, target string) change {
	return func(w *world) { w.Status.CurrentPrimary, w.Status.TargetPrimary = current, target }
}

func (w *world) apply(changes []change) *world {
	for _, change := range changes {
		change(w)
	}
	return w
}

// short leaves the kinds, the namespace and the set out of the rows.
var short = strings.NewReplacer("db[", "Pod/ns/db[", "claim/", "PersistentVolumeClaim/ns/")

// verify checks the first plan, and then carries the case out in many orders, with failures, crashes and a
// lagging cache.
func (w *world) verify(t *testing.T, want string, order ...string) {
	t.Helper()
	spec, snapshot := w.inputs(t)
	c := plantest.Case{
		Kinds: w.kinds(w.Cluster), Options: optionsOf(w.Cluster),
		Desired: slices.Collect(spec.All()), Observed: slices.Collect(snapshot.All()), Unobserved: snapshot.Unobserved(),
		Want: short.Replace(want),
	}
	for _, assertion := range order {
		c.Order = append(c.Order, short.Replace(assertion))
	}
	assert.Equal(t, w.plan(t).Compact(), plantest.Check(t, c).Compact(), "the case is what the controller plans")
	plantest.Simulate(t, c)
}
