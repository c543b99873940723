package compose_test

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/image"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/volume"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/plan"
)

const label = "com.docker.compose."

// A model is an engine in memory. It knows what an engine refuses, and nothing
// of how plans are made.
type model struct {
	containers map[string]*box     // by id
	networks   map[string]facility // by name
	volumes    map[string]facility
	images     []image.InspectResponse
	providers  []string // those that were run
	serial     int
	podman     bool // it removes no container whose namespace is shared, and lists an owner's networks on the sharer
}

type facility struct {
	id     string
	labels map[string]string
}

// A box is a container.
type box struct {
	id, name, image string
	status          container.ContainerState
	exitCode        int
	healthy         bool
	started         int                 // the engine's serial at its last start, if that is known
	service         types.ServiceConfig // with references resolved
	labels          map[string]string
	networks        map[string]string // name to id, which is empty until it starts
	mounts          []container.MountPoint
}

func newModel() *model {
	return &model{containers: map[string]*box{}, networks: map[string]facility{}, volumes: map[string]facility{}}
}

func (m *model) clone() *model {
	c := &model{containers: map[string]*box{}, networks: maps.Clone(m.networks), volumes: maps.Clone(m.volumes), images: m.images, serial: m.serial, podman: m.podman}
	for id, b := range m.containers {
		c.containers[id] = new(*b)
		c.containers[id].networks = maps.Clone(b.networks)
	}
	return c
}

func (m *model) newID() string {
	m.serial++
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strconv.Itoa(m.serial))))
}

func (b *box) live() bool {
	return b.status == container.StateRunning || b.status == container.StatePaused || b.status == container.StateRestarting
}

func (b *box) mountsVolume(name string) bool {
	return slices.ContainsFunc(b.mounts, func(p container.MountPoint) bool { return p.Name == name })
}

// replicaOf returns its service, or "" for a one-off.
func (b *box) replicaOf() string {
	if b.labels[label+"oneoff"] == "True" {
		return ""
	}
	return b.labels[label+"service"]
}

func (b *box) state() *container.State {
	state := &container.State{Status: b.status, ExitCode: b.exitCode}
	if b.started > 0 {
		state.StartedAt = time.Unix(int64(b.started), 0).UTC().Format(time.RFC3339Nano)
	}
	if b.healthy {
		state.Health = &container.Health{Status: container.Healthy}
	}
	return state
}

// all returns the containers that pass a test, by name.
func (m *model) all(test func(*box) bool) []*box {
	found := slices.DeleteFunc(slices.Collect(maps.Values(m.containers)), func(b *box) bool { return !test(b) })
	slices.SortFunc(found, func(x, y *box) int { return cmp.Compare(x.name, y.name) })
	return found
}

func (m *model) replicas(service string) []*box {
	return m.all(func(b *box) bool { return b.replicaOf() == service })
}

// inspect lists everything, in no order.
func (m *model) inspect() compose.State {
	state := compose.State{Images: m.images}
	for _, b := range m.containers {
		state.Containers = append(state.Containers, m.inspectContainer(b))
	}
	for name, n := range m.networks {
		state.Networks = append(state.Networks, network.Inspect{Network: network.Network{ID: n.id, Name: name, Labels: n.labels}})
	}
	for name, v := range m.volumes {
		state.Volumes = append(state.Volumes, volume.Volume{Name: name, Labels: v.labels})
	}
	return state
}

func (m *model) inspectContainer(b *box) container.InspectResponse {
	s := &b.service
	c := container.InspectResponse{
		ID: b.id, Name: "/" + b.name, Image: b.image, State: b.state(), Mounts: b.mounts,
		Config: &container.Config{Image: s.Image, Labels: b.labels, Cmd: s.Command, Env: s.Environment.ToMapping().Values()},
		HostConfig: &container.HostConfig{
			NetworkMode: container.NetworkMode(s.NetworkMode), IpcMode: container.IpcMode(s.Ipc), PidMode: container.PidMode(s.Pid),
			VolumesFrom: s.VolumesFrom, PortBindings: network.PortMap{},
		},
		NetworkSettings: &container.NetworkSettings{Networks: map[string]*network.EndpointSettings{}},
	}
	for _, p := range s.Ports {
		target := network.MustParsePort(fmt.Sprintf("%d/%s", p.Target, cmp.Or(p.Protocol, "tcp")))
		address, _ := netip.ParseAddr(p.HostIP)
		c.HostConfig.PortBindings[target] = append(c.HostConfig.PortBindings[target], network.PortBinding{HostIP: address, HostPort: p.Published})
	}
	for name, id := range b.networks {
		endpoint := &network.EndpointSettings{NetworkID: id}
		if b.live() && m.networks[name].id == id {
			endpoint.EndpointID = b.id + id
		}
		c.NetworkSettings.Networks[name] = endpoint
	}
	if m.podman {
		c.HostConfig.Runtime = "oci"
		if owner := m.containers[strings.TrimPrefix(s.NetworkMode, "container:")]; owner != nil {
			theirs := m.inspectContainer(owner)
			c.NetworkSettings = &container.NetworkSettings{Networks: theirs.NetworkSettings.Networks, Ports: theirs.HostConfig.PortBindings}
		}
	}
	return c
}

var errRefused = errors.New("refused")

func refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errRefused, fmt.Sprintf(format, args...))
}

// do carries out an operation, as a caller with a real engine would.
func (m *model) do(project *types.Project, op plan.Operation) (plan.Done, error) {
	switch op.Key.Kind {
	case compose.KindProvider:
		m.providers = append(m.providers, op.Key.Name)
		return plan.Done{}, nil
	case compose.KindNetwork:
		return m.doNetwork(op)
	case compose.KindVolume:
		return m.doVolume(op)
	}
	if op.Action == plan.Create {
		return m.create(project, op)
	}
	b := m.containers[op.InstanceID]
	if b == nil {
		return plan.Done{}, refuse("no such container")
	}
	return plan.Done{}, m.doContainer(b, op)
}

func (m *model) networkName(id string) string {
	for name, n := range m.networks {
		if n.id == id {
			return name
		}
	}
	return ""
}

func (m *model) doNetwork(op plan.Operation) (plan.Done, error) {
	if op.Action == plan.Create {
		config := op.Value.(types.NetworkConfig)
		if _, taken := m.networks[config.Name]; taken {
			return plan.Done{}, refuse("its name is in use")
		}
		m.networks[config.Name] = facility{m.newID(), config.CustomLabels}
		return plan.Done{ID: m.networks[config.Name].id}, nil
	}
	name := m.networkName(op.InstanceID)
	if op.Action != plan.Delete || name == "" {
		return plan.Done{}, refuse("no such network, or no such call")
	}
	if members := m.all(func(b *box) bool { return b.live() && b.networks[name] == op.InstanceID }); len(members) > 0 {
		return plan.Done{}, refuse("%s is on it", members[0].name)
	}
	delete(m.networks, name)
	return plan.Done{}, nil
}

func (m *model) doVolume(op plan.Operation) (plan.Done, error) {
	if op.Action == plan.Create {
		config := op.Value.(types.VolumeConfig)
		if _, taken := m.volumes[config.Name]; taken {
			return plan.Done{}, refuse("its name is in use")
		}
		m.volumes[config.Name] = facility{m.newID(), config.CustomLabels}
		return plan.Done{ID: config.Name}, nil
	}
	if _, exists := m.volumes[op.InstanceID]; op.Action != plan.Delete || !exists {
		return plan.Done{}, refuse("no such volume, or no such call")
	}
	if holders := m.all(func(b *box) bool { return b.mountsVolume(op.InstanceID) }); len(holders) > 0 {
		return plan.Done{}, refuse("%s mounts it", holders[0].name)
	}
	delete(m.volumes, op.InstanceID)
	return plan.Done{}, nil
}

func (m *model) checkName(name string) error {
	if len(m.all(func(b *box) bool { return b.name == name })) > 0 {
		return refuse("the name %s is in use", name)
	}
	return nil
}

func (m *model) create(project *types.Project, op plan.Operation) (plan.Done, error) {
	c, err := compose.ContainerOf(op)
	if err = cmp.Or(err, m.checkName(c.Name)); err != nil {
		return plan.Done{}, err
	}
	b := &box{
		id: m.newID(), name: c.Name, image: c.Labels[label+"image"], status: container.StateCreated,
		service: c.Service, labels: c.Labels, networks: map[string]string{}, mounts: slices.Clone(c.Inherited),
	}
	for key := range c.Service.Networks {
		name := project.Networks[key].Name
		if _, exists := m.networks[name]; !exists {
			return plan.Done{}, refuse("no such network: %s", name)
		}
		b.networks[name] = ""
	}
	for _, v := range c.Service.Volumes {
		if v.Type == types.VolumeTypeVolume && v.Source != "" {
			b.mounts = append(b.mounts, container.MountPoint{Type: mount.TypeVolume, Name: project.Volumes[v.Source].Name, Destination: v.Target})
		}
	}
	m.addAnonymousVolumes(b)
	for _, p := range b.mounts {
		if _, exists := m.volumes[p.Name]; !exists {
			return plan.Done{}, refuse("no such volume: %s", p.Name)
		}
	}
	declared := project.Services[op.Key.Name]
	for i, id := range c.Service.VolumesFrom {
		if source := m.containers[id]; source != nil {
			b.mounts = append(b.mounts, slices.DeleteFunc(slices.Clone(source.mounts), func(p container.MountPoint) bool { return b.mountAt(p.Destination) != "" })...)
		} else if !strings.HasPrefix(declared.VolumesFrom[i], "container:") {
			return plan.Done{}, refuse("no such container to take volumes from: %s", id)
		}
	}
	if i := slices.IndexFunc(b.owners(), func(id string) bool { return m.containers[id] == nil }); i >= 0 {
		return plan.Done{}, refuse("no such container to share a namespace with: %s", b.owners()[i])
	}
	m.containers[b.id] = b
	return plan.Done{ID: b.id}, nil
}

func (b *box) mountAt(path string) string {
	for _, p := range b.mounts {
		if p.Destination == path {
			return p.Name
		}
	}
	return ""
}

func (m *model) addAnonymousVolumes(b *box) {
	for _, v := range b.service.Volumes {
		if v.Type == types.VolumeTypeVolume && v.Source == "" && b.mountAt(v.Target) == "" {
			name := m.newID()
			m.volumes[name] = facility{id: name}
			b.mounts = append(b.mounts, container.MountPoint{Type: mount.TypeVolume, Name: name, Destination: v.Target})
		}
	}
}

// owners returns the ids of the model's containers whose namespaces it shares.
func (b *box) owners() (ids []string) {
	for _, mode := range []string{b.service.NetworkMode, b.service.Ipc, b.service.Pid} {
		if id, ok := strings.CutPrefix(mode, "container:"); ok && len(id) == 2*sha256.Size {
			ids = append(ids, id)
		}
	}
	return ids
}

func (m *model) doContainer(b *box, op plan.Operation) error {
	switch op.Action {
	case plan.Start:
		return m.start(b)
	case plan.Stop:
		if !b.live() {
			return refuse("it is stopped twice")
		}
		b.status, b.exitCode, b.healthy = container.StateExited, 143, false
	case plan.Restart:
		b.status, b.healthy = container.StateExited, false
		return m.start(b)
	case plan.Update:
		if b.status == container.StatePaused {
			b.status = container.StateRunning
		}
	case plan.Delete:
		if b.live() || b.status == container.StateRemoving {
			return refuse("it is %s", b.status)
		}
		if m.podman && len(m.all(func(other *box) bool { return slices.Contains(other.owners(), b.id) })) > 0 {
			return refuse("its namespace is shared")
		}
		delete(m.containers, b.id)
	case plan.Rename:
		c, err := compose.ContainerOf(op)
		if err = cmp.Or(err, m.checkName(c.Name)); err != nil {
			return err
		}
		b.name = c.Name
	case plan.Attach, plan.Detach:
		return m.rewire(b, op)
	case plan.Await:
		return m.await(b, op)
	default:
		return refuse("no such call")
	}
	return nil
}

func (m *model) start(b *box) error {
	if b.status != container.StateCreated && b.status != container.StateExited {
		return refuse("it is %s", b.status)
	}
	for _, id := range b.owners() { // an owner that ended by itself is not the plan's fault
		if owner := m.containers[id]; owner == nil || !owner.live() && (owner.status != container.StateExited || owner.exitCode != 0) {
			return refuse("the owner of its namespace is not running")
		}
	}
	if rivals := m.all(func(other *box) bool { return other.live() && portsClash(b.service, other.service) }); len(rivals) > 0 {
		return refuse("%s has its port", rivals[0].name)
	}
	for name, id := range b.networks {
		n, exists := m.networks[name]
		if !exists || id != "" && id != n.id {
			return refuse("its network %s is gone", name)
		}
		b.networks[name] = n.id
	}
	m.serial++
	b.status, b.started = container.StateRunning, m.serial
	return nil
}

func portsClash(x, y types.ServiceConfig) bool {
	if x.NetworkMode == network.NetworkHost || y.NetworkMode == network.NetworkHost {
		return false // the engine discards their ports
	}
	for _, p := range x.Ports {
		for _, q := range y.Ports {
			number, _ := strconv.Atoi(p.Published) // from a range, or none, the engine picks a free one
			if number > 0 && p.Published == q.Published && cmp.Or(p.Protocol, "tcp") == cmp.Or(q.Protocol, "tcp") &&
				(covers(p.HostIP, q.HostIP) || covers(q.HostIP, p.HostIP)) {
				return true
			}
		}
	}
	return false
}

func covers(address, other string) bool {
	isSix := strings.Contains(other, ":")
	return address == other || address == "" || address == "0.0.0.0" && !isSix || address == "::" && isSix
}

func (m *model) rewire(b *box, op plan.Operation) error {
	name := m.networkName(op.Peer.InstanceID)
	id, listed := b.networks[name]
	attached := listed && (id == "" || id == op.Peer.InstanceID)
	switch {
	case name == "":
		return refuse("no such network")
	case b.status == container.StateDead || b.status == container.StateRemoving:
		return refuse("it is %s", b.status)
	case attached == (op.Action == plan.Attach):
		return refuse("it is attached already, or not at all")
	case attached:
		delete(b.networks, name)
	default:
		b.networks[name] = op.Peer.InstanceID
	}
	return nil
}

// await lets time pass, in which whatever runs does as is hoped.
func (m *model) await(b *box, op plan.Operation) error {
	wait := compose.WaitOf(op)
	switch {
	case op.Until == plan.UntilGone && b.status == container.StateRemoving:
		delete(m.containers, b.id)
		return nil
	case b.status != container.StateRunning && b.status != container.StateRestarting:
	case wait.Condition == types.ServiceConditionHealthy:
		b.status, b.healthy = container.StateRunning, true
	case wait.Condition == types.ServiceConditionCompletedSuccessfully:
		b.status, b.exitCode = container.StateExited, 0
	}
	if !wait.MetBy(b.state()) {
		return refuse("it is %s, so the wait would never end", b.status)
	}
	return nil
}
