package executor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/executor"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// engineTime is far from the time here, which must not matter.
var engineTime = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// A life is what one inspection shows of a running container.
type life struct {
	age      time.Duration
	restarts int
	health   string
}

// inspections returns those of a replica of the service a, whose id is "c" and its number.
func inspections(number int, fingerprint string, lives ...life) (answers []answer) {
	for _, l := range lives {
		answers = append(answers, ok(fmt.Sprintf(`{"Id": "c%d", "Name": "/shop-a-%[1]d", "Image": "sha256:1", "RestartCount": %d,
			"State": {"Status": "running", "StartedAt": %q, "Health": {"Status": %q}}, "Config": {"Labels": {
			"com.docker.compose.project": "shop", "com.docker.compose.service": "a", "com.docker.compose.container-number": "%[1]d",
			"com.docker.compose.config-hash": %[5]q}}}`, number, l.restarts, engineTime.Add(-l.age).Format(time.RFC3339Nano), l.health, fingerprint)))
	}
	return answers
}

// withReplicas returns an engine that lists that many.
func withReplicas(t *testing.T, count int) *mock {
	t.Helper()
	m := newMock(t, "1.41")
	var listed []string
	for i := range count {
		listed = append(listed, fmt.Sprintf(`{"Id": "c%d", "Labels": {"com.docker.compose.config-hash": "0"}}`, i+1))
	}
	m.on("GET /containers/json", ok("["+strings.Join(listed, ",")+"]"))
	m.on("GET /info", ok(fmt.Sprintf(`{"SystemTime": %q}`, engineTime.Format(time.RFC3339Nano))))
	return m
}

var rolled = compose.Options{Rollouts: map[string]desired.Rollout{"a": {}}}

// An earlier run has replaced the first of two replicas.
func TestARollGoesOnOnlyAfterAReplicaThatKeepsRunning(t *testing.T) {
	project := load(t, `services: {a: {image: x, network_mode: none, scale: 2}}`)
	fingerprint, err := compose.ServiceFingerprint(project.Services["a"])
	require.NoError(t, err)
	for name, c := range map[string]struct {
		lives  []life
		goesOn bool
	}{
		"steady":                 {[]life{{age: time.Hour}}, true},
		"young":                  {[]life{{age: 900 * time.Millisecond}}, true},
		"restarted long ago":     {[]life{{age: time.Hour, restarts: 2}}, true},
		"about to crash":         {[]life{{}, {restarts: 1}}, false},
		"between slow crashes":   {[]life{{age: 5 * time.Second, restarts: 1}, {restarts: 2}}, false},
		"healthy between them":   {[]life{{5 * time.Second, 1, "healthy"}, {0, 2, "healthy"}}, false},
		"never getting so far":   {[]life{{0, 1, "starting"}, {0, 1, "starting"}, {0, 2, "starting"}}, false},
		"steady after the crash": {[]life{{}, {restarts: 1}, {age: time.Hour, restarts: 1}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			m := withReplicas(t, 2)
			m.on("GET /containers/c1/json", inspections(1, fingerprint, c.lives...)...)
			m.on("GET /containers/c2/json", inspections(2, "old", life{age: time.Hour})...)
			e := m.executor(t, project, rolled)
			for range 2 { // and neither does the next pass
				if err := planOf(t, e).Run(t.Context(), e.Do).Err; c.goesOn {
					assert.Contains(t, m.calls(), "POST /containers/c2/stop")
					return
				} else if err != nil {
					require.ErrorIs(t, err, executor.ErrFailed)
					require.ErrorContains(t, err, "shop-a-1 exited, and was restarted")
				}
				assert.NotContains(t, m.calls(), "POST /containers/c2/stop")
			}
		})
	}
}

func TestAReplicaThatIsStartedAgainMustRunForLonger(t *testing.T) {
	m, running := withReplicas(t, 1), inspections(1, "0", life{age: 5 * time.Second})[0].body
	running = strings.Replace(running, `"StartedAt"`, `"FinishedAt": "2019-01-01T00:00:00Z", "StartedAt"`, 1)
	m.on("GET /containers/c1/json", ok(running), ok(strings.Replace(running, "running", "exited", 1)))
	assert.ErrorIs(t, m.executor(t, load(t, alone), rolled).Finish(t.Context()), executor.ErrFailed)
}

func TestARollStopsWhenAnEarlierReplicaCrashes(t *testing.T) {
	m := withReplicas(t, 2)
	for number := 1; number <= 2; number++ {
		m.on(fmt.Sprintf("GET /containers/c%d/json", number), inspections(number, "old", life{age: time.Hour})...)
	}
	e := m.executor(t, load(t, `services: {a: {image: x, network_mode: none, scale: 3}}`), rolled)
	byAction := map[plan.Action]plan.Operation{}
	for op := range planOf(t, e).Operations() {
		byAction[op.Action] = op
	}
	start, await := byAction[plan.Start], byAction[plan.Await]
	start.InstanceID, await.InstanceID = "c1", "c2"
	_, err := e.Do(t.Context(), start)
	require.NoError(t, err)
	_, err = e.Do(t.Context(), await)
	require.NoError(t, err)

	m.on("GET /containers/c1/json", inspections(1, "old", life{restarts: 1})...)
	_, err = e.Do(t.Context(), await)
	assert.EqualError(t, err, "shop-a-1 exited, and was restarted by its restart policy")
}

func TestAWaitEndsForAContainerThatKeepsCrashing(t *testing.T) {
	for _, health := range []string{"", "starting"} {
		m := withReplicas(t, 1)
		m.on("GET /containers/c1/json", inspections(1, "0", life{time.Second, 0, health}, life{0, 4, health})...)
		e := m.executor(t, load(t, alone), compose.Options{})
		e.WaitForAll = true
		assert.EqualError(t, e.Finish(t.Context()), "a: shop-a-1 exited, and was restarted by its restart policy", health)
	}
}
