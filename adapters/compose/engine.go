package compose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
)

// An engine is a State without repeats, and with all that its parts say of each other.
type engine struct {
	containers        []*container.InspectResponse // by name
	byID              map[string]*container.InspectResponse
	networks, volumes map[string]object // by name
	images            images
	inSwarm           bool
}

// An object is a network or a volume that exists.
type object struct {
	id, name string
	labels   map[string]string
	presumed bool // it is not listed, and its name stands for its id
}

func newEngine(state State) *engine {
	e := &engine{
		byID:     make(map[string]*container.InspectResponse, len(state.Containers)),
		networks: map[string]object{},
		volumes:  map[string]object{},
		images:   newImages(state.Images),
		inSwarm:  state.InSwarm,
	}
	for i := range state.Containers {
		e.byID[state.Containers[i].ID] = &state.Containers[i]
	}
	networks := map[string]*network.Inspect{}
	for i := range state.Networks {
		networks[state.Networks[i].Name] = &state.Networks[i]
	}
	for name, n := range networks {
		e.networks[name] = object{id: n.ID, name: name, labels: n.Labels}
		e.inSwarm = e.inSwarm || n.Scope == "swarm"
	}
	for _, v := range state.Volumes {
		e.volumes[v.Name] = object{id: v.Name, name: v.Name, labels: v.Labels}
	}
	maps.Copy(e.byID, e.unlistedMembers(networks))
	e.containers = slices.SortedFunc(maps.Values(e.byID), func(x, y *container.InspectResponse) int {
		return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.ID, y.ID))
	})
	for _, c := range e.containers {
		e.addUnlistedObjects(c)
	}
	return e
}

// unlistedMembers returns the containers that are known only from the networks
// they run on.
func (e *engine) unlistedMembers(networks map[string]*network.Inspect) map[string]*container.InspectResponse {
	unlisted := map[string]*container.InspectResponse{}
	for name, n := range sorted(networks) {
		for id, endpoint := range n.Containers {
			if e.byID[id] != nil || id == "lb-"+name { // an overlay's own load balancer goes with it
				continue
			}
			if unlisted[id] == nil {
				unlisted[id] = &container.InspectResponse{
					ID: id, Name: "/" + cmp.Or(endpoint.Name, id),
					State:           &container.State{Status: container.StateRunning},
					Config:          &container.Config{},
					NetworkSettings: &container.NetworkSettings{Networks: map[string]*network.EndpointSettings{}},
				}
			}
			unlisted[id].NetworkSettings.Networks[name] = &network.EndpointSettings{NetworkID: n.ID}
		}
	}
	return unlisted
}

// addUnlistedObjects adds the networks and volumes that a container proves to
// exist. Their labels are not known, so they are used as they are.
func (e *engine) addUnlistedObjects(c *container.InspectResponse) {
	for name, endpoint := range endpoints(c) {
		if _, listed := e.networks[name]; !listed && endpoint != nil && (endpoint.EndpointID != "" || isHeldByName(name, endpoint)) {
			e.networks[name] = object{id: endpoint.NetworkID, name: name}
		}
	}
	for _, m := range c.Mounts {
		if _, listed := e.volumes[m.Name]; !listed && m.Type == mount.TypeVolume {
			e.volumes[m.Name] = object{id: m.Name, name: m.Name}
		}
	}
}

func containerName(c *container.InspectResponse) string { return strings.TrimPrefix(c.Name, "/") }

// hasOwnNetworking is false for a container in another's network namespace, on which
// Podman lists the owner's networks and ports.
func hasOwnNetworking(c *container.InspectResponse) bool {
	return c.NetworkSettings != nil && (c.HostConfig == nil || !c.HostConfig.NetworkMode.IsContainer())
}

func endpoints(c *container.InspectResponse) map[string]*network.EndpointSettings {
	if !hasOwnNetworking(c) {
		return nil
	}
	return c.NetworkSettings.Networks
}

// hasUnknownStatus reports whether the API does not define a container's status,
// such as Podman's "stopping".
func hasUnknownStatus(c *container.InspectResponse) bool {
	return container.ValidateContainerState(c.State.Status) != nil
}

// isLive reports whether a container occupies its networks and ports, or may.
func isLive(c *container.InspectResponse) bool {
	status := c.State.Status
	return status == container.StateRunning || status == container.StatePaused || status == container.StateRestarting || hasUnknownStatus(c)
}

// isHeldByName reports whether an engine gives a network's name for its id, as Podman does.
// Such an engine keeps the network for as long as the container exists, running or not.
func isHeldByName(name string, endpoint *network.EndpointSettings) bool {
	return endpoint != nil && endpoint.NetworkID == name
}

// isOn reports whether a container is attached to a network. Until it first
// starts, it knows its networks by name only.
func isOn(c *container.InspectResponse, n *object) bool {
	for name, endpoint := range endpoints(c) {
		if endpoint == nil || endpoint.NetworkID == "" || isHeldByName(name, endpoint) || n.presumed {
			if name == n.name || name == n.id {
				return true
			}
		} else if endpoint.NetworkID == n.id {
			return true
		}
	}
	return false
}
