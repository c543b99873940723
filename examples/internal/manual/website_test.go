package manual_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/adapters/kube/kubetest"
)

// The README's controller, before and after.

type Reconciler struct{ client.Client }

func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	site := &Website{}
	if err := r.Get(ctx, req.NamespacedName, site); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	page := configMap(site)
	if _, err := ctrl.CreateOrUpdate(ctx, r, page, func() error {
		page.Data = configMap(site).Data
		return ctrl.SetControllerReference(site, page, r.Scheme())
	}); err != nil {
		return ctrl.Result{}, err
	}
	pods := deployment(site)
	if _, err := ctrl.CreateOrUpdate(ctx, r, pods, func() error {
		// Field by field, since assigning the whole spec would undo the server's defaults in every pass.
		pods.Spec.Replicas = &site.Spec.Replicas
		pods.Spec.Template.Spec.Containers[0].Image = site.Spec.Image
		pods.Spec.Template.Annotations = map[string]string{"page-hash": hashOf(page.Data)}
		return ctrl.SetControllerReference(site, pods, r.Scheme())
	}); err != nil {
		return ctrl.Result{}, err
	}
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, Reason: "Rollout"}
	if pods.Status.ObservedGeneration == pods.Generation && pods.Status.AvailableReplicas == site.Spec.Replicas {
		ready.Status = metav1.ConditionTrue
	}
	meta.SetStatusCondition(&site.Status.Conditions, ready)
	return ctrl.Result{}, r.Status().Update(ctx, site)
}

func describe(site *Website, c *controller.Children) error {
	page := c.Add(configMap(site))
	c.Add(deployment(site)).RestartOn(page)
	return nil
}

var operator = controller.New("website", &Website{}, describe, controller.Options{
	Kinds:  []client.Object{&corev1.ConfigMap{}, &appsv1.Deployment{}},
	Config: kube.Config{FormerManagers: []string{"manager"}},
})

func TestMovingFromCreateOrUpdate(t *testing.T) {
	scheme, version := runtime.NewScheme(), schema.GroupVersion{Group: "example.com", Version: "v1"}
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypes(version, &Website{})
	model, site := kubetest.NewModel(t, scheme), &Website{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "hello"}}
	site.Spec.Page, site.Spec.Image, site.Spec.Replicas = "Hello", "nginx:1.28", 2
	model.Create(t, site)
	before := &Reconciler{client.WithFieldOwner(model.Client, "manager")}
	for range 2 {
		_, err := before.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(site)})
		require.NoError(t, err)
		model.Wait(t)
	}

	takeover := model.Reconcile(t, operator).String()
	assert.Contains(t, takeover, "spec.template.metadata.annotations.page-hash: removed")
	assert.Contains(t, takeover, "restarts the Pods of Deployment.apps/default/hello")
	assert.Empty(t, model.Settle(t, operator)[0].Plan.Compact())
}

type Website struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec struct {
		Page     string `json:"page"`
		Image    string `json:"image"`
		Replicas int32  `json:"replicas"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitzero"`
}

func (w *Website) DeepCopyObject() runtime.Object {
	c := *w
	c.ObjectMeta, c.Status.Conditions = *w.DeepCopy(), slices.Clone(w.Status.Conditions)
	return &c
}

func hashOf(data map[string]string) string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, data)))
}

func configMap(site *Website) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name}, Data: map[string]string{"index.html": site.Spec.Page}}
}

func deployment(site *Website) *appsv1.Deployment {
	labels := map[string]string{"website": site.Name}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: site.Namespace, Name: site.Name},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(site.Spec.Replicas), Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: site.Spec.Image}}},
			},
		},
	}
}
