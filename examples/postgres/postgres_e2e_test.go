//go:build e2e

package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/kubetest"
)

func TestE2E(t *testing.T) {
	server := kubetest.Start(t, newScheme(), "config/postgres.example.com_clusters.yaml")
	server.Restrict(t, "config/role.yaml")
	for _, story := range []struct {
		name string
		play func(*stage)
	}{
		{"an upgrade", playUpgrade},
		{"the controller restarts after every step of an upgrade", playControllerRestarts},
		{"a lagging cache", playLaggingCache},
		{"a restart in place, with a delay and on approval", playRestartInPlace},
		{"older pods", playOlderPods},
		{"bad input", playBadInput},
	} {
		t.Run(story.name, func(t *testing.T) { story.play(newStage(t, server)) })
	}
}

func playUpgrade(s *stage) {
	s.requireRest()
	claims := s.claims()
	require.Len(s, claims, 3)

	s.rollOut(func() {})
	for _, member := range []string{"db[1]", "db[2]", "db[3]"} {
		s.awaitEvent("Deleted", member+": "+whyUpgrade)
	}
	s.awaitEvent("HandingOver", "db[2]")
	assert.Equal(s, "db-2", s.cluster.Status.CurrentPrimary)
	assert.Equal(s, claims, s.claims())
	s.requireRest()

	s.edit(func(c *Cluster) { c.Spec.Instances = 2 })
	s.expect("delete pods/db-3")
	s.reap("db-3")
	s.awaitStatus(Held, "db-3")
	assert.Equal(s, claims, s.claims())
	s.awaitEvent("NeedsApproval", "PersistentVolumeClaim/"+s.cluster.Namespace+"/db-3")
	s.requireRest()
	s.annotate(approveAnnotation, s.cluster.Status.Warnings[0].Approval)
	s.expect("delete persistentvolumeclaims/db-3")
}

func playControllerRestarts(s *stage) {
	s.rollOut(func() {
		s.controller.Stop()
		require.Empty(s, s.controller.Writes())
		s.startController()
		s.expect()
	})
}

func playLaggingCache(s *stage) {
	showPods, showClaims := s.controller.Lag("pods"), s.controller.Lag("persistentvolumeclaims")
	s.edit(func(c *Cluster) { c.Spec.Instances = 4 })
	s.expect("apply persistentvolumeclaims/db-4", "apply pods/db-4")
	s.boot("db-4")
	s.expect()
	assert.Equal(s, 3, s.cluster.Status.ReadyInstances, "the cache does lag")
	showPods()
	showClaims()
	s.awaitStatus(Healthy, "")

	showPods = s.controller.Lag("pods")
	s.upgrade()
	s.expect("delete pods/db-4")
	s.reap("db-4")
	s.expect()
	assert.Equal(s, 4, s.cluster.Status.ReadyInstances, "the cache does lag")
	assert.Empty(s, s.cluster.Status.Warnings)
	showPods()
	s.expect("apply pods/db-4")
}

func playRestartInPlace(s *stage) {
	const delay = 2
	before, began := s.pod("db-1"), time.Now()
	follower := s.pod("db-3")
	s.server.EditStatus(s.T, follower, func() { follower.Status.Conditions = running(corev1.ConditionTrue, began).Conditions })
	s.expect()
	// The new variable must neither roll the Pods nor reach them with the restart.
	s.edit(func(c *Cluster) {
		c.Annotations[checkSpecAnnotation], c.Annotations[restartAnnotation] = "disabled", "noon"
		c.Spec.Env = append(c.Spec.Env, corev1.EnvVar{Name: "NEW", Value: "1"})
		c.Spec.UpdatePolicy = UpdatePolicy{Primary: OnApproval, DelaySeconds: delay}
	})
	s.awaitEvent("Restarted", "db[3]: the cluster was asked to restart")
	assert.GreaterOrEqual(s, time.Since(began), delay*time.Second)
	s.expect("patch pods/db-3")
	s.finishRestart("db-3")
	s.expect("patch pods/db-2")
	s.finishRestart("db-2")
	s.expect()

	s.awaitStatus(Held, "db-1")
	s.annotate(approveAnnotation, s.cluster.Status.Warnings[0].Approval)
	s.expect("patch pods/db-1")
	s.finishRestart("db-1")
	s.awaitStatus(Healthy, "")
	after := s.pod("db-1")
	assert.Equal(s, before.UID, after.UID)
	assert.Equal(s, before.Annotations[podSpecAnnotation], after.Annotations[podSpecAnnotation])
}

// playOlderPods sets the legacy checks against the defaults of a real server.
func playOlderPods(s *stage) {
	for _, name := range []string{"db-1", "db-2", "db-3"} {
		pod := s.pod(name)
		s.server.Edit(s.T, pod, func() {
			delete(pod.Annotations, podSpecAnnotation)
			delete(pod.Annotations, kube.RecordAnnotation)
		})
		s.expect("patch pods/" + name)
	}
	s.requireRest()

	s.edit(func(c *Cluster) {
		c.Annotations[fencedAnnotation], c.Spec.SchedulerName = "db-3", "packer"
	})
	s.expect("delete pods/db-2")
	s.awaitEvent("Deleted", `outdated scheduler (schedulerName: "default-scheduler" → "packer")`)
}

func playBadInput(s *stage) {
	for cause, spoil := range map[string]func(*Cluster){
		"spec.instances":            func(c *Cluster) { c.Spec.Instances = 0 },
		"spec.updatePolicy.primary": func(c *Cluster) { c.Spec.UpdatePolicy.Primary = "Sometime" },
		"must fit a label":          func(c *Cluster) { c.Name = strings.Repeat("x", 64) },
	} {
		c := sampleCluster(s.T, s.cluster.Namespace)
		spoil(c)
		assert.ErrorContains(s, s.server.Client.Create(s.Context(), c), cause)
	}

	s.edit(func(c *Cluster) { c.Spec.TopologySpreadConstraints[0].MaxSkew = -1 })
	s.awaitStatus(Failing, "maxSkew")
	s.expect()
	s.edit(func(c *Cluster) { c.Spec.TopologySpreadConstraints[0].MaxSkew = 1 })
	s.awaitStatus(Healthy, "")

	pod := s.pod("db-2")
	s.server.Edit(s.T, pod, func() { pod.Spec.Containers[0].Image = "postgres:edited" })
	s.expect("delete pods/db-2")
}
