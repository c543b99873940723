package executor

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/executor/internal/request"
	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
	"github.com/reconplan/reconplan/plan"
)

func (e *Executor) doContainer(ctx context.Context, op plan.Operation) (plan.Done, error) {
	switch op.Action {
	case plan.Create:
		return e.create(ctx, op)
	case plan.Await:
		return e.await(ctx, op)
	}
	do := map[plan.Action]func(context.Context, plan.Operation) error{
		plan.Start: e.start, plan.Stop: e.stop, plan.Restart: e.restart, plan.Update: e.unpause, plan.Rename: e.rename, plan.Delete: e.remove,
		plan.Attach: e.attach, plan.Detach: e.detach,
	}[op.Action]
	if do == nil {
		return plan.Done{}, unsupported(op)
	}
	return plan.Done{}, do(ctx, op)
}

// serviceOf returns the service whose replica an operation is on, or the zero one if the project has none.
func serviceOf(op plan.Operation) types.ServiceConfig {
	service, _ := op.Value.(types.ServiceConfig)
	return service
}

func (e *Executor) replicaOf(ctx context.Context, op plan.Operation) (request.Replica, error) {
	r := request.Replica{Service: op.Key.Name, Number: op.Ordinal, Linked: map[string][]string{}}
	for _, link := range serviceOf(op).Links {
		service, _, _ := strings.Cut(link, ":")
		replicas, err := e.replicasOf(ctx, service)
		if err != nil {
			return r, err
		}
		for _, c := range replicas {
			number, _ := strconv.Atoi(c.Labels[naming.LabelNumber]) // which a plan reads as 0 too, if it is no number
			r.Linked[service] = append(r.Linked[service], e.names.Container(service, number))
		}
		slices.Sort(r.Linked[service])
		r.Linked[service] = slices.Compact(r.Linked[service])
	}
	return r, nil
}

func (e *Executor) create(ctx context.Context, op plan.Operation) (plan.Done, error) {
	c, err := compose.ContainerOf(op)
	if err != nil {
		return plan.Done{}, err
	}
	replica, err := e.replicaOf(ctx, op)
	if err != nil {
		return plan.Done{}, err
	}
	left := e.bequests.claim(op)
	if left != nil && len(c.Inherited) == 0 && !e.options.RenewAnonymousVolumes {
		c.Inherited = left.mountsFor(&c.Service)
	}
	requests, err := e.requests.Container(replica, c)
	if err != nil {
		return plan.Done{}, err
	}
	id, err := e.createConnected(ctx, op.Key.Name, requests)
	if err == nil && left != nil {
		err = e.removeBequest(ctx, left)
	}
	return plan.Done{ID: id}, err
}

// createConnected leaves the container if a connect fails, as a crash would: the next plan attaches it.
func (e *Executor) createConnected(ctx context.Context, service string, requests request.Container) (id string, _ error) {
	created, err := e.client.ContainerCreate(ctx, requests.Create)
	if err != nil {
		return "", err
	}
	for _, warning := range created.Warnings {
		e.notify("%s: %s", service, warning)
	}
	for _, endpoint := range requests.Connects {
		if err := e.connect(ctx, created.ID, endpoint); err != nil {
			return created.ID, err
		}
	}
	return created.ID, nil
}

// start copies secrets and configs each time, so that none is missing after a crash.
func (e *Executor) start(ctx context.Context, op plan.Operation) error {
	copies, err := e.requests.Copies(op.Key.Name)
	if err != nil {
		return err
	}
	for _, file := range copies {
		if _, err := e.client.CopyToContainer(ctx, op.InstanceID, file); err != nil {
			return err
		}
	}
	if err := e.runPreStart(ctx, op); err != nil {
		return err
	}
	service := serviceOf(op)
	e.broken.forget(op.InstanceID)
	if err := e.startProcess(ctx, op.InstanceID, service.Ports); err != nil {
		return err
	}
	if err := e.runInside(ctx, op.InstanceID, "post_start", service.PostStart); err != nil {
		// If it went on running, no later plan would run the hook.
		return errors.Join(err, e.stopProcess(context.WithoutCancel(ctx), op.InstanceID))
	}
	e.started.set(op.InstanceID, true)
	return nil
}

// restart is no single call, so that the hooks run.
func (e *Executor) restart(ctx context.Context, op plan.Operation) error {
	if err := e.stop(ctx, op); err != nil {
		return err
	}
	return e.start(ctx, op)
}

func (e *Executor) startProcess(ctx context.Context, id string, ports []types.ServicePortConfig) error {
	if slices.ContainsFunc(ports, func(p types.ServicePortConfig) bool { return strings.Contains(p.Published, "-") }) {
		e.choosingPort.Lock() // two starts at once can be given the same port of a range
		defer e.choosingPort.Unlock()
	}
	_, err := e.client.ContainerStart(ctx, id, client.ContainerStartOptions{})
	return err
}

func (e *Executor) stop(ctx context.Context, op plan.Operation) error {
	status, err := e.resume(ctx, op.InstanceID) // Podman cannot stop what is paused
	if err != nil {
		return asGone(err)
	}
	if status == container.StateRunning {
		// The hook is the file's, and an old container may lack its program. That must not keep it from being replaced.
		if err := e.runInside(ctx, op.InstanceID, "pre_stop", serviceOf(op).PreStop); errors.Is(err, ErrFailed) {
			e.notify("%v is stopped all the same: %v", op.Target, err)
		} else if err != nil && !errdefs.IsConflict(err) { // which says that it has ended meanwhile
			return asGone(err)
		}
	}
	e.started.set(op.InstanceID, false)
	return asGone(e.stopProcess(ctx, op.InstanceID))
}

func (e *Executor) stopProcess(ctx context.Context, id string) error {
	var options client.ContainerStopOptions
	if e.StopTimeout != nil {
		options.Timeout = new(int(*e.StopTimeout / time.Second))
	}
	_, err := e.client.ContainerStop(ctx, id, options)
	return err
}

func (e *Executor) unpause(ctx context.Context, op plan.Operation) error {
	_, err := e.resume(ctx, op.InstanceID)
	return err
}

// resume unpauses a container if it is paused, and returns the status that it then has.
func (e *Executor) resume(ctx context.Context, id string) (container.ContainerState, error) {
	c, err := e.inspect(ctx, id)
	if err != nil {
		return "", err
	}
	if c.State.Status != container.StatePaused {
		return c.State.Status, nil
	}
	_, err = e.client.ContainerUnpause(ctx, id, client.ContainerUnpauseOptions{})
	return container.StateRunning, err
}

func (e *Executor) rename(ctx context.Context, op plan.Operation) error {
	c, err := compose.ContainerOf(op)
	if err == nil {
		_, err = e.client.ContainerRename(ctx, op.InstanceID, client.ContainerRenameOptions{NewName: c.Name})
	}
	return err
}

func (e *Executor) remove(ctx context.Context, op plan.Operation) error {
	if err := e.removeStrayHooks(ctx, op); err != nil {
		return err
	}
	if err := e.bequeath(ctx, op); err != nil {
		return err
	}
	_, err := e.client.ContainerRemove(ctx, op.InstanceID, client.ContainerRemoveOptions{Force: true})
	if errdefs.IsConflict(err) {
		if c, unread := e.inspect(ctx, op.InstanceID); errdefs.IsNotFound(unread) || unread == nil && c.State.Status == container.StateRemoving {
			return e.awaitGone(ctx, op.InstanceID)
		}
	}
	return asGone(err)
}
