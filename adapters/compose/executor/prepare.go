package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/executor/internal/request"
)

// Prepare makes sure that the project can be carried out, and then pulls the images that its
// pull policies call for. Call it before the first plan, which depends on the images.
//
// What cannot be carried out is refused before any write: a build, a provider, a setting that is not
// translated or that the engine is too old for. The error then wraps [errors.ErrUnsupported], and has
// a line for each, with its path in the Compose file. Once Prepare has succeeded, it does nothing.
func (e *Executor) Prepare(ctx context.Context) error {
	e.preparing.Lock()
	defer e.preparing.Unlock()
	if e.requests != nil {
		return nil
	}
	b, err := e.builder(ctx)
	if err != nil {
		return err
	}
	if e.options.Command == compose.Down {
		if err := e.refuseProviders(); err != nil {
			return err
		}
		e.requests = b
		return nil
	}
	ignored, refused := e.rehearse(b)
	pulls, missing := e.choosePulls(ctx, b)
	if err := distinct(e.refuseProviders(), refused, missing); err != nil {
		return err
	}
	if len(ignored) > 0 {
		e.notify("these have no effect, here as under Compose: %s", strings.Join(ignored, ", "))
	}
	if err := e.pull(ctx, pulls); err != nil {
		return err
	}
	e.requests = b
	return nil
}

// builder settles the version of the API, which requests depend on.
func (e *Executor) builder(ctx context.Context) (*request.Builder, error) {
	if _, err := e.client.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true}); err != nil {
		return nil, err
	}
	return &request.Builder{Project: e.project, Names: e.names, APIVersion: e.client.ClientVersion(), Environment: e.Environment}, nil
}

func (e *Executor) refuseProviders() error {
	var faults []error
	for _, name := range e.project.ServiceNames() {
		if e.project.Services[name].Provider != nil && !e.options.SkipProviders {
			faults = append(faults, &request.RefusalError{Path: "services." + name + ".provider", Reason: "providers are not run; skip them, and run this one with Compose"})
		}
	}
	return errors.Join(faults...)
}

// servicesWithContainers returns their names in order.
func (e *Executor) servicesWithContainers() []string {
	return slices.DeleteFunc(e.project.ServiceNames(), func(name string) bool { return e.project.Services[name].Provider != nil })
}

// rehearse builds every request that a plan could call for, and sends none.
func (e *Executor) rehearse(b *request.Builder) (ignored []string, _ error) {
	var faults []error
	screened := func(paths []string, err error) { ignored, faults = append(ignored, paths...), append(faults, err) }
	for _, name := range e.servicesWithContainers() {
		service := e.project.Services[name]
		screened(request.Screen(b, "services", name, service))
		_, badContainer := b.Container(request.Replica{Service: name}, compose.Container{Service: service})
		_, badCopy := b.Copies(name)
		_, badHook := b.PreStart(name, "", "")
		screened(b.Overruled(name), errors.Join(badContainer, badCopy, badHook))
	}
	for _, key := range slices.Sorted(maps.Keys(e.project.Networks)) {
		screened(request.Screen(b, "networks", key, e.project.Networks[key]))
		_, err := b.Network(key, e.project.Networks[key])
		screened(nil, err)
	}
	for _, key := range slices.Sorted(maps.Keys(e.project.Volumes)) {
		screened(request.Screen(b, "volumes", key, e.project.Volumes[key]))
	}
	for _, name := range slices.Sorted(maps.Keys(e.project.Jobs)) {
		screened(nil, &request.RefusalError{Path: "jobs." + name, Reason: "top-level jobs are not run"})
	}
	return ignored, errors.Join(faults...)
}

// distinct joins the errors that faults have joined, each once: one setting can be part of several requests.
func distinct(faults ...error) error {
	var all []error
	for len(faults) > 0 {
		fault := faults[0]
		faults = faults[1:]
		if joined, ok := fault.(interface{ Unwrap() []error }); ok {
			faults = slices.Concat(joined.Unwrap(), faults)
		} else if fault != nil && !slices.ContainsFunc(all, func(seen error) bool { return seen.Error() == fault.Error() }) {
			all = append(all, fault)
		}
	}
	return errors.Join(all...)
}
