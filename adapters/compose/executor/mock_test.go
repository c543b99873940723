package executor_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/executor"
	"github.com/reconplan/reconplan/plan"
)

// A mock is an engine with fixed answers, which has every image but "absent" and is otherwise empty.
// It stands in for what no engine here can show: other versions of the API, registries and Swarms.
type mock struct {
	host string

	mu      sync.Mutex
	answers map[string][]answer // by call, in turn; the last one stays
	writes  []write
}

type answer struct {
	status int
	body   string
}

// A write is a call that is not a GET, as in "POST /containers/create".
type write struct {
	call    string
	request *http.Request
	body    []byte
}

var (
	versionPrefix = regexp.MustCompile(`^/v[0-9.]+`)
	imageCall     = regexp.MustCompile(`^GET /images/.*/json$`)
	notFound      = answer{http.StatusNotFound, `{"message": "no such thing"}`}
)

func ok(body string) answer { return answer{http.StatusOK, body} }

func newMock(t *testing.T, version string) *mock {
	t.Helper()
	m := &mock{answers: map[string][]answer{
		"HEAD /_ping": {ok("")}, "GET /info": {ok(`{"Swarm": {"LocalNodeState": "inactive"}}`)}, "GET /version": {ok(`{"ApiVersion": "` + version + `"}`)},
		"GET /containers/json": {ok("[]")}, "GET /networks": {ok("[]")}, "GET /volumes": {ok("{}")}, "GET /images/absent/json": {notFound},
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		a := m.answer(write{r.Method + " " + versionPrefix.ReplaceAllString(r.URL.Path, ""), r, body})
		w.Header().Set("Api-Version", version)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(a.status)
		fmt.Fprint(w, a.body)
	}))
	t.Cleanup(server.Close)
	m.host = "tcp://" + server.Listener.Addr().String()
	return m
}

func (m *mock) answer(w write) answer {
	m.mu.Lock()
	defer m.mu.Unlock()
	fallback := notFound
	if imageCall.MatchString(w.call) {
		fallback = ok(`{"Id": "sha256:1", "Os": "linux", "Architecture": "arm64", "Metadata": {"LastTagTime": "2020-01-01T00:00:00Z"}}`)
	} else if w.request.Method != http.MethodGet && w.request.Method != http.MethodHead {
		m.writes, fallback = append(m.writes, w), ok(`{"Id": "made", "Name": "made"}`)
	}
	queue := m.answers[w.call]
	if len(queue) == 0 {
		return fallback
	}
	m.answers[w.call] = queue[min(1, len(queue)-1):]
	return queue[0]
}

func (m *mock) on(call string, answers ...answer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.answers[call] = answers
}

func (m *mock) written() []write {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.writes)
}

func (m *mock) calls() (calls []string) {
	for _, w := range m.written() {
		calls = append(calls, w.call)
	}
	return calls
}

// sent decodes the body of each write of one sort.
func sent[T any](t *testing.T, m *mock, call string) (bodies []T) {
	t.Helper()
	for _, w := range m.written() {
		if w.call == call {
			bodies = append(bodies, *new(T))
			require.NoError(t, json.Unmarshal(w.body, &bodies[len(bodies)-1]))
		}
	}
	return bodies
}

func load(t *testing.T, yaml string) *types.Project {
	t.Helper()
	details := types.ConfigDetails{WorkingDir: t.TempDir(), ConfigFiles: []types.ConfigFile{{Filename: "compose.yaml", Content: []byte(yaml)}}}
	project, err := loader.LoadWithContext(t.Context(), details, compose.KeepDeclarations, func(o *loader.Options) { o.SetProjectName("shop", true) })
	require.NoError(t, err)
	return project
}

func (m *mock) executor(t *testing.T, project *types.Project, options compose.Options) *executor.Executor {
	t.Helper()
	e, err := executor.New(project, options, client.WithHost(m.host))
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Close()) })
	return e
}

func planOf(t *testing.T, e *executor.Executor) *plan.Plan {
	t.Helper()
	input, err := e.Observe(t.Context())
	require.NoError(t, err)
	p, err := input.Plan()
	require.NoError(t, err)
	return p
}

// replica returns the inspection of the first container of the service a, as it is when up to date.
func replica(t *testing.T, project *types.Project, status, more string) answer {
	t.Helper()
	fingerprint, err := compose.ServiceFingerprint(project.Services["a"])
	require.NoError(t, err)
	return ok(fmt.Sprintf(`{"Id": "c1", "Name": "/shop-a-1", "Image": "sha256:1", "State": {"Status": %q}, "Config": {%s, "Labels": {
		"com.docker.compose.project": "shop", "com.docker.compose.service": "a", "com.docker.compose.container-number": "1",
		"com.docker.compose.config-hash": %q}}}`, status, cmp.Or(more, `"User": ""`), fingerprint))
}
