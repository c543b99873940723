package executor_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/executor"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

const alone = `services: {a: {image: x, network_mode: none}}`

func TestTheEngineAndItsVersionComeFromTheEnvironment(t *testing.T) {
	const yaml = "services: {a: {image: x, networks: [one, two]}}\nnetworks: {one: {}, two: {}}"
	for version, connects := range map[string]int{"1.41": 1, "1.44": 0} {
		t.Run(version, func(t *testing.T) {
			m := newMock(t, version)
			t.Setenv("DOCKER_HOST", m.host)
			e, err := executor.New(load(t, yaml), compose.Options{})
			require.NoError(t, err)
			e.Environment = map[string]string{"HTTP_PROXY": "proxy"}
			require.NoError(t, errors.Join(planOf(t, e).Run(t.Context(), e.Do).Err, e.Close()))

			created := sent[container.CreateRequest](t, m, "POST /containers/create")
			require.Len(t, created, 1)
			assert.Len(t, created[0].NetworkingConfig.EndpointsConfig, 2-connects)
			assert.Equal(t, []string{"HTTP_PROXY=proxy"}, created[0].Env)
			assert.Len(t, sent[struct{}](t, m, "POST /networks/shop_two/connect"), connects)
			assert.True(t, strings.HasPrefix(m.written()[0].request.URL.Path, "/v"+version+"/"))
		})
	}
}

func TestStatuses(t *testing.T) {
	project := load(t, alone)
	status := func(status string) answer { return replica(t, project, status, "") }
	const create, start = "POST /containers/create", "POST /containers/made/start"
	for name, c := range map[string]struct {
		inspections []answer
		want        []string
	}{
		"running":                 {[]answer{status("running")}, nil},
		"in an old engine's form": {[]answer{replica(t, project, "running", `"ExposedPorts": {"3000-3002/tcp": {}}, "StopSignal": 15`)}, nil},
		"paused":                  {[]answer{status("paused")}, []string{"POST /containers/c1/unpause"}},
		"unpaused meanwhile":      {[]answer{status("paused"), status("running")}, nil},
		"stopping":                {[]answer{status("stopping"), status("stopping"), status("exited")}, []string{"POST /containers/c1/start"}},
		"gone since it is listed": {[]answer{notFound}, []string{create, start}},
		"being removed":           {[]answer{status("removing"), status("removing"), notFound}, []string{create, start}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, "1.41")
			m.on("GET /containers/json", ok(`[{"Id": "c1"}]`))
			m.on("GET /containers/c1/json", c.inspections...)
			e := m.executor(t, project, compose.Options{})
			p := planOf(t, e)
			assert.Empty(t, p.Held())
			require.NoError(t, p.Run(t.Context(), e.Do).Err)
			assert.Equal(t, c.want, m.calls())
		})
	}
}

func TestDownOfAPausedContainer(t *testing.T) {
	project, m := load(t, alone), newMock(t, "1.41")
	m.on("GET /containers/json", ok(`[{"Id": "c1"}]`))
	m.on("GET /containers/c1/json", replica(t, project, "paused", ""))
	m.on("DELETE /containers/c1", notFound)
	e := m.executor(t, project, compose.Options{Command: compose.Down})
	e.StopTimeout = new(3 * time.Second)
	require.NoError(t, planOf(t, e).Run(t.Context(), e.Do).Err, "what is gone already is as good as removed")
	require.Equal(t, []string{"POST /containers/c1/unpause", "POST /containers/c1/stop", "DELETE /containers/c1"}, m.calls())
	assert.Equal(t, "t=3", m.written()[1].request.URL.RawQuery)
}

func TestNothingIsPlannedOnAPartOfTheState(t *testing.T) {
	for _, call := range []string{"GET /containers/json", "GET /containers/c1/json", "GET /networks", "GET /volumes", "GET /images/x/json"} {
		t.Run(call, func(t *testing.T) {
			project, m := load(t, alone), newMock(t, "1.41")
			m.on("GET /containers/json", ok(`[{"Id": "c1"}]`))
			m.on("GET /containers/c1/json", replica(t, project, "running", ""))
			m.on(call, answer{http.StatusInternalServerError, `{"message": "out of order"}`})
			_, err := m.executor(t, project, compose.Options{}).Observe(t.Context())
			require.ErrorContains(t, err, "out of order")
			assert.False(t, executor.IsTerminal(err))
		})
	}
}

func TestExternalNetworks(t *testing.T) {
	for name, c := range map[string]struct {
		call, body string
		want       plan.Status
	}{
		"missing":                 {"GET /networks", "[]", plan.Waiting},
		"on a Swarm's worker":     {"GET /info", `{"Swarm": {"LocalNodeState": "active"}}`, plan.HasWork},
		"in an old engine's form": {"GET /networks", `[{"Id": "n1", "Name": "edge", "IPAM": {"Config": [{"Gateway": "fd00::1/64"}]}}]`, plan.HasWork},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, "1.41")
			m.on(c.call, ok(c.body))
			e := m.executor(t, load(t, "services: {a: {image: x, networks: [edge]}}\nnetworks: {edge: {external: true}}"), compose.Options{})
			assert.Equal(t, c.want, planOf(t, e).Status())
		})
	}
}

func TestContainersAreLabelledWithTheManifest(t *testing.T) {
	m := newMock(t, "1.48")
	m.on("GET /images/x/json", ok(`{"Id": "sha256:index", "RepoTags": ["localhost/x:latest"], "Manifests": [{"ID": "sha256:content", "Kind": "image", "Available": true}]}`))
	e := m.executor(t, load(t, alone), compose.Options{})
	require.NoError(t, planOf(t, e).Run(t.Context(), e.Do).Err)
	assert.Equal(t, "sha256:content", sent[container.CreateRequest](t, m, "POST /containers/create")[0].Labels["com.docker.compose.image"])
}

func TestFinish(t *testing.T) {
	for name, c := range map[string]struct {
		inspection string
		waits      bool
		want       string
	}{
		"a job":                  {`"State": {"Status": "exited"}`, true, ""},
		"a crash":                {`"State": {"Status": "exited", "ExitCode": 2}`, false, "exited with status 2"},
		"one that is restarted":  {`"State": {"Status": "exited", "ExitCode": 2}, "HostConfig": {"RestartPolicy": {"Name": "always"}}`, false, ""},
		"unless it is waited on": {`"State": {"Status": "restarting", "ExitCode": 2}`, true, "exited with status 2"},
		"starting":               {`"State": {"Status": "running", "Health": {"Status": "starting"}}`, false, ""},
		"for too long":           {`"State": {"Status": "running", "Health": {"Status": "starting"}}`, true, "shop-a-1 is not ready after 1s"},
		"unhealthy":              {`"State": {"Status": "running", "Health": {"Status": "unhealthy", "Log": [{"Output": "no disk\n"}]}}`, true, "unhealthy: no disk"},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, "1.41")
			m.on("GET /containers/json", ok(`[{"Id": "c1", "Labels": {"com.docker.compose.config-hash": "0"}}]`))
			m.on("GET /containers/c1/json", ok(`{"Id": "c1", "Name": "/shop-a-1", "Config": {}, `+c.inspection+`}`))
			e := m.executor(t, load(t, alone), compose.Options{})
			if e.WaitForAll = c.waits; name == "for too long" {
				e.WaitTimeout = time.Second
			}
			if err := e.Finish(t.Context()); c.want == "" {
				assert.NoError(t, err)
			} else {
				require.ErrorIs(t, err, executor.ErrFailed)
				assert.ErrorContains(t, err, c.want)
			}
		})
	}
}

func TestAContainerWithNoHealthCheckMustKeepRunning(t *testing.T) {
	project, m := load(t, alone), newMock(t, "1.41")
	m.on("GET /containers/json", ok(`[{"Id": "c1", "Labels": {"com.docker.compose.config-hash": "0"}}]`))
	m.on("GET /containers/c1/json", replica(t, project, "running", ""), replica(t, project, "exited", ""))
	e := m.executor(t, project, compose.Options{Rollouts: map[string]desired.Rollout{"a": {}}})
	assert.ErrorIs(t, e.Finish(t.Context()), executor.ErrFailed)
}

func TestANoteForWhatIsSomeoneElses(t *testing.T) {
	const other = `{"com.docker.compose.project": "other"}`
	for name, c := range map[string]struct{ declared, labels, want string }{
		"another project's": {"", other, "the volume data belongs to the project other"},
		"made by hand":      {"", "{}", "the volume data was not made by Compose"},
		"external":          {"external: true", other, ""},
		"its own":           {"", `{"com.docker.compose.project": "shop"}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, "1.41")
			m.on("GET /volumes", ok(`{"Volumes": [{"Name": "data", "Labels": `+c.labels+`}]}`))
			e := m.executor(t, load(t, "services: {a: {image: x, volumes: [v:/v]}}\nvolumes: {v: {name: data, "+c.declared+"}}"), compose.Options{})
			var notes string
			e.Notify = func(message string) { notes += strings.Split(message, ",")[0] }
			planOf(t, e)
			planOf(t, e)
			assert.Equal(t, c.want, notes)
		})
	}
}
