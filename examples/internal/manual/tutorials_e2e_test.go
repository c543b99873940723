//go:build e2e && unix

package manual_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/examples/internal/e2e"
)

const module = "github.com/reconplan/reconplan"

// A block is a file, if a comment before it names one, or else a console session.
var block = regexp.MustCompile("(?ms)^(?:<!-- file: (\\S+) -->\n```\\w+|```console)\n(.*?)^```")

// A reader follows a page in an empty folder outside the checkout.
type reader struct {
	*testing.T
	dir, checkout string
	env           []string
	background    func() // stops the command that ended in "&"
}

func follow(t *testing.T, page string, env ...string) {
	checkout, err := filepath.Abs("../../..")
	require.NoError(t, err)
	text, err := os.ReadFile(filepath.Join(checkout, page))
	require.NoError(t, err)
	r := &reader{T: t, dir: t.TempDir(), checkout: checkout, env: append(append(os.Environ(), "GOWORK=off"), env...)}
	blocks := block.FindAllStringSubmatch(string(text), -1)
	require.NotEmpty(t, blocks)
	for _, b := range blocks {
		if b[1] != "" {
			require.NoError(t, os.WriteFile(filepath.Join(r.dir, b[1]), []byte(b[2]), 0o600))
			continue
		}
		for _, step := range strings.Split("\n"+b[2], "\n$ ")[1:] {
			command, output, _ := strings.Cut(step, "\n")
			r.enter(command, strings.TrimSpace(output))
		}
	}
	r.enter("gofmt -l . && go vet .", "")
}

var duration = regexp.MustCompile(`\s+[\d.]+s$`)

// enter runs a command, and compares all that it prints with the page. Only the go command's notes are passed over.
func (r *reader) enter(command, want string) {
	switch {
	case strings.HasPrefix(command, "go get "+module): // from the checkout
		command = "go mod edit -replace " + module + "=" + r.checkout + " -replace " + module + "/adapters/kube=" + r.checkout + "/adapters/kube && " + command + "@v0.0.0"
	case strings.HasSuffix(command, " &"):
		r.start(strings.TrimSuffix(command, " &"))
		return
	case command == "kill %1":
		r.background()
		return
	}
	output, err := r.shell(command).CombinedOutput()
	require.NoError(r, err, "%s\n%s", command, output)
	var got []string
	for line := range strings.Lines(string(output)) {
		if !strings.HasPrefix(line, "go: ") && line != "\tgo mod tidy\n" {
			got = append(got, line)
		}
	}
	assert.Equal(r, duration.ReplaceAllString(want, ""), duration.ReplaceAllString(strings.TrimSpace(strings.Join(got, "")), ""), command)
}

func (r *reader) shell(command string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), "sh", "-c", command)
	cmd.Dir, cmd.Env = r.dir, r.env
	return cmd
}

func (r *reader) start(command string) {
	cmd := r.shell("exec " + command)
	require.NoError(r, cmd.Start())
	r.background = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have been stopped before
		_ = cmd.Wait()
	}
	r.Cleanup(r.background)
}

func TestE2EReadme(t *testing.T) { follow(t, "README.md") }

func TestE2ETutorial(t *testing.T) { follow(t, "docs/guide/tutorial.md") }

func TestE2EOperatorTutorial(t *testing.T) {
	server := kubetest.Start(t, scheme.Scheme)
	var kubelet sync.WaitGroup
	kubelet.Go(func() { endRollouts(t.Context(), server.Client) })
	t.Cleanup(kubelet.Wait)
	path := filepath.Dir(e2e.Kubectl()) + string(os.PathListSeparator) + os.Getenv("PATH")
	follow(t, "docs/guide/operator-tutorial.md", "KUBECONFIG="+server.Kubeconfig(t), "KUBECACHEDIR="+t.TempDir(), "PATH="+path)
}

// endRollouts stands in for the nodes that the server lacks. What fails is tried again.
func endRollouts(ctx context.Context, c client.Client) {
	for tick := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-tick {
		var all appsv1.DeploymentList
		_ = c.List(ctx, &all)
		for _, d := range all.Items {
			n := *d.Spec.Replicas
			d.Status = appsv1.DeploymentStatus{
				ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
				Conditions: []appsv1.DeploymentCondition{{Type: "Available", Status: "True"}, {Type: "Progressing", Status: "True", Reason: "NewReplicaSetAvailable"}},
			}
			_ = c.Status().Update(ctx, &d)
		}
	}
}
