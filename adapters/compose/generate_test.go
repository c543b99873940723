package compose_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
)

// A generator draws a project, brings it up, and then changes the project, the
// engine and the options.
type generator struct {
	*rand.Rand
	*scenario
	names  []string // of the services, each after what it may depend on
	serial int
}

func generate(seed uint64) *scenario {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), scenario: &scenario{ImageDigests: map[string]string{}}}
	g.Options.Recreate, g.Options.RecreateDependencies = "diverged", "diverged"
	g.Options.Inherit, g.Options.RemoveOrphans, g.Options.SkipProviders = !g.oneIn(5), g.oneIn(2), g.oneIn(5)
	g.Desired = &document{&types.Project{
		Name: "shop", Services: types.Services{},
		Networks: types.Networks{"back": {Name: "shop_back"}, "front": {Name: "shop_front"}, "edge": {Name: "edge", External: true}},
		Volumes:  types.Volumes{"data": {Name: "shop_data"}, "logs": {Name: "shop_logs"}, "certs": {Name: "certs", External: true}},
	}}
	for range 1 + g.IntN(6) {
		g.addService()
	}
	g.bringUp()
	g.Previous, g.Desired = g.Desired, &document{g.Desired.WithServicesDisabled()} // a deep copy

	var drawn []string
	for range 1 + g.IntN(5) {
		name := pick(g, slices.Sorted(maps.Keys(changes)))
		changes[name](g)
		drawn = append(drawn, name)
	}
	g.Options.Services = slices.DeleteFunc(g.Options.Services, func(name string) bool { return !slices.Contains(g.names, name) })
	g.Name = fmt.Sprintf("%d-%s", seed, strings.Join(drawn, "+"))
	return g.scenario
}

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func pick[T any](g *generator, list []T) T { return list[g.IntN(len(list))] }

func (g *generator) next() int {
	g.serial++
	return g.serial
}

func (g *generator) addService() {
	s := types.ServiceConfig{Name: fmt.Sprintf("%c%d", 'a'+g.IntN(26), g.next())}
	s.DependsOn = types.DependsOnConfig{}
	for _, name := range g.names {
		if g.oneIn(3) {
			condition := pick(g, []string{types.ServiceConditionStarted, types.ServiceConditionHealthy})
			if isJob(name) {
				condition = types.ServiceConditionCompletedSuccessfully
			}
			s.DependsOn[name] = types.ServiceDependency{Condition: condition, Restart: g.oneIn(3), Required: !g.oneIn(4)}
		}
	}
	if g.oneIn(12) {
		s.Provider = &types.ServiceProviderConfig{Type: "cloud"}
	} else {
		g.furnish(&s)
	}
	g.Desired.Services[s.Name], g.names = s, append(g.names, s.Name)
}

// isJob picks the services that dependents wait to complete.
func isJob(name string) bool { return name < "d" }

func (g *generator) furnish(s *types.ServiceConfig) {
	s.Image, g.ImageDigests[s.Name] = s.Name+":1", "digest-"+s.Name
	share := func(restart bool) string {
		parent := pick(g, g.names)
		if g.Desired.Services[parent].Provider != nil || restart && isJob(parent) {
			return ""
		}
		if _, declared := s.DependsOn[parent]; !declared {
			s.DependsOn[parent] = types.ServiceDependency{Condition: types.ServiceConditionStarted, Restart: restart, Required: true}
		}
		return parent
	}
	for _, mode := range []*string{&s.NetworkMode, &s.Ipc, &s.Pid} {
		if len(g.names) > 0 && g.oneIn(9) {
			if parent := share(true); parent != "" {
				*mode = "service:" + parent
			}
		}
	}
	if len(g.names) > 0 && g.oneIn(5) {
		if parent := share(false); parent != "" {
			s.VolumesFrom = []string{parent + pick(g, []string{"", ":ro"})}
		}
	}
	if s.NetworkMode == "" {
		s.Networks = map[string]*types.ServiceNetworkConfig{pick(g, g.Desired.NetworkNames()): nil, pick(g, g.Desired.NetworkNames()): nil}
	}
	for _, key := range append(g.Desired.VolumeNames(), "") {
		if g.oneIn(4) {
			s.Volumes = append(s.Volumes, volumeMount(key))
		}
	}
	switch g.IntN(8) {
	case 0:
		s.ContainerName = "the-" + s.Name
	case 1, 2:
		if !isJob(s.Name) { // whose end would free the port for work that was held
			s.Ports = []types.ServicePortConfig{{Target: 80, Published: strconv.Itoa(8000 + g.next()), Protocol: "tcp"}}
		}
	case 3, 4, 5:
		s.Scale = new(2 + g.IntN(2))
	}
}

func volumeMount(key string) types.ServiceVolumeConfig {
	return types.ServiceVolumeConfig{Type: types.VolumeTypeVolume, Source: key, Target: "/mnt/" + key}
}

func (g *generator) bringUp() {
	seen := func(key, name string, external types.External) *seenFacility {
		if external {
			return &seenFacility{ID: "id-" + name, Name: name, Config: "unlabelled"}
		}
		return &seenFacility{ID: "id-" + name, Name: name, Key: key, Config: "previous"}
	}
	for _, key := range g.Desired.NetworkNames() {
		g.Observed.Networks = append(g.Observed.Networks, seen(key, g.Desired.Networks[key].Name, g.Desired.Networks[key].External))
	}
	for _, key := range g.Desired.VolumeNames() {
		g.Observed.Volumes = append(g.Observed.Volumes, seen(key, g.Desired.Volumes[key].Name, g.Desired.Volumes[key].External))
	}
	for _, name := range g.names {
		s, number := g.Desired.Services[name], pick(g, []int{0, 0, 0, 0, 0, 0, 1, 8})
		for i := 0; s.Provider == nil && i < s.GetScale(); i++ {
			number += pick(g, []int{1, 1, 1, 2})
			g.addContainer("previous", name, number)
		}
	}
}

// addContainer adds a running container, or returns nil if what it needs is not there.
func (g *generator) addContainer(config, name string, number int) *seenContainer {
	project := g.madeFrom(config)
	s, declared := project.Services[name]
	c := &seenContainer{
		ID: fmt.Sprintf("%c%02d", 'a'+g.IntN(6), g.next()), Name: usualName(project, name, number), Service: name, Number: number,
		State: container.StateRunning, Config: config, ImageDigest: g.ImageDigests[name],
		Networks: map[string]string{}, Refs: map[string]string{},
	}
	possible := declared && s.Provider == nil
	for key := range s.Networks {
		n := named(g.Observed.Networks, project.Networks[key].Name)
		if possible = possible && n != nil; possible {
			c.Networks[n.Name] = n.ID
		}
	}
	for _, v := range s.Volumes {
		if v.Source != "" {
			c.Mounts = append(c.Mounts, project.Volumes[v.Source].Name)
			possible = possible && named(g.Observed.Volumes, project.Volumes[v.Source].Name) != nil
		}
	}
	for _, parent := range sharesWith(s) {
		replicas := g.containers(func(c *seenContainer) bool { return c.Service == parent && !c.OneOff })
		if possible = possible && len(replicas) > 0; possible {
			first := slices.MinFunc(replicas, func(x, y *seenContainer) int { return strings.Compare(x.Name, y.Name) })
			if c.Refs[parent] = first.ID; len(s.VolumesFrom) > 0 && strings.TrimSuffix(s.VolumesFrom[0], ":ro") == parent {
				c.Mounts = append(c.Mounts, first.Mounts...)
			}
		}
	}
	if !possible {
		return nil
	}
	g.Observed.Containers = slices.Insert(g.Observed.Containers, 0, c)
	return c
}

func named(list []*seenFacility, name string) *seenFacility {
	if i := slices.IndexFunc(list, func(f *seenFacility) bool { return f.Name == name }); i >= 0 {
		return list[i]
	}
	return nil
}

func (g *generator) containers(test func(*seenContainer) bool) []*seenContainer {
	return slices.DeleteFunc(slices.Clone(g.Observed.Containers), func(c *seenContainer) bool { return !test(c) })
}

// onService makes a change to a service that has containers.
func onService(change func(*generator, *types.ServiceConfig)) func(*generator) {
	return func(g *generator) {
		if s := g.Desired.Services[pick(g, g.names)]; s.Provider == nil {
			change(g, &s)
			g.Desired.Services[s.Name] = s
		}
	}
}

func onContainer(change func(*generator, *seenContainer)) func(*generator) {
	return func(g *generator) {
		if replicas := g.containers(func(c *seenContainer) bool { return !c.OneOff }); len(replicas) > 0 {
			change(g, pick(g, replicas))
		}
	}
}

func onNetwork(change func(*generator, string, *types.NetworkConfig)) func(*generator) {
	return func(g *generator) {
		key := pick(g, []string{"back", "front"})
		n := g.Desired.Networks[key]
		change(g, key, &n)
		g.Desired.Networks[key] = n
	}
}

func onVolume(change func(*generator, string, *types.VolumeConfig)) func(*generator) {
	return func(g *generator) {
		key := pick(g, []string{"data", "logs"})
		v := g.Desired.Volumes[key]
		change(g, key, &v)
		g.Desired.Volumes[key] = v
	}
}

var changes = map[string]func(*generator){
	"add-service":  (*generator).addService,
	"drop-service": func(g *generator) { g.dropService() },
	"disable": func(g *generator) {
		if name := g.dropService(); name != "" {
			g.Disabled = append(g.Disabled, name)
		}
	},
	"env":    onService(func(_ *generator, s *types.ServiceConfig) { s.Environment = types.MappingWithEquals{"REV": new("2")} }),
	"digest": onService(func(g *generator, s *types.ServiceConfig) { g.ImageDigests[s.Name] += "-new" }),
	"scale-up": onService(func(g *generator, s *types.ServiceConfig) {
		if s.ContainerName == "" {
			s.SetScale(s.GetScale() + 1 + g.IntN(2))
		}
	}),
	"scale-down": onService(func(_ *generator, s *types.ServiceConfig) { s.SetScale(max(s.GetScale()-1, 0)) }),
	"net-join": onService(func(g *generator, s *types.ServiceConfig) {
		if s.Networks != nil {
			s.Networks[pick(g, g.Desired.NetworkNames())] = nil
		}
	}),
	"net-leave": onService(func(g *generator, s *types.ServiceConfig) {
		if len(s.Networks) > 1 {
			delete(s.Networks, pick(g, slices.Sorted(maps.Keys(s.Networks))))
		}
	}),
	"vol-join": onService(func(g *generator, s *types.ServiceConfig) {
		s.Volumes = []types.ServiceVolumeConfig{volumeMount(pick(g, g.Desired.VolumeNames()))}
	}),
	"vol-leave": onService(func(_ *generator, s *types.ServiceConfig) { s.Volumes, s.VolumesFrom = nil, nil }),
	"unshare":   onService(func(_ *generator, s *types.ServiceConfig) { s.Ipc, s.Pid = "", "" }),
	"take-claims": onService(func(g *generator, s *types.ServiceConfig) {
		rival := g.Previous.Services[pick(g, g.Previous.ServiceNames())]
		if now, enabled := g.Desired.Services[rival.Name]; enabled {
			rival = now
			now.Ports, now.ContainerName = s.Ports, s.ContainerName
			if now.Provider != nil || now.GetScale() > 1 || s.GetScale() > 1 {
				return
			}
			g.Desired.Services[now.Name] = now
		} else if s.GetScale() > 1 || slices.ContainsFunc(g.names, func(name string) bool { return g.Desired.Services[name].ContainerName == "the-"+rival.Name }) {
			return
		}
		s.Ports, s.ContainerName = rival.Ports, rival.ContainerName
	}),

	"net-opts": onNetwork(func(_ *generator, _ string, n *types.NetworkConfig) { n.DriverOpts = types.Options{"mtu": "1400"} }),
	"net-name": onNetwork(func(g *generator, key string, n *types.NetworkConfig) {
		if n.Name = key + "_v2"; g.oneIn(4) && named(g.Observed.Networks, n.Name) == nil {
			g.Observed.Networks = append(g.Observed.Networks, &seenFacility{ID: "id-" + n.Name, Name: n.Name, Key: key, Config: "desired"})
		}
	}),
	"vol-opts": onVolume(func(g *generator, key string, v *types.VolumeConfig) {
		if v.DriverOpts = (types.Options{"size": "2g"}); !g.oneIn(4) {
			g.Options.ConfirmVolumes = append(g.Options.ConfirmVolumes, key)
		}
	}),
	"vol-name": onVolume(func(_ *generator, key string, v *types.VolumeConfig) { v.Name = key + "_v2" }),
	"unlabelled": func(g *generator) {
		f := pick(g, slices.Concat(g.Observed.Networks, g.Observed.Volumes))
		if f.Config = "unlabelled"; g.oneIn(2) {
			f.Key = ""
		}
	},
	"external-replaced": func(g *generator) {
		if edge := named(g.Observed.Networks, "edge"); edge != nil {
			edge.ID += "-again"
		}
	},
	"pruned": func(g *generator) {
		network, volume := pick(g, []string{"shop_back", "shop_front", "edge"}), pick(g, []string{"shop_data", "shop_logs"})
		for _, c := range g.containers(func(c *seenContainer) bool { return c.Networks[network] != "" }) {
			c.State = container.StateExited
		}
		g.Observed.Networks = slices.DeleteFunc(g.Observed.Networks, func(f *seenFacility) bool { return f.Name == network })
		g.Observed.Containers = g.containers(func(c *seenContainer) bool { return !slices.Contains(c.Mounts, volume) })
		g.Observed.Volumes = slices.DeleteFunc(g.Observed.Volumes, func(f *seenFacility) bool { return f.Name == volume })
	},

	"state": onContainer(func(g *generator, c *seenContainer) {
		c.State = pick(g, []container.ContainerState{"created", "exited", "exited", "restarting", "paused", "dead", "removing"})
	}),
	"stop-all": func(g *generator) {
		for _, c := range g.Observed.Containers {
			c.State = container.StateExited
		}
	},
	"lost": onContainer(func(g *generator, lost *seenContainer) {
		g.Observed.Containers = g.containers(func(c *seenContainer) bool { return c != lost })
	}),
	"detached": onContainer(func(_ *generator, c *seenContainer) { clear(c.Networks) }),
	"one-off": onContainer(func(g *generator, like *seenContainer) {
		if c := g.addContainer("previous", like.Service, 0); c != nil {
			c.OneOff, c.Name, c.State = true, "shop-"+c.Service+"-run-"+c.ID, pick(g, []container.ContainerState{"running", "exited", "dead", "created"})
		}
	}),
	"crash": onContainer((*generator).interrupt),

	"force": func(g *generator) { g.setPolicies("force", pick(g, []string{"diverged", "force", "never"})) },
	"never": func(g *generator) { g.setPolicies("never", pick(g, []string{"never", "never", "diverged"})) },
}

func (g *generator) setPolicies(targeted, others string) {
	if g.Options.Recreate, g.Options.RecreateDependencies = targeted, others; g.oneIn(2) {
		g.Options.Services = []string{pick(g, g.names)}
	}
}

// dropService takes out a service that nothing shares with, and returns its name.
func (g *generator) dropService() string {
	name := pick(g, g.names)
	if len(g.names) == 1 || slices.ContainsFunc(g.names, func(other string) bool { return slices.Contains(sharesWith(g.Desired.Services[other]), name) }) {
		return ""
	}
	delete(g.Desired.Services, name)
	g.names = slices.DeleteFunc(g.names, func(other string) bool { return other == name })
	for _, s := range g.Desired.Services {
		if s.DependsOn[name].Required {
			delete(s.DependsOn, name)
		}
	}
	g.Observed.Containers = g.containers(func(c *seenContainer) bool { return c.Service != name || c.Config == "previous" })
	return name
}

// interrupt leaves a replacement unfinished, at any of its steps.
func (g *generator) interrupt(old *seenContainer) {
	if len(g.containers(func(c *seenContainer) bool { return c.Service == old.Service && strings.Contains(c.Name, "_") })) > 0 {
		return
	}
	c := g.addContainer(pick(g, []string{"desired", "desired", "previous"}), old.Service, old.Number)
	if c == nil {
		return
	}
	c.Name, c.State = old.ID+"_"+c.Name, container.StateCreated
	switch g.IntN(3) {
	case 0:
		old.State = container.StateExited
	case 1:
		g.Observed.Containers = g.containers(func(c *seenContainer) bool { return c != old })
	}
}
