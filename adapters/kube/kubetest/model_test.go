package kubetest_test

import (
	"crypto/rand"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/plan/plantest"
)

// The owner in these tests is a PodDisruptionBudget, which has a status. Its annotation is the input.
type owner = policyv1.PodDisruptionBudget

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "ns", Name: name} }

func ownerWith(image string) *owner {
	o := &owner{ObjectMeta: named("shop")}
	o.Annotations = map[string]string{"image": image}
	return o
}

func job(image string) *batchv1.Job {
	pod := corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "c", Image: image}}}
	return &batchv1.Job{ObjectMeta: named("a"), Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: pod}}}
}

func operator(describe func(*owner, *controller.Children)) *controller.Controller {
	return controller.New("test", &owner{}, func(o *owner, c *controller.Children) error { describe(o, c); return nil },
		controller.Options{Kinds: []client.Object{&batchv1.Job{}, &corev1.ConfigMap{}}})
}

func TestTheModelIsAsStrictAsTheServer(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*batchv1.Job)
		refusal func(error) bool
	}{
		"a label":            {func(j *batchv1.Job) { j.Labels = map[string]string{"a": "b"} }, nil},
		"an immutable field": {func(j *batchv1.Job) { j.Spec.Template.Spec.Containers[0].Image = "2" }, apierrors.IsInvalid},
		"an old version":     {func(j *batchv1.Job) { j.ResourceVersion = "1" }, apierrors.IsConflict},
		"another UID":        {func(j *batchv1.Job) { j.UID = "other" }, apierrors.IsConflict},
		"another name":       {func(j *batchv1.Job) { j.Name = "other" }, apierrors.IsNotFound},
	} {
		t.Run(name, func(t *testing.T) {
			m, j := kubetest.NewModel(t, scheme.Scheme), job("1")
			m.Create(t, j)
			assert.EqualValues(t, 6, *j.Spec.BackoffLimit)
			c.change(j)
			if err := m.Client.Update(t.Context(), j); c.refusal == nil {
				assert.NoError(t, err)
			} else {
				assert.True(t, c.refusal(err), err)
			}
			assert.True(t, apierrors.IsAlreadyExists(m.Client.Create(t.Context(), job("1"))))
		})
	}
}

func TestABoundClaimCannotShrink(t *testing.T) {
	m, claim := kubetest.NewModel(t, scheme.Scheme), &corev1.PersistentVolumeClaim{ObjectMeta: named("a")}
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("2Gi")}
	m.Create(t, claim)
	m.Wait(t)
	require.NoError(t, m.Client.Get(t.Context(), client.ObjectKeyFromObject(claim), claim))
	claim.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("1Gi")
	assert.True(t, apierrors.IsInvalid(m.Client.Update(t.Context(), claim)))
}

func TestAJobIsReplacedAndCollected(t *testing.T) {
	m, o := kubetest.NewModel(t, scheme.Scheme), ownerWith("1")
	c := operator(func(o *owner, c *controller.Children) { c.Add(job(o.Annotations["image"])) })
	m.Create(t, o)
	m.Settle(t, c)
	m.Edit(t, o, func() { o.Annotations["image"] = "2" })
	assert.Contains(t, m.Reconcile(t, c)[0].Plan.Compact(), "1 delete Job.batch/ns/a: changed")
	assert.Empty(t, m.Settle(t, c)[0].Plan.Compact())

	require.NoError(t, m.Client.Delete(t.Context(), o))
	require.NoError(t, m.Client.Get(t.Context(), client.ObjectKey{Namespace: "ns", Name: "a"}, &batchv1.Job{}))
	m.Wait(t)
	assert.True(t, apierrors.IsNotFound(m.Client.Get(t.Context(), client.ObjectKey{Namespace: "ns", Name: "a"}, &batchv1.Job{})))
}

func TestExploreFindsTheFaultsOfAFunction(t *testing.T) {
	note := func(text string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: named("note"), Data: map[string]string{"text": text}}
	}
	for name, c := range map[string]struct {
		describe func(*owner, *controller.Children)
		says     string
	}{
		"a sound one": {func(o *owner, c *controller.Children) {
			c.Add(note(o.Annotations["image"])).After(c.Add(job(o.Annotations["image"])))
		}, ""},
		"it counts the inputs that it has seen": {func(o *owner, _ *controller.Children) {
			if image := o.Annotations["image"]; len(image) != int(o.Status.DesiredHealthy) {
				o.Status.DesiredHealthy, o.Status.ExpectedPods = int32(len(image)), o.Status.ExpectedPods+1
			}
		}, "status.expectedPods"},
		"it drops a child while another is not ready": {func(o *owner, c *controller.Children) {
			if c.Add(job(o.Annotations["image"])).Ready() {
				c.Add(note(""))
			}
		}, "ConfigMap/ns/note is deleted"},
		"it states a random value":         {func(_ *owner, c *controller.Children) { c.Add(note(rand.Text())) }, "another ConfigMap/ns/note each time"},
		"it makes what the server refuses": {func(_ *owner, c *controller.Children) { c.Add(&batchv1.Job{ObjectMeta: named("a")}) }, "is invalid"},
	} {
		t.Run(name, func(t *testing.T) {
			subject := kubetest.NewModel(t, scheme.Scheme).Controller(t, operator(c.describe),
				kubetest.Step{Name: "1", Owner: ownerWith("1")}, kubetest.Step{Name: "22", Owner: ownerWith("22")})
			if _, err := (plantest.Exploration{States: 200, Depth: 1}).Run(subject); c.says == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.says)
			}
		})
	}
}
