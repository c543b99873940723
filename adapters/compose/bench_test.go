package compose_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/plan"
)

// BenchmarkPlan translates and plans services that each depend on the two before them.
func BenchmarkPlan(b *testing.B) {
	for _, size := range []int{100, 1000} {
		var yaml strings.Builder
		yaml.WriteString("services:\n  s0: {image: app}\n  s1: {image: app}\n")
		for i := 2; i < size; i++ {
			fmt.Fprintf(&yaml, "  s%d: {image: app, environment: [A=1], depends_on: {s%d: {condition: service_healthy, restart: true}, s%d: {condition: service_started}}}\n", i, i-1, i-2)
		}
		project, m := mustLoad(b, yaml.String()), newModel()
		p, err := compose.Plan(project, compose.State{}, compose.Options{})
		require.NoError(b, err)
		require.NoError(b, p.Run(b.Context(), func(_ context.Context, op plan.Operation) (plan.Done, error) { return m.do(project, op) }).Err)

		for _, c := range []struct {
			name   string
			state  compose.State
			policy compose.Policy
		}{{"fresh", compose.State{}, compose.Diverged}, {"unchanged", m.inspect(), compose.Diverged}, {"forced", m.inspect(), compose.Force}} {
			b.Run(fmt.Sprintf("%s/%d", c.name, size), func(b *testing.B) {
				for b.Loop() {
					_, err := compose.Plan(project, c.state, compose.Options{Recreate: c.policy})
					require.NoError(b, err)
				}
			})
		}
	}
}
