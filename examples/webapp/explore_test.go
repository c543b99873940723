package main

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

var states = flag.Int("states", 60, "how many states TestExplore visits")

const badImage = "shop:bad" // its migration fails

func step(name, database string, change func(*WebAppSpec)) kubetest.Step {
	app := &WebApp{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "shop"}, Spec: WebAppSpec{Image: "shop:1", DatabaseSecret: "database"}}
	change(&app.Spec)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "database"}, StringData: map[string]string{"URL": database}}
	return kubetest.Step{Name: name, Owner: app, Inputs: []client.Object{secret}}
}

func failsToMigrate(obj client.Object) bool {
	job, isJob := obj.(*batchv1.Job)
	return isJob && job.Spec.Template.Spec.Containers[0].Image == badImage
}

func runsNoBadImage(_ plan.Operation, world []observe.Instance) error {
	for _, in := range world {
		if d, ok := in.Value.(*appsv1.Deployment); ok && d.Spec.Template.Spec.Containers[0].Image == badImage {
			return fmt.Errorf("%v runs an image whose migration has not ended", in.Key)
		}
	}
	return nil
}

func TestExplore(t *testing.T) {
	first := step("shop:1", "here", func(*WebAppSpec) {})
	first.Owner.(*WebApp).Status.MigratedImage = "shop:1"
	for _, next := range []kubetest.Step{
		step("another image", "here", func(s *WebAppSpec) { s.Image = "shop:2" }),
		step("a bad image", "here", func(s *WebAppSpec) { s.Image = badImage }),
		step("a setting, and another database", "there", func(s *WebAppSpec) { s.Settings = map[string]string{"A": "1"} }),
		step("an autoscaler", "here", func(s *WebAppSpec) { s.MaxReplicas = 5 }),
	} {
		t.Run(next.Name, func(t *testing.T) {
			model := kubetest.NewModel(t, newScheme(), "config/crd.yaml")
			model.Fails = failsToMigrate
			c := model.Controller(t, webapp, first, next)
			c.Invariant = runsNoBadImage
			if next.Owner.(*WebApp).Spec.Image == badImage { // a new owner has had no good one
				c.ExpectHold = func(h plan.Hold) bool { return h.Code == plan.HoldLeft || h.Cause != nil }
				for i := range c.Kinds {
					c.Kinds[i].Rules = append(c.Kinds[i].Rules, diff.Ignore("status.migratedImage"))
				}
			}
			coverage, err := plantest.Exploration{States: *states}.Run(c)
			require.NoError(t, err)
			t.Log(coverage)
		})
	}
}
