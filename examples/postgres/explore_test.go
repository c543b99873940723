package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

var states = flag.Int("states", 40, "how many states TestExplore visits")

// playAgents reports lags, ends restarts, and promotes the target of a switchover.
func playAgents(ctx context.Context, c client.Client) error {
	var (
		pods     corev1.PodList
		clusters ClusterList
	)
	err := errors.Join(c.List(ctx, &pods), c.List(ctx, &clusters))
	for _, pod := range pods.Items {
		pod.Annotations[lagAnnotation] = "0"
		delete(pod.Annotations, restartingAnnotation)
		err = errors.Join(err, c.Update(ctx, &pod))
	}
	for _, cluster := range clusters.Items {
		cluster.Status.CurrentPrimary = cluster.Status.TargetPrimary
		err = errors.Join(err, c.Status().Update(ctx, &cluster))
	}
	return err
}

// primaryHasHandedOver fails if the controller takes down the Pod that the stored status names, while another could lead.
func primaryHasHandedOver(op plan.Operation, world []observe.Instance) error {
	for _, in := range world {
		c, ok := in.Value.(*Cluster)
		if ok && op.Disrupts && c.instanceName(op.Ordinal) == c.currentPrimary() {
			return fmt.Errorf("%v takes down the primary", op)
		}
	}
	return nil
}

func TestExplore(t *testing.T) {
	step := func(name string, changes ...change) kubetest.Step {
		w := &world{Cluster: sampleCluster(t, "ns")}
		w.Spec.Instances, w.Annotations = 2, map[string]string{}
		return kubetest.Step{Name: name, Owner: w.apply(changes).Cluster}
	}
	for _, next := range []kubetest.Step{step("an upgrade", upgrade), step("a restart", askForRestart), step("a second claim", addWAL), step("larger claims", resize("2Gi"))} {
		t.Run(next.Name, func(t *testing.T) {
			model := kubetest.NewModel(t, scheme, "config/postgres.example.com_clusters.yaml")
			model.Play = playAgents
			c := model.Controller(t, newController(agentImage), step("two instances"), next)
			c.Invariant = primaryHasHandedOver
			// Which instance leads depends on the way there, and so does whether a request that was taken back has had its effect.
			passedOver := diff.Ignore("status.currentPrimary", "status.targetPrimary", `metadata.annotations["`+restartAnnotation+`"]`)
			for i := range c.Kinds {
				c.Kinds[i].Rules = append(c.Kinds[i].Rules, passedOver)
				if strings.Contains(next.Name, "claim") { // the status tells of the holds below
					c.Kinds[i].Rules = append(c.Kinds[i].Rules, diff.Ignore("status.phase", "status.reason", "status.warnings"))
				}
			}
			// When the input changes back, a claim can neither shrink nor go unasked.
			c.ExpectHold = func(h plan.Hold) bool { return h.Root().Key.Kind == "PersistentVolumeClaim" }
			coverage, err := plantest.Exploration{States: *states}.Run(c)
			require.NoError(t, err)
			t.Log(coverage)
		})
	}
}
