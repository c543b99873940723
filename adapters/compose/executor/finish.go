package executor

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/moby/moby/api/types/container"

	"github.com/reconplan/reconplan/adapters/compose"
)

// Finish ends a command whose last plan is converged. It removes the notes that killed runs have left
// on the engine, and says what no plan can: whether the containers of an `up` work.
//
// It waits until those of each rolled service are ready, or with WaitForAll those of every service.
// The error wraps [ErrFailed] for each that is not, and for any other that has exited with an error
// and has no restart policy.
func (e *Executor) Finish(ctx context.Context) error {
	if err := e.removeSpentBequests(ctx); err != nil || e.options.Command != compose.Up {
		return err
	}
	var checks []func() error
	for _, service := range e.servicesWithContainers() {
		replicas, err := e.replicasOf(ctx, service)
		if err != nil {
			return fmt.Errorf("listing containers: %w", err)
		}
		for _, c := range replicas {
			checks = append(checks, func() error { return e.verify(ctx, service, c.ID) })
		}
	}
	var all sync.WaitGroup // with no limit, so that all have the same time
	faults := make([]error, len(checks))
	for i, check := range checks {
		all.Go(func() { faults[i] = check() })
	}
	all.Wait()
	return errors.Join(faults...)
}

func (e *Executor) verify(ctx context.Context, service, id string) error {
	if e.excused.has(id) {
		return nil
	}
	_, rolled := e.options.Rollouts[service]
	var unready error
	if rolled || e.WaitForAll {
		if unready = e.awaitReady(ctx, id, runningOrHealthy); unready == nil {
			return nil
		}
	}
	c, err := e.inspect(ctx, id)
	if err != nil {
		return fmt.Errorf("%s: %w", service, err)
	}
	ended := c.State.Status == container.StateExited
	switch {
	case ended && c.State.ExitCode == 0 && !rolled:
		return nil // a job
	case unready != nil:
		return fmt.Errorf("%s: %w", service, unready)
	case ended && (c.HostConfig == nil || c.HostConfig.RestartPolicy.IsNone()):
		return fmt.Errorf("%s: %w", service, exited(c))
	}
	return nil
}
