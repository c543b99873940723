package compose

import (
	"cmp"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/api/types/container"

	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// ConditionRunningOrHealthy is what a rollout waits for, unless a dependent wants
// more: the container runs, and is healthy if it has a health check.
const ConditionRunningOrHealthy = "running_or_healthy"

// A Wait is what a service's dependents wait for, or its rollout.
type Wait struct {
	// Condition is types.ServiceConditionHealthy or
	// types.ServiceConditionCompletedSuccessfully; the second if they want both.
	// For a rollout alone, it is [ConditionRunningOrHealthy].
	Condition string

	// Required says what to answer for a container that will never meet the
	// condition: an error, or success if all its dependents say required: false.
	Required bool
}

// WaitOf returns what an await of [plan.UntilReady] waits for: inspect its
// container until [Wait.MetBy] is true. It is the zero Wait for any other operation.
func WaitOf(op plan.Operation) Wait {
	if s, ok := op.Data.(*service); ok && op.Action == plan.Await && op.Until == plan.UntilReady {
		return s.wait
	}
	return Wait{}
}

// MetBy reports whether a container is as the dependents want it.
func (w Wait) MetBy(state *container.State) bool {
	switch {
	case state == nil:
		return false
	case w.Condition == types.ServiceConditionCompletedSuccessfully:
		return state.Status == container.StateExited && state.ExitCode == 0
	case w.Condition == types.ServiceConditionHealthy:
		return state.Status == container.StateRunning && state.Health != nil && state.Health.Status == container.Healthy
	case w.Condition == ConditionRunningOrHealthy:
		return state.Status == container.StateRunning &&
			(state.Health == nil || slices.Contains([]container.HealthStatus{"", container.NoHealthcheck, container.Healthy}, state.Health.Status))
	}
	return false
}

func (t *translation) awaits(d types.ServiceDependency) bool {
	return t.options.Command != Create &&
		(d.Condition == types.ServiceConditionHealthy || d.Condition == types.ServiceConditionCompletedSuccessfully)
}

// waits returns the Wait of each service that has one.
func (t *translation) waits() map[string]Wait {
	waits := map[string]Wait{}
	for _, config := range t.project.Services {
		for name, d := range config.DependsOn {
			if !t.awaits(d) {
				continue
			}
			w := waits[name]
			if w.Required = w.Required || d.Required; w.Condition != types.ServiceConditionCompletedSuccessfully {
				w.Condition = d.Condition
			}
			waits[name] = w
		}
	}
	for name := range t.options.Rollouts {
		waits[name] = Wait{Condition: cmp.Or(waits[name].Condition, ConditionRunningOrHealthy), Required: true}
	}
	return waits
}

// standing returns a container's phase and health. A job that others wait for
// has completed once it succeeds; any other container that exits is stopped.
func (w Wait) standing(state *container.State) (observe.Phase, observe.Health) {
	health := observe.HealthUnknown
	if w.MetBy(state) {
		health = observe.Ready
	}
	switch state.Status {
	case container.StateRemoving:
		return observe.Terminating, health
	case container.StateDead:
		return observe.Completed, health
	case container.StateRunning, container.StatePaused, container.StateRestarting:
		return observe.Running, health
	}
	if health == observe.Ready {
		return observe.Completed, health
	}
	return observe.Stopped, health
}
