package main

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/adapters/kube/kubetest"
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

// A world is all that the controller reads. Unlike a server, it takes any edit.
type world struct {
	*Cluster
	bootstrapImage string
	pods           map[string]*corev1.Pod
	claims         map[string]*corev1.PersistentVolumeClaim
	podsForbidden  bool
	refusal        error // of each write to a child
}

// newWorld returns the sample Cluster at rest: db-1 is the primary, all are ready, and none lags.
func newWorld(t *testing.T, before func(*Cluster)) *world {
	t.Helper()
	w := &world{Cluster: sampleCluster(t, "ns"), bootstrapImage: agentImage, pods: map[string]*corev1.Pod{}, claims: map[string]*corev1.PersistentVolumeClaim{}}
	if before != nil {
		before(w.Cluster)
	}
	m := kubetest.NewModel(t, scheme)
	m.Create(t, w.Cluster)
	m.Reconcile(t, newController(agentImage))
	m.Wait(t)
	var (
		pods   corev1.PodList
		claims corev1.PersistentVolumeClaimList
	)
	require.NoError(t, errors.Join(m.Client.List(t.Context(), &pods), m.Client.List(t.Context(), &claims)))
	for _, pod := range pods.Items {
		w.pods[pod.Name], pod.Annotations[lagAnnotation] = &pod, "0"
	}
	for _, claim := range claims.Items {
		w.claims[claim.Name] = &claim
	}
	w.Annotations = map[string]string{}
	return w
}

var scheme = newScheme()

func running(ready corev1.ConditionStatus, since time.Time) corev1.PodStatus {
	return corev1.PodStatus{
		Phase:      corev1.PodRunning,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.NewTime(since)}},
	}
}

// reconcile makes one pass whose writes to children have no effect.
func (w *world) reconcile(t *testing.T) (controller.Preview, ClusterStatus) {
	t.Helper()
	objects := []client.Object{w.DeepCopy()}
	for _, pod := range w.pods {
		objects = append(objects, pod.DeepCopy())
	}
	for _, claim := range w.claims {
		objects = append(objects, claim.DeepCopy())
	}
	type c = client.WithWatch
	cluster := kubetest.Cluster{Client: fake.NewClientBuilder().WithScheme(scheme).WithRESTMapper(kubetest.NewModel(t, scheme).Client.RESTMapper()).
		WithObjectTracker(clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())).
		WithObjects(objects...).WithStatusSubresource(w.Cluster).WithReturnManagedFields().
		WithInterceptorFuncs(interceptor.Funcs{
			Create: func(context.Context, c, client.Object, ...client.CreateOption) error { return w.refusal },
			Delete: func(context.Context, c, client.Object, ...client.DeleteOption) error { return w.refusal },
			Apply:  func(context.Context, c, runtime.ApplyConfiguration, ...client.ApplyOption) error { return w.refusal },
			Patch:  func(context.Context, c, client.Object, client.Patch, ...client.PatchOption) error { return w.refusal },
			List: func(ctx context.Context, next c, list client.ObjectList, o ...client.ListOption) error {
				if w.podsForbidden && list.GetObjectKind().GroupVersionKind().Kind == "PodList" {
					return errors.New("forbidden")
				}
				return next.List(ctx, list, o...)
			},
		}).Build()}
	operator := newController(w.bootstrapImage)
	previews, err := operator.Preview(t.Context(), cluster.Client)
	require.NoError(t, err)
	if !w.podsForbidden {
		cluster.Reconcile(t, operator)
	}
	after := &Cluster{}
	require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(w.Cluster), after))
	return previews[0], after.Status
}

// approveAll does what a person would: it copies the tokens from the status to the annotation.
func (w *world) approveAll(t *testing.T) {
	t.Helper()
	_, status := w.reconcile(t)
	for _, warning := range status.Warnings {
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

// verify checks the plan of a pass, and returns the status after it.
func (w *world) verify(t *testing.T, want string, order ...string) ClusterStatus {
	t.Helper()
	preview, status := w.reconcile(t)
	require.NotNil(t, preview.Plan, preview.Err)
	c := plantest.Case{Want: short.Replace(want), Build: func(*desired.Spec, *observe.Snapshot, plan.Options) (*plan.Plan, error) { return preview.Plan, nil }}
	for _, assertion := range order {
		c.Order = append(c.Order, short.Replace(assertion))
	}
	plantest.Check(t, c)
	return status
}
