package compose

import (
	"errors"
	"fmt"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/desired"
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

	// Rollouts has the services whose containers are changed a few at a time, each
	// with its budget. A container counts as available once it is healthy or, with
	// no health check, once it runs; package executor also has it prove that it keeps
	// running. It needs [Up]. Compose changes all at once.
	Rollouts map[string]desired.Rollout

	// Started has the ids of the containers that earlier plans of this run have
	// started. One that has exited since is not started again, so that a caller
	// who plans until nothing is left to do runs a job only once.
	Started []string

	// RestartSharers plans a restart for a container that is left behind in a namespace whose owner
	// starts again. Set it if you carry that action out, as package executor does. Without it, the plan warns.
	RestartSharers bool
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
	for name := range sorted(o.Rollouts) {
		if reason := o.whyNotRolled(project, name); reason != "" {
			faults = append(faults, fmt.Errorf("%w: %q cannot be rolled: %s", ErrInvalidOptions, name, reason))
		}
	}
	return errors.Join(faults...)
}

func (o *Options) whyNotRolled(project *types.Project, name string) string {
	config, enabled := project.Services[name]
	_, surge := o.Rollouts[name].Limits(config.GetScale())
	switch {
	case o.Command != Up:
		return "only up starts containers"
	case !enabled && project.DisabledServices[name].Name != "":
		return "the service is disabled, or not selected"
	case !enabled:
		return "the project has no such service"
	case config.Provider != nil:
		return "a provider has no containers"
	case surge > 0 && config.ContainerName != "":
		return "a surge needs a second container, which cannot have the same container_name"
	case surge > 0 && len(publishedBy(&config)) > 0:
		return "a surge needs a second container, which cannot publish the same ports"
	}
	for dependent, other := range sorted(project.Services) {
		if other.DependsOn[name].Condition == types.ServiceConditionCompletedSuccessfully {
			return "the service is a job, which " + dependent + " waits for"
		}
	}
	return ""
}
