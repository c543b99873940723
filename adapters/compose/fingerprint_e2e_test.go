//go:build e2e

package compose_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// printedByCompose runs `docker-compose config --hash '*'`, which needs no engine.
func printedByCompose(t *testing.T, directory string) string {
	t.Helper()
	var complaint strings.Builder
	command := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("DOCKER_COMPOSE"), "docker-compose"), "config", "--hash", "*")
	command.Dir, command.Env, command.Stderr = directory, []string{"HOME=" + t.TempDir()}, &complaint
	printed, err := command.Output()
	require.NoError(t, err, "DOCKER_COMPOSE must name the program: %s", &complaint)
	require.NotEmpty(t, printed)
	return string(printed)
}

func TestE2EFingerprintsOfFiles(t *testing.T) {
	for _, directory := range projectDirectories(t) {
		t.Run(filepath.Base(directory), func(t *testing.T) {
			assert.Equal(t, printedByCompose(t, directory), fingerprints(t, directory))
		})
	}
}

func TestE2EFingerprintsOfGeneratedProjects(t *testing.T) {
	for seed := range 20 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			directory := t.TempDir()
			text, err := generate(uint64(seed)).Previous.MarshalYAML()
			require.NoError(t, err)
			require.NoError(t, os.WriteFile(filepath.Join(directory, "compose.yaml"), text, 0o600))
			assert.Equal(t, printedByCompose(t, directory), fingerprints(t, directory))
		})
	}
}
