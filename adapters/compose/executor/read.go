package executor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"

	"github.com/reconplan/reconplan/adapters/compose"
)

func (e *Executor) inspect(ctx context.Context, id string) (*container.InspectResponse, error) {
	inspected, err := e.client.ContainerInspect(ctx, id, client.ContainerInspectOptions{})
	if err != nil && !errdefs.IsNotFound(err) {
		if state, unread := e.readLeniently(ctx, "containers", id, "json"); unread == nil && len(state.Containers) == 1 {
			return &state.Containers[0], nil
		}
	}
	if err == nil && (inspected.Container.State == nil || inspected.Container.Config == nil) {
		err = fmt.Errorf("%w: the container %s has no State or no Config", compose.ErrNotInspect, id)
	}
	return &inspected.Container, err
}

func (e *Executor) listNetworks(ctx context.Context) (networks []network.Network, _ error) {
	listed, err := e.client.NetworkList(ctx, client.NetworkListOptions{})
	for _, n := range listed.Items {
		networks = append(networks, n.Network)
	}
	if err == nil {
		return networks, nil
	}
	state, unread := e.readLeniently(ctx, "networks")
	if unread != nil {
		return nil, fmt.Errorf("listing networks: %w", err)
	}
	networks = nil
	for _, n := range state.Networks {
		networks = append(networks, n.Network)
	}
	return networks, nil
}

// readLeniently asks again, and has [compose.State.Add] decode the answer. The client's types refuse some of
// what earlier engines write, and one such field in a stranger's container or network must not stop a run.
func (e *Executor) readLeniently(ctx context.Context, path ...string) (state compose.State, err error) {
	host, err := client.ParseHostURL(e.client.DaemonHost())
	if err != nil {
		return state, err
	}
	address := (&url.URL{Scheme: "http", Host: client.DummyHost, Path: "/"}).JoinPath(host.Path, "v"+e.client.ClientVersion()).JoinPath(path...)
	get, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return state, err
	}
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return e.client.Dialer()(ctx) },
	}
	response, err := transport.RoundTrip(get)
	if err != nil {
		return state, err
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err == nil {
		err = state.Add(body) // which refuses the engine's error messages too
	}
	return state, err
}
