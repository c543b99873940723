//go:build e2e

package main

import (
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// killAfter runs the command, and kills it when the engine has answered the nth call that counts, before the
// command hears of that. It reports whether there were that many, and whether any was a write.
func (s *stage) killAfter(n int, counts func(*http.Request) bool, args string) (killed, wrote bool) {
	s.Helper()
	var (
		mu      sync.Mutex
		process *os.Process
	)
	behind := s.through(func(r *http.Response) error {
		mu.Lock()
		defer mu.Unlock()
		if wrote = wrote || isWrite(r.Request); counts(r.Request) {
			if n--; n == 0 {
				killed = assert.NoError(s, process.Kill())
			}
		}
		return nil
	})
	command := behind.ours("--apply " + args)
	mu.Lock()
	require.NoError(s, command.Start())
	process = command.Process
	mu.Unlock()
	err := command.Wait()
	behind.proxy.Close() // which waits for the calls that are under way
	require.Equal(s, killed, err != nil, "%v", err)
	return killed, wrote
}

// finish runs the command after a kill. It may need a second attempt, as Podman cleans up in the background.
func (s *stage) finish(args string) {
	s.Helper()
	r := s.try("--apply " + args)
	require.Zero(s, r.status, "%s%s", r.stdout, r.stderr)
}

func anyCall(*http.Request) bool { return true }

// killAtEachCall makes a change again and again, killed one call later each time, and has it finished and checked.
func (s *stage) killAtEachCall(counts func(*http.Request) bool, args string, change func(round int), check func(round int)) {
	s.Helper()
	round := 1
	change(round)
	for n := 1; ; n++ {
		killed, wrote := s.killAfter(n, counts, args)
		if !killed {
			check(round)
			s.Logf("killed after each of %d calls, %d of them at or after the first write", n-1, round-1)
			require.Greater(s, round, 4)
			return
		}
		if wrote { // or else nothing has changed, and the next run is the next to be killed
			s.finish(args)
			check(round)
			require.False(s, s.Failed(), "after call %d", n)
			round++
			change(round)
		}
	}
}

const killedProject = `
services:
  db: {<<: *box, environment: {ROUND: "#"}, volumes: ["data:/data", /cache], networks: [front, back], configs: [settings]}
  web: {<<: *box, networks: {back: {aliases: [www]}}, depends_on: {db: {condition: service_started, restart: true}}}
networks: {front: {}, back: {labels: {round: "#"}}}
volumes: {data: {}}
configs: {settings: {content: "round #"}}`

func (s *stage) declareRound(yaml string, round int) {
	s.declare(strings.ReplaceAll(yaml, "#", strconv.Itoa(round)))
}

func (s *stage) checkKilledProject(round int) {
	s.Helper()
	assert.Equal(s, "db-1 running, web-1 running", s.containers())
	assert.Equal(s, []string{"shop_back", "shop_data", "shop_front"}, s.facilities())
	assert.Len(s, s.inspect("db-1").NetworkSettings.Networks, 2)
	assert.Contains(s, s.inspect("web-1").NetworkSettings.Networks["shop_back"].Aliases, "www")
	assert.Equal(s, strconv.Itoa(round)+" round "+strconv.Itoa(round), s.shell("db-1", "echo $ROUND $(cat /settings)"))
}

func TestE2EKilledInAFirstRun(t *testing.T) {
	s := newStage(t)
	s.killAtEachCall(anyCall, "", func(round int) {
		s.declareRound(killedProject, round)
		s.apply("--down -v")
	}, s.checkKilledProject)
}

func TestE2EKilledInAChange(t *testing.T) {
	s := newStage(t)
	s.declareRound(killedProject, 0)
	s.apply("")
	s.shell("db-1", "echo orders >/data/table; echo warm >/cache/entry")
	s.killAtEachCall(anyCall, "", func(round int) { s.declareRound(killedProject, round) }, func(round int) {
		s.checkKilledProject(round)
		assert.Equal(t, "orders\nwarm", s.shell("db-1", "cat /data/table /cache/entry"))
		assert.Equal(t, 2, s.countVolumes())
	})
}

func (s *stage) countVolumes() int {
	s.Helper()
	listed, err := s.engine.VolumeList(s.Context(), client.VolumeListOptions{})
	require.NoError(s, err)
	return len(listed.Items)
}

// The file changes again before the next run, so a temporary container is outdated too.
func TestE2EKilledAndChangedAgain(t *testing.T) {
	s := newStage(t)
	const yaml = `
services:
  main: {<<: *box, network_mode: none, ipc: shareable, volumes: [/cache], labels: {round: "#"}}
  side: {<<: *box, network_mode: none, ipc: "service:main", volumes: [/cache]}`
	s.declareRound(yaml, 0)
	s.apply("")
	s.shell("main-1", "echo main >/cache/entry")
	s.shell("side-1", "echo side >/cache/entry")
	for n, killed := 1, true; killed; n++ {
		s.declareRound(yaml, 2*n-1)
		killed, _ = s.killAfter(n, isWrite, "")
		s.declareRound(yaml, 2*n)
		s.finish("")
		require.Equal(t, "main-1 running, side-1 running", s.containers(), "after write %d", n)
		require.Equal(t, "main side", s.shell("main-1", "cat /cache/entry")+" "+s.shell("side-1", "cat /cache/entry"), "after write %d", n)
		require.Equal(t, 2, s.countVolumes(), "after write %d", n)
	}
}

func TestE2EKilledInATeardown(t *testing.T) {
	s := newStage(t)
	s.declareRound(killedProject, 0)
	s.killAtEachCall(anyCall, "--down -v", func(int) { s.apply("") }, func(int) {
		assert.Empty(t, s.containers())
		assert.Empty(t, s.facilities())
	})
}

// Its waits read again and again, so only writes count.
func TestE2EKilledInARoll(t *testing.T) {
	s := newStage(t)
	const yaml = `services: {web: {<<: *box, scale: 2, network_mode: none, labels: {round: "#"}, healthcheck: {test: "true", interval: 100ms}}}`
	s.runHealthChecks()
	s.declareRound(yaml, 0)
	s.apply("--wait")
	s.killAtEachCall(isWrite, "--roll web", func(round int) { s.declareRound(yaml, round) }, func(round int) {
		assert.Equal(t, "web-1 running, web-2 running", s.containers())
		for _, c := range s.list() {
			assert.Equal(t, strconv.Itoa(round), c.Labels["round"])
		}
	})
}

func TestE2EKilledAmongHooks(t *testing.T) {
	s := newStage(t)
	const yaml = `services: {app: {<<: *box, network_mode: none, volumes: [/log], pre_start: [{command: "sh -c 'echo # >/log/round'"}]}}`
	s.killAtEachCall(isWrite, "", func(round int) { s.declareRound(yaml, round) }, func(round int) {
		assert.Equal(t, "app-1 running", s.containers())
		assert.Equal(t, strconv.Itoa(round), s.shell("app-1", "cat /log/round"))
	})
}
