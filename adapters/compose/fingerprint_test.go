package compose_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/compose-spec/compose-go/v2/cli"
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

// fingerprints returns those of the project in a directory, as Compose prints them.
func fingerprints(t *testing.T, directory string) string {
	t.Helper()
	options, err := cli.NewProjectOptions(nil,
		cli.WithWorkingDirectory(directory), cli.WithDefaultConfigPath, cli.WithEnvFiles(), cli.WithDotEnv,
		cli.WithDefaultProfiles(), cli.WithDiscardEnvFile)
	require.NoError(t, err)
	project, err := options.LoadProject(t.Context())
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
