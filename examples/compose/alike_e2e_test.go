//go:build e2e

package main

import (
	"encoding/json"
	"maps"
	"net/netip"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/volume"
	"github.com/moby/moby/client"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A portrait is what an engine says of a project.
type portrait struct {
	Containers []container.InspectResponse
	Networks   map[string]network.Network
	Volumes    map[string]volume.Volume
}

const (
	versionLabel      = "com.docker.compose.version" // Compose's own, which we do not claim
	dependenciesLabel = "com.docker.compose.depends_on"
	fingerprintLabel  = "com.docker.compose.config-hash"
)

// portray inspects everything, and puts names in the place of the ids of containers and anonymous volumes.
func (s *stage) portray() (p portrait) {
	s.Helper()
	p.Networks, p.Volumes = map[string]network.Network{}, map[string]volume.Volume{}
	var names []string
	for _, listed := range s.list() {
		inspected, err := s.engine.ContainerInspect(s.Context(), listed.ID, client.ContainerInspectOptions{})
		require.NoError(s, err)
		c := inspected.Container
		names = append(names, c.ID, c.Name, c.ID[:12], c.Name)
		for _, m := range c.Mounts {
			if regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString(m.Name) {
				names = append(names, m.Name, "anonymous at "+m.Destination)
			}
		}
		if c.HostConfig.NetworkMode.IsContainer() || c.HostConfig.PidMode.IsContainer() || c.HostConfig.IpcMode.IsContainer() || len(c.HostConfig.VolumesFrom) > 0 {
			delete(c.Config.Labels, fingerprintLabel) // which covers an id
		}
		c.Config.Labels[dependenciesLabel] = strings.Join(slices.Sorted(strings.SplitSeq(c.Config.Labels[dependenciesLabel], ",")), ",")
		p.Containers = append(p.Containers, c)
	}
	for _, name := range s.facilities() {
		if n, err := s.engine.NetworkInspect(s.Context(), name, client.NetworkInspectOptions{}); err == nil {
			p.Networks[name] = n.Network.Network
			continue
		}
		v, err := s.engine.VolumeInspect(s.Context(), name, client.VolumeInspectOptions{})
		require.NoError(s, err)
		p.Volumes[name] = v.Volume
	}
	document, err := json.Marshal(p)
	require.NoError(s, err)
	p = portrait{}
	require.NoError(s, json.Unmarshal([]byte(strings.NewReplacer(names...).Replace(string(document))), &p))
	return p
}

func (s *stage) ids() (ids []string) {
	for _, c := range s.list() {
		ids = append(ids, c.ID)
	}
	return ids
}

func unordered[T any](key func(T) string) cmp.Option {
	return cmpopts.SortSlices(func(a, b T) bool { return key(a) < key(b) })
}

// alike overlooks ids, times, what the engine picks, and the order of the lists that Compose makes from maps.
var alike = cmp.Options{
	cmpopts.EquateEmpty(), cmpopts.EquateComparable(netip.Addr{}, netip.Prefix{}, network.Port{}),
	cmpopts.IgnoreMapEntries(func(label, _ string) bool { return label == versionLabel }),
	cmpopts.IgnoreFields(container.InspectResponse{}, "Created", "ExecIDs"),
	cmpopts.IgnoreFields(container.State{}, "Pid", "StartedAt", "FinishedAt", "Health"),
	cmpopts.IgnoreFields(container.NetworkSettings{}, "SandboxID", "SandboxKey", "Ports"),
	cmpopts.IgnoreFields(network.EndpointSettings{}, "NetworkID", "EndpointID", "Gateway", "IPAddress", "IPPrefixLen", "MacAddress"),
	cmpopts.IgnoreFields(network.Network{}, "ID", "Created"), cmpopts.IgnoreFields(volume.Volume{}, "CreatedAt"),
	cmp.FilterValues(func(a, b network.IPAMConfig) bool { return !isDeclared(a) && !isDeclared(b) }, cmp.Ignore()),
	unordered(func(m container.MountPoint) string { return m.Destination }), unordered(func(m mount.Mount) string { return m.Target }),
	unordered(func(u *container.Ulimit) string { return u.Name }),
	cmp.FilterPath(func(p cmp.Path) bool {
		return slices.Contains([]string{".Env", ".Binds", ".ExtraHosts", ".Aliases", ".Links", ".CapAdd", ".CapDrop"}, p.Last().String())
	}, unordered(func(text string) string { return text })),
}

// isDeclared tells the subnet in the test data from those that engines pick.
func isDeclared(pool network.IPAMConfig) bool {
	return netip.MustParsePrefix("192.0.2.0/24").Overlaps(pool.Subnet)
}

func TestE2EBothToolsMakeTheSame(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/alike/projects.yaml")
	require.NoError(t, err)
	projects := map[string]string{}
	for _, document := range strings.Split(string(text), "\n--- # ")[1:] {
		name, yaml, _ := strings.Cut(document, "\n")
		projects[name] = yaml
	}
	require.GreaterOrEqual(t, len(projects), 20)
	for _, name := range slices.Sorted(maps.Keys(projects)) {
		t.Run(name, func(t *testing.T) {
			if strings.HasSuffix(name, "on Docker") && !isDocker() {
				t.Skip("Podman refuses it from either tool")
			}
			s := newStage(t)
			require.NoError(t, os.CopyFS(s.directory, os.DirFS("testdata/alike")))
			s.declare(projects[name])
			if strings.Contains(projects[name], "service_healthy") {
				s.runHealthChecks()
			}
			if strings.Contains(projects[name], "localhost/rich") {
				s.importImage("localhost/rich:1", "rich", "VOLUME /state", "ENV FROM=image", "EXPOSE 90", "LABEL from=image", `CMD ["sleep", "1000"]`)
			}
			if strings.Contains(projects[name], "external") {
				_, badNetwork := s.engine.NetworkCreate(t.Context(), "outside", client.NetworkCreateOptions{})
				_, badVolume := s.engine.VolumeCreate(t.Context(), client.VolumeCreateOptions{Name: "lent"})
				require.Equal(t, []error{nil, nil}, []error{badNetwork, badVolume})
			}
			const flags = "--env-file project.env "

			s.dockerCompose(flags + "up -d")
			s.requireAtRest(flags)
			theirs := s.portray()
			require.NotEmpty(t, theirs.Containers)
			s.apply(flags + "--down -v")
			require.Empty(t, s.containers())

			s.apply(flags)
			assert.Empty(t, cmp.Diff(theirs, s.portray(), alike), "- by Compose, + by us")

			if isDocker() { // on Podman 4.3, Compose recreates its own containers at rest
				ours := s.ids()
				s.dockerCompose(flags + "create")
				assert.Equal(t, ours, s.ids(), "Compose keeps what we have made")
			}
		})
	}
}
