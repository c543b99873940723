package compose_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/api/types/network"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

func mustLoad(t testing.TB, yaml string) *types.Project {
	t.Helper()
	project, err := load(yaml)
	require.NoError(t, err)
	return project
}

// broughtUp returns an engine on which a project has been brought up.
func broughtUp(t *testing.T, yaml string, images ...image.InspectResponse) *model {
	t.Helper()
	s := &situation{project: mustLoad(t, yaml), engine: newModel()}
	s.engine.images = images
	s.run(t, s.plan(t, s.engine), s.engine, rand.New(rand.NewPCG(1, 2)), noCrash)
	return s.engine
}

func (m *model) named(name string) *box {
	return m.all(func(b *box) bool { return b.name == name })[0]
}

// outline returns a plan's operations, holds and warnings, without their order.
func outline(p *plan.Plan) (lines []string) {
	for op := range p.Operations() {
		if op.Action != plan.Join {
			lines = append(lines, op.Action.String()+" "+op.Target.String())
		}
	}
	for _, h := range p.Held() {
		lines = append(lines, h.Code.String()+" "+h.Target.String())
	}
	for _, w := range p.Warnings() {
		lines = append(lines, w.Code.String()+" "+w.Key.String())
	}
	return lines
}

func swap(target string) string {
	return strings.ReplaceAll("create @, stop @, delete @, rename @, start @", "@", target)
}

func TestPlans(t *testing.T) {
	const (
		web      = `services: {web: {image: web}}`
		job      = `services: {job: {image: job}, web: {image: web, depends_on: {job: {condition: service_completed_successfully}}}}`
		stateful = `{services: {db: {image: db, volumes: ["data:/data"]}}, volumes: {data: {}}}`
		resized  = `{services: {db: {image: "db:2", volumes: ["data:/data"]}}, volumes: {data: {driver_opts: {size: 2g}}}}`
		sharing  = `services: {vpn: {image: vpn}, app: {image: app, network_mode: "service:vpn"}}`
		tuned    = `{services: {web: {image: web}}, networks: {default: {internal: true}}}`
	)
	status := func(name string, status container.ContainerState, exitCode int) func(*model) {
		return func(m *model) { m.named(name).status, m.named(name).exitCode = status, exitCode }
	}
	stranger := func(m *model) { m.named("shop-web-1").labels = nil; m.named("shop-web-1").name = "stranger" }
	published := func(port string) string { return `services: {web: {image: web, ports: ["` + port + `"]}}` }
	const fresh = "create service/web[1], start service/web[1]"

	for _, c := range []struct {
		name, before, after string
		alter               func(*model)
		options             compose.Options
		want                string
	}{
		{name: "a job that has succeeded is not run again", before: job, after: job},
		{name: "a job that has failed is", before: job, after: job, alter: status("shop-job-1", container.StateExited, 1), want: "start service/job[1]"},
		{name: "any other service that exits is started", before: web, after: web, alter: status("shop-web-1", container.StateExited, 0), want: "start service/web[1]"},
		{name: "paused", before: web, after: web, alter: status("shop-web-1", container.StatePaused, 0), want: "update service/web[1]"},
		{
			name: "paused stays so for create", before: web, after: web, alter: status("shop-web-1", container.StatePaused, 0),
			options: compose.Options{Command: compose.Create},
		},
		{
			name: "dead is replaced even under never", before: web, after: web, alter: status("shop-web-1", container.StateDead, 0),
			options: compose.Options{Recreate: compose.Never},
			want:    "create service/web[1], delete service/web[1], rename service/web[1], start service/web[1]",
		},
		{
			name: "being removed", before: web, after: web, alter: status("shop-web-1", container.StateRemoving, 0),
			want: "await service/web[1], create service/web[2], start service/web[2]",
		},
		{
			name: "an unknown status concerns that container alone", alter: status("shop-web-1", "stopping", 0),
			before: `services: {web: {image: web}, db: {image: db}}`, after: `services: {web: {image: web}, db: {image: "db:2"}}`,
			want: swap("service/db[1]") + ", left service/web[1], noted service/web",
		},
		{
			name: "and keeps its ports", before: published("80:80"), want: "claim-conflict service/web[1]",
			alter: func(m *model) { m.named("shop-web-1").status = "stopping"; stranger(m) },
		},
		{
			name: "create neither starts nor waits", before: web, after: job, options: compose.Options{Command: compose.Create, Recreate: compose.Force},
			want: "create service/job[1], create service/web[1], stop service/web[1], delete service/web[1], rename service/web[1]",
		},
		{
			name: "what shares a namespace is stopped with its owner", before: `{` + sharing + `}`, after: `{` + sharing + `, networks: {default: {internal: true}}}`,
			want: "stop service/app[1], stop service/vpn[1], detach service/vpn[1], delete network/default, create network/default, " +
				"attach service/vpn[1], start service/vpn[1], start service/app[1]",
		},
		{name: "a declined volume lets its service proceed", before: stateful, after: resized, want: swap("service/db[1]") + ", postponed volume/data"},
		{
			name: "a confirmed volume", before: stateful, after: resized, options: compose.Options{ConfirmVolumes: []string{"data"}},
			want: swap("service/db[1]") + ", delete volume/data, create volume/data",
		},
		{
			name: "down keeps volumes", before: stateful, after: stateful, options: compose.Options{Command: compose.Down},
			want: "stop service/db[1], delete service/db[1], delete network/default",
		},
		{
			name: "down removes those that are confirmed", before: stateful, after: stateful, options: compose.Options{Command: compose.Down, ConfirmVolumes: []string{"data"}},
			want: "stop service/db[1], delete service/db[1], delete network/default, delete volume/data",
		},
		{
			name: "down of a service takes its dependents", before: job, after: job, options: compose.Options{Command: compose.Down, Services: []string{"job"}},
			want: "stop service/web[1], delete service/web[1], delete service/job[1], delete network/default",
		},
		{
			name:    "and the volumes that are confirmed, unless another service declares them",
			before:  `{services: {web: {image: web, volumes: ["own:/a", "kept:/b", "shared:/c"]}, db: {image: db, volumes: ["shared:/c"]}}, volumes: {own: {}, kept: {}, shared: {}}}`,
			options: compose.Options{Command: compose.Down, Services: []string{"web"}, ConfirmVolumes: []string{"own", "shared"}},
			want:    "stop service/web[1], delete service/web[1], delete volume/own",
		},
		{
			name:    "a volume is confirmed by any of its keys",
			before:  `{services: {db: {image: db, volumes: ["a:/a", "b:/b"]}}, volumes: {a: {name: v}, b: {name: v}}}`,
			options: compose.Options{Command: compose.Down, ConfirmVolumes: []string{"b"}},
			want:    "stop service/db[1], delete service/db[1], delete network/default, delete volume/a",
		},
		{
			name: "down asks providers", before: web, after: `services: {bucket: {provider: {type: cloud}}}`, options: compose.Options{Command: compose.Down, RemoveOrphans: true},
			want: "delete provider/bucket, stop service/web[1], delete service/web[1]",
		},
		{
			name: "a missing external holds only what needs it", before: web,
			after: `{services: {web: {image: web}, lb: {image: lb, networks: [edge]}, db: {image: db}}, networks: {edge: {external: true}}}`,
			want:  "create service/db[1], start service/db[1], unavailable network/edge, blocked service/lb[1]",
		},
		{name: "a stranger on a diverged network", before: web, after: tuned, alter: stranger, want: "bystander network/default, blocked service/web[1]"},
		{
			name:   "a network that was joined by hand is left",
			before: `{services: {web: {image: web}, db: {image: db, networks: [back]}}, networks: {back: {}}}`,
			alter:  func(m *model) { m.named("shop-web-1").networks["shop_back"] = m.networks["shop_back"].id },
		},
		{
			name: "a stopped container whose network was pruned is attached to a new one", before: web,
			alter: func(m *model) { m.named("shop-web-1").status = container.StateExited; clear(m.networks) },
			want:  "create network/default, attach service/web[1], start service/web[1]",
		},
		{
			name: "or replaced, if that has another name", before: web, after: `{services: {web: {image: web}}, networks: {default: {name: other}}}`,
			alter:   func(m *model) { m.named("shop-web-1").status = container.StateExited; clear(m.networks) },
			options: compose.Options{Recreate: compose.Never},
			want:    "create network/default, create service/web[1], delete service/web[1], rename service/web[1], start service/web[1]",
		},
		{name: "two keys for one network", before: `{services: {web: {image: web, networks: [a]}, db: {image: db, networks: [b]}}, networks: {a: {name: n}, b: {name: n}}}`},
		{name: "a port that is taken", before: published("80:80"), alter: stranger, want: "claim-conflict service/web[1]"},
		{name: "a wildcard covers an address", before: published("127.0.0.1:80:80"), after: published("80:80"), alter: stranger, want: "claim-conflict service/web[1]"},
		{name: "an address is covered", before: published("80:80"), after: published("[::1]:80:80"), alter: stranger, want: "claim-conflict service/web[1]"},
		{name: "another address", before: published("127.0.0.1:80:80"), after: published("127.0.0.2:80:80"), alter: stranger, want: fresh},
		{name: "another family", before: published("0.0.0.0:80:80"), after: published("[::1]:80:80"), alter: stranger, want: fresh},
		{name: "another protocol", before: published("80:80"), after: published("80:80/udp"), alter: stranger, want: fresh},
		{name: "a range to choose from", before: published("80:80"), after: published("80-89:80"), alter: stranger, want: fresh},
		{
			name: "a stopped container has no port", before: published("80:80"), want: fresh,
			alter: func(m *model) { m.named("shop-web-1").status = container.StateExited; stranger(m) },
		},
		{
			name: "replicas cannot share a port", before: published("80:80"), after: `services: {web: {image: web, ports: ["80:80"], scale: 2}}`,
			want: "claim-conflict service/web[2]",
		},
		{
			name: "labels from an image make no replica", before: web, options: compose.Options{RemoveOrphans: true}, want: fresh,
			alter: func(m *model) {
				delete(m.named("shop-web-1").labels, label+"config-hash")
				m.named("shop-web-1").name = "by-hand"
			},
		},
		{
			name: "sharing with a disabled service", before: `services: {vpn: {image: vpn}, app: {image: app, network_mode: "service:vpn"}}`,
			after: `services: {vpn: {image: "vpn:2", profiles: [off]}, app: {image: "app:2", network_mode: "service:vpn", depends_on: {vpn: {condition: service_started, required: false}}}}`,
			want:  swap("service/app[1]"),
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			m := broughtUp(t, c.before)
			if c.alter != nil {
				c.alter(m)
			}
			if c.after == "" {
				c.after = c.before
			}
			s := &situation{mustLoad(t, c.after), c.options, m}
			p := s.plan(t, m)
			assert.ElementsMatch(t, strings.FieldsFunc(strings.ReplaceAll(c.want, ", ", ","), func(r rune) bool { return r == ',' }), outline(p), "%v", p)
			s.run(t, p, m, rand.New(rand.NewPCG(1, 2)), noCrash)
		})
	}
}

func TestPartOfAnEngine(t *testing.T) {
	const yaml = `{services: {db: {image: db, volumes: ["data:/data"]}}, volumes: {data: {}}}`
	state := broughtUp(t, yaml).inspect()

	p, err := compose.Plan(mustLoad(t, yaml), compose.State{Containers: state.Containers}, compose.Options{})
	require.NoError(t, err)
	assert.Empty(t, outline(p), "a container shows that its network and volume exist")

	state.Networks[0].Containers = map[string]network.EndpointResource{"c9": {Name: "shop-db-1"}, "lb-shop_default": {}}
	state.Containers = nil
	p, err = compose.Plan(mustLoad(t, yaml), state, compose.Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{"claim-conflict service/db[1]"}, outline(p), "a network shows that its members exist")
}

func TestImages(t *testing.T) {
	const digest = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	tagged := func(id, tag string) image.InspectResponse {
		return image.InspectResponse{ID: id, RepoTags: []string{tag}}
	}
	for _, c := range []struct{ name, service, tag string }{
		{"the default tag", `image: web`, "web:latest"},
		{"the default registry", `image: docker.io/library/web:1`, "web:1"},
		{"a digest", `image: "web:1@` + digest + `"`, "web@" + digest},
		{"a built image", `build: .`, "shop-web:latest"},
		{"a mounted image", `image: web, volumes: [{type: image, source: tools, target: /tools}]`, "tools:latest"},
		{"a mounted service", `image: other, volumes: [{type: image, source: tools, target: /tools}]}, tools: {build: ., scale: 0`, "shop-tools:latest"},
	} {
		t.Run(c.name, func(t *testing.T) {
			yaml := "services: {web: {" + c.service + "}}"
			s := &situation{project: mustLoad(t, yaml), engine: broughtUp(t, yaml, tagged("sha256:1", c.tag))}
			assert.Empty(t, outline(s.plan(t, s.engine)))
			s.engine.images = nil
			assert.Empty(t, outline(s.plan(t, s.engine)), "an unknown image changes nothing")
			s.engine.images = []image.InspectResponse{tagged("sha256:2", c.tag)}
			assert.Equal(t, plan.OutcomeReplace, s.plan(t, s.engine).Outcome(desired.Key{Kind: compose.KindService, Name: "web"}))
		})
	}
}

func TestImagesWithManifests(t *testing.T) {
	var index image.InspectResponse
	require.NoError(t, json.Unmarshal([]byte(`{"Id": "sha256:index", "RepoTags": ["web:latest"], "Os": "linux", "Architecture": "amd64", "Manifests": [
		{"ID": "sha256:proof", "Kind": "attestation", "Available": true},
		{"ID": "sha256:arm", "Kind": "image", "Available": true, "ImageData": {"Platform": {"os": "linux", "architecture": "arm64", "variant": "v8"}}},
		{"ID": "sha256:amd", "Kind": "image", "Available": true, "ImageData": {"Platform": {"os": "linux", "architecture": "amd64"}}}]}`), &index))
	const yaml = `services: {web: {image: web}, arm: {image: web, platform: linux/arm64}}`
	s := &situation{project: mustLoad(t, yaml), engine: broughtUp(t, yaml, index)}
	assert.Equal(t, "sha256:amd", s.engine.named("shop-web-1").labels[label+"image"])
	assert.Equal(t, "sha256:arm", s.engine.named("shop-arm-1").labels[label+"image"])

	index.Manifests, s.engine.named("shop-web-1").image, s.engine.named("shop-arm-1").image = nil, index.ID, index.ID
	s.engine.images = []image.InspectResponse{index}
	assert.Empty(t, outline(s.plan(t, s.engine)), "docker inspect lists no manifests, but the id is the same")
}

func TestReasonsKeepSecrets(t *testing.T) {
	m := broughtUp(t, `services: {db: {image: db, command: [--password, old-secret], environment: {PASSWORD: old-secret, SAME: x}}}`)
	s := &situation{project: mustLoad(t, `services: {db: {image: "db:2", command: [--password, new-secret], environment: {PASSWORD: new-secret, SAME: x}}}`)}
	p := s.plan(t, m)
	document, err := json.Marshal(p)
	require.NoError(t, err)
	for _, output := range []string{p.String(), p.Mermaid(), string(document)} {
		assert.NotContains(t, output, "-secret")
		assert.NotContains(t, output, "SAME")
	}
	assert.Contains(t, p.String(), "environment.PASSWORD")
	assert.Contains(t, p.String(), `image: "db" → "db:2"`)
}

func TestReasonsShowPorts(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"another", `ports: ["80:80"]`, `ports: ["81:80"]`, `ports: "80:80/tcp" → "81:80/tcp"`},
		{"an address", `ports: ["53/udp"]`, `ports: ["[::1]:53:53/udp"]`, `ports: "53/udp" → "[::1]:53:53/udp"`},
		{"the same", `ports: ["90-91:90", "127.0.0.1::80"]`, `ports: ["127.0.0.1::80", "90-91:90"], init: true`, "its configuration has changed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := &situation{project: mustLoad(t, "services: {web: {image: web, "+c.after+"}}")}
			assert.Contains(t, s.plan(t, broughtUp(t, "services: {web: {image: web, "+c.before+"}}")).String(), c.want)
		})
	}
}

func TestFaults(t *testing.T) {
	for _, c := range []struct {
		name, yaml string
		options    compose.Options
		want       error
		names      []string
	}{
		{"a cycle", `services: {a: {image: x, depends_on: [b]}, b: {image: x, pid: "service:a"}}`, compose.Options{}, desired.ErrCycle, []string{"service/a", "service/b"}},
		{"a name for replicas", `services: {a: {image: x, container_name: one, scale: 2}}`, compose.Options{}, compose.ErrNamedReplicas, []string{"service/a", `"one"`}},
		{"a name for two services", `services: {a: {image: x, container_name: one}, b: {image: x, container_name: one}}`, compose.Options{}, desired.ErrDuplicateClaim, []string{"service/a", "service/b"}},
		{"a disabled dependency", `services: {a: {image: x, depends_on: [b]}, b: {image: x, profiles: [extra]}}`, compose.Options{}, compose.ErrDisabledDependency, []string{"service/a", "service/b", "extra"}},
		{"an unknown dependency", `services: {a: {image: x, depends_on: [b]}}`, compose.Options{}, desired.ErrUnknownDependency, []string{"service/a", "service/b"}},
		{"an unknown volume", `services: {a: {image: x, volumes: ["lost:/v"]}}`, compose.Options{}, desired.ErrUnknownDependency, []string{"service/a", "volume/lost"}},
		{"sharing with a provider", `services: {a: {image: x, volumes_from: [b]}, b: {provider: {type: t}}}`, compose.Options{}, desired.ErrInvalidField, []string{"service/a", "provider/b"}},
		{"an unknown target", `services: {a: {image: x}}`, compose.Options{Services: []string{"b"}}, compose.ErrInvalidOptions, []string{`"b"`}},
		{"rolling an unknown service", `services: {a: {image: x}}`, rolling("b", 0), compose.ErrInvalidOptions, []string{`"b"`}},
		{"rolling a provider", `services: {a: {provider: {type: t}}}`, rolling("a", 0), compose.ErrInvalidOptions, []string{"provider"}},
		{"a surge under one name", `services: {a: {image: x, container_name: one}}`, rolling("a", 1), compose.ErrInvalidOptions, []string{"container_name"}},
		{"a surge on one port", `services: {a: {image: x, ports: ["80:80"]}}`, rolling("a", 1), compose.ErrInvalidOptions, []string{"ports"}},
		{
			"rolling a job", `services: {a: {image: x}, b: {image: x, depends_on: {a: {condition: service_completed_successfully}}}}`,
			rolling("a", 0), compose.ErrInvalidOptions, []string{"job"},
		},
		{"rolling down", `services: {a: {image: x}}`, compose.Options{Command: compose.Down, Rollouts: rolling("a", 0).Rollouts}, compose.ErrInvalidOptions, []string{"only up"}},
		{"an unknown policy", `services: {a: {image: x}}`, compose.Options{Recreate: 9}, compose.ErrInvalidOptions, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := compose.Plan(mustLoad(t, c.yaml), compose.State{}, c.options)
			require.ErrorIs(t, err, c.want)
			for _, name := range c.names {
				assert.ErrorContains(t, err, name)
			}
		})
	}
	_, err := compose.Plan(nil, compose.State{}, compose.Options{})
	assert.ErrorIs(t, err, compose.ErrInvalidOptions)
	_, err = compose.Plan(mustLoad(t, `services: {a: {image: x}}`), compose.State{Containers: make([]container.InspectResponse, 1)}, compose.Options{})
	assert.ErrorIs(t, err, compose.ErrNotInspect)
}

func TestInputIsNotChanged(t *testing.T) {
	for seed := range uint64(50) {
		s, twin := generate(seed).situation(t), generate(seed).situation(t)
		state := s.engine.inspect()
		before, err := json.Marshal(state)
		require.NoError(t, err)
		p, err := compose.Plan(s.project, state, s.options)
		require.NoError(t, err)
		s.run(t, p, twin.engine, rand.New(rand.NewPCG(1, 2)), noCrash)

		after, err := json.Marshal(state)
		require.NoError(t, err)
		assert.Equal(t, before, after)
		assert.Equal(t, twin.project, s.project)
		assert.Equal(t, twin.options, s.options)
	}
}
