package executor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/swarm"
	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
)

// passingTime is how long a status that the API does not define is given to pass: the
// default grace period of a container that is "stopping", and a little more.
const passingTime = 12 * time.Second

// Observe reads the engine, and returns the input of the next plan. It writes nothing.
// A rolled replica that has only just started, or been restarted, is first watched for up to 10 seconds.
func (e *Executor) Observe(ctx context.Context) (*compose.Input, error) {
	if _, err := e.builder(ctx); err != nil {
		return nil, err
	}
	var state compose.State
	for _, add := range []func(context.Context, *compose.State) error{e.addContainers, e.addNetworks, e.addVolumes, e.addImages} {
		if err := add(ctx, &state); err != nil {
			return nil, err
		}
	}
	e.noteStrangers(&state)
	e.bequests.reset(e.bequestsIn(state.Volumes), &state)
	options := e.options
	options.Started, options.RestartSharers = slices.Concat(options.Started, e.started.list()), true
	return compose.Translate(e.project, state, options)
}

// noteStrangers tells, once for each, of the networks and volumes that the project declares as its own and did not make.
func (e *Executor) noteStrangers(state *compose.State) {
	note := func(kind, name string, labels map[string]string) {
		owner := labels[naming.LabelProject]
		if owner == e.project.Name || e.options.Command == compose.Down || e.noted.has(kind+"/"+name) {
			return
		}
		e.noted.set(kind+"/"+name, true)
		origin := "was not made by Compose"
		if owner != "" {
			origin = "belongs to the project " + owner
		}
		e.notify("the %s %s %s, and is used unchanged; declare external: true if that is meant", kind, name, origin)
	}
	for _, n := range state.Networks {
		for _, declared := range e.project.Networks {
			if declared.Name == n.Name && !declared.External {
				note(compose.KindNetwork, n.Name, n.Labels)
			}
		}
	}
	for _, v := range state.Volumes {
		for _, declared := range e.project.Volumes {
			if declared.Name == v.Name && !declared.External {
				note(compose.KindVolume, v.Name, v.Labels)
			}
		}
	}
}

// addContainers adds those of other projects too, as they take names and ports, and hold networks and volumes.
func (e *Executor) addContainers(ctx context.Context, state *compose.State) error {
	listed, err := e.client.ContainerList(ctx, client.ContainerListOptions{All: true})
	if err != nil {
		return fmt.Errorf("listing containers: %w", err)
	}
	var mu sync.Mutex
	return inParallel(listed.Items, func(summary container.Summary) error {
		c, err := e.inspectSettled(ctx, summary.ID)
		if err == nil {
			c, err = e.prove(ctx, c)
		}
		switch {
		case errdefs.IsNotFound(err):
			return nil
		case err != nil:
			return fmt.Errorf("the container %v: %w", summary.Names, err)
		}
		mu.Lock()
		defer mu.Unlock()
		state.Containers = append(state.Containers, *c)
		return nil
	})
}

// inspectSettled gives a container of the project time to leave a status that would hold its work.
func (e *Executor) inspectSettled(ctx context.Context, id string) (c *container.InspectResponse, _ error) {
	began := time.Now()
	err := poll(ctx, func() (settled bool, err error) {
		if c, err = e.inspect(ctx, id); err != nil {
			return false, err
		}
		return container.ValidateContainerState(c.State.Status) == nil || c.Config.Labels[naming.LabelProject] != e.project.Name ||
			time.Since(began) > passingTime, nil
	})
	return c, err
}

func (e *Executor) addNetworks(ctx context.Context, state *compose.State) error {
	networks, err := e.listNetworks(ctx)
	if err != nil {
		return err
	}
	for _, n := range networks {
		state.Networks = append(state.Networks, network.Inspect{Network: n})
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(e.project.Networks)), func(n types.NetworkConfig) bool { return bool(n.External) }) {
		return nil
	}
	info, err := e.client.Info(ctx, client.InfoOptions{})
	state.InSwarm = info.Info.Swarm.LocalNodeState == swarm.LocalNodeStateActive
	return err
}

func (e *Executor) addVolumes(ctx context.Context, state *compose.State) error {
	listed, err := e.client.VolumeList(ctx, client.VolumeListOptions{})
	if err != nil {
		return fmt.Errorf("listing volumes: %w", err)
	}
	for _, warning := range listed.Warnings {
		e.notify("listing volumes: %s", warning)
	}
	state.Volumes = listed.Items
	return nil
}

func (e *Executor) addImages(ctx context.Context, state *compose.State) error {
	if e.options.Command == compose.Down {
		return nil
	}
	images, err := e.inspectImages(ctx)
	for name, img := range images {
		img.RepoTags, img.RepoDigests = []string{name}, nil // the engine may know it by another, as Podman does "localhost/web"
		state.Images = append(state.Images, *img)
	}
	return err
}

// containersOf lists the project's containers that have a service's label: replicas, one-offs and hooks.
func (e *Executor) containersOf(ctx context.Context, service string) ([]container.Summary, error) {
	labels := client.Filters{}.Add("label", naming.LabelProject+"="+e.project.Name, naming.LabelService+"="+service)
	listed, err := e.client.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: labels})
	return listed.Items, err
}

func (e *Executor) replicasOf(ctx context.Context, service string) ([]container.Summary, error) {
	all, err := e.containersOf(ctx, service)
	return slices.DeleteFunc(all, func(c container.Summary) bool { return !isReplica(c.Labels) }), err
}

func isReplica(labels map[string]string) bool {
	return labels[naming.LabelFingerprint] != "" && labels[naming.LabelHook] == "" && labels[naming.LabelOneOff] != "True"
}
