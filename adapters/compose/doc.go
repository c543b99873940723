// Package compose plans `docker compose up`, `create` and `down`.
//
// A compose-go project and the engine's inspect output go in, and a plan comes
// out. Nothing here talks to an engine, and no input is changed.
//
//	p, err := compose.Plan(project, state, compose.Options{})
//
// It reads and writes Compose's own labels and fingerprints, so a project that
// Compose started plans as unchanged. docs/compose.md says which engines have
// been tried.
//
// # Carrying out a plan
//
// Package executor does that with moby's client. The rest is for those who write their own.
//
// An operation's InstanceID is the id of a container or a network, or the name
// of a volume. A create must return that in [plan.Done].
//
//	kind       action          what to do
//	service    create, rename  create or rename the container that ContainerOf describes
//	           start, stop     start or stop the container
//	           restart         stop it and start it; only with Options.RestartSharers
//	           delete          remove the container, but not its volumes
//	           attach, detach  connect it to the Peer network, or disconnect it
//	           update          unpause it, if it is still paused
//	           await ready     wait for the condition that WaitOf returns
//	           await gone      wait until the engine has removed it
//	container  stop, delete,   the same, for a one-off
//	           await gone
//	network    create, delete  Value is a types.NetworkConfig; add its CustomLabels
//	volume     create, delete  Value is a types.VolumeConfig; add its CustomLabels
//	provider   run, delete     Value is a types.ServiceConfig; call its up or down
//
// See [ContainerOf], [BequestOf] and [WaitOf]. Wrap [plan.ErrNotFound] where the
// engine says that a thing is gone, which a delete then takes for success. The
// labels are the record: there is no need to store an operation's Record.
package compose
