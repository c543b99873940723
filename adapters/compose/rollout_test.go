package compose_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/moby/moby/api/types/container"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// rolling has one container of a service down at a time or, with a surge, none.
func rolling(service string, surge int) compose.Options {
	return compose.Options{Rollouts: map[string]desired.Rollout{service: {MaxSurge: desired.Number(surge)}}}
}

func TestRolloutsKeepTheirBudget(t *testing.T) {
	for name, c := range map[string]struct {
		options    compose.Options
		fewestRuns int
	}{
		"all at once":   {compose.Options{}, 0},
		"one at a time": {rolling("web", 0), 2},
		"with a surge":  {rolling("web", 1), 3},
	} {
		t.Run(name, func(t *testing.T) {
			fewest := 3
			for seed := range uint64(30) {
				m, random := broughtUp(t, `services: {web: {image: web, scale: 3}}`), rand.New(rand.NewPCG(seed, 0))
				s := &situation{mustLoad(t, `services: {web: {image: "web:2", scale: 3}}`), c.options, m}
				for p := s.plan(t, m); p.Status() != plan.Converged; p = s.plan(t, m) {
					require.Equal(t, plan.HasWork, p.Status())
					s.run(t, p, m, random, 1)
					fewest = min(fewest, len(m.all((*box).live)))
				}
				assert.Len(t, m.containers, 3)
			}
			assert.Equal(t, c.fewestRuns, fewest)
		})
	}
}

func TestRolloutWaitsForHealth(t *testing.T) {
	state := broughtUp(t, `services: {web: {image: web, scale: 2}}`).inspect()
	p, err := compose.Plan(mustLoad(t, `services: {web: {image: "web:2", scale: 2}}`), state, rolling("web", 0))
	require.NoError(t, err)
	operations := slices.Collect(p.Operations())
	i := slices.IndexFunc(operations, func(op plan.Operation) bool { return op.Action == plan.Await })
	require.GreaterOrEqual(t, i, 0)
	wait := compose.WaitOf(operations[i])
	assert.Equal(t, compose.Wait{Condition: compose.ConditionRunningOrHealthy, Required: true}, wait)

	for health, want := range map[container.HealthStatus]bool{"": true, container.Healthy: true, container.Starting: false, container.Unhealthy: false} {
		assert.Equal(t, want, wait.MetBy(&container.State{Status: container.StateRunning, Health: &container.Health{Status: health}}), health)
	}
	assert.False(t, wait.MetBy(&container.State{Status: container.StateRestarting}))
}
