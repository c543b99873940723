package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/docker/cli/pkg/kvfile"
)

// compose-go knows only its own format of env_file, and leaves "raw" to the program.
func init() { dotenv.RegisterFormat("raw", readRaw) }

// readRaw reads variables as `docker run --env-file` does: quotes and $ mean nothing.
func readRaw(r io.Reader, path string, variables map[string]string, lookup func(string) (string, bool)) error {
	entries, err := kvfile.ParseFromReader(r, lookup)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return nil
}
