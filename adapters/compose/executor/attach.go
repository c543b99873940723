package executor

import (
	"context"
	"fmt"
	"slices"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose/executor/internal/request"
	"github.com/reconplan/reconplan/plan"
)

// attach gives the container the aliases and addresses that a create would.
func (e *Executor) attach(ctx context.Context, op plan.Operation) error {
	replica, err := e.replicaOf(ctx, op)
	if err != nil {
		return err
	}
	endpoints, err := e.requests.Endpoints(replica)
	if err != nil {
		return err
	}
	name := e.project.Networks[op.Peer.Key.Name].Name
	i := slices.IndexFunc(endpoints, func(endpoint request.Endpoint) bool { return endpoint.Network == name })
	if i < 0 {
		return fmt.Errorf("%w: the service does not declare that network", unsupported(op))
	}
	return e.connect(ctx, op.InstanceID, endpoints[i])
}

func (e *Executor) connect(ctx context.Context, id string, endpoint request.Endpoint) error {
	_, err := e.client.NetworkConnect(ctx, endpoint.Network, client.NetworkConnectOptions{Container: id, EndpointConfig: endpoint.Settings})
	return err
}

// detach names the network as the container does. That works even if the network is gone.
func (e *Executor) detach(ctx context.Context, op plan.Operation) error {
	c, err := e.inspect(ctx, op.InstanceID)
	if err != nil || c.NetworkSettings == nil {
		return asGone(err)
	}
	networks, err := e.listNetworks(ctx)
	if err != nil {
		return err
	}
	id := op.Peer.InstanceID
	for name, endpoint := range c.NetworkSettings.Networks {
		if name == id || endpoint != nil && endpoint.NetworkID == id ||
			slices.ContainsFunc(networks, func(n network.Network) bool { return n.ID == id && n.Name == name }) {
			_, err := e.client.NetworkDisconnect(ctx, name, client.NetworkDisconnectOptions{Container: c.ID, Force: true})
			return err
		}
	}
	return nil
}
