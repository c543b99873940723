package compose

import (
	"errors"
	"fmt"

	"github.com/compose-spec/compose-go/v2/types"
)

// Options say how the run was asked for. The zero Options are a plain `up` that
// declines every question.
type Options struct {
	Command Command

	// Services are the targeted ones; none means all. They only choose between
	// the two policies: to plan fewer services, select them in the project.
	// For [Down], they limit the plan to themselves, what depends on them,
	// the networks and volumes that no other service declares, and any orphans
	// that RemoveOrphans asks for.
	Services []string

	// Recreate is the policy for the targeted services, and
	// RecreateDependencies that for the rest.
	Recreate, RecreateDependencies Policy

	// ConfirmVolumes has the volumes whose data may be destroyed, by their keys in
	// the Compose file: to recreate one that has diverged, or by [Down]. Any other
	// stays as it is.
	ConfirmVolumes []string

	// RemoveOrphans removes the containers of services that the project does
	// not have, and one-offs that have ended.
	RemoveOrphans bool

	// RenewAnonymousVolumes has a replacement inherit no volumes.
	RenewAnonymousVolumes bool

	// SkipProviders plans nothing for provider services.
	SkipProviders bool

	// Compatibility joins the parts of a name with "_", as Compose 1 did.
	Compatibility bool
}

// Command is the Compose command that is planned.
type Command uint8

// The commands.
const (
	Up     Command = iota // create, start and wait for what the project declares
	Create                // Up without the starts and the waits
	Down                  // remove its containers and networks, and the confirmed volumes
)

// Policy says which of a service's containers are recreated.
type Policy uint8

// The policies.
const (
	Diverged Policy = iota // those that differ from the project
	Force                  // all
	Never                  // only those that cannot go on as they are
)

func (o *Options) check(project *types.Project) error {
	var faults []error
	if o.Command > Down || o.Recreate > Never || o.RecreateDependencies > Never {
		faults = append(faults, fmt.Errorf("%w: the command or a policy is not one of this package's constants", ErrInvalidOptions))
	}
	for _, name := range o.Services {
		if _, ok := project.Services[name]; !ok {
			faults = append(faults, fmt.Errorf("%w: the project has no enabled service %q", ErrInvalidOptions, name))
		}
	}
	return errors.Join(faults...)
}

func (o *Options) separator() string {
	if o.Compatibility {
		return "_"
	}
	return "-"
}
