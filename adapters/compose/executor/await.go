package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

const firstPoll, slowestPoll = 50 * time.Millisecond, 500 * time.Millisecond

var errTimeIsUp = errors.New("the time is up")

// await blocks. If it answered "not yet", the next plan would start a job that had failed
// meanwhile, and nobody would learn of the failure.
func (e *Executor) await(ctx context.Context, op plan.Operation) (plan.Done, error) {
	if op.Until == plan.UntilGone {
		return plan.Done{}, e.awaitGone(ctx, op.InstanceID)
	}
	wait := compose.WaitOf(op)
	if wait.Condition == "" {
		return plan.Done{}, unsupported(op)
	}
	err := e.awaitReady(ctx, op.InstanceID, wait)
	if _, rolled := e.options.Rollouts[op.Key.Name]; rolled && err == nil {
		err = e.checkEarlier(ctx, op.Key.Name, op.InstanceID)
	}
	switch {
	case errors.Is(err, ErrFailed) && !wait.Required:
		e.excused.set(op.InstanceID, true)
		e.notify("going on without %v, which is optional: %v", op.Target, err)
		return plan.Done{}, nil
	case err != nil:
		return plan.Done{}, err
	}
	return plan.Done{Health: observe.Ready}, nil
}

func (e *Executor) awaitGone(ctx context.Context, id string) error {
	return e.watchInTime(ctx, id, "gone", func(c *container.InspectResponse, err error) (bool, error) {
		switch {
		case errdefs.IsNotFound(err):
			return true, nil
		case err == nil && c.State.Status == container.StateDead:
			return false, errors.New("the engine could not remove " + nameOf(c))
		}
		return false, err
	})
}

func (e *Executor) awaitReady(ctx context.Context, id string, wait compose.Wait) error {
	var w watch
	return e.watchInTime(ctx, id, "ready", func(c *container.InspectResponse, err error) (bool, error) {
		if err != nil {
			return false, err
		}
		return e.isReady(ctx, &w, c, wait)
	})
}

func isJob(wait compose.Wait) bool {
	return wait.Condition == types.ServiceConditionCompletedSuccessfully
}

// whyNever returns the failure of a container that is not ready, if waiting is of no use.
func whyNever(c *container.InspectResponse, wait compose.Wait) error {
	switch health := c.State.Health; {
	case slices.Contains([]container.ContainerState{container.StateExited, container.StateDead, container.StateRestarting}, c.State.Status):
		if isJob(wait) && c.State.Status == container.StateRestarting {
			return nil // its restart policy gives it another try
		}
		return exited(c)
	case isJob(wait):
	case wait.Condition == types.ServiceConditionHealthy && !hasHealthCheck(c):
		return failed("%s has no health check, and so cannot become healthy", nameOf(c))
	case health != nil && health.Status == container.Unhealthy:
		var output string
		if len(health.Log) > 0 && health.Log[len(health.Log)-1] != nil {
			output = health.Log[len(health.Log)-1].Output
		}
		return withOutput(failed("%s is unhealthy", nameOf(c)), output)
	}
	return nil
}

func exited(c *container.InspectResponse) error {
	return failed("%s exited with status %d", nameOf(c), c.State.ExitCode)
}

func restarted(c *container.InspectResponse) error {
	return failed("%s exited, and was restarted by its restart policy", nameOf(c))
}

func withOutput(err error, output string) error {
	if output = strings.TrimSpace(output); output == "" {
		return err
	}
	return fmt.Errorf("%w: %s", err, output)
}

func nameOf(c *container.InspectResponse) string { return strings.TrimPrefix(c.Name, "/") }

func hasHealthCheck(c *container.InspectResponse) bool {
	return c.State.Health != nil && c.State.Health.Status != "" && c.State.Health.Status != container.NoHealthcheck ||
		c.Config.Healthcheck != nil && len(c.Config.Healthcheck.Test) > 0 && c.Config.Healthcheck.Test[0] != "NONE"
}

// watchInTime hands look the inspections of a container until that is done or fails, within the WaitTimeout.
func (e *Executor) watchInTime(ctx context.Context, id, condition string, look func(*container.InspectResponse, error) (bool, error)) error {
	if e.WaitTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, e.WaitTimeout, errTimeIsUp)
		defer cancel()
	}
	name := "the container " + id
	err := poll(ctx, func() (bool, error) {
		c, err := e.inspect(ctx, id)
		if err == nil {
			name = nameOf(c)
		}
		return look(c, err)
	})
	if errors.Is(err, errTimeIsUp) {
		return failed("%s is not %s after %v", name, condition, e.WaitTimeout)
	}
	return err
}

// poll calls look until that is done or fails.
func poll(ctx context.Context, look func() (done bool, _ error)) error {
	for delay := firstPoll; ; delay = min(2*delay, slowestPoll) {
		if done, err := look(); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		} else if done {
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(delay):
		}
	}
}
