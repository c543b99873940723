package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/adapters/compose"
)

// loadProject returns the project as `up` has it when it plans. Each step counts:
// what is resolved here ends up in the fingerprints.
func loadProject(ctx context.Context, f *flags) (*types.Project, error) {
	project, err := readProject(ctx, f, false)
	if err != nil {
		return nil, err
	}
	if err := checkProject(ctx, f, project); err != nil {
		return nil, err
	}
	if project, err = selectServices(project, f); err != nil {
		return nil, err
	}
	if f.down {
		return project, nil // which compares nothing, and works without the services' env files
	}
	if project, err = project.WithServicesEnvironmentResolved(true); err != nil {
		return nil, err
	}
	for name, service := range project.Services {
		if service.Build != nil {
			service.Platform = cmp.Or(service.Platform, project.Environment["DOCKER_DEFAULT_PLATFORM"])
		}
		if f.apply {
			applyFlags(f, &service)
		}
		project.Services[name] = service
	}
	return project, nil
}

// applyFlags adds what counts only once a container is made. None of it is in a fingerprint.
func applyFlags(f *flags, service *types.ServiceConfig) {
	if policy := f.value("pull"); policy != "" && policy != "policy" {
		service.PullPolicy = policy
	}
	if f.on("build") && service.Build != nil {
		service.PullPolicy = types.PullPolicyBuild
	}
	if f.on("no-build") {
		service.Build = nil
	}
	if len(f.envFiles) > 0 {
		paths := slices.Clone(f.envFiles)
		for i := range paths {
			if absolute, err := filepath.Abs(paths[i]); err == nil {
				paths[i] = absolute
			}
		}
		service.CustomLabels = service.CustomLabels.Add("com.docker.compose.project.environment_file", strings.Join(paths, ","))
	}
}

func readProject(ctx context.Context, f *flags, checked bool) (*types.Project, error) {
	steps := []cli.ProjectOptionsFn{cli.WithConsistency(checked), cli.WithoutEnvironmentResolution, cli.WithWorkingDirectory(f.directory), cli.WithOsEnv}
	if directory, err := os.Getwd(); err == nil && os.Getenv("PWD") == "" {
		steps = append(steps, cli.WithEnv([]string{"PWD=" + directory}))
	}
	// One .env may say where the files are, and another may lie beside them.
	readEnvironment := []cli.ProjectOptionsFn{cli.WithEnvFiles(f.envFiles...), cli.WithDotEnv}
	steps = slices.Concat(
		steps, readEnvironment,
		[]cli.ProjectOptionsFn{cli.WithConfigFileEnv, cli.WithDefaultConfigPath}, readEnvironment,
		[]cli.ProjectOptionsFn{cli.WithDefaultProfiles(f.profiles...), cli.WithName(f.name), cli.WithLoadOptions(compose.KeepDeclarations)},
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

func selectServices(project *types.Project, f *flags) (*types.Project, error) {
	project, err := project.WithServicesEnabled(f.services...)
	if err != nil {
		return nil, err
	}
	if !f.down { // which needs to know what depends on the named services
		if project, err = keepOnly(project, f.services); err != nil {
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
		if err := checkSelected(project, "--scale", name); err != nil {
			return nil, err
		}
		service, err := project.GetService(name)
		if err != nil {
			return nil, fmt.Errorf("--scale: %w", err)
		}
		service.SetScale(f.scales[name])
		project.Services[name] = service
	}
	if f.noDeps {
		return keepOnly(project, f.services, types.IgnoreDependencies)
	}
	return project, nil
}

// checkSelected refuses a flag for a service that the files have, and this run leaves out.
func checkSelected(project *types.Project, flag, name string) error {
	if _, left := project.DisabledServices[name]; left {
		return fmt.Errorf("%s: the service %s is not selected; add %[2]s to the services that the command names", flag, name)
	}
	return nil
}

// keepOnly is project.WithSelectedServices, which on its own copies the whole
// project for each service that it leaves out.
func keepOnly(project *types.Project, names []string, options ...types.DependencyOption) (*types.Project, error) {
	if len(names) == 0 {
		return project, nil
	}
	others := maps.Clone(project.Services)
	err := project.ForEachService(names, func(name string, _ *types.ServiceConfig) error {
		delete(others, name)
		return nil
	}, options...)
	if err != nil {
		return nil, err
	}
	return project.WithServicesDisabled(slices.Collect(maps.Keys(others))...).WithSelectedServices(names, options...)
}
