package compose

import (
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"

	"github.com/reconplan/reconplan/observe"
)

const volumesFrom = "volumes_from"

// A reference is an attribute that shares a namespace or volumes with another service.
type reference struct {
	attribute, service string
}

// namespaces are the attributes that may say "service:x", and where an engine
// reports what became of that.
var namespaces = []struct {
	attribute string
	declared  func(*types.ServiceConfig) *string
	observed  func(*container.HostConfig) string
}{
	{"network_mode", func(s *types.ServiceConfig) *string { return &s.NetworkMode }, func(h *container.HostConfig) string { return string(h.NetworkMode) }},
	{"ipc", func(s *types.ServiceConfig) *string { return &s.Ipc }, func(h *container.HostConfig) string { return string(h.IpcMode) }},
	{"pid", func(s *types.ServiceConfig) *string { return &s.Pid }, func(h *container.HostConfig) string { return string(h.PidMode) }},
}

func references(config *types.ServiceConfig) (found []reference) {
	for _, n := range namespaces {
		if name, ok := strings.CutPrefix(*n.declared(config), types.ServicePrefix); ok {
			found = append(found, reference{n.attribute, name})
		}
	}
	for _, entry := range config.VolumesFrom {
		if name, isService := volumeSource(entry); isService {
			found = append(found, reference{volumesFrom, name})
		}
	}
	return found
}

// volumeSource reads an entry of volumes_from, and drops its mode as Compose does.
func volumeSource(entry string) (name string, isService bool) {
	entry, isContainer := strings.CutPrefix(entry, types.ContainerPrefix)
	name, _, _ = strings.Cut(entry, ":")
	return name, !isContainer
}

// resolved returns config with the ids of the linked containers in place of
// the services that it names.
func resolved(config types.ServiceConfig, links []observe.Link) types.ServiceConfig {
	idOf := func(service string) string {
		for _, link := range links {
			if link.On.Kind == KindService && link.On.Name == service {
				return link.ID
			}
		}
		return ""
	}
	for _, n := range namespaces {
		if name, ok := strings.CutPrefix(*n.declared(&config), types.ServicePrefix); ok {
			*n.declared(&config) = types.ContainerPrefix + idOf(name)
		}
	}
	config.VolumesFrom = slices.Clone(config.VolumesFrom)
	for i, entry := range config.VolumesFrom {
		name, isService := volumeSource(entry)
		if config.VolumesFrom[i] = name; isService {
			config.VolumesFrom[i] = idOf(name)
		}
	}
	return config
}

// A binding is a reference as a container has it. It has no service if it is to
// a namespace that the service no longer shares.
type binding struct {
	reference
	id string
}

// bindings returns what a container was given for each of a service's
// references. The container that an id names may be gone, so only its place can
// tell which service it was.
func bindings(config *types.ServiceConfig, host *container.HostConfig) (found []binding) {
	if host == nil {
		return nil
	}
	for _, n := range namespaces {
		declared := *n.declared(config)
		id, shared := strings.CutPrefix(n.observed(host), types.ContainerPrefix)
		if name, ok := strings.CutPrefix(declared, types.ServicePrefix); shared && ok {
			found = append(found, binding{reference{n.attribute, name}, id})
		} else if shared && !strings.HasPrefix(declared, types.ContainerPrefix) {
			found = append(found, binding{reference{attribute: n.attribute}, id})
		}
	}
	for i, entry := range config.VolumesFrom[:min(len(config.VolumesFrom), len(host.VolumesFrom))] {
		if name, isService := volumeSource(entry); isService {
			id, _, _ := strings.Cut(host.VolumesFrom[i], ":")
			found = append(found, binding{reference{volumesFrom, name}, id})
		}
	}
	return found
}
