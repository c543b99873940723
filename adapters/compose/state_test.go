package compose_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/reconplan/reconplan/adapters/compose"
)

var inspected = []string{
	`{"Id": "c1", "Name": "/café", "State": {"Status": "running"}, "Config": {"Labels": null}, "Driver": "overlay2"}`,
	`{"Id": "n1", "Name": "bridge", "Driver": "bridge", "IPAM": {"Config": [{"Subnet": "172.17.0.0/16", "IPRange": ""}]}, "Labels": {}}`,
	`{"Name": "data", "Driver": "local", "Mountpoint": "/v", "Labels": null}`,
	`{"Id": "sha256:1", "RepoTags": [], "Config": {"Labels": {}}}`,
}

func TestStateAsPeopleSaveIt(t *testing.T) {
	clean := "[\n" + strings.Join(inspected, ",\n") + "\n]\n"
	var want compose.State
	require.NoError(t, want.Add([]byte(clean)))
	require.Equal(t, []int{1, 1, 1, 1}, []int{len(want.Containers), len(want.Networks), len(want.Volumes), len(want.Images)})

	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"with a byte-order mark and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"in UTF-16":                       wide,
		"an object on each line":          strings.Join(inspected, "\n"),
		"joined":                          "[]\n\ufeff[" + strings.Join(inspected, "]\n\ufeff[") + "]",
	} {
		t.Run(name, func(t *testing.T) {
			var got compose.State
			require.NoError(t, got.Add([]byte(text)))
			assert.Equal(t, want, got)
		})
	}
}

func TestStateOfEarlierEngines(t *testing.T) {
	const running = `{"Id": "c1", "Name": "/web", "State": {"Status": "running"}, `
	for name, c := range map[string]struct{ written, read string }{
		"a gateway with a prefix": {
			`{"Id": "n1", "Name": "six", "Labels": {"a.b": ""}, "IPAM": {"Config": [{"Gateway": "fd00::1/64"}]}}`,
			`{"Id": "n1", "Name": "six", "Labels": {"a.b": ""}}`,
		},
		"an exposed range": {
			running + `"Config": {"ExposedPorts": {"3000-3002/tcp": {}}}, "NetworkSettings": {"Ports": {"3000-3002/tcp": null, "80/tcp": [{"HostPort": "80"}]}}}`,
			running + `"Config": {}, "NetworkSettings": {"Ports": {"80/tcp": [{"HostPort": "80"}]}}}`,
		},
		"a field of another type": {running + `"Config": {"StopSignal": 15, "User": "app"}}`, running + `"Config": {"User": "app"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			var got, want compose.State
			require.NoError(t, got.Add([]byte(c.written)))
			require.NoError(t, want.Add([]byte(c.read)))
			assert.Equal(t, want, got)
		})
	}
}

func TestStateKeepsAllThatPlansRead(t *testing.T) {
	for seed := range uint64(200) {
		s := generate(seed).situation(t)
		whole := s.engine.inspect()
		var narrow compose.State
		for _, list := range []any{whole.Containers, whole.Networks, whole.Volumes, whole.Images} {
			text, err := json.Marshal(list)
			require.NoError(t, err)
			if string(text) != "null" { // no type holds a Created that is true
				require.NoError(t, narrow.Add(bytes.ReplaceAll(text, []byte(`"Id":`), []byte(`"Created":true,"Id":`))))
			}
		}
		p, err := compose.Plan(s.project, narrow, s.options)
		require.NoError(t, err)
		require.Equal(t, s.plan(t, s.engine).String(), p.String(), "seed %d", seed)
	}
}

func TestStateRefuses(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"nothing":           {" \n", "empty"},
		"null":              {"null", "not a JSON object"},
		"an empty object":   {"{}", "entry 1"},
		"a list of names":   {`["web"]`, "not a JSON object"},
		"a Compose file":    {"services:\n  web: {}\n", "line 1"},
		"an error after it": {"[]\nError: No such object: web\n", "line 2"},
		"cut short":         {"[" + inspected[0], "cut short"},
		"docker ps":         {`{"ID": "c1", "Names": "web", "State": "running", "Labels": "a=b"}`, "listings"},
		"docker network ls": {`{"ID": "n1", "Name": "bridge", "Driver": "bridge", "Labels": ""}`, "listings"},
		"docker volume ls":  {`{"Name": "data", "Driver": "local", "Labels": "a=b"}`, "field Labels"},
		"no config":         {`{"Id": "c1", "Name": "/web", "State": {"Status": "running"}}`, `"/web"`},
		"a bad port":        {strings.Replace(inspected[0], `"Driver"`, `"HostConfig": {"PortBindings": {"http": []}}, "Driver"`, 1), "http"},
		"one bad entry":     {"[" + inspected[2] + ", 7]", "entry 2"},
	} {
		t.Run(name, func(t *testing.T) {
			var state compose.State
			err := state.Add([]byte(c.text))
			require.ErrorIs(t, err, compose.ErrNotInspect)
			assert.ErrorContains(t, err, c.want)
			assert.Zero(t, state)
		})
	}
}
