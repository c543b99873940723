//go:build e2e

package executor_test

import (
	stdcmp "cmp"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/api/types/volume"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
)

// creates are the requests that a tool sends to make one service.
type creates struct {
	Networks  []network.CreateRequest
	Volumes   []volume.CreateRequest
	Container container.CreateRequest
}

// createsOf has a tool meet a mock of a new engine, which takes every request. After a failure, Compose would drop some.
func createsOf(t *testing.T, tool func(*mock)) creates {
	t.Helper()
	m := newMock(t, "1.55")
	m.on("GET /containers/made/json", ok(`{"Id": "made", "Name": "/made", "State": {"Status": "created"}, "Config": {}, "NetworkSettings": {}}`))
	tool(m)
	containers := sent[container.CreateRequest](t, m, "POST /containers/create")
	require.NotEmpty(t, containers)
	first := slices.MinFunc(containers, func(a, b container.CreateRequest) int {
		return stdcmp.Compare(a.Labels["com.docker.compose.container-number"], b.Labels["com.docker.compose.container-number"])
	})
	return creates{sent[network.CreateRequest](t, m, "POST /networks/create"), sent[volume.CreateRequest](t, m, "POST /volumes/create"), first}
}

func unordered[T any](key func(T) string) cmp.Option {
	return cmpopts.SortSlices(func(a, b T) bool { return key(a) < key(b) })
}

var sameRequests = cmp.Options{
	cmpopts.EquateEmpty(), cmpopts.EquateComparable(netip.Addr{}, netip.Prefix{}),
	cmpopts.IgnoreMapEntries(func(label, _ string) bool { return label == "com.docker.compose.version" }),
	cmpopts.IgnoreFields(network.EndpointSettings{}, "IPv6Gateway"), // where Compose repeats ipv6_address, and which the engine sets itself
	unordered(func(n network.CreateRequest) string { return n.Name }), unordered(func(v volume.CreateRequest) string { return v.Name }),
	unordered(func(m mount.Mount) string { return m.Target }), unordered(func(u *container.Ulimit) string { return u.Name }),
	cmp.FilterPath(func(p cmp.Path) bool {
		return slices.Contains([]string{".Env", ".Binds", ".ExtraHosts"}, p.Last().String())
	},
		unordered(func(text string) string { return text })),
}

// The two projects have every attribute between them, and most need an engine or hardware that is not here.
func TestE2ERequestsAreThoseOfCompose(t *testing.T) {
	for name, services := range map[string][]string{
		"attributes": {"bare", "process", "limits", "privileges", "wiring", "storage", "deployed", "scaled"},
		"rare":       {"limits", "swarm", "watched", "wiring", "storage"},
	} {
		directory, err := filepath.Abs("../testdata/projects/" + name)
		require.NoError(t, err)
		for _, service := range services {
			t.Run(name+"/"+service, func(t *testing.T) {
				theirs := createsOf(t, func(m *mock) {
					command := exec.CommandContext(t.Context(), stdcmp.Or(os.Getenv("DOCKER_COMPOSE"), "docker-compose"), "up", "--no-start", "--no-deps", service)
					command.Dir, command.Env = directory, []string{"HOME=" + t.TempDir(), "DOCKER_HOST=" + m.host, "TOKEN=hush"}
					printed, err := command.CombinedOutput()
					require.NoError(t, err, "%s", printed)
				})
				ours := createsOf(t, func(m *mock) {
					options, err := cli.NewProjectOptions(nil, cli.WithWorkingDirectory(directory), cli.WithDefaultConfigPath, cli.WithEnv([]string{"TOKEN=hush"}), cli.WithDiscardEnvFile)
					require.NoError(t, err)
					project, err := options.LoadProject(t.Context())
					require.NoError(t, err)
					project, err = project.WithSelectedServices([]string{service})
					require.NoError(t, err)
					project, err = project.WithoutUnnecessaryResources().WithSelectedServices([]string{service}, types.IgnoreDependencies)
					require.NoError(t, err)
					e := m.executor(t, project, compose.Options{Command: compose.Create})
					require.NoError(t, planOf(t, e).Run(t.Context(), e.Do).Err)
				})
				assert.Empty(t, cmp.Diff(theirs, ours, sameRequests), "- by Compose, + by us")
			})
		}
	}
}
