package executor

import (
	"context"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose/executor/internal/request"
	"github.com/reconplan/reconplan/plan"
)

func (e *Executor) doNetwork(ctx context.Context, op plan.Operation, config types.NetworkConfig) (plan.Done, error) {
	switch op.Action {
	case plan.Create:
		options, err := e.requests.Network(op.Key.Name, config)
		if err != nil {
			return plan.Done{}, err
		}
		created, err := e.client.NetworkCreate(ctx, config.Name, options)
		for _, warning := range created.Warning {
			e.notify("%v: %s", op.Key, warning)
		}
		return plan.Done{ID: created.ID}, err
	case plan.Delete:
		_, err := e.client.NetworkRemove(ctx, op.InstanceID, client.NetworkRemoveOptions{})
		return plan.Done{}, asGone(err)
	}
	return plan.Done{}, unsupported(op)
}

func (e *Executor) doVolume(ctx context.Context, op plan.Operation, config types.VolumeConfig) (plan.Done, error) {
	switch op.Action {
	case plan.Create:
		created, err := e.client.VolumeCreate(ctx, request.Volume(config))
		return plan.Done{ID: created.Volume.Name}, err
	case plan.Delete:
		// Not by force, with which Podman removes the containers that mount it too.
		_, err := e.client.VolumeRemove(ctx, op.InstanceID, client.VolumeRemoveOptions{})
		return plan.Done{}, asGone(err)
	}
	return plan.Done{}, unsupported(op)
}
