package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/distribution/reference"
	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/configfile"
	"github.com/moby/moby/api/pkg/authconfig"
	"github.com/moby/moby/api/types/registry"
	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/executor"
)

// newExecutor returns an executor with what the flags and the docker command's config.json say.
func newExecutor(f *flags, project *types.Project, options compose.Options, out *console) (*executor.Executor, error) {
	settings, err := config.Load(cmp.Or(os.Getenv(config.EnvOverrideConfigDir), config.Dir()))
	if err != nil {
		return nil, err
	}
	host := os.Getenv(client.EnvOverrideHost)
	if name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), settings.CurrentContext, "default"); host == "" && name != "default" {
		return nil, fmt.Errorf("docker uses the context %q, and contexts are not read here; "+
			"set DOCKER_HOST to what `docker context inspect --format {{.Endpoints.docker.Host}}` prints", name)
	}
	e, err := executor.New(project, options)
	if err != nil {
		return nil, err
	}
	if f.set.Changed("timeout") {
		e.StopTimeout = new(time.Duration(f.timeout) * time.Second)
	}
	e.WaitForAll, e.WaitTimeout = f.on("wait"), time.Duration(f.waitTimeout)*time.Second
	e.Environment = types.MappingWithEquals(settings.ParseProxyConfig(cmp.Or(host, client.DefaultDockerHost), nil)).ToMapping()
	e.Credentials = func(image string) (string, error) { return credentialsFor(settings, image) }
	e.Notify = out.note
	return e, nil
}

// credentialsFor returns what `docker login` has stored for an image's registry.
func credentialsFor(settings *configfile.ConfigFile, image string) (string, error) {
	name, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return "", err
	}
	stored, err := settings.GetAuthConfig(reference.Domain(name))
	if err != nil {
		return "", err
	}
	return authconfig.Encode(registry.AuthConfig(stored))
}
