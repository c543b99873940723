package executor_test

import (
	"cmp"
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/executor"
)

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ service, rest, version, want string }{
		{service: `build: ., image: absent`, want: "services.a.build"},
		{service: `build: ., pull_policy: build`, want: "services.a.build"},
		{service: `image: absent, pull_policy: never`, want: "services.a.image"},
		{service: `image: x, platform: linux/amd64, pull_policy: never`, want: "services.a.image"},
		{service: `provider: {type: cloud}`, want: "services.a.provider"},
		{service: `image: x, use_api_socket: true`, want: "services.a.use_api_socket"},
		{service: `image: x, credential_spec: {file: a.json}`, want: "services.a.credential_spec"},
		{service: `image: x, models: [llm]`, rest: `models: {llm: {model: small}}`, want: "services.a.models"},
		{service: `image: x`, rest: `jobs: {j: {image: x, triggers: {manual: true}}}`, want: "jobs.j"},
		{service: `image: x, pre_start: [{command: go, per_replica: true}]`, want: "services.a.pre_start[0].per_replica"},
		{service: `image: x, pre_start: [{command: go, hostname: h}]`, want: "services.a.pre_start[0].hostname"},
		{service: `image: x, secrets: [s]`, rest: `secrets: {s: {external: true}}`, want: "services.a.secrets.s"},
		{service: `image: x, secrets: [s]`, rest: `secrets: {s: {environment: UNSET}}`, want: "services.a.secrets.s"},
		{service: `image: x, configs: [c], read_only: true`, rest: `configs: {c: {content: text}}`, want: "services.a.configs.c"},
		{service: `image: x, configs: [{source: c, uid: app}]`, rest: `configs: {c: {content: text}}`, want: "services.a.configs.c.uid"},
		{service: `image: x, dns: [resolver]`, want: "services.a.dns"},
		{service: `image: x, expose: [http]`, want: "services.a.expose"},
		{service: `image: x, restart: "on-failure:often"`, want: "services.a.restart"},
		{service: `image: x, platform: "a/b/c/d/e"`, want: "services.a.platform"},
		{service: `image: x, security_opt: [seccomp=absent.json]`, want: "services.a.security_opt"},
		{service: `image: x, security_opt: ["seccomp="]`, want: "services.a.security_opt"},
		{service: `image: x, security_opt: [seccomp]`, want: "services.a.security_opt"},
		{service: `image: x, mac_address: "02:00:00:00:00:01", network_mode: bridge`, want: "services.a.mac_address"},
		{service: `image: x, healthcheck: {start_interval: 1s}`, want: "services.a.healthcheck.start_interval"},
		{service: `image: x, networks: {default: {ipv4_address: ten}}`, want: "services.a.networks.default.ipv4_address"},
		{service: `image: x`, rest: `networks: {default: {ipam: {config: [{subnet: wide}]}}}`, want: "networks.default.ipam.config.subnet"},

		{version: "1.42", service: `image: x, annotations: {a: b}`, want: "services.a.annotations"},
		{version: "1.43", service: `image: x, healthcheck: {start_period: 1m, start_interval: 1s}`, want: "services.a.healthcheck.start_interval"},
		{version: "1.43", service: `image: x, mac_address: "02:00:00:00:00:01"`, want: "services.a.mac_address"},
		{version: "1.43", service: `image: x, volumes: [{type: bind, source: /a, target: /a, bind: {recursive: readonly}}]`, want: "services.a.volumes.bind.recursive"},
		{version: "1.44", service: `image: x, volumes: [{type: volume, target: /a, volume: {subpath: b}}]`, want: "services.a.volumes.volume.subpath"},
		{version: "1.47", service: `image: x, volumes: [{type: image, source: y, target: /a}]`, want: "services.a.volumes.image"},
		{version: "1.47", service: `image: x, networks: {default: {gw_priority: 1}}`, want: "services.a.networks.default.gw_priority"},
		{version: "1.47", service: `image: x`, rest: `networks: {default: {enable_ipv4: false}}`, want: "networks.default.enable_ipv4"},
		{version: "1.48", service: `image: x, networks: {default: {interface_name: eth9}}`, want: "services.a.networks.default.interface_name"},
		{version: "1.55", service: `image: x, umask: "0022"`, want: "services.a.umask"},
	} {
		t.Run(c.want, func(t *testing.T) {
			project := load(t, "services: {a: {"+c.service+"}, other: {image: absent}}\n"+c.rest)
			m := newMock(t, cmp.Or(c.version, "1.56"))
			e := m.executor(t, project, compose.Options{})
			err := e.Prepare(t.Context())
			require.ErrorIs(t, err, errors.ErrUnsupported)
			assert.True(t, executor.IsTerminal(err))
			assert.True(t, strings.HasPrefix(err.Error(), c.want+": "), err.Error())
			assert.NotContains(t, err.Error(), "\n", "it is said once")

			assert.ErrorIs(t, planOf(t, e).Run(t.Context(), e.Do).Err, errors.ErrUnsupported, "without Prepare too")
			assert.Empty(t, m.calls())
			if c.version != "" {
				assert.NoError(t, newMock(t, "1.56").executor(t, project, compose.Options{}).Prepare(t.Context()), "a newer engine takes it")
			}
		})
	}
}

func TestWhatIsNotRefused(t *testing.T) {
	for name, c := range map[string]struct {
		service string
		options compose.Options
	}{
		"a build whose image is there": {`build: .`, compose.Options{}},
		"a provider that is skipped":   {`provider: {type: cloud}`, compose.Options{SkipProviders: true}},
		"any setting, for down":        {`build: ., image: absent, use_api_socket: true`, compose.Options{Command: compose.Down}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, "1.41")
			require.NoError(t, m.executor(t, load(t, "services: {a: {"+c.service+"}}"), c.options).Prepare(t.Context()))
			assert.Empty(t, m.calls())
		})
	}
}

func TestSettingsWithNoEffectAreNamed(t *testing.T) {
	e := newMock(t, "1.41").executor(t, load(t, `
services:
  a: {image: x, deploy: {replicas: 2, update_config: {order: start-first}}, secrets: [{source: s, uid: "1"}], ports: [80]}
  b: {image: x, volumes_from: ["a:ro"]}
secrets: {s: {file: /s}}`), compose.Options{})
	var notes []string
	e.Notify = func(note string) { notes = append(notes, note) }
	require.NoError(t, e.Prepare(t.Context()))
	assert.Equal(t, []string{"these have no effect, here as under Compose: " +
		`services.a.deploy.update_config, services.a.secrets.s.{uid,gid,mode}, services.b.volumes_from (its ":ro")`}, notes)
}

func TestPulls(t *testing.T) {
	for service, want := range map[string]string{
		`image: x`:                                                       "",
		`image: absent`:                                                  "absent",
		`image: x, pull_policy: always`:                                  "x",
		`image: x, pull_policy: daily`:                                   "x",
		`image: x, pull_policy: every_9999w`:                             "",
		`image: x, platform: linux/arm64`:                                "",
		`image: x, platform: linux/amd64`:                                "x linux/amd64",
		`build: ., pull_policy: always`:                                  "",
		`image: absent}, b: {image: absent`:                              "absent",
		`image: x, pre_start: [{image: absent}]`:                         "absent",
		`image: x, volumes: [{type: image, source: absent, target: /a}]`: "absent",
	} {
		t.Run(service, func(t *testing.T) {
			m := newMock(t, "1.48")
			e := m.executor(t, load(t, "services: {a: {"+service+"}}"), compose.Options{})
			e.Credentials = func(image string) (string, error) { return "for " + image, nil }
			require.NoError(t, errors.Join(e.Prepare(t.Context()), e.Prepare(t.Context())))
			var pulled []string
			for _, w := range m.written() {
				query := w.request.URL.Query()
				name := query.Get("fromImage")[strings.LastIndex(query.Get("fromImage"), "/")+1:]
				assert.Equal(t, "for "+name, w.request.Header.Get("X-Registry-Auth"))
				pulled = append(pulled, strings.TrimSpace(name+" "+query.Get("platform")))
			}
			assert.Equal(t, want, strings.Join(pulled, ", "))
		})
	}
}

func TestAPullThatFailsPartOfTheWay(t *testing.T) {
	m := newMock(t, "1.41")
	m.on("POST /images/create", ok(`{"status": "Pulling"}`+"\n"+`{"errorDetail": {"message": "no space left"}, "error": "no space left"}`))
	err := m.executor(t, load(t, "services: {a: {image: absent}}"), compose.Options{}).Prepare(t.Context())
	assert.ErrorContains(t, err, "pulling absent for a: no space left")
}
