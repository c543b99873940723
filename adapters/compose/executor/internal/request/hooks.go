package request

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
	"github.com/reconplan/reconplan/adapters/compose/internal/prestart"
)

// PreStart returns the requests that make the containers of a service's pre_start
// hooks. They have the volumes of the replica with an id, which has a network mode.
func (b *Builder) PreStart(service, id string, mode container.NetworkMode) (containers []Container, _ error) {
	d, s := b.draft("services", service), b.Project.Services[service]
	hooks, err := prestart.Of(&s)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(s.NetworkMode, types.ServicePrefix) {
		s.NetworkMode = string(mode)
	}
	// A hook takes none of the service's names or addresses, as replicas may be serving.
	endpoints := each(d.endpoints(Replica{Service: service}, &s), func(e Endpoint) Endpoint { return Endpoint{e.Network, &network.EndpointSettings{}} })
	for i, hook := range hooks {
		if hook.PerReplica {
			hook.Newer = append(hook.Newer, "per_replica")
		}
		for _, attribute := range hook.Newer {
			d.refuse(fmt.Sprintf("pre_start[%d].%s", i, attribute), notTranslated)
		}
		containers = append(containers, d.onNetworks(client.ContainerCreateOptions{
			Config: &container.Config{
				Image: cmp.Or(hook.Image, b.Names.Image(service)), Cmd: hook.Command, User: hook.User, WorkingDir: hook.WorkingDir,
				Env:    Variables(merged(s.Environment, hook.Environment.Resolve(b.Project.Environment.Resolve))),
				Labels: map[string]string{naming.LabelProject: b.Project.Name, naming.LabelService: service, naming.LabelHook: "pre_start"},
			},
			HostConfig: &container.HostConfig{Privileged: hook.Privileged, VolumesFrom: []string{id}},
		}, s.NetworkMode, endpoints))
	}
	return containers, d.err()
}

// Exec returns the request that runs a post_start or pre_stop hook.
func Exec(hook types.ServiceHook) client.ExecCreateOptions {
	return client.ExecCreateOptions{
		Cmd: hook.Command, User: hook.User, Privileged: hook.Privileged, WorkingDir: hook.WorkingDir, Env: Variables(hook.Environment),
		AttachStdout: true, AttachStderr: true,
	}
}
