package main

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/desired"
)

// checkProject stands in for the loader's consistency check, which follows every
// path in search of cycles, and calls a disabled dependency undefined.
func checkProject(ctx context.Context, f *flags, project *types.Project) error {
	_, err := compose.Translate(project, compose.State{}, compose.Options{})
	if errors.Is(err, desired.ErrCycle) || errors.Is(err, compose.ErrDisabledDependency) {
		return err // any other fault counts only among the services that are selected
	}
	err = checkWithoutDependencies(ctx, project)
	if err != nil && !slices.Contains(project.ComposeFiles, "-") { // standard input cannot be read twice
		_, err = readProject(ctx, f, true) // for the loader's own word on the real files
	}
	return err
}

// checkWithoutDependencies loads a copy of the project in which no service
// depends on another that is defined, since the check cannot be called by itself.
func checkWithoutDependencies(ctx context.Context, project *types.Project) error {
	flat := *project
	flat.Services = types.Services{}
	maps.Copy(flat.Services, project.DisabledServices)
	maps.Copy(flat.Services, project.Services)
	for name, service := range flat.Services {
		service.DependsOn = maps.Clone(service.DependsOn)
		maps.DeleteFunc(service.DependsOn, func(on string, _ types.ServiceDependency) bool {
			_, defined := flat.Services[on]
			return defined
		})
		flat.Services[name] = service
	}
	document, err := flat.MarshalJSON()
	if err != nil {
		return err
	}
	details := types.ConfigDetails{WorkingDir: project.WorkingDir, ConfigFiles: []types.ConfigFile{{Filename: "compose.json", Content: document}}}
	_, err = loader.LoadWithContext(ctx, details, func(o *loader.Options) {
		o.SetProjectName(project.Name, true)
		o.SkipValidation, o.SkipInterpolation, o.SkipNormalization, o.SkipResolveEnvironment = true, true, true, true
		o.ResolvePaths, o.Profiles = false, project.Profiles
	})
	return err
}
