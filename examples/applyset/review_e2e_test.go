//go:build e2e

package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/examples/internal/commandkey"
)

func TestReviewE2E(t *testing.T) {
	t.Setenv(commandkey.Variable, "the key of these tests")
	server := kubetest.Start(t, scheme.Scheme)
	for i, tt := range []struct {
		name string
		tell func(*story)
	}{
		{"a saved plan is applied, and has no secret", appliesSavedPlan},
		{"a stale or damaged one is refused", refusesSavedPlan},
		{"work that comes up during the apply is not done", stopsAtUnreviewedWork},
		{"approvals are saved, and no others are given", savesApprovals},
		{"an approval may bring another hold to light", holdsWhatApprovalUnlocks},
		{"a reviewed prune still waits for the rollout", postponesReviewedPrune},
		{"why leads to the root of a hold", explainsHold},
		{"an apply that is cut off after each write resumes", resumesSavedPlan},
	} {
		t.Run(tt.name, func(t *testing.T) { tt.tell(newStory(t, server, fmt.Sprint("review-", i))) })
	}
}

// review saves a plan, and returns its path and its text.
func (s *story) review(documents []string, flags ...string) (path, text string) {
	s.Helper()
	path = filepath.Join(s.TempDir(), "plan.json")
	s.takeWrites()
	out := applyset(s.T, s.args("plan", file(s.T, s.text(documents...)), append(flags, "--out", path)...)...)
	require.Zero(s, out.code, out.stderr)
	require.Empty(s, s.takeWrites())
	data, err := os.ReadFile(path)
	require.NoError(s, err)
	return path, string(data)
}

func appliesSavedPlan(s *story) {
	path, created := s.review(shop)
	s.apply(shop, "--plan", path)
	assert.Len(s, s.takeWrites(), len(shop))
	s.apply(shop, "--plan", path)
	assert.Empty(s, s.takeWrites())

	next := edited(shop, "hunter2", "hunter3", "replicas: 2", "replicas: 3", "redis", "valkey")
	path, changed := s.review(next)
	assert.Contains(s, changed, "spec.replicas: 2 → 3")
	for _, secret := range []string{"hunter", base64.StdEncoding.EncodeToString([]byte("hunter"))} {
		assert.NotContains(s, created+changed, secret)
	}
	s.patchStatus(web, `{"replicas": 1}`)
	s.patch(web, `{"metadata": {"annotations": {"note": "not ours"}}}`)
	s.apply(next, "--plan", path)
	s.apply(next)
	assert.Empty(s, s.takeWrites())
}

func refusesSavedPlan(s *story) {
	set := []string{namespace, settings, password, service}
	s.apply(set)
	next := edited(without(set, service), "red", "green", "hunter2", "hunter3")
	path, text := s.review(next, "--prune")
	refuses := func(want string, documents []string, flags ...string) {
		s.Helper()
		out := s.try(documents, flags...)
		assert.Equal(s, 1, out.code)
		assert.Contains(s, out.stderr, s.text(want))
		assert.Empty(s, s.takeWrites())
	}
	refuses("update Secret/$NS/password: the desired value has changed", edited(next, "hunter3", "hunter4"), "--prune", "--plan", path)
	refuses("create Job.batch/$NS/migrate", append(next, job), "--prune", "--plan", path)
	refuses("damaged", next, "--prune", "--plan", file(s.T, text[:len(text)/2]))
	refuses("damaged", next, "--prune", "--plan", file(s.T, strings.Replace(text, "green", "grey", 1)))
	refuses("--prune=true, and not", next, "--plan", path)
	refuses("no such file", next, "--prune", "--plan", path+".missing")

	s.patch(settings, `{"data": {"colour": "blue"}}`)
	refuses("update ConfigMap/$NS/settings: the live value has changed", next, "--prune", "--plan", path)

	path, _ = s.review(next)
	refuses("--prune=false, and not", next, "--prune", "--plan", path)

	path, _ = s.review(next, "--prune")
	require.NoError(s, s.Client.Delete(s.Context(), s.object(service)))
	s.apply([]string{namespace, service})
	refuses("delete Service/$NS/web", next, "--prune", "--plan", path)

	s.Setenv(commandkey.Variable, "the key of someone else")
	refuses("set "+commandkey.Variable, next, "--prune", "--plan", path)
}

func stopsAtUnreviewedWork(s *story) {
	s.apply([]string{namespace, settings})
	set := []string{namespace, settings, service}
	path, _ := s.review(set)
	drift := sync.OnceFunc(func() { s.patch(settings, `{"data": {"colour": "blue"}}`) })
	s.setIntercept(func(r *http.Request, _ int) int {
		if r.Method != http.MethodGet {
			drift()
		}
		return 0
	})
	out := s.try(set, "--plan", path)
	assert.Equal(s, 1, out.code)
	assert.Contains(s, out.stderr, s.text("update ConfigMap/$NS/settings"))
	assert.Equal(s, []string{s.text("PATCH /api/v1/namespaces/$NS/services/web")}, s.takeWrites())
}

func savesApprovals(s *story) {
	set := []string{namespace, crd}
	s.apply(append(set, cache, claim))
	s.create(s.ownedBy(cache, strings.Replace(claim, "name: data", "name: owned", 1)))
	approve := s.approvals(set, "--prune")
	require.Len(s, approve, 4)

	path, _ := s.review(set, "--prune")
	assert.Contains(s, s.try(set, "--prune", "--plan", path).stderr, "some of the work is held")
	assert.Contains(s, s.try(set, append(approve, "--prune", "--plan", path)...).stderr, "stale")
	assert.Nil(s, s.field(claim, "metadata", "deletionTimestamp"))
	assert.NotNil(s, s.live(cache))

	path, text := s.review(set, append(approve, "--prune")...)
	assert.NotContains(s, text, approve[1])
	s.apply(set, "--prune", "--plan", path)
	assert.NotNil(s, s.field(claim, "metadata", "deletionTimestamp"), "only its finalizer keeps it")
	assert.Nil(s, s.live(cache))
}

// The prune waits for the claim's replacement. Only once that is approved is it seen to own data.
func holdsWhatApprovalUnlocks(s *story) {
	s.apply([]string{namespace, crd, cache, claim})
	s.patch(claim, `{"metadata": {"finalizers": null}}`)
	s.create(s.ownedBy(cache, strings.Replace(claim, "name: data", "name: owned", 1)))
	next := edited([]string{namespace, crd, claim}, "ReadWriteOnce", "ReadWriteMany")
	path, _ := s.review(next, append(s.approvals(next), "--prune")...)
	assert.Contains(s, s.try(next, "--prune", "--plan", path).stderr, "some of the work is held")
	assert.Equal(s, []any{"ReadWriteMany"}, s.field(claim, "spec", "accessModes"))
	assert.NotNil(s, s.live(cache))
}

func postponesReviewedPrune(s *story) {
	s.apply([]string{namespace, settings, web, service})
	next := edited([]string{namespace, settings, web}, "settings", "settings-2")
	path, _ := s.review(next, "--prune")
	flags := []string{"--prune", "--wait", "--plan", path}
	for range 2 {
		s.interruptAt("waiting to delete ConfigMap/$NS/settings", next, flags...)
		assert.NotNil(s, s.live(settings))
	}
	s.patchStatus(web, `{"observedGeneration": 2, "replicas": 2, "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": 2,
		"conditions": [{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}`)
	s.apply(next, flags...)
	assert.Nil(s, s.live(settings))
	assert.Nil(s, s.live(service))
}

func explainsHold(s *story) {
	set := []string{namespace, password, claim, database}
	s.apply(set)
	next := file(s.T, s.text(edited(set, "ReadWriteOnce", "ReadWriteMany", "postgres:18", "postgres:19")...))
	s.takeWrites()
	out := applyset(s.T, s.args("why", next, s.text("StatefulSet.apps/$NS/db"))...)
	require.Zero(s, out.code, out.stderr)
	for _, want := range []string{"held StatefulSet.apps/$NS/db", "because PersistentVolumeClaim/$NS/data: needs-approval", "ReadWriteMany", "postgres:19"} {
		assert.Contains(s, out.stdout, s.text(want))
	}
	assert.Empty(s, s.takeWrites())
}

// The plan has creates, an update, a replacement and a prune. Each run gets one write through.
func resumesSavedPlan(s *story) {
	obsolete := strings.Replace(settings, "settings", "obsolete", 1)
	s.apply(append(edited([]string{job}, "shop:1", "shop:0"), namespace, obsolete, strings.Replace(settings, "red", "blue", 1)))
	set := []string{cache, job, settings, crd, namespace}
	path, _ := s.review(set, "--prune")
	runs := 0
	for code := 1; code != 0; runs++ {
		require.Less(s, runs, 20)
		written := false
		s.setIntercept(func(r *http.Request, _ int) int {
			if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") {
				return 0
			}
			if written {
				return http.StatusBadGateway
			}
			written = true
			return 0
		})
		out := s.try(set, "--prune", "--plan", path)
		require.NotContains(s, out.stderr, "stale")
		code = out.code
	}
	assert.Equal(s, 6, runs)
	s.setIntercept(nil)
	assert.Equal(s, output{stdout: "nothing to do\n"}, applyset(s.T, s.args("plan", file(s.T, s.text(set...)), "--prune")...))
}
