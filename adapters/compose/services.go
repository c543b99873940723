package compose

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// A service is an enabled service that has containers. It is its resource's Data.
type service struct {
	key    desired.Key
	config types.ServiceConfig // as it is fingerprinted, but for references
	policy Policy
	wait   Wait
	image  resolvedImage
	labels types.Labels // those that all its containers share

	names    naming.Scheme
	needs    map[desired.Key]bool
	networks []*facility
	volumes  facilities
	inherits bool // a replacement takes over anonymous volumes
	starts   bool // its containers should run

	// fingerprint is that of its containers, unless it has references.
	fingerprint string
	hooks       json.RawMessage // as they count in a fingerprint
}

// nameOf returns the name of the replica with a number.
func (s *service) nameOf(number int) string { return s.names.Container(s.key.Name, number) }

func (t *translation) serviceKey(name string) desired.Key {
	if t.project.Services[name].Provider != nil {
		return desired.Key{Kind: KindProvider, Name: name}
	}
	return desired.Key{Kind: KindService, Name: name}
}

func (t *translation) addServices() {
	t.services = make(map[string]*service, len(t.project.Services))
	t.resources = slices.Grow(t.resources, len(t.project.Services))
	waits := t.waits()
	disabled := map[string]bool{} // those that an enabled service shares with
	for name, config := range sorted(t.project.Services) {
		if config.Provider != nil {
			t.addProvider(name, config)
			continue
		}
		t.addService(name, config, waits[name])
		for _, r := range references(&config) {
			if t.isDisabled(r.service) {
				disabled[r.service] = true
			}
		}
	}
	for name := range sorted(disabled) {
		t.resources = append(t.resources, desired.Resource{
			Key: t.serviceKey(name), Replicas: &desired.Replicas{}, Leave: &desired.Leave{Reason: t.serviceKey(name).String() + " is disabled"},
		})
	}
}

func (t *translation) isDisabled(name string) bool {
	_, disabled := t.project.DisabledServices[name]
	_, enabled := t.project.Services[name]
	return disabled && !enabled
}

func (t *translation) addProvider(name string, config types.ServiceConfig) {
	key := t.serviceKey(name)
	resource := desired.Resource{Key: key, Value: config, Needs: t.dependencies(key, &config), Mode: desired.Task}
	for network := range sorted(config.Networks) {
		resource.Needs = append(resource.Needs, desired.Need{On: t.networks.keyOf(KindNetwork, network)})
	}
	switch {
	case t.options.SkipProviders:
		resource.Leave = &desired.Leave{Reason: "providers are skipped"}
	case t.options.Command == Down:
		// What a provider has made cannot be observed, so it is always asked to remove it.
		resource.Mode = desired.Managed
		t.instances = append(t.instances, observe.Instance{Key: key})
	}
	for i := range resource.Needs {
		resource.Needs[i].Restart = false // there is nothing to stop
	}
	t.resources = append(t.resources, resource)
}

func (t *translation) addService(name string, config types.ServiceConfig, wait Wait) {
	s := &service{
		key: t.serviceKey(name), config: withAPISocket(config), policy: t.policyOf(name), wait: wait,
		names: t.names, needs: map[desired.Key]bool{}, volumes: t.volumes,
		inherits: !t.options.RenewAnonymousVolumes, starts: t.options.Command == Up,
	}
	t.services[name] = s
	switch s.policy {
	case Force:
		t.force = append(t.force, s.key)
	case Never:
		t.keep = append(t.keep, s.key)
	}
	t.resolveImages(s)
	s.labels = merged(config.Labels, config.CustomLabels, s.image.labels(), types.Labels{
		naming.LabelProject: t.project.Name, naming.LabelService: name, naming.LabelOneOff: "False", naming.LabelDependsOn: formatDependsOn(config.DependsOn),
		naming.LabelWorkingDir: t.project.WorkingDir, naming.LabelConfigFiles: strings.Join(t.project.ComposeFiles, ","),
	})
	var err error
	if s.hooks, err = hashedHooks(&config); err == nil {
		s.fingerprint, err = fingerprint(resolved(s.config, nil), s.hooks)
	}
	if err != nil {
		t.fail(s.key, fmt.Errorf("%w: %w", desired.ErrInvalidField, err))
	}

	resource := desired.Resource{
		Key: s.key, Value: s.config, Data: s,
		Needs:    slices.Concat(t.dependencies(s.key, &config), t.holdings(s), t.sharedPauses(&config)),
		Replicas: &desired.Replicas{Count: config.GetScale()},
	}
	if rollout, rolled := t.options.Rollouts[name]; rolled {
		resource.Replicas.Rollout = &rollout
	}
	var ports []string
	if s.starts {
		ports = t.addresses.claims(publishedBy(&config))
	}
	resource.Replicas.Claims = func(number int) []string { return append(slices.Clip(ports), nameClaim(s.nameOf(number))) }
	switch count := resource.Replicas.Count; {
	case config.ContainerName == "":
	case count > 1:
		t.fail(s.key, fmt.Errorf("%w: the service's %d containers cannot all be called %q; remove container_name, or scale the service to 1",
			ErrNamedReplicas, count, config.ContainerName))
	default:
		resource.Claims = []string{nameClaim(config.ContainerName)} // so that two services cannot declare it
	}
	t.resources = append(t.resources, resource)
}

func (t *translation) policyOf(name string) Policy {
	if len(t.options.Services) == 0 || slices.Contains(t.options.Services, name) {
		return t.options.Recreate
	}
	return t.options.RecreateDependencies
}

// dependencies returns the needs that depends_on stands for.
func (t *translation) dependencies(key desired.Key, config *types.ServiceConfig) (needs []desired.Need) {
	for name, d := range sorted(config.DependsOn) {
		on := t.serviceKey(name)
		switch {
		case !t.isDisabled(name):
			needs = append(needs, desired.Need{On: on, Ready: t.awaits(d), Optional: !d.Required, Restart: d.Restart})
		case d.Required:
			remedy := "enable " + name
			if profiles := t.project.DisabledServices[name].Profiles; len(profiles) > 0 {
				remedy = fmt.Sprintf("enable one of the profiles %q", profiles)
			}
			t.fail(key, fmt.Errorf("%w: %s depends on %v; %s, or set required: false", ErrDisabledDependency, key.Name, on, remedy), on)
		}
	}
	return needs
}

// holdings returns the needs for what a service's containers hold.
func (t *translation) holdings(s *service) (needs []desired.Need) {
	for key := range sorted(s.config.Networks) {
		needs = append(needs, desired.Need{On: t.networks.keyOf(KindNetwork, key), Link: desired.Attached, Restart: true})
		if f := t.networks.byKey[key]; f != nil {
			s.networks = append(s.networks, f)
		}
	}
	for _, v := range s.config.Volumes {
		if v.Type == types.VolumeTypeVolume && v.Source != "" {
			needs = append(needs, desired.Need{On: t.volumes.keyOf(KindVolume, v.Source), Link: desired.Bound})
		}
	}
	for _, r := range references(&s.config) {
		on := t.serviceKey(r.service)
		if on.Kind == KindProvider {
			t.fail(s.key, fmt.Errorf("%w: the service's %s names %v, which has no container", desired.ErrInvalidField, r.attribute, on), on)
		}
		needs = append(needs, desired.Need{On: on, Link: desired.Bound})
	}
	for _, n := range needs {
		s.needs[n.On] = true
	}
	return needs
}

// sharedPauses has a service stop whenever one whose namespaces it shares does,
// as that gets new ones when it starts again.
func (t *translation) sharedPauses(config *types.ServiceConfig) (needs []desired.Need) {
	var seen []string
	for queue := references(config); len(queue) > 0; queue = queue[1:] {
		owner, enabled := t.project.Services[queue[0].service]
		if !enabled || queue[0].attribute == volumesFrom || slices.Contains(seen, queue[0].service) {
			continue
		}
		seen, queue = append(seen, queue[0].service), append(queue, references(&owner)...)
		for key := range sorted(owner.Networks) {
			needs = append(needs, desired.Need{On: t.networks.keyOf(KindNetwork, key), Restart: true, Optional: true})
		}
		for name, d := range sorted(owner.DependsOn) {
			if d.Restart {
				needs = append(needs, desired.Need{On: t.serviceKey(name), Restart: true, Optional: true})
			}
		}
	}
	return needs
}

// withAPISocket spells out use_api_socket, as Compose does before it
// fingerprints a service.
func withAPISocket(config types.ServiceConfig) types.ServiceConfig {
	if !config.UseAPISocket {
		return config
	}
	const socket, credentials = "/var/run/docker.sock", "/run/secrets/docker"
	config.Volumes = append(slices.Clip(config.Volumes), types.ServiceVolumeConfig{Type: types.VolumeTypeBind, Source: socket, Target: socket})
	config.Configs = append(slices.Clip(config.Configs), types.ServiceConfigObjConfig{Source: "#apisocket", Target: credentials + "/config.json"})
	environment := types.MappingWithEquals{"DOCKER_CONFIG": new(credentials)}
	maps.Copy(environment, config.Environment)
	config.Environment = environment
	return config
}
