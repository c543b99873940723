//go:build e2e

package main

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/examples/internal/e2e"
)

// A stage is a real server on which the operator has just the documented verbs. The test plays the built-in controllers.
type stage struct {
	*kubetest.Server
	t        *testing.T
	operator *kubetest.Manager
}

func newStage(t *testing.T) *stage {
	s := &stage{Server: kubetest.Start(t, newScheme(), "config/crd.yaml"), t: t}
	s.Restrict(t, "config/role.yaml")
	return s
}

// in returns the stage for a subtest, with an operator that runs until that ends.
func (s *stage) in(t *testing.T) *stage {
	return &stage{s.Server, t, s.Run(t, webapp.SetupWithManager)}
}

// newApp creates the sample in a new namespace.
func (s *stage) newApp() *WebApp {
	app := &WebApp{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace(s.t), Name: "shop"}}
	s.CreateFrom(s.t, app.Namespace, "config/sample.yaml")
	return get(s, app, app)
}

// get waits for a child of an app, and returns it as it is live.
func get[T client.Object](s *stage, app *WebApp, obj T) T {
	s.t.Helper()
	name := client.ObjectKey{Namespace: app.Namespace, Name: obj.GetName()}
	e2e.Eventually(s.t, func(t *assert.CollectT) {
		reflect.ValueOf(obj).Elem().FieldByName("ObjectMeta").SetZero()
		require.NoError(t, s.Client.Get(s.t.Context(), name, obj))
	})
	return obj
}

func (s *stage) gone(app *WebApp, obj client.Object) {
	s.t.Helper()
	e2e.Eventually(s.t, func(t *assert.CollectT) {
		err := s.Client.Get(s.t.Context(), client.ObjectKey{Namespace: app.Namespace, Name: obj.GetName()}, obj)
		assert.True(t, apierrors.IsNotFound(err), "%s: %v", obj.GetName(), err)
	})
}

// condition waits until one is true of the app's present generation, and has some text.
func (s *stage) condition(app *WebApp, name, text string) {
	s.t.Helper()
	e2e.Eventually(s.t, func(t *assert.CollectT) {
		live := &WebApp{}
		require.NoError(t, s.Client.Get(s.t.Context(), client.ObjectKeyFromObject(app), live))
		c := meta.FindStatusCondition(live.Status.Conditions, name)
		require.True(t, c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration == live.Generation, "%+v", live.Status)
		assert.Contains(t, c.Reason+": "+c.Message, text)
		*app = *live
	})
}

// endMigration plays the Job controller.
func (s *stage) endMigration(app *WebApp, succeeds bool) {
	s.t.Helper()
	job, now := get(s, app, migration(app)), metav1.Now()
	s.EditStatus(s.t, job, func() {
		conditions := []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}
		if job.Status.StartTime = &now; succeeds {
			conditions, job.Status.CompletionTime = []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}, &now
		}
		for _, c := range conditions {
			job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: c, Status: corev1.ConditionTrue})
		}
	})
}

func (s *stage) deployment(app *WebApp) *appsv1.Deployment {
	s.t.Helper()
	return get(s, app, &appsv1.Deployment{ObjectMeta: named(app, "")})
}

// rollOut plays the Deployment controller, and returns the Pod template.
func (s *stage) rollOut(app *WebApp) corev1.PodTemplateSpec {
	s.t.Helper()
	d := s.deployment(app)
	s.EditStatus(s.t, d, func() {
		n := *d.Spec.Replicas
		d.Status = appsv1.DeploymentStatus{
			ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
			Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
				{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
			},
		}
	})
	return d.Spec.Template
}

// bringUp takes an app to ready.
func (s *stage) bringUp(app *WebApp) {
	s.t.Helper()
	s.endMigration(app, true)
	s.deployment(app)
	s.operator.Settle(s.t)
	s.rollOut(app)
	s.condition(app, "Ready", "")
}

// childWrites waits for rest, and returns the writes that were not to the owner.
func (s *stage) childWrites() []string {
	return slices.DeleteFunc(s.operator.Settle(s.t), func(write string) bool { return strings.Contains(write, " webapps/") })
}

func monitorDefinition() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": map[string]any{"name": "servicemonitors.monitoring.coreos.com"},
		"spec": map[string]any{
			"group": "monitoring.coreos.com", "scope": "Namespaced", "names": map[string]any{"kind": "ServiceMonitor", "plural": "servicemonitors"},
			"versions": []any{map[string]any{
				"name": "v1", "served": true, "storage": true,
				"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
			}},
		},
	}}
}
