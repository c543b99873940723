package compose_test

import (
	"context"
	"testing"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/plan"
)

// created returns what a plan creates, by service. Each gets its name as its id.
func created(t *testing.T, yaml string, state compose.State, options compose.Options) map[string]compose.Container {
	t.Helper()
	p, err := compose.Plan(mustLoad(t, yaml), state, options)
	require.NoError(t, err)
	containers := map[string]compose.Container{}
	require.NoError(t, p.Run(t.Context(), func(_ context.Context, op plan.Operation) (_ plan.Done, err error) {
		if op.Action != plan.Create || op.Key.Kind != compose.KindService {
			return plan.Done{}, nil
		}
		containers[op.Key.Name], err = compose.ContainerOf(op)
		return plan.Done{ID: containers[op.Key.Name].Name}, err
	}).Err)
	return containers
}

func TestContainerHasComposesLabels(t *testing.T) {
	app := created(t, `services: {vpn: {build: .}, app: {image: app, labels: [tier=back], ipc: "service:vpn", volumes_from: ["vpn:ro", "container:other:ro"]}}`,
		compose.State{}, compose.Options{Compatibility: true})["app"]

	assert.Equal(t, "shop_app_1", app.Name)
	assert.Equal(t, "container:shop_vpn_1", app.Service.Ipc)
	assert.Equal(t, []string{"shop_vpn_1", "other"}, app.Service.VolumesFrom)
	fingerprint, err := compose.ServiceFingerprint(app.Service)
	require.NoError(t, err)
	assert.Equal(t, map[string]string{
		"tier": "back", label + "project": "shop", label + "service": "app", label + "container-number": "1", label + "oneoff": "False",
		label + "config-hash": fingerprint, label + "depends_on": "vpn:service_started:true",
		label + "project.working_dir": "/shop", label + "project.config_files": "",
	}, app.Labels)
}

func TestAPISocketIsSpelledOut(t *testing.T) {
	agent := created(t, `services: {agent: {build: ., use_api_socket: true}}`, compose.State{}, compose.Options{})["agent"]
	assert.Equal(t, "shop-agent", agent.Image)
	assert.Equal(t, types.Mapping{"DOCKER_CONFIG": "/run/secrets/docker"}, agent.Service.Environment.ToMapping())
	assert.Equal(t, []types.ServiceVolumeConfig{{Type: "bind", Source: "/var/run/docker.sock", Target: "/var/run/docker.sock"}}, agent.Service.Volumes)
	assert.Equal(t, []types.ServiceConfigObjConfig{{Source: "#apisocket", Target: "/run/secrets/docker/config.json"}}, agent.Service.Configs)
}

func TestInheritance(t *testing.T) {
	state := broughtUp(t, `{services: {db: {image: db, volumes: [/kept, /dropped, /named, "data:/data"]}}, volumes: {data: {}}}`).inspect()
	old := &state.Containers[0]
	old.Config.Volumes = map[string]struct{}{"/of-image": {}}
	old.Mounts = append(old.Mounts, container.MountPoint{Type: mount.TypeVolume, Name: "v", Destination: "/of-image"})
	const yaml = `{services: {db: {image: db, volumes: [/kept, /new, "data:/named", /data]}}, volumes: {data: {driver: other}}}`

	for name, c := range map[string]struct {
		options compose.Options
		want    []string
	}{
		"where it would get a new one": {compose.Options{}, []string{"/kept", "/data", "/of-image"}},
		"but no volume that goes":      {compose.Options{ConfirmVolumes: []string{"data"}}, []string{"/kept", "/of-image"}},
		"renewed":                      {compose.Options{RenewAnonymousVolumes: true}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var paths []string
			for _, m := range created(t, yaml, state, c.options)["db"].Inherited {
				paths = append(paths, m.Destination)
			}
			assert.ElementsMatch(t, c.want, paths)
		})
	}
}

func TestContainerOfRefuses(t *testing.T) {
	p, err := compose.Plan(mustLoad(t, `services: {vpn: {image: vpn}, app: {image: app, pid: "service:vpn"}}`), compose.State{}, compose.Options{})
	require.NoError(t, err)
	for op := range p.Operations() {
		if _, err := compose.ContainerOf(op); op.Action == plan.Create && op.Key.Name == "vpn" {
			assert.NoError(t, err)
		} else {
			assert.ErrorIs(t, err, compose.ErrWrongOperation, "%v", op)
		}
	}
}

func TestWaitOf(t *testing.T) {
	p, err := compose.Plan(mustLoad(t, `
services:
  db: {image: x}
  cache: {image: x}
  a: {image: x, depends_on: {db: {condition: service_healthy}, cache: {condition: service_healthy, required: false}}}
  b: {image: x, depends_on: {db: {condition: service_completed_successfully, required: false}, a: {condition: service_started}}}
`), compose.State{}, compose.Options{})
	require.NoError(t, err)
	waits := map[string]compose.Wait{}
	for op := range p.Operations() {
		if wait := compose.WaitOf(op); wait != (compose.Wait{}) {
			waits[op.String()] = wait
		}
	}
	assert.Equal(t, map[string]compose.Wait{
		"await service/db[1] ready":    {Condition: types.ServiceConditionCompletedSuccessfully, Required: true},
		"await service/cache[1] ready": {Condition: types.ServiceConditionHealthy},
	}, waits)
}
