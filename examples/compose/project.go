package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/errdefs"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/adapters/compose"
)

// loadProject returns the project as `up` has it when it plans. Each step counts:
// what is resolved here ends up in the fingerprints.
func loadProject(ctx context.Context, f *flags) (*types.Project, error) {
	project, err := readProject(ctx, f)
	if errors.Is(err, errdefs.ErrInvalid) {
		return nil, cmp.Or(disabledDependency(ctx, f), err)
	} else if err != nil {
		return nil, err
	}
	if project, err = selectServices(project, f); err != nil {
		return nil, err
	}
	if project, err = project.WithServicesEnvironmentResolved(true); err != nil {
		return nil, err
	}
	for name, service := range project.Services {
		if service.Build != nil {
			service.Platform = cmp.Or(service.Platform, project.Environment["DOCKER_DEFAULT_PLATFORM"])
			project.Services[name] = service
		}
	}
	return project, nil
}

func readProject(ctx context.Context, f *flags, extra ...cli.ProjectOptionsFn) (*types.Project, error) {
	steps := append(extra, cli.WithoutEnvironmentResolution, cli.WithWorkingDirectory(f.directory), cli.WithOsEnv)
	if directory, err := os.Getwd(); err == nil && os.Getenv("PWD") == "" {
		steps = append(steps, cli.WithEnv([]string{"PWD=" + directory}))
	}
	// One .env may say where the files are, and another may lie beside them.
	readEnvironment := []cli.ProjectOptionsFn{cli.WithEnvFiles(f.envFiles...), cli.WithDotEnv}
	steps = slices.Concat(
		steps, readEnvironment,
		[]cli.ProjectOptionsFn{cli.WithConfigFileEnv, cli.WithDefaultConfigPath}, readEnvironment,
		[]cli.ProjectOptionsFn{cli.WithDefaultProfiles(f.profiles...), cli.WithName(f.name)},
	)
	options, err := cli.NewProjectOptions(f.files, steps...)
	if err != nil {
		return nil, err
	}
	project, err := options.LoadProject(ctx)
	if err != nil && len(options.ConfigPaths) > 0 &&
		!slices.ContainsFunc(options.ConfigPaths, func(path string) bool { return strings.Contains(err.Error(), path) }) {
		err = fmt.Errorf("%s: %w", strings.Join(options.ConfigPaths, ", "), err)
	}
	return project, err
}

// disabledDependency returns the error for a required dependency that is
// disabled, if there is one. The loader calls such a service undefined.
func disabledDependency(ctx context.Context, f *flags) error {
	if project, err := readProject(ctx, f, cli.WithConsistency(false)); err == nil {
		if _, err := compose.Translate(project, compose.State{}, compose.Options{}); errors.Is(err, compose.ErrDisabledDependency) {
			return err
		}
	}
	return nil
}

func selectServices(project *types.Project, f *flags) (*types.Project, error) {
	project, err := project.WithServicesEnabled(f.services...)
	if err != nil {
		return nil, err
	}
	if !f.down { // which needs to know what depends on the named services
		if project, err = project.WithSelectedServices(f.services); err != nil {
			return nil, err
		}
	}
	if len(project.Services) == 0 && !f.allResources {
		return nil, errors.New("no service selected: the project has none, or none in an enabled profile")
	}
	if !f.allResources {
		project = project.WithoutUnnecessaryResources()
	}
	for _, name := range slices.Sorted(maps.Keys(f.scales)) {
		service, err := project.GetService(name)
		if err != nil {
			return nil, fmt.Errorf("--scale: %w", err)
		}
		service.SetScale(f.scales[name])
		project.Services[name] = service
	}
	if f.noDeps {
		return project.WithSelectedServices(f.services, types.IgnoreDependencies)
	}
	return project, nil
}
