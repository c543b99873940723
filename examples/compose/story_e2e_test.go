//go:build e2e

package main

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestE2EAProjectsLife(t *testing.T) {
	s := newStage(t)
	s.runHealthChecks()
	yaml := `
services:
  db:
    <<: *box
    command: sh -c "sleep 1; touch /data/up; exec httpd -f -h /data"
    volumes: ["data:/data", /cache]
    environment: {VERSION: 1}
    networks: {back: {aliases: [store]}}
    healthcheck: {test: "wget -qO- 127.0.0.1/up", interval: 200ms, retries: 1000}
  web:
    <<: *box
    command: sh -c "cat /data/up && exec sleep 1000"
    volumes: ["data:/data:ro"]
    networks: [front, back]
    depends_on: {db: {condition: service_healthy, restart: true}}
  mail: {<<: *box, networks: [front]}
networks: {front: {}, back: {labels: {edition: one}}}
volumes: {data: {}}`
	edit := func(from, to string) {
		require.Contains(t, yaml, from)
		yaml = strings.Replace(yaml, from, to, 1)
		s.declare(yaml)
	}
	const all = "db-1 running, mail-1 running, web-1 running"
	s.declare(yaml)

	t.Log("a first run, in which web would exit if it started before db is healthy")
	assert.Contains(t, s.readOnly().try("--engine").stdout, "6 to create")
	assert.Contains(t, s.apply("").stderr, "done     await service/db[1] ready")
	require.Equal(t, all, s.containers())
	assert.Equal(t, []string{"shop_back", "shop_data", "shop_front"}, s.facilities())
	s.shell("db-1", "echo orders >/data/table; echo warm >/cache/entry")

	t.Log("nothing at rest")
	assert.Equal(t, result{stdout: "nothing to do\n"}, s.readOnly().apply(""))

	t.Log("scale up and down")
	web := s.inspect("web-1").ID
	s.apply("--scale web=3")
	assert.Equal(t, all+", web-2 running, web-3 running", s.containers())
	s.apply("")
	assert.Equal(t, all, s.containers())

	t.Log("a changed service, whose volumes survive")
	db, started := s.inspect("db-1").ID, s.inspect("web-1").State.StartedAt
	edit("VERSION: 1", "VERSION: 2")
	s.apply("")
	require.Equal(t, all, s.containers())
	assert.NotEqual(t, db, s.inspect("db-1").ID)
	assert.NotEqual(t, started, s.inspect("web-1").State.StartedAt)
	assert.Equal(t, "2\norders\nwarm", s.shell("db-1", "echo $VERSION; cat /data/table /cache/entry"))

	db = s.inspect("db-1").ID
	for _, change := range [][3]string{{"edition: one", "edition: two", "shop_back"}, {"back: {labels", "back: {name: rear, labels", "rear"}} {
		t.Log("a changed network under running containers:", change[1])
		edit(change[0], change[1])
		s.apply("")
		network, err := s.engine.NetworkInspect(t.Context(), change[2], client.NetworkInspectOptions{})
		require.NoError(t, err)
		assert.Equal(t, "two", network.Network.Labels["edition"])
		endpoints := s.inspect("db-1").NetworkSettings.Networks
		require.Contains(t, endpoints, change[2])
		assert.Contains(t, endpoints[change[2]].Aliases, "store")
		assert.Equal(t, "orders", s.shell("web-1", "wget -qO- "+addressOn(change[2], endpoints)+"/table"))
		assert.Len(t, s.facilities(), 3)
	}
	assert.Equal(t, []string{db, web}, []string{s.inspect("db-1").ID, s.inspect("web-1").ID})

	t.Log("a stopped container")
	s.stop("web-1")
	s.apply("")
	assert.Equal(t, all, s.containers())
	assert.Equal(t, web, s.inspect("web-1").ID)

	t.Log("orphans")
	edit("  mail: {<<: *box, networks: [front]}\n", "")
	assert.Contains(t, s.readOnly().apply("").stderr, "--remove-orphans")
	s.stop("mail-1")
	s.apply("--remove-orphans")
	assert.Equal(t, "db-1 running, web-1 running", s.containers())

	t.Log("teardown, which keeps data unless it is told otherwise")
	s.apply("--down")
	assert.Empty(t, s.containers())
	assert.Equal(t, []string{"shop_data"}, s.facilities())
	s.apply("db")
	assert.Equal(t, "orders", s.shell("db-1", "cat /data/table"))
	s.apply("--down -v")
	assert.Empty(t, s.containers())
	assert.Empty(t, s.facilities())
}

func TestE2EProgress(t *testing.T) {
	s := newStage(t)
	s.declare(`
services:
  migrate: {<<: *box, command: "true"}
  web: {<<: *box, depends_on: {migrate: {condition: service_completed_successfully}}}`)
	assert.Equal(t, `
done     create network/default
done     create service/migrate[1]
done     start service/migrate[1]
waiting  await service/migrate[1] ready
done     await service/migrate[1] ready
done     create service/web[1]
done     start service/web[1]
Operations done: 6. None are left.
`[1:], s.apply("").stderr)
}

func TestE2EWhatRecreates(t *testing.T) {
	s := newStage(t)
	const yaml = `
services:
  app: {<<: *box, volumes: ["data:/data", /cache]}
  side: {<<: *box, network_mode: "service:app"}
volumes: {data: {}}`
	s.declare(yaml)
	s.dockerCompose("up -d")
	s.shell("app-1", "echo orders >/data/table; echo warm >/cache/entry")
	const read = "cat /edition; echo; cat /data/table /cache/entry 2>&-"

	s.importImage("localhost/box:1", "second")
	s.apply("")
	assert.Equal(t, "second\norders\nwarm", s.shell("app-1", read), "a new image")
	assert.Equal(t, "container:"+s.inspect("app-1").ID, string(s.inspect("side-1").HostConfig.NetworkMode))

	assert.Equal(t, 1, strings.Count(s.apply("--force-recreate -V").stderr, "done     create service/app"))
	assert.Equal(t, "second\norders", s.shell("app-1", read), "renewed volumes")

	s.declare(strings.Replace(yaml, "data: {}", "data: {labels: {size: large}}", 1))
	assert.Contains(t, s.readOnly().apply("").stderr, "--confirm-volume data")
	s.apply("--confirm-volume data")
	assert.Equal(t, "second", s.shell("app-1", read), "a volume that was given up")
	s.requireAtRest("")

	if isDocker() { // Podman pauses nothing without cgroups
		_, err := s.engine.ContainerPause(t.Context(), "shop-app-1", client.ContainerPauseOptions{})
		require.NoError(t, err)
		s.apply("")
		assert.Equal(t, "app-1 running, side-1 running", s.containers())
	}
}

func TestE2EJobsHooksAndFiles(t *testing.T) {
	s := newStage(t)
	s.write(".env", "TOKEN=hush")
	s.declare(`
services:
  job: {<<: *box, command: sh -c "echo job >>/log/all", volumes: ["log:/log"]}
  once: {<<: *box, command: sh -c "echo once >>/log/once", volumes: ["log:/log"]}
  optional: {<<: *box, command: "false"}
  app:
    <<: *box
    scale: 2
    volumes: ["log:/log"]
    environment: {WHO: app}
    secrets: [{source: token, mode: 0o400}]
    configs: [{source: settings, target: /settings}]
    depends_on:
      job: {condition: service_completed_successfully}
      optional: {condition: service_completed_successfully, required: false}
    pre_start: [{command: sh -c "echo before $$WHO >>/log/all"}]
    post_start: [{command: sh -c "echo after >>/log/all"}]
    pre_stop: [{command: sh -c "echo stop >>/log/all"}]
volumes: {log: {}}
secrets: {token: {environment: TOKEN}}
configs: {settings: {content: "a=1"}}`)
	assert.Contains(t, s.apply("--wait").stderr, "going on without service/optional[1]")
	assert.Equal(t, "app-1 running, app-2 running, job-1 exited, once-1 exited, optional-1 exited", s.containers())
	assert.Equal(t, "once", s.shell("app-1", "cat /log/once"))
	assert.Equal(t, "hush 400 a=1", s.shell("app-2", "echo $(cat /run/secrets/token) $(stat -c %a /run/secrets/token) $(cat /settings)"))
	s.apply("--scale app=1 --no-deps app")
	assert.Equal(t, "job\nbefore app\nafter\nafter\nstop", s.shell("app-1", "cat /log/all"))
}

const neverHealthy = `healthcheck: {test: "false", retries: 1000}`

func TestE2EFailures(t *testing.T) {
	s := newStage(t)
	s.runHealthChecks()
	const healthy, completed = `, b: {<<: *box, depends_on: {a: {condition: service_healthy}}}`, `, b: {<<: *box, depends_on: {a: {condition: service_completed_successfully}}}`
	for _, c := range []struct{ a, b, args, message, left string }{
		{`command: sh -c "exit 3"`, completed, "", "shop-a-1 exited with status 3", "a-1 exited"},
		{`command: sh -c "exit 4", ` + neverHealthy, "", "--wait", "shop-a-1 exited with status 4", "a-1 exited"},
		{`healthcheck: {test: echo no disk; false, interval: 100ms, retries: 1}`, healthy, "", "shop-a-1 is unhealthy", "a-1 running"},
		{neverHealthy, healthy, "--wait-timeout 1", "not ready after 1s", "a-1 running"},
		{`tty: false`, healthy, "", "has no health check", "a-1 running"},
		{`post_start: [{command: sh -c "echo no key; exit 5"}]`, "", "", "post_start[0]: the hook exited with status 5: no key", "a-1 exited"},
		{`pre_start: [{command: sh -c "echo no table; exit 6"}]`, "", "", "exited with status 6: no table", "a-1 created"},
	} {
		s.declare("services: {a: {<<: *box, network_mode: none, " + c.a + "}" + c.b + "}")
		r := s.try("--apply " + c.args)
		assert.Equal(t, 1, r.status, c.a)
		assert.Contains(t, r.stderr, c.message)
		assert.LessOrEqual(t, strings.Count(r.stderr, "start service/a[1]\n"), 1, "it is not tried again")
		assert.Equal(t, c.left, s.containers(), c.a)
	}
}

func TestE2ERefusalsAndHolds(t *testing.T) {
	s := newStage(t)
	s.declare(`services: {fine: *box, built: {build: .}, windows: {<<: *box, credential_spec: {file: a.json}}, absent: {<<: *box, image: localhost/absent}}`)
	r := s.readOnly().try("--apply")
	assert.Equal(t, 1, r.status)
	assert.Equal(t, `
compose: nothing was changed, as these cannot be carried out:
services.windows.credential_spec: it is not translated for the engine
services.absent.image: the engine lacks the image localhost/absent, which may not be pulled
services.built.build: the engine lacks the image shop-built, and nothing is built here; build or pull the image first
`[1:], r.stderr)

	s.declare("services: {fine: *box, edge: {<<: *box, networks: [outside]}}\nnetworks: {outside: {external: true}}")
	r = s.try("--apply")
	assert.Equal(t, 1, r.status)
	assert.Contains(t, r.stderr, "network/outside")
	assert.Equal(t, "fine-1 running", s.containers(), "the rest is done")

	t.Log("an answer that is lost is made up for by the next plan")
	_, err := s.engine.NetworkCreate(t.Context(), "outside", client.NetworkCreateOptions{})
	require.NoError(t, err)
	var lost atomic.Bool
	r = s.through(func(r *http.Response) error {
		if isWrite(r.Request) && lost.CompareAndSwap(false, true) {
			return assert.AnError
		}
		return nil
	}).try("--apply")
	assert.Zero(t, r.status, r.stderr)
	assert.Contains(t, r.stderr, "failed   create service/edge[1]")
	assert.Equal(t, "edge-1 running, fine-1 running", s.containers())
}

func TestE2EASharedNamespace(t *testing.T) {
	s := newStage(t)
	const yaml = `
services: {db: {<<: *box, hostname: %s}, side: {<<: *box, network_mode: "service:db"}}
networks: {default: {labels: {v: %s}}}`
	declare := func(db, network string) { s.declare(fmt.Sprintf(yaml, db, network)) }
	requireTogether := func() {
		const namespace = "stat -L -c %i /proc/1/ns/net"
		require.Equal(t, s.shell("db-1", namespace), s.shell("side-1", namespace))
	}
	declare("a", "a")
	s.apply("")
	s.stop("db-1")
	s.apply("")
	requireTogether()

	declare("a", "b")
	s.apply("")
	requireTogether()

	declare("b", "b")
	assert.Contains(t, s.try("--apply db").stderr, "service/side is not selected")
	assert.Equal(t, "db-1 running, side-1 running", s.containers())
}
