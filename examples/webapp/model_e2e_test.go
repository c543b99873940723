//go:build e2e

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/examples/internal/e2e"
)

func TestE2ETheModelGivesTheSamePlans(t *testing.T) {
	onServer := plansOfTheStory(t, kubetest.Start(t, newScheme(), "config/crd.yaml").Cluster)
	onModel := plansOfTheStory(t, kubetest.NewModel(t, newScheme(), "config/crd.yaml").Cluster)
	assert.Empty(t, gocmp.Diff(onServer, onModel))
	all := strings.Join(onServer, "\n")
	for _, part := range []string{"create ServiceMonitor", "foreign", "destroyed", "/spec/replicas", "/metadata/labels/left", "/data/SERVICE_IP"} {
		assert.Contains(t, all, part)
	}
	t.Log(len(onServer), "plans")
}

// oneWrite is the client of a controller that is killed after its first write, but for those to the status.
type oneWrite struct {
	client.Client
	spent bool
}

func (c *oneWrite) once(write func() error) error {
	if c.spent {
		return apierrors.NewConflict(schema.GroupResource{}, "", errors.New("killed"))
	}
	c.spent = true
	return write()
}

func (c *oneWrite) Apply(ctx context.Context, obj runtime.ApplyConfiguration, o ...client.ApplyOption) error {
	return c.once(func() error { return c.Client.Apply(ctx, obj, o...) })
}

func (c *oneWrite) Patch(ctx context.Context, obj client.Object, patch client.Patch, o ...client.PatchOption) error {
	return c.once(func() error { return c.Client.Patch(ctx, obj, patch, o...) })
}

func (c *oneWrite) Delete(ctx context.Context, obj client.Object, o ...client.DeleteOption) error {
	return c.once(func() error { return c.Client.Delete(ctx, obj, o...) })
}

// plansOfTheStory returns every plan, with the paths that each operation changes.
func plansOfTheStory(t *testing.T, cluster kubetest.Cluster) (plans []string) {
	s := &stage{Server: &kubetest.Server{Cluster: cluster}, t: t}
	settle := func(after string) {
		for c := (&oneWrite{spent: true}); c.spent; {
			c = &oneWrite{Client: s.Client}
			for _, p := range (&kubetest.Cluster{Client: c}).Reconcile(t, webapp) {
				require.NoError(t, p.Err)
				text := fmt.Sprintf("after %s, %v:\n%s", after, p.Owner, p.Plan.Compact())
				for op := range p.Plan.Operations() {
					for _, change := range op.Reason.Changes {
						text += fmt.Sprintln(op.ID, change.Path.Pointer())
					}
				}
				plans = append(plans, text)
			}
			require.Less(t, len(plans), 2000)
		}
	}
	newApp := func(namespace string) *WebApp {
		s.Create(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
		s.CreateFrom(t, namespace, "config/sample.yaml")
		app := &WebApp{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "shop"}}
		return get(s, app, app)
	}
	remove := func(obj client.Object) { require.NoError(t, s.Client.Delete(t.Context(), obj)) }
	var app, other, takenOver *WebApp
	edit := func(change func(*WebAppSpec)) func() { return func() { s.Edit(t, app, func() { change(&app.Spec) }) } }

	for _, step := range []struct {
		name string
		do   func()
	}{
		{"its creation", func() { app = newApp("n1") }},
		{"the migration", func() { s.endMigration(app, true) }},
		{"the rollout", func() { s.rollOut(app) }},
		{"a setting", edit(func(spec *WebAppSpec) { spec.Settings = map[string]string{"A": "1"} })},
		{"a lost Service", func() { remove(get(s, app, service(app))) }},
		{"a new image", edit(func(spec *WebAppSpec) { spec.Image = "shop:2" })},
		{"a failed migration", func() { s.endMigration(app, false) }},
		{"a lost Deployment", func() { remove(s.deployment(app)) }},
		{"an autoscaler", edit(func(spec *WebAppSpec) { spec.MaxReplicas = 9 })},
		{"scaling", func() { d := s.deployment(app); s.Edit(t, d, func() { d.Spec.Replicas = new(int32(7)) }) }},
		{"no autoscaler", edit(func(spec *WebAppSpec) { spec.MaxReplicas = 0 })},
		{"a name clash", func() {
			other = newApp("n2")
			s.Create(t, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "n2", Name: "shop"}})
		}},
		{"the other's deletion", func() { remove(other) }},
		{"the optional kind", func() {
			s.Create(t, monitorDefinition())
			e2e.Eventually(t, func(c *assert.CollectT) {
				assert.True(c, apierrors.IsNotFound(s.Client.Get(t.Context(), client.ObjectKeyFromObject(app), serviceMonitor(app))))
			})
		}},
		{"the optional kind has gone", func() { remove(monitorDefinition()); s.gone(&WebApp{}, monitorDefinition()) }},
		{"its deletion", func() { remove(app) }},
		{"a takeover", func() { takenOver = newApp("n3"); s.leaveAsCreateOrUpdate(takenOver) }},
		{"a change after that", func() { s.Edit(t, takenOver, func() { takenOver.Spec.Settings = nil }) }},
	} {
		step.do()
		settle(step.name)
	}
	return plans
}
