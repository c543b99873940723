package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/executor/internal/request"
	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
	"github.com/reconplan/reconplan/plan"
)

// A preStart is how far the pre_start hooks of one service have come. Its replicas wait for the lock.
type preStart struct {
	sync.Mutex
	done    bool
	failure error
}

// runPreStart runs a service's hooks once, unless a replica of the same version runs already.
func (e *Executor) runPreStart(ctx context.Context, op plan.Operation) error {
	if len(serviceOf(op).PreStart) == 0 {
		return nil
	}
	hooks := e.preStarts[op.Key.Name]
	hooks.Lock()
	defer hooks.Unlock()
	if hooks.done {
		return hooks.failure
	}
	err := e.runHookContainers(ctx, op.Key.Name, op.InstanceID)
	if err == nil || errors.Is(err, ErrFailed) {
		hooks.done, hooks.failure = true, err
	}
	return err
}

func (e *Executor) runHookContainers(ctx context.Context, service, id string) error {
	c, err := e.inspect(ctx, id)
	if err != nil {
		return err
	}
	replicas, err := e.replicasOf(ctx, service)
	if err != nil || slices.ContainsFunc(replicas, func(other container.Summary) bool {
		return other.State == container.StateRunning && other.ImageID == c.Image && other.Labels[naming.LabelFingerprint] == c.Config.Labels[naming.LabelFingerprint]
	}) {
		return err
	}
	var mode container.NetworkMode
	if c.HostConfig != nil {
		mode = c.HostConfig.NetworkMode
	}
	hooks, err := e.requests.PreStart(service, id, mode)
	if err != nil {
		return err
	}
	if err := e.removeHooks(ctx, service); err != nil {
		return err
	}
	for i, hook := range hooks {
		if err := errors.Join(e.runToEnd(ctx, service, hook), e.removeHooks(context.WithoutCancel(ctx), service)); err != nil {
			return fmt.Errorf("pre_start[%d]: %w", i, err)
		}
	}
	return nil
}

func (e *Executor) runToEnd(ctx context.Context, service string, hook request.Container) error {
	id, err := e.createConnected(ctx, service, hook)
	if err != nil {
		return err
	}
	if err := e.startProcess(ctx, id, nil); err != nil {
		return err
	}
	err = e.awaitReady(ctx, id, compose.Wait{Condition: types.ServiceConditionCompletedSuccessfully})
	if !errors.Is(err, ErrFailed) {
		return err
	}
	var output tail
	logs, unread := e.client.ContainerLogs(ctx, id, client.ContainerLogsOptions{ShowStdout: true, ShowStderr: true, Tail: "10"})
	if unread == nil {
		_, unread = stdcopy.StdCopy(&output, &output, logs)
		unread = errors.Join(unread, logs.Close())
	}
	return errors.Join(withOutput(err, output.String()), unread)
}

// removeStrayHooks removes the hook containers that a killed run has left, as they hold the volumes of a replica that goes.
func (e *Executor) removeStrayHooks(ctx context.Context, op plan.Operation) error {
	if len(serviceOf(op).PreStart) == 0 {
		return nil
	}
	hooks := e.preStarts[op.Key.Name]
	hooks.Lock()
	defer hooks.Unlock()
	return e.removeHooks(ctx, op.Key.Name)
}

func (e *Executor) removeHooks(ctx context.Context, service string) error {
	all, err := e.containersOf(ctx, service)
	for _, c := range all {
		if c.Labels[naming.LabelHook] != "pre_start" {
			continue
		}
		if _, err := e.client.ContainerRemove(ctx, c.ID, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true}); err != nil && !errdefs.IsNotFound(err) {
			return err
		}
	}
	return err
}

// runInside runs the post_start or pre_stop hooks of a container.
func (e *Executor) runInside(ctx context.Context, id, attribute string, hooks []types.ServiceHook) error {
	for i, hook := range hooks {
		if err := e.exec(ctx, id, request.Exec(hook)); err != nil {
			return fmt.Errorf("%s[%d]: %w", attribute, i, err)
		}
	}
	return nil
}

func (e *Executor) exec(ctx context.Context, id string, options client.ExecCreateOptions) error {
	created, err := e.client.ExecCreate(ctx, id, options)
	if err != nil {
		return err
	}
	attached, err := e.client.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return err
	}
	defer attached.Close()
	defer context.AfterFunc(ctx, attached.Close)()
	var output tail
	_, unread := stdcopy.StdCopy(&output, &output, attached.Reader) // an engine writes here why it could not start the program

	return poll(ctx, func() (bool, error) {
		ended, err := e.client.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
		if err != nil || ended.Running || ended.ExitCode == 0 && unread == nil {
			return !ended.Running, err
		}
		return true, errors.Join(withOutput(failed("the hook exited with status %d", ended.ExitCode), output.String()), unread)
	})
}

// A tail keeps the end of what a hook prints.
type tail struct{ text []byte }

const tailSize = 1024

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-tailSize):]
	return len(p), nil
}

func (t *tail) String() string { return strings.ToValidUTF8(string(t.text), "") }
