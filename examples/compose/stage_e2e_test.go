//go:build e2e

package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// asCommand has the test binary be the command, so that it can be killed.
const asCommand = "RECONPLAN_AS_COMPOSE"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

// box is what every test's services extend: busybox, which sleeps and stops at once.
const box = `x-box: &box {image: "localhost/box:1", pull_policy: never, command: sleep 1000, stop_signal: SIGKILL}` + "\n"

// A stage is an engine of one test's own, and the folder of a project called shop.
type stage struct {
	*testing.T
	engine                  *client.Client
	socket, host, directory string
	proxy                   *httptest.Server // if host is one
}

func isDocker() bool { return os.Getenv("DOCKERD") != "" }

func newStage(t *testing.T) *stage {
	t.Helper()
	t.Parallel()
	short, err := os.MkdirTemp("", "engine") //nolint:usetesting // a socket's path has no room for the name of the test
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(short)) })
	s := &stage{T: t, socket: filepath.Join(short, "e.sock"), directory: t.TempDir()}
	s.host = "unix://" + s.socket
	log, err := os.Create(s.socket + ".log")
	require.NoError(t, err)
	server := exec.Command("../../scripts/engine", s.socket)
	server.Stdout, server.Stderr = log, log
	require.NoError(t, server.Start())
	s.engine, err = client.New(client.WithHost(s.host))
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, errors.Join(s.engine.Close(), server.Process.Kill(), log.Close()))
		assert.Error(t, server.Wait(), "it was killed")
	})
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		_, err := s.engine.Ping(t.Context(), client.PingOptions{NegotiateAPIVersion: true})
		printed, _ := os.ReadFile(log.Name())
		assert.NoError(c, err, "`make engine` installs what it needs, and it runs as root: %s", printed)
	}, 2*time.Minute, 50*time.Millisecond)
	s.importImage("localhost/box:1", "first")
	return s
}

// importImage makes an image of busybox, with a text in /edition.
func (s *stage) importImage(name, edition string, changes ...string) {
	s.Helper()
	path, err := exec.LookPath("busybox")
	require.NoError(s, err)
	program, err := os.ReadFile(path)
	require.NoError(s, err)
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	add := func(header tar.Header, content []byte) {
		header.Size, header.Mode = int64(len(content)), cmp.Or(header.Mode, 0o755)
		require.NoError(s, w.WriteHeader(&header))
		_, err := w.Write(content)
		require.NoError(s, err)
	}
	add(tar.Header{Name: "bin/", Typeflag: tar.TypeDir}, nil)
	add(tar.Header{Name: "tmp/", Typeflag: tar.TypeDir, Mode: 0o1777}, nil)
	add(tar.Header{Name: "bin/busybox"}, program)
	add(tar.Header{Name: "edition"}, []byte(edition))
	for applet := range strings.FieldsSeq("sh sleep cat httpd wget stat touch true false") {
		add(tar.Header{Name: "bin/" + applet, Typeflag: tar.TypeSymlink, Linkname: "busybox"}, nil)
	}
	require.NoError(s, w.Close())
	progress, err := s.engine.ImageImport(s.Context(), client.ImageImportSource{Source: &archive, SourceName: "-"}, name, client.ImageImportOptions{Changes: changes})
	require.NoError(s, err)
	_, err = io.Copy(io.Discard, progress)
	require.NoError(s, errors.Join(err, progress.Close()))
}

func (s *stage) transport() *http.Transport {
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", s.socket)
	}}
	s.Cleanup(transport.CloseIdleConnections)
	return transport
}

// runHealthChecks does for Podman what systemd would: `podman healthcheck run`, through its API.
func (s *stage) runHealthChecks() {
	if isDocker() {
		return
	}
	var checker sync.WaitGroup
	s.Cleanup(checker.Wait)
	podman, ctx := &http.Client{Transport: s.transport()}, s.Context()
	checker.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			// A call fails if its container goes meanwhile. Any other failure shows as a wait that does not end.
			starting, _ := s.engine.ContainerList(ctx, client.ContainerListOptions{Filters: client.Filters{}.Add("health", "starting")})
			for _, c := range starting.Items {
				if response, err := podman.Get("http://podman/v4.0.0/libpod/containers/" + c.ID + "/healthcheck"); err == nil {
					assert.NoError(s, response.Body.Close())
				}
			}
		}
	})
}

func (s *stage) write(name, text string) {
	s.Helper()
	require.NoError(s, os.WriteFile(filepath.Join(s.directory, name), []byte(text), 0o600))
}

func (s *stage) declare(yaml string) { s.write("compose.yaml", box+yaml) }

func (s *stage) command(program, args string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), program, strings.Fields("-p shop "+args)...)
	command.Dir = s.directory
	command.Env = []string{
		"DOCKER_HOST=" + s.host, "HOME=" + s.directory, "DOCKER_CONFIG=" + s.directory, "PATH=" + os.Getenv("PATH"),
		asCommand + "=1", "GORACE=atexit_sleep_ms=0",
	}
	return command
}

func (s *stage) ours(args string) *exec.Cmd {
	program, err := os.Executable()
	require.NoError(s, err)
	return s.command(program, args)
}

func (s *stage) try(args string) result {
	s.Helper()
	var stdout, stderr strings.Builder
	command := s.ours(args)
	command.Stdout, command.Stderr = &stdout, &stderr
	require.NoError(s, command.Start())
	_ = command.Wait() // which the status tells
	return result{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// apply runs the command with --apply, which must succeed at the first attempt.
// Its calls take turns, so that no race within the engine can fail one.
func (s *stage) apply(args string) result {
	s.Helper()
	if s.proxy == nil {
		s = s.through(func(*http.Response) error { return nil })
	}
	r := s.try("--apply --wait-timeout 120 " + args)
	require.Zero(s, r.status, "%s%s", r.stdout, r.stderr)
	require.NotContains(s, r.stderr, "failed  ")
	return r
}

func (s *stage) requireAtRest(args string) {
	s.Helper()
	r := s.try("--engine " + args)
	require.Equal(s, "nothing to do\n", r.stdout, r.stderr)
}

func (s *stage) dockerCompose(args string) {
	s.Helper()
	printed, err := s.command(cmp.Or(os.Getenv("DOCKER_COMPOSE"), "docker-compose"), args).CombinedOutput()
	require.NoError(s, err, "%s", printed)
}

func (s *stage) list() []container.Summary {
	s.Helper()
	listed, err := s.engine.ContainerList(s.Context(), client.ContainerListOptions{All: true})
	require.NoError(s, err)
	slices.SortFunc(listed.Items, func(a, b container.Summary) int { return cmp.Compare(a.Names[0], b.Names[0]) })
	return listed.Items
}

// containers returns the name and status of each, as in "db-1 running, web-1 exited".
func (s *stage) containers() string {
	s.Helper()
	var all []string
	for _, c := range s.list() {
		all = append(all, strings.TrimPrefix(c.Names[0], "/shop-")+" "+string(c.State))
	}
	return strings.Join(all, ", ")
}

func (s *stage) inspect(replica string) container.InspectResponse {
	s.Helper()
	inspected, err := s.engine.ContainerInspect(s.Context(), "shop-"+replica, client.ContainerInspectOptions{})
	require.NoError(s, err)
	return inspected.Container
}

// addressOn returns a container's address on a network. No test looks a name up: Podman's
// DNS server reloads in its own time, and may be out of reach after a container has gone.
func addressOn(name string, endpoints map[string]*network.EndpointSettings) string {
	return endpoints[name].IPAddress.String()
}

// facilities returns the names of the project's networks and volumes.
func (s *stage) facilities() (names []string) {
	s.Helper()
	ours := client.Filters{}.Add("label", "com.docker.compose.project=shop")
	networks, err := s.engine.NetworkList(s.Context(), client.NetworkListOptions{Filters: ours})
	require.NoError(s, err)
	for _, n := range networks.Items {
		names = append(names, n.Name)
	}
	volumes, err := s.engine.VolumeList(s.Context(), client.VolumeListOptions{Filters: ours})
	require.NoError(s, err)
	for _, v := range volumes.Items {
		names = append(names, v.Name)
	}
	slices.Sort(names)
	return names
}

// shell returns what a script prints in a container.
func (s *stage) shell(replica, script string) string {
	s.Helper()
	created, err := s.engine.ExecCreate(s.Context(), "shop-"+replica, client.ExecCreateOptions{Cmd: []string{"sh", "-c", script}, AttachStdout: true, AttachStderr: true})
	require.NoError(s, err)
	attached, err := s.engine.ExecAttach(s.Context(), created.ID, client.ExecAttachOptions{})
	require.NoError(s, err)
	defer attached.Close()
	var printed strings.Builder
	_, err = stdcopy.StdCopy(&printed, &printed, attached.Reader)
	require.NoError(s, err)
	return strings.TrimSpace(printed.String())
}

func (s *stage) stop(replica string) {
	s.Helper()
	_, err := s.engine.ContainerStop(s.Context(), "shop-"+replica, client.ContainerStopOptions{})
	require.NoError(s, err)
}
