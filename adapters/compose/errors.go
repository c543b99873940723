package compose

import "errors"

// Faults in a project, beside those of package desired such as
// [desired.ErrCycle]. Each is wrapped in a [*desired.Error] that names the service.
var (
	ErrNamedReplicas      = errors.New("container name with replicas")
	ErrDisabledDependency = errors.New("required dependency is disabled")
)

var (
	// ErrInvalidOptions is wrapped by the error for [Options] that do not fit the project.
	ErrInvalidOptions = errors.New("invalid options")

	// ErrNotInspect is wrapped by the error for a [State] that no engine reported.
	ErrNotInspect = errors.New("not the output of docker inspect")

	// ErrWrongOperation is wrapped by the error of [ContainerOf] for an operation
	// that makes no container, or lacks the id of one that it shares with.
	ErrWrongOperation = errors.New("wrong operation")
)
