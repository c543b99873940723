//go:build e2e

package main

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/examples/internal/e2e"
)

// A stage is one Cluster and its controller. The test plays the scheduler, the kubelet and the agents, so an
// instance comes up only when the test says so, and to count those that are down just before is to see the most.
type stage struct {
	*testing.T
	server     *kubetest.Server
	controller *kubetest.Manager
	cluster    *Cluster
}

const whyUpgrade = `outdated image (image: "postgres:18.0" → "postgres:18.1")`

var lags = map[string]string{"db-1": "0", "db-2": "10", "db-3": "900", "db-4": "5000"}

// newStage returns the sample Cluster, running.
func newStage(t *testing.T, server *kubetest.Server) *stage {
	s := &stage{T: t, server: server, cluster: sampleCluster(t, server.Namespace(t))}
	s.startController()
	server.Create(t, s.cluster)
	// The controller of the next stage would look after this Cluster too.
	t.Cleanup(func() { assert.NoError(t, server.Client.Delete(context.WithoutCancel(t.Context()), s.cluster)) })
	s.expect(
		"apply persistentvolumeclaims/db-1", "apply persistentvolumeclaims/db-2", "apply persistentvolumeclaims/db-3",
		"apply pods/db-1", "apply pods/db-2", "apply pods/db-3",
	)
	for _, name := range []string{"db-1", "db-2", "db-3"} {
		s.boot(name)
	}
	s.awaitStatus(Healthy, "")
	return s
}

func (s *stage) startController() {
	s.controller = s.server.Run(s.T, newController(agentImage).SetupWithManager)
}

func (s *stage) edit(edit func(*Cluster)) { s.server.Edit(s.T, s.cluster, func() { edit(s.cluster) }) }

func (s *stage) annotate(name, value string) {
	s.edit(func(c *Cluster) { metav1.SetMetaDataAnnotation(&c.ObjectMeta, name, value) })
}

func (s *stage) upgrade() { s.edit(func(c *Cluster) { c.Spec.Image = newImage }) }

// expect waits for these writes, and shows that no other follows. Those of the status are left out.
func (s *stage) expect(want ...string) {
	s.Helper()
	var got []string
	note := func(writes []string) {
		got = append(got, slices.DeleteFunc(writes, func(w string) bool { return w == "patch clusters/db/status" })...)
	}
	e2e.Eventually(s.T, func(t *assert.CollectT) {
		note(s.controller.Writes())
		assert.Subset(t, got, want)
	})
	s.controller.Poke(s.T, s.cluster)
	note(s.controller.Settle(s.T))
	require.ElementsMatch(s, want, got)
}

// awaitStatus leaves the Cluster as it then is in s.cluster.
func (s *stage) awaitStatus(phase Phase, reason string) {
	s.Helper()
	e2e.Eventually(s.T, func(t *assert.CollectT) {
		require.NoError(t, s.server.Client.Get(s.Context(), client.ObjectKeyFromObject(s.cluster), s.cluster))
		assert.Equal(t, s.cluster.Generation, s.cluster.Status.ObservedGeneration)
		assert.Equal(t, phase, s.cluster.Status.Phase)
		assert.Contains(t, s.cluster.Status.Reason, reason)
	})
}

func (s *stage) awaitEvent(reason, note string) {
	s.Helper()
	e2e.Eventually(s.T, func(t *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(t, s.server.Client.List(s.Context(), &events, client.InNamespace(s.cluster.Namespace)))
		var notes string
		for _, e := range events.Items {
			if e.Regarding.UID == s.cluster.UID && e.Reason == reason {
				notes += e.Note + "\n"
			}
		}
		assert.Contains(t, notes, note)
	})
}

func (s *stage) pod(name string) *corev1.Pod {
	s.Helper()
	pod := &corev1.Pod{}
	require.NoError(s, s.server.Client.Get(s.Context(), client.ObjectKey{Namespace: s.cluster.Namespace, Name: name}, pod))
	return pod
}

func (s *stage) claims() map[string]string {
	var claims corev1.PersistentVolumeClaimList
	require.NoError(s, s.server.Client.List(s.Context(), &claims, client.InNamespace(s.cluster.Namespace)))
	uids := map[string]string{}
	for _, claim := range claims.Items {
		if claim.DeletionTimestamp == nil {
			uids[claim.Name] = string(claim.UID)
		}
	}
	return uids
}

// requireAtMostOneDown judges by what the server has, and by none of the controller's code.
func (s *stage) requireAtMostOneDown() {
	s.Helper()
	var pods corev1.PodList
	require.NoError(s, s.server.Client.List(s.Context(), &pods, client.InNamespace(s.cluster.Namespace)))
	require.NoError(s, s.server.Client.Get(s.Context(), client.ObjectKeyFromObject(s.cluster), s.cluster))
	down := s.cluster.Spec.Instances
	if s.cluster.Status.TargetPrimary != cmp.Or(s.cluster.Status.CurrentPrimary, "db-1") {
		down++ // the primary, while it steps down
	}
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodRunning && pod.Annotations[restartingAnnotation] == "" {
			down--
		}
	}
	require.LessOrEqual(s, down, 1, "instances that are down")
}

// boot puts a Pod on a node, so that it terminates gracefully, and makes it ready.
func (s *stage) boot(name string) {
	pod := s.pod(name)
	binding := &corev1.Binding{Target: corev1.ObjectReference{Kind: "Node", Name: "node"}}
	require.NoError(s, s.server.Client.SubResource("binding").Create(s.Context(), pod, binding))
	s.server.Edit(s.T, pod, func() { pod.Annotations[lagAnnotation] = lags[name] })
	s.server.EditStatus(s.T, pod, func() {
		pod.Status.Phase, pod.Status.Conditions = corev1.PodRunning, running(corev1.ConditionTrue, time.Now()).Conditions
	})
}

// start is boot in the middle of a rollout.
func (s *stage) start(name string) {
	s.Helper()
	s.requireAtMostOneDown()
	s.boot(name)
}

// reap ends a terminating Pod.
func (s *stage) reap(name string) {
	s.Helper()
	s.requireAtMostOneDown()
	pod := s.pod(name)
	require.NotNil(s, pod.DeletionTimestamp)
	require.NoError(s, s.server.Client.Delete(s.Context(), pod, client.GracePeriodSeconds(0)))
}

// finishRestart never turns the Pod unready: the controller must not depend on seeing that.
func (s *stage) finishRestart(name string) {
	s.Helper()
	s.requireAtMostOneDown()
	pod := s.pod(name)
	require.Contains(s, pod.Annotations, restartingAnnotation)
	s.server.Edit(s.T, pod, func() { delete(pod.Annotations, restartingAnnotation) })
}

func (s *stage) promote(name string) {
	s.Helper()
	s.awaitStatus(Progressing, "switching over from db-1 to "+name)
	s.requireAtMostOneDown()
	s.server.EditStatus(s.T, s.cluster, func() { s.cluster.Status.CurrentPrimary = s.cluster.Status.TargetPrimary })
}

// rollOut takes the Cluster through an upgrade, and calls between after each step.
func (s *stage) rollOut(between func()) {
	s.Helper()
	for _, step := range []struct {
		act    func(pod string)
		pod    string
		writes []string
	}{
		{func(string) { s.upgrade() }, "", []string{"delete pods/db-3"}},
		{func(pod string) { s.reap(pod); s.awaitStatus(Progressing, "delete Pod db-2: "+whyUpgrade) }, "db-3", []string{"apply pods/db-3"}},
		{s.start, "db-3", []string{"delete pods/db-2"}},
		{s.reap, "db-2", []string{"apply pods/db-2"}},
		{func(pod string) { s.start(pod); s.awaitStatus(Progressing, "switching over") }, "db-2", nil},
		{s.promote, "db-2", []string{"delete pods/db-1"}},
		{s.reap, "db-1", []string{"apply pods/db-1"}},
	} {
		step.act(step.pod)
		s.expect(step.writes...)
		between()
	}
	s.start("db-1")
	s.awaitStatus(Healthy, "")
	for _, name := range []string{"db-1", "db-2", "db-3"} {
		assert.Equal(s, newImage, s.pod(name).Spec.Containers[0].Image)
	}
}

// requireRest has the controller look three times, and counts every write, those of the status and Events too.
func (s *stage) requireRest() {
	s.Helper()
	s.controller.Settle(s.T)
	s.controller.Events()
	for range 3 {
		s.controller.Poke(s.T, s.cluster)
	}
	require.Empty(s, s.controller.Settle(s.T))
	require.Empty(s, s.controller.Events())
}
