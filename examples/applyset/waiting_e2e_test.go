//go:build e2e

package main

import (
	"net/http"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

var waitingHistories = []history{
	{"a renamed Service keeps its node port", movesNodePort},
	{"old configuration outlasts the rollout", prunesAfterRollout},
	{"an operator outlasts its objects", keepsOperator},
	{"a claim need not wait for its first consumer", passesUnusedClaim},
	{"a Job with a TTL of 0 is seen to succeed", func(s *story) { seesExpiringJob(s, "Succeeded", "") }},
	{"or to fail", func(s *story) { seesExpiringJob(s, "Failed", "Job.batch/$NS/migrate has failed: Job Failed") }},
	{"what is told not to run is not waited for", passesWhatRests},
	{"a generation may be observed as text", readsTextGeneration},
	{"a comment may follow a separator at once", readsCommentedSeparator},
}

func movesNodePort(s *story) {
	before := with(service, "ports: [{port: 80}]", "type: NodePort, ports: [{port: 80, nodePort: 30002}]")
	after := with(before, "name: web", "name: shop")
	s.apply([]string{before})
	s.settles([]string{after}, "--prune")
	assert.Nil(s, s.live(before))
}

func prunesAfterRollout(s *story) {
	const running = `{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}`
	version := func(name string) []string {
		return []string{with(settings, "settings", name), with(web, "settings", name, "replicas: 2", "replicas: 1")}
	}
	old, next := version("settings-1"), version("settings-2")
	s.apply(append(old, service))
	first := s.pods(1)[0]
	s.playKubelet(first, running)
	s.apply(append(old, service), "--wait")

	for range 2 { // the second run finds no trace of the old template on the Deployment
		s.interruptAt("waiting for Deployment.apps/$NS/web", next, "--prune", "--wait")
		assert.NotNil(s, s.live(old[0]))
	}
	assert.Nil(s, s.live(service), "no Pod names that")

	ended := s.start(s.Context(), file(s.T, s.text(next...)), "--prune", "--wait")
	pods := s.pods(2)
	s.playKubelet(pods[slices.IndexFunc(pods, func(p corev1.Pod) bool { return p.UID != first.UID })], running)
	out := <-ended
	require.Zero(s, out.code, out.stderr)
	assert.Nil(s, s.live(old[0]))
}

func keepsOperator(s *story) {
	const role = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: operator}}`
	operator := []string{web, settings, role}
	s.apply(append(operator, crd, cache))
	s.patch(cache, `{"metadata": {"finalizers": ["example.com/flush"]}}`)
	for range 2 {
		s.interruptAt("waiting to see Cache.$NS.example.com/$NS/hot gone", []string{crd}, "--prune")
		for _, document := range operator {
			assert.NotNil(s, s.live(document))
		}
	}
	s.patch(cache, `{"metadata": {"finalizers": null}}`)
	s.settles([]string{crd}, "--prune")
	assert.Nil(s, s.live(web))
}

func passesUnusedClaim(s *story) {
	const class = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS}, provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}`
	unused := with(claim, "spec: {", "spec: {storageClassName: $NS, ")
	consumer := with(settings, "name: settings", "name: settings, annotations: {config.kubernetes.io/depends-on: /namespaces/$NS/PersistentVolumeClaim/data}")
	assert.Contains(s, s.apply([]string{class, unused, consumer}, "--wait").stdout, "it waits for its first consumer")
	s.apply([]string{unused, consumer}, "--wait") // the class need not be in the set

	s.patch(unused, `{"metadata": {"annotations": {"volume.kubernetes.io/selected-node": "node"}}}`)
	s.interruptAt("waiting for PersistentVolumeClaim/$NS/data", []string{unused, consumer}, "--wait")
}

// seesExpiringJob has the Job end, and go, between two passes.
func seesExpiringJob(s *story, phase, failure string) {
	expiring := with(job, "migrate}, spec: {", "migrate}, spec: {ttlSecondsAfterFinished: 0, backoffLimit: 0, ")
	ran := false
	s.setIntercept(func(r *http.Request, writes int) int {
		if writes > 0 && !ran && strings.HasSuffix(r.URL.Path, "/jobs/migrate") {
			ran = true
			s.playKubelet(s.pods(1)[0], `{"phase": "`+phase+`"}`)
			s.until("the Job is gone", func() bool { return s.live(expiring) == nil })
		}
		return 0
	})
	out := s.try([]string{expiring}, "--wait")
	assert.Equal(s, failure == "", out.code == 0, out.stderr)
	assert.Contains(s, out.stderr, s.text(failure))
	assert.Len(s, s.takeWrites(), 1, "it is not run again")
}

func passesWhatRests(s *story) {
	suspended := with(job, "migrate}, spec: {", "migrate}, spec: {suspend: true, ")
	assert.Contains(s, s.apply([]string{suspended, with(web, "replicas: 2", "paused: true")}, "--wait").stdout, "it is suspended")

	after := with(settings, "name: settings", "name: after, annotations: {config.kubernetes.io/depends-on: batch/namespaces/$NS/Job/migrate}")
	s.interruptAt("waiting to see Job.batch/$NS/migrate ready", []string{suspended, after})
	assert.Nil(s, s.live(after), "the Job has not run")

	queued := with(job, "migrate}", "queued}")
	s.apply([]string{queued})
	s.patch(queued, `{"spec": {"suspend": true}}`)
	s.interruptAt("waiting for Job.batch/$NS/queued: it is suspended", []string{queued}, "--wait")
}

func readsTextGeneration(s *story) {
	set := []string{with(crd, "      storage: true\n", "      storage: true\n      subresources: {status: {}}\n",
		"            spec:\n", "            status: {type: object, properties: {observedGeneration: {type: string}}}\n            spec:\n"), cache}
	s.apply(set)
	s.patchStatus(cache, `{"observedGeneration": "1"}`)
	s.apply(set, "--wait")
	s.interruptAt("waiting for Cache.$NS.example.com/$NS/hot", edited(set, "engine: redis", "engine: redis, size: 2"), "--wait")
}

func readsCommentedSeparator(s *story) {
	s.apply([]string{settings + "\n---# and its password\n" + password})
	assert.NotNil(s, s.live(password))
}
