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

const (
	firstPoll, slowestPoll = 50 * time.Millisecond, 500 * time.Millisecond

	// provingTime is how long a container with no health check must run to count as
	// ready. Without it, a version that crashes at once would roll over every replica.
	provingTime = time.Second
)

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
	switch err := e.awaitReady(ctx, op.InstanceID, wait); {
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
	return e.pollInTime(ctx, "gone", func() (bool, error) {
		c, err := e.inspect(ctx, id)
		switch {
		case errdefs.IsNotFound(err):
			return true, nil
		case err == nil && c.State.Status == container.StateDead:
			return false, errors.New("the engine could not remove it")
		}
		return false, err
	})
}

func (e *Executor) awaitReady(ctx context.Context, id string, wait compose.Wait) error {
	var (
		run   string // the start time of the process that is being watched
		since time.Time
	)
	return e.pollInTime(ctx, "ready", func() (bool, error) {
		c, err := e.inspect(ctx, id)
		if err != nil {
			return false, err
		}
		if since.IsZero() || c.State.StartedAt != run {
			run, since = c.State.StartedAt, time.Now()
		}
		if !wait.MetBy(c.State) {
			return false, whyNever(c, wait)
		}
		return wait.Condition != compose.ConditionRunningOrHealthy || hasHealthCheck(c) || time.Since(since) >= provingTime, nil
	})
}

// whyNever returns the failure of a container that is not ready, if waiting is of no use.
func whyNever(c *container.InspectResponse, wait compose.Wait) error {
	switch health := c.State.Health; {
	case slices.Contains([]container.ContainerState{container.StateExited, container.StateDead, container.StateRestarting}, c.State.Status):
		if wait.Condition == types.ServiceConditionCompletedSuccessfully && c.State.Status == container.StateRestarting {
			return nil // its restart policy gives it another try
		}
		return exited(c)
	case wait.Condition == types.ServiceConditionCompletedSuccessfully:
	case wait.Condition == types.ServiceConditionHealthy && !hasHealthCheck(c):
		return fmt.Errorf("%w: %s has no health check, and so cannot become healthy", ErrFailed, nameOf(c))
	case health != nil && health.Status == container.Unhealthy:
		var output string
		if len(health.Log) > 0 && health.Log[len(health.Log)-1] != nil {
			output = health.Log[len(health.Log)-1].Output
		}
		return withOutput(fmt.Errorf("%w: %s is unhealthy", ErrFailed, nameOf(c)), output)
	}
	return nil
}

func exited(c *container.InspectResponse) error {
	return fmt.Errorf("%w: %s exited with status %d", ErrFailed, nameOf(c), c.State.ExitCode)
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

// pollInTime is poll within the WaitTimeout.
func (e *Executor) pollInTime(ctx context.Context, condition string, look func() (bool, error)) error {
	if e.WaitTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, e.WaitTimeout, fmt.Errorf("%w: it is not %s after %v", ErrFailed, condition, e.WaitTimeout))
		defer cancel()
	}
	return poll(ctx, look)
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
