package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
)

type result struct {
	status         int
	stdout, stderr string
}

func invoke(t *testing.T, stdin, args string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	status := run(t.Context(), strings.Fields(args), strings.NewReader(stdin), &stdout, &stderr)
	return result{status, stdout.String(), stderr.String()}
}

// enterShop changes to a copy of the sample project, with files added to it.
func enterShop(t *testing.T, files map[string]string) {
	t.Helper()
	directory := t.TempDir()
	require.NoError(t, os.CopyFS(directory, os.DirFS("testdata/shop")))
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600))
	}
	t.Chdir(directory)
}

// outcomes returns those of a plan in JSON, as in "replace service/db".
func outcomes(t *testing.T, r result) string {
	t.Helper()
	require.Zero(t, r.status, r.stderr)
	var p struct {
		Outcomes []struct{ Key, Outcome string }
	}
	require.NoError(t, json.Unmarshal([]byte(r.stdout), &p))
	var list []string
	for _, o := range p.Outcomes {
		list = append(list, o.Outcome+" "+o.Key)
	}
	return strings.Join(list, ", ")
}

func TestFlags(t *testing.T) {
	enterShop(t, map[string]string{
		"next.env":  "TAG=2\nDB_PASSWORD=example\n",
		"tidy.env":  "TAG=1\nDB_PASSWORD=example\nCOMPOSE_REMOVE_ORPHANS=1\n",
		"lost.yaml": "services: {db: {env_file: absent.env}}",
	})
	const upgrade, resize = "-f compose.yaml -f upgrade.yaml ", "-f compose.yaml -f resize.yaml "
	for args, want := range map[string]string{
		"-d":                                  "",
		"--build --pull always --wait -t 5":   "",
		upgrade:                               "replace service/db, restart service/web",
		upgrade + "--no-recreate":             "",
		upgrade + "--no-deps web":             "",
		upgrade + "db":                        "replace service/db",
		resize:                                "",
		resize + "--yes":                      "replace service/db, restart service/web, replace volume/data",
		resize + "--confirm-volume data":      "replace service/db, restart service/web, replace volume/data",
		"--env-file next.env":                 "replace service/web",
		"--env-file tidy.env":                 "delete service/mailer",
		"--remove-orphans":                    "delete service/mailer",
		"--force-recreate web":                "replace service/web",
		"-V web":                              "replace service/web",
		"--always-recreate-deps web":          "replace service/db, restart service/web",
		"--profile debug":                     "create service/debug",
		"debug":                               "create service/debug",
		"--scale db=2":                        "update service/db",
		"-p other db":                         "create network/default, create service/db, create volume/data",
		"--down --yes":                        "delete network/default, delete service/db, delete service/web",
		"--down -v --remove-orphans":          "delete network/default, delete service/db, delete service/mailer, delete service/web, delete volume/data",
		"--down web":                          "delete service/web",
		"--down --remove-orphans web":         "delete service/mailer, delete service/web",
		"--down -v web":                       "delete service/web",
		"--down -v db":                        "delete network/default, delete service/db, delete service/web, delete volume/data",
		"--down -f compose.yaml -f lost.yaml": "delete network/default, delete service/db, delete service/web",
	} {
		t.Run(args, func(t *testing.T) {
			assert.Equal(t, want, outcomes(t, invoke(t, "", "--state state.json -o json "+args)))
		})
	}
}

func TestOutput(t *testing.T) {
	enterShop(t, nil)
	assert.Equal(t, `
1  create  service/db[1] temporary              image: "postgres:18" → "postgres:19"
2  stop    service/web[1]                       service/db is replaced
3  stop    service/db[1]            after 1,2   image: "postgres:18" → "postgres:19"
4  delete  service/db[1]            after 3     image: "postgres:18" → "postgres:19"
5  rename  service/db[1]            after 4     still under a temporary name
6  start   service/db[1]            after 5     should be running
7  await   service/db[1]            after 6     until ready, for service/web
8  start   service/web[1]           after 7     service/db is replaced

1 to restart, 1 to replace
`[1:], invoke(t, "", "-f compose.yaml -f upgrade.yaml --state state.json").stdout)

	r := invoke(t, "", "-f compose.yaml -f resize.yaml --state state.json")
	assert.Contains(t, r.stderr, "--confirm-volume data")
	assert.Contains(t, r.stderr, "mailer; --remove-orphans")

	assert.Equal(t, result{stdout: "nothing to do\n"}, invoke(t, "[]", "--down --state -"))
	assert.Contains(t, invoke(t, "", "").stdout, "start")
	assert.NotContains(t, invoke(t, "", "--no-start").stdout, "start")
	assert.True(t, strings.HasPrefix(invoke(t, "", "-o mermaid").stdout, "flowchart"))
	assert.Contains(t, invoke(t, "", "--build").stderr, "nothing is built")
	assert.Contains(t, invoke(t, "", "--wait").stderr, "--wait")
	assert.Contains(t, invoke(t, "", "--help").stdout, "--force-recreate")
}

func TestFilesAsWindowsSavesThem(t *testing.T) {
	enterShop(t, nil)
	for _, name := range []string{"compose.yaml", ".env", "web.env", "state.json"} {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(name, slices.Concat([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))), 0o600))
	}
	assert.Empty(t, outcomes(t, invoke(t, "", "--state state.json -o json")))
}

func TestOverrideFileIsFound(t *testing.T) {
	enterShop(t, map[string]string{"compose.override.yaml": "services: {web: {init: true}}"})
	assert.Equal(t, "replace service/web", outcomes(t, invoke(t, "", "--state state.json -o json")))
}

func TestRawEnvFile(t *testing.T) {
	enterShop(t, map[string]string{
		"raw.yaml": "services: {a: {image: x, env_file: [{path: a.env, format: raw}]}}",
		"a.env":    "# as it stands\nQUOTED=\"a $b\" # c\nINHERITED\n",
	})
	t.Setenv("INHERITED", "from the shell")
	f, err := parseFlags([]string{"-p", "shop", "-f", "raw.yaml"}, io.Discard)
	require.NoError(t, err)
	project, err := loadProject(t.Context(), f)
	require.NoError(t, err)
	assert.Equal(t, types.Mapping{"QUOTED": `"a $b" # c`, "INHERITED": "from the shell"}, project.Services["a"].Environment.ToMapping())
}

func TestRollingBudgets(t *testing.T) {
	for args, want := range map[string]desired.Rollout{
		"":                                    {},
		"--max-unavailable 2":                 {MaxUnavailable: desired.Number(2)},
		"--max-unavailable 0 --max-surge 25%": {MaxUnavailable: desired.Number(0), MaxSurge: desired.Percent(25)},
	} {
		t.Run(args, func(t *testing.T) {
			f, err := parseFlags(strings.Fields("--roll a --roll b "+args), io.Discard)
			require.NoError(t, err)
			assert.Equal(t, map[string]desired.Rollout{"a": want, "b": want}, f.rollouts())
		})
	}
}

// The loader's own search for cycles would not end in this test's lifetime.
func TestDependenciesThatForkAndJoin(t *testing.T) {
	yaml := "services:\n  s0: {image: x}\n  s1: {image: x}\n"
	for i := 2; i < 100; i++ {
		yaml += fmt.Sprintf("  s%d: {image: x, volumes_from: [s%d], depends_on: [s%d]}\n", i, i-1, i-2)
	}
	enterShop(t, map[string]string{"ladder.yaml": yaml})
	assert.Contains(t, invoke(t, "", "-f compose.yaml -f ladder.yaml s89").stdout, "91 to create")
}

func TestFileOnStandardInput(t *testing.T) {
	for yaml, want := range map[string]string{
		"services: {a: {image: x}}":                  "create",
		"services: {a: {init: true}}":                "neither an image",
		"services: {a: {image: x, depends_on: [b]}}": `undefined service "b"`,
	} {
		t.Run(want, func(t *testing.T) {
			enterShop(t, map[string]string{"piped.yaml": yaml})
			piped, err := os.Open("piped.yaml")
			require.NoError(t, err)
			stdin := os.Stdin // which compose-go reads by itself
			os.Stdin = piped
			t.Cleanup(func() {
				os.Stdin = stdin
				assert.NoError(t, piped.Close())
			})
			r := invoke(t, "", "-p shop -f -")
			assert.Contains(t, r.stdout+r.stderr, want)
		})
	}
}

func TestBadInput(t *testing.T) {
	enterShop(t, map[string]string{
		"cycle.yaml":    "services: {db: {depends_on: [web]}}",
		"named.yaml":    "services: {db: {container_name: the-db}}",
		"scaled.yaml":   "services: {db: {scale: 2}}",
		"disabled.yaml": "services: {db: {profiles: [storage]}}",
		"unknown.yaml":  "services: {db: {depends_on: [nowhere]}}",
		"optional.yaml": "services: {db: {depends_on: {nowhere: {condition: service_started, required: false}}}}",
		"unlisted.yaml": "services: {db: {networks: [nowhere]}}",
		"blank.yaml":    "services: {blank: {init: true}}",
		"broken.yaml":   "services: [",
		"escape.yaml":   `services: {db: {volumes: ["\e[2Jx:/x"]}}`,
		"none.yaml":     "services: {}",
		"empty.json":    "",
		"raw.yaml":      "services: {db: {env_file: [{path: spaced.env, format: raw}]}}",
		"spaced.env":    "A B=c",
	})
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "absent.sock"))
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	const base = "-f compose.yaml "
	for args, c := range map[string]struct {
		status int
		want   []string
	}{
		base + "-f cycle.yaml":                         {1, []string{"cycle", "db", "web"}},
		base + "-f named.yaml -f scaled.yaml":          {1, []string{"db", "container_name"}},
		base + "-f named.yaml --scale db=2":            {1, []string{"service/db", "the-db"}},
		base + "-f disabled.yaml":                      {1, []string{"service/web", "service/db", "disabled", "storage"}},
		base + "-f escape.yaml":                        {1, []string{`\x1b[2J`}},
		base + "-f unknown.yaml":                       {1, []string{`"db"`, `undefined service "nowhere"`}},
		base + "-f optional.yaml":                      {1, []string{`"db"`, `undefined service "nowhere"`}},
		base + "-f unlisted.yaml":                      {1, []string{`"db"`, "undefined network nowhere"}},
		base + "-f blank.yaml db":                      {1, []string{"blank", "neither an image"}},
		"-f broken.yaml":                               {1, []string{"broken.yaml"}},
		"-f absent.yaml":                               {1, []string{"absent.yaml"}},
		"-f none.yaml":                                 {1, []string{"no service"}},
		"wbe":                                          {1, []string{"wbe"}},
		"--scale wbe=1":                                {1, []string{"--scale", "wbe"}},
		"--confirm-volume dta":                         {1, []string{"dta"}},
		"--state empty.json":                           {1, []string{"empty.json", "docker inspect"}},
		"--state state.json --state web.env":           {1, []string{"web.env", "docker inspect"}},
		"--state absent.json":                          {1, []string{"absent.json"}},
		"--scale web":                                  {2, []string{"SERVICE=NUM"}},
		"-o yaml":                                      {2, []string{`"yaml"`}},
		"-v":                                           {2, []string{"--down"}},
		"-f - --state -":                               {2, []string{"standard input"}},
		"--no-recreate --force-recreate":               {2, []string{"incompatible"}},
		"--apply --state state.json":                   {2, []string{"--state", "incompatible"}},
		"--apply --pull often":                         {2, []string{`"often"`}},
		"--apply --wait-timeout -1":                    {2, []string{"negative"}},
		"--max-surge 1":                                {2, []string{"--roll"}},
		"--roll web --max-unavailable 120%":            {2, []string{"percentage"}},
		"--roll web --max-unavailable 0%":              {2, []string{"--max-unavailable and --max-surge"}},
		"--roll web --max-unavailable 0 --max-surge 0": {2, []string{"--max-unavailable and --max-surge"}},
		"--roll web db":                                {1, []string{"--roll", "web is not selected"}},
		"--scale web=2 db":                             {1, []string{"--scale", "web is not selected"}},
		"--roll web --down":                            {2, []string{"incompatible"}},
		"--roll wbe":                                   {1, []string{"wbe", "cannot be rolled"}},
		"--engine":                                     {1, []string{"absent.sock"}},
		"--apply":                                      {1, []string{"absent.sock"}},
		base + "-f raw.yaml":                           {1, []string{"spaced.env", "A B"}},
	} {
		t.Run(args, func(t *testing.T) {
			r := invoke(t, "", args)
			assert.Equal(t, c.status, r.status)
			assert.Empty(t, r.stdout)
			for _, want := range c.want {
				assert.Contains(t, r.stderr, want)
			}
		})
	}
}
