package compose_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/schema"
	"github.com/compose-spec/compose-go/v2/tree"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
)

func projectDirectories(t *testing.T) []string {
	t.Helper()
	directories, err := filepath.Glob("testdata/projects/*")
	require.NoError(t, err)
	require.NotEmpty(t, directories)
	return directories
}

func projectIn(t *testing.T, directory string) *cli.ProjectOptions {
	t.Helper()
	options, err := cli.NewProjectOptions(nil,
		cli.WithWorkingDirectory(directory), cli.WithDefaultConfigPath, cli.WithEnvFiles(), cli.WithDotEnv,
		cli.WithDefaultProfiles(), cli.WithDiscardEnvFile, cli.WithLoadOptions(compose.KeepDeclarations))
	require.NoError(t, err)
	return options
}

// fingerprints returns those of the project in a directory, as Compose prints them.
func fingerprints(t *testing.T, directory string) string {
	t.Helper()
	project, err := projectIn(t, directory).LoadProject(t.Context())
	require.NoError(t, err)
	var lines strings.Builder
	for _, name := range project.ServiceNames() {
		fingerprint, err := compose.ServiceFingerprint(project.Services[name])
		require.NoError(t, err)
		fmt.Fprintln(&lines, name, fingerprint)
	}
	return lines.String()
}

func TestServiceFingerprintsAreThoseThatComposePrinted(t *testing.T) {
	for _, directory := range projectDirectories(t) {
		t.Run(filepath.Base(directory), func(t *testing.T) {
			printed, err := os.ReadFile(filepath.Join(directory, "hashes.txt"))
			require.NoError(t, err)
			assert.Equal(t, string(printed), fingerprints(t, directory))
		})
	}
}

// pathsIn lists the places in a Compose model that have a value.
func pathsIn(value any, at tree.Path) []tree.Path {
	paths := []tree.Path{at}
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			paths = append(paths, pathsIn(member, at.Next(name))...)
		}
	case []any:
		for _, item := range value {
			paths = append(paths, pathsIn(item, at.Next(tree.PathMatchList))...)
		}
	}
	return paths
}

func TestFingerprintedProjectsUseEveryAttribute(t *testing.T) {
	var used []tree.Path
	for _, directory := range projectDirectories(t) {
		model, err := projectIn(t, directory).LoadModel(t.Context())
		require.NoError(t, err)
		used = append(used, pathsIn(model, tree.NewPath())...)
	}
	var (
		unhashed = regexp.MustCompile(`^(build|extends)\b`)
		tooNew   = regexp.MustCompile(`^umask$|use_service_name_alias$`) // Compose 5.5.1 refuses them
		hookOnly = regexp.MustCompile(`^pre_start\.\[\]\.(command|image|user|privileged|working_dir|environment|per_replica)$`)
		keyed    = regexp.MustCompile(`\.\*$`) // which the loader may turn into a list
	)
	checked := 0
	for _, path := range schema.AttributePaths() {
		name, ofService := strings.CutPrefix(string(path), "services.*.")
		if !ofService || unhashed.MatchString(name) || tooNew.MatchString(name) || keyed.MatchString(name) ||
			strings.HasPrefix(name, "pre_start.") && !hookOnly.MatchString(name) {
			continue
		}
		checked++
		assert.True(t, slices.ContainsFunc(used, func(p tree.Path) bool { return p.Matches(path) }), "no project in testdata has %s", name)
	}
	assert.Greater(t, checked, 200)
}

func TestHooksWithoutTheirDeclarations(t *testing.T) {
	fingerprint := func(hook string) string {
		service := mustLoad(t, `services: {a: {image: x, user: app, init: true, environment: {A: b}, pre_start: [`+hook+`]}}`).Services["a"]
		fingerprint, err := compose.ServiceFingerprint(service)
		require.NoError(t, err)
		return fingerprint
	}
	const hashed = `{"command":null,"entrypoint":null,"environment":{"A":"b"},"image":"x","init":true,"networks":{"default":null},"user":"app",` +
		`"pre_start":[{"command":["go"],"image":"x","environment":{"C":"d"}}]}`
	assert.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(hashed))), fingerprint(`{command: go, environment: {C: d}}`))
	assert.NotEqual(t, fingerprint(`{command: go, hostname: a}`), fingerprint(`{command: go, hostname: b}`), "what Compose 5.5.1 does not know still counts")
}

// Each label is what ContainerOf gave for the service in the first release.
func TestFingerprintsOfTheFirstReleaseStillCount(t *testing.T) {
	for service, stored := range map[string]string{
		`image: x, user: app, pre_start: [{command: go}]`: "7afbef9973d8365b8c4e6a1ffa51f8a2ff127b2b145c6342ffa84ce754d50f7f",
		`image: x, pull_refresh_after: 2d`:                "38d92fde531f90a10933ae2283e052c65195772e0c3aff19e0e47e88995077c6",
	} {
		t.Run(service, func(t *testing.T) {
			yaml := "services: {a: {" + service + "}}"
			s := &situation{project: mustLoad(t, yaml), engine: broughtUp(t, yaml)}
			labels := s.engine.named("shop-a-1").labels
			require.NotEqual(t, stored, labels[label+"config-hash"])
			labels[label+"config-hash"] = stored
			assert.Empty(t, outline(s.plan(t, s.engine)))
			s.project = mustLoad(t, "services: {a: {init: true, "+service+"}}")
			assert.Contains(t, outline(s.plan(t, s.engine)), "delete service/a[1]")
		})
	}
}

func TestWhatFingerprintsCover(t *testing.T) {
	sum := func(document string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(document))) }
	labels := types.Labels{label + "project": "shop"}

	assert.Equal(t, sum(`{"name":"n","ipam":{},"internal":true}`), compose.NetworkFingerprint(types.NetworkConfig{Name: "n", Internal: true, CustomLabels: labels}))
	assert.Equal(t, sum(`{"name":"v","driver":"local"}`), compose.VolumeFingerprint(types.VolumeConfig{Name: "v", CustomLabels: labels}))
	assert.Equal(t, sum(`{"name":"v","driver":"nfs"}`), compose.VolumeFingerprint(types.VolumeConfig{Name: "v", Driver: "nfs"}))

	service := types.ServiceConfig{Restart: "always", Deploy: &types.DeployConfig{Replicas: new(2)}}
	service.WorkingDir, service.Umask = "/", new(uint32(18))
	fingerprint, err := compose.ServiceFingerprint(service)
	require.NoError(t, err)
	assert.Equal(t, sum(`{"command":null,"deploy":{"resources":{},"placement":{}},"entrypoint":null,"restart":"always","working_dir":"/","umask":18}`), fingerprint,
		"an attribute that is newer than the order comes last")
	assert.Equal(t, 2, *service.Deploy.Replicas)
}
