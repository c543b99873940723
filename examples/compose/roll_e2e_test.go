//go:build e2e

package main

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Each replica of web takes a second to come up, and then serves its version.
const rolledProject = `
services:
  web:
    <<: *box
    scale: 3
    command: sh -c "sleep 1; echo -n # >/tmp/v; exec httpd -f -h /tmp"
    healthcheck: {test: "wget -qO- 127.0.0.1/v", interval: 100ms, retries: 1000}
  probe: *box`

// answers has the probe ask each replica of web over the network, and returns the versions that answer, as in "112".
func (s *stage) answers() string {
	s.Helper()
	script := "true"
	for _, c := range s.list() {
		if c.Labels["com.docker.compose.service"] == "web" && c.State == "running" {
			script += "; wget -qO- " + addressOn("shop_default", c.NetworkSettings.Networks) + "/v 2>/dev/null"
		}
	}
	return s.shell("probe-1", script)
}

// Only a write can take a replica away. So the probe asks after each, before the command may make another call.
func TestE2EARolledServiceAnswersThroughout(t *testing.T) {
	s := newStage(t)
	s.runHealthChecks()
	s.declareRound(rolledProject, 1)
	s.apply("--wait")
	require.Equal(t, "111", s.answers())

	for i, c := range []struct {
		args   string
		fewest []int
	}{
		{"--roll web", []int{2}},
		{"--roll web --max-surge 1", []int{3}},
		{"--roll web --max-unavailable 2", []int{1}},
		{"--wait", []int{0, 1}}, // all at once, which shows that the probe sees a gap
	} {
		var counts []int
		s.declareRound(rolledProject, i+2)
		behind := s.through(func(r *http.Response) error {
			if isWrite(r.Request) {
				counts = append(counts, len(s.answers()))
			}
			return nil
		})
		behind.apply(c.args)
		behind.proxy.Close()
		t.Logf("%s: the replicas that answered after each write: %v", c.args, counts)
		require.NotEmpty(t, counts)
		assert.Contains(t, c.fewest, slices.Min(counts), c.args)
		assert.Equal(t, strings.Repeat(strconv.Itoa(i+2), 3), s.answers())
	}
}

func TestE2EABrokenVersionStopsTheRoll(t *testing.T) {
	s := newStage(t)
	s.runHealthChecks()
	version := func(attributes string) string {
		return "services: {web: {<<: *box, scale: 3, network_mode: none, " + attributes + "}}"
	}
	good := func() (count int) {
		for _, c := range s.list() {
			if c.Labels["good"] != "" && c.State == "running" {
				count++
			}
		}
		return count
	}
	s.declare(version("labels: {good: yes}"))
	s.apply("")
	for _, broken := range []string{`healthcheck: {test: "false", interval: 100ms, retries: 1}`, `command: "false", ` + neverHealthy} {
		s.declare(version(broken))
		for range 2 { // and another run gets no further
			r := s.try("--apply --roll web")
			assert.Equal(t, 1, r.status, r.stderr)
			assert.Regexp(t, `(?m)^compose: .*shop-web-\d (is unhealthy|exited with status 1)`, r.stderr)
			assert.Equal(t, 2, good(), broken)
		}
	}
	s.declare(version("labels: {good: yes}"))
	s.apply("--roll web")
	assert.Equal(t, 3, good())

	s.declare(version(`command: "false", restart: always`))
	for range 2 {
		r := s.try("--apply --roll web")
		assert.Equal(t, 1, r.status, r.stderr)
		assert.Equal(t, 2, good(), "a replica that keeps crashing is not ready between its crashes")
	}
}
