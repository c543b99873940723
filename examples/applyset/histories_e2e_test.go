//go:build e2e

package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/examples/internal/e2e"
)

// A history is a few steps in the life of some objects that have other writers: kubectl, operators, and the
// cluster's own controllers. It starts with an empty namespace.
type history struct {
	name string
	tell func(*story)
}

func TestHistoriesE2E(t *testing.T) {
	server := kubetest.Start(t, scheme.Scheme)
	server.RunBuiltin(t, "deployment", "replicaset", "statefulset", "job", "ttl-after-finished", "garbagecollector",
		"serviceaccount", "clusterrole-aggregation", "persistentvolume-binder")
	for topic, histories := range map[string][]history{"ownership": ownershipHistories, "fields": fieldHistories, "waiting": waitingHistories} {
		for i, h := range histories {
			t.Run(topic+"/"+h.name, func(t *testing.T) {
				t.Parallel()
				s := newStory(t, server, fmt.Sprint(topic, "-", i))
				s.create(namespace)
				s.until("the controllers run", func() bool { return s.live(defaultAccount) != nil })
				h.tell(s)
			})
		}
	}
}

const defaultAccount = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}`

// with edits one document.
func with(document string, oldAndNew ...string) string {
	return strings.NewReplacer(oldAndNew...).Replace(document)
}

// kubectl runs it in the story's namespace, with some manifests as its input.
func (s *story) kubectl(line string, documents ...string) {
	s.Helper()
	command := exec.CommandContext(s.Context(), e2e.Kubectl(),
		append(strings.Fields(line), "--kubeconfig", s.kubeconfig, "--cache-dir", s.TempDir(), "-n", s.name)...)
	command.Env, command.Stdin = []string{"KUBECTL_APPLYSET=true"}, strings.NewReader("---\n"+s.text(documents...))
	out, err := command.CombinedOutput()
	require.NoError(s, err, "%s", out)
}

func (s *story) plan(documents []string, flags ...string) output {
	s.Helper()
	return applyset(s.T, s.args("plan", file(s.T, s.text(documents...)), flags...)...)
}

// settles applies, and requires that nothing is left to do.
func (s *story) settles(documents []string, flags ...string) {
	s.Helper()
	s.apply(documents, flags...)
	out := s.plan(documents, flags...)
	require.Equal(s, "nothing to do\n", out.stdout, out.stderr)
}

func (s *story) uid(document string) any {
	s.Helper()
	uid := s.field(document, "metadata", "uid")
	require.NotNil(s, uid)
	return uid
}

// pods waits until the namespace has a number of Pods.
func (s *story) pods(count int) []corev1.Pod {
	s.Helper()
	var list corev1.PodList
	s.until(fmt.Sprint("there are ", count, " Pods"), func() bool {
		require.NoError(s, s.Client.List(s.Context(), &list, client.InNamespace(s.name)))
		return len(list.Items) == count
	})
	return list.Items
}

// playKubelet gives a Pod a status.
func (s *story) playKubelet(pod corev1.Pod, status string) {
	s.Helper()
	s.patchStatus(`{apiVersion: v1, kind: Pod, metadata: {name: `+pod.Name+`}}`, status)
}

// A transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// interruptAt runs apply until it says something, and requires that it had not finished by then.
func (s *story) interruptAt(saying string, documents []string, flags ...string) {
	s.Helper()
	ctx, interrupt := context.WithCancel(s.Context())
	defer interrupt()
	args, said, ended := s.args("apply", file(s.T, s.text(documents...)), flags...), &transcript{}, make(chan int, 1)
	go func() { ended <- run(ctx, args, nil, said, said) }()
	s.until("apply says "+saying, func() bool { return strings.Contains(said.String(), s.text(saying)) || len(ended) > 0 })
	interrupt()
	assert.Equal(s, 1, <-ended, said.String())
	require.Contains(s, said.String(), s.text(saying))
}
