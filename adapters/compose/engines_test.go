package compose_test

import (
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/api/types/network"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
)

func outlineOf(t *testing.T, yaml string, state compose.State, options compose.Options) []string {
	t.Helper()
	p, err := compose.Plan(mustLoad(t, yaml), state, options)
	require.NoError(t, err)
	return outline(p)
}

func TestEngineThatGivesNamesForNetworkIDs(t *testing.T) {
	const both, web = `services: {web: {image: web}, old: {image: old}}`, `services: {web: {image: web}}`
	m := broughtUp(t, both)
	inspect := func() compose.State {
		state := m.inspect()
		for _, c := range state.Containers {
			c.NetworkSettings.Networks["shop_default"] = &network.EndpointSettings{NetworkID: "shop_default"}
		}
		return state
	}
	assert.Empty(t, outlineOf(t, both, inspect(), compose.Options{}))
	assert.Empty(t, outlineOf(t, both, compose.State{Containers: inspect().Containers}, compose.Options{}), "a container shows that its network exists")

	m.named("shop-old-1").status = container.StateExited
	assert.Equal(t, []string{"start service/old[1]"}, outlineOf(t, both, inspect(), compose.Options{}))
	assert.Equal(t, []string{"stop service/web[1]", "delete service/web[1]", "bystander network/default"},
		outlineOf(t, web, inspect(), compose.Options{Command: compose.Down}), "a stopped container holds its network")
}

func TestExternalNetworkThatAWorkerDoesNotList(t *testing.T) {
	const yaml = `{services: {web: {image: web, networks: [edge]}}, networks: {edge: {external: true}}}`
	fresh := []string{"create service/web[1]", "start service/web[1]"}
	var ingress compose.State
	require.NoError(t, ingress.Add([]byte(`{"Id": "n1", "Name": "ingress", "Scope": "swarm", "Labels": {}}`)))

	assert.Equal(t, []string{"unavailable network/edge", "blocked service/web[1]"}, outlineOf(t, yaml, compose.State{}, compose.Options{}))
	assert.Equal(t, fresh, outlineOf(t, yaml, compose.State{InSwarm: true}, compose.Options{}))
	assert.Equal(t, fresh, outlineOf(t, yaml, ingress, compose.Options{}))

	m := broughtUp(t, `{services: {web: {image: web, networks: [edge]}}, networks: {edge: {name: edge}}}`)
	m.named("shop-web-1").status = container.StateExited
	assert.Equal(t, []string{"start service/web[1]"}, outlineOf(t, yaml, compose.State{Containers: m.inspect().Containers, InSwarm: true}, compose.Options{}),
		"the worker stops listing it once its container has stopped")
}

func TestRebuildsOnTheContainerdStore(t *testing.T) {
	const (
		before, created, after = "2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z", "2026-01-03T00:00:00Z"
		runs, mounts           = `services: {web: {image: web}}`, `services: {web: {image: other, volumes: [{type: image, source: web, target: /web}]}}`
	)
	index := func(id, built, layer string, tags ...string) image.InspectResponse {
		return image.InspectResponse{
			ID: id, RepoTags: tags, Created: built, RootFS: image.RootFS{Layers: []string{layer}},
			Descriptor: &ocispec.Descriptor{MediaType: ocispec.MediaTypeImageIndex},
		}
	}
	manifest := func(id string) image.InspectResponse {
		return image.InspectResponse{ID: id, RepoTags: []string{"web"}, Descriptor: &ocispec.Descriptor{MediaType: ocispec.MediaTypeImageManifest}}
	}
	old := index("sha256:old", before, "a")
	for _, c := range []struct {
		name, yaml string
		images     []image.InspectResponse
		want       string
	}{
		{"the same content", runs, []image.InspectResponse{old, index("sha256:new", before, "a", "web")}, ""},
		{"another layer", runs, []image.InspectResponse{old, index("sha256:new", before, "b", "web")}, "create"},
		{"built after the container", runs, []image.InspectResponse{index("sha256:new", after, "b", "web")}, "create"},
		{"nothing to compare it with", runs, []image.InspectResponse{index("sha256:new", before, "a", "web")}, "check-failed"},
		{"the same manifest, by --platform", runs, []image.InspectResponse{index("sha256:new", before, "a", "web"), manifest("sha256:content")}, ""},
		{"another manifest, by --platform", runs, []image.InspectResponse{manifest("sha256:other")}, "create"},
		{"a mounted image in doubt", mounts, []image.InspectResponse{index("sha256:new", before, "a", "web")}, "check-failed"},
		{"a mounted image built later", mounts, []image.InspectResponse{index("sha256:new", after, "a", "web")}, "create"},
	} {
		t.Run(c.name, func(t *testing.T) {
			state := broughtUp(t, c.yaml, manifest("sha256:content")).inspect()
			state.Containers[0].Image, state.Containers[0].Created, state.Images = old.ID, created, c.images
			if got := outlineOf(t, c.yaml, state, compose.Options{}); c.want == "" {
				assert.Empty(t, got)
			} else {
				assert.Contains(t, got, c.want+" service/web[1]")
			}
		})
	}
}

func TestWhatARunHasStartedIsNotStartedAgain(t *testing.T) {
	const yaml = `services: {job: {image: job, scale: 2}}`
	m := broughtUp(t, yaml)
	m.named("shop-job-1").status, m.named("shop-job-2").status = container.StateExited, container.StateExited
	assert.Equal(t, []string{"start service/job[2]"}, outlineOf(t, yaml, m.inspect(), compose.Options{Started: []string{m.named("shop-job-1").id}}))
}
