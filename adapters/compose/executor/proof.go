package executor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
)

const (
	// provingTime is how long a container with no health check must run to count as
	// ready. Without it, a version that crashes at once would roll over every replica.
	provingTime = time.Second

	// recoveryTime is that time for a rolled replica that has ended before, whatever
	// its health. Docker takes as long to stop counting a container as one that crashes.
	recoveryTime = 10 * time.Second

	// toleratedRestarts is how many a wait sits through outside a roll. Podman
	// restarts at once, so no status shows that a container keeps crashing.
	toleratedRestarts = 3
)

var runningOrHealthy = compose.Wait{Condition: compose.ConditionRunningOrHealthy}

func (e *Executor) isRolled(c *container.InspectResponse) bool {
	labels := c.Config.Labels
	_, rolled := e.options.Rollouts[labels[naming.LabelService]]
	return rolled && labels[naming.LabelProject] == e.project.Name && isReplica(labels)
}

// A watch follows one container from one inspection to the next.
type watch struct {
	run      string    // the start time of its process
	since    time.Time // when that was first seen
	restarts int
}

// isReady reports whether a container meets a wait, and has run for long enough.
// The error says that it never will. For a rolled replica, that stands until it is started again.
func (e *Executor) isReady(ctx context.Context, w *watch, c *container.InspectResponse, wait compose.Wait) (bool, error) {
	if w.since.IsZero() {
		w.run, w.since, w.restarts = c.State.StartedAt, time.Now(), c.RestartCount
	} else if c.State.StartedAt != w.run {
		w.run, w.since = c.State.StartedAt, time.Now()
	}
	rolled, met := e.isRolled(c), wait.MetBy(c.State)
	var err error
	switch restarts := c.RestartCount - w.restarts; {
	case rolled && (restarts > 0 || c.RestartCount > 0 && e.started.has(c.ID)), !met && !isJob(wait) && restarts > toleratedRestarts:
		err = restarted(c)
	case !met:
		err = whyNever(c, wait)
	}
	if rolled {
		err = e.broken.note(c.ID, err)
	}
	if err != nil || !met {
		return false, err
	}
	var needed time.Duration
	if rolled && hasEndedBefore(c) {
		needed = recoveryTime
	} else if wait.Condition == compose.ConditionRunningOrHealthy && !hasHealthCheck(c) {
		needed = provingTime
	}
	if time.Since(w.since) >= needed || rolled && e.ageOf(ctx, c) >= needed {
		return true, nil
	}
	if c.RestartCount-w.restarts > toleratedRestarts {
		return false, restarted(c)
	}
	return false, nil
}

// hasEndedBefore asks the time too, as a start by hand or by a plan resets the count.
func hasEndedBefore(c *container.InspectResponse) bool {
	finished, _ := time.Parse(time.RFC3339Nano, c.State.FinishedAt)
	return c.RestartCount > 0 || !finished.IsZero()
}

// ageOf returns how long a container's process has run at least, by the engine's clock, or 0 if that is not known.
func (e *Executor) ageOf(ctx context.Context, c *container.InspectResponse) time.Duration {
	e.clock.once.Do(func() {
		if info, err := e.client.Info(ctx, client.InfoOptions{}); err == nil {
			e.clock.theirs, _ = time.Parse(time.RFC3339Nano, info.Info.SystemTime)
			e.clock.ours = time.Now()
		}
	})
	started, _ := time.Parse(time.RFC3339Nano, c.State.StartedAt)
	if started.IsZero() || e.clock.theirs.IsZero() {
		return 0
	}
	return e.clock.theirs.Add(time.Since(e.clock.ours)).Sub(started)
}

// A clock is one moment, as the engine and this process have it.
type clock struct {
	once         sync.Once
	theirs, ours time.Time
}

// prove watches a rolled replica that looks ready until that is sure, and else returns it as one that is not.
// A plan must have no doubt either way: a crashing replica that counts as ready lets the next good one go,
// and good ones that count as down all go at once.
func (e *Executor) prove(ctx context.Context, c *container.InspectResponse) (*container.InspectResponse, error) {
	if !e.isRolled(c) || !runningOrHealthy.MetBy(c.State) {
		return c, nil
	}
	var w watch
	err := poll(ctx, func() (_ bool, err error) {
		if !w.since.IsZero() {
			if c, err = e.inspectSettled(ctx, c.ID); err != nil {
				return false, err
			}
		}
		ready, err := e.isReady(ctx, &w, c, runningOrHealthy)
		return ready || !runningOrHealthy.MetBy(c.State), err
	})
	if errors.Is(err, ErrFailed) {
		c.State.Health, err = &container.Health{Status: container.Unhealthy}, nil
	}
	return c, err
}

// checkEarlier fails a rolled replica if another that this run has started has crashed since it was ready.
func (e *Executor) checkEarlier(ctx context.Context, service, id string) error {
	replicas, err := e.replicasOf(ctx, service)
	if err != nil {
		return err
	}
	for _, other := range slices.DeleteFunc(replicas, func(c container.Summary) bool { return c.ID == id || !e.started.has(c.ID) }) {
		c, err := e.inspect(ctx, other.ID)
		if errdefs.IsNotFound(err) || !e.started.has(other.ID) { // the plan has stopped it meanwhile
			continue
		}
		if err != nil {
			return err
		}
		if _, err := e.isReady(ctx, &watch{}, c, runningOrHealthy); err != nil {
			return e.broken.note(id, err)
		}
	}
	return nil
}

// failures has the first failure of each container. It is safe for concurrent use.
type failures struct {
	mu   sync.Mutex
	byID map[string]error
}

// note returns a container's first failure, which may be err, or nil.
func (f *failures) note(id string, err error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byID == nil {
		f.byID = map[string]error{}
	}
	if f.byID[id] == nil {
		f.byID[id] = err
	}
	return f.byID[id]
}

func (f *failures) forget(id string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.byID, id)
}
