//go:build e2e

package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
)

// The fingerprints agree only if the files are loaded alike.
func TestE2EFilesLoadAsComposeLoadsThem(t *testing.T) {
	enterShop(t, map[string]string{
		"compose.override.yaml": "\ufeffservices:\r\n  web:\r\n    volumes: [./site:/site]\r\n    environment: [INHERITED, UNSET]\r\n  built:\r\n    build: .\r\n",
		"other.env":             "TAG=2\nDB_PASSWORD='a b'\nCOMPOSE_PROFILES=debug\nDOCKER_DEFAULT_PLATFORM=linux/arm64\n",
	})
	t.Setenv("INHERITED", "from the shell")
	for _, args := range []string{"", "--profile debug", "--env-file other.env", "-f compose.yaml -f upgrade.yaml", "-p other"} {
		t.Run(args, func(t *testing.T) {
			program := cmp.Or(os.Getenv("DOCKER_COMPOSE"), "docker-compose")
			printed, err := exec.CommandContext(t.Context(), program, strings.Fields(args+" config --hash *")...).Output()
			require.NoError(t, err, "DOCKER_COMPOSE must name the program")

			f, err := parseFlags(strings.Fields(args), io.Discard)
			require.NoError(t, err)
			project, err := loadProject(t.Context(), f)
			require.NoError(t, err)
			var ours strings.Builder
			for _, name := range project.ServiceNames() {
				fingerprint, err := compose.ServiceFingerprint(project.Services[name])
				require.NoError(t, err)
				fmt.Fprintln(&ours, name, fingerprint)
			}
			assert.Equal(t, string(printed), ours.String())
		})
	}
}
