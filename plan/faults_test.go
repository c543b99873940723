package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// The simulator is worth only what it catches, so each rule's edge is removed in turn.
func TestSimulatorCatchesAMissingEdge(t *testing.T) {
	pair := func(a, b, link string) func(int) resources {
		return func(v int) resources { return resources{res(a, v), res(b, 1, needs(link))} }
	}
	alone := func(name string, options ...option) func(int) resources {
		return func(v int) resources { return resources{res(name, v, options...)} }
	}
	for _, c := range []struct {
		rule   string
		spec   func(version int) resources
		edge   string
		broken plantest.Promise
	}{
		{"1: a binding", pair("df/a", "df/b", "bound df/a"), "create df/a < create df/b", plantest.NotRefused},
		{"1: content", pair("soft/a", "soft/b", "uses soft/a content"), "update soft/a < update soft/b", plantest.InOrder},
		{"1: readiness", pair("soft/a", "soft/b", "uses soft/a content ready"), "await soft/a ready < update soft/b", plantest.InOrder},
		{"2: a dependent", pair("df/a", "df/b", "bound df/a"), "delete df/b < delete df/a", plantest.NotRefused},
		{"3: delete first", alone("df/a"), "delete df/a < create df/a", plantest.NotRefused},
		{"3: create first", alone("cf/a"), "create cf/a < delete cf/a", plantest.InOrder},
		{"3: swap", alone("swap/a"), "delete swap/a < rename swap/a", plantest.NotRefused},
		{"2: letting go", pair("df/a", "df/b", "attached df/a"), "detach df/b < delete df/a", plantest.NotRefused},
		{"4: a claim", alone("cf/a", claims("port")), "delete cf/a < create cf/a", plantest.NotRefused},
		{"5: the stop", pair("df/a", "run/b", "uses df/a restart"), "stop run/b < delete df/a", plantest.InOrder},
		{"5: the start", pair("df/a", "run/b", "uses df/a restart"), "create df/a < start run/b", plantest.InOrder},
		{"6: gone", alone("slow/a"), "await slow/a gone < create slow/a", plantest.NotRefused},
		{"one instance", alone("run/a"), "stop run/a < delete run/a", plantest.NotRefused},
		{"max unavailable", alone("plain/w", count(3, oneByOne)), "await plain/w[1] ready < update plain/w[2]", plantest.WithinBudget},
		{"max surge", alone("cf/w", count(2, surge)), "delete cf/w[1] < create cf/w[2]", plantest.WithinBudget},
	} {
		t.Run(c.rule, func(t *testing.T) {
			planner, err := plan.New(kinds...)
			require.NoError(t, err)
			sound := plantest.Case{Kinds: kinds, Previous: c.spec(1), Desired: c.spec(2)}
			require.NoError(t, plantest.Simulation{}.Run(sound))

			faulty, dropped, applied := sound, 0, false
			from, to, _ := strings.Cut(c.edge, " < ")
			faulty.Build = func(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) (*plan.Plan, error) {
				p, err := planner.Build(spec, snapshot, options)
				if err != nil || !applied { // Previous is applied soundly
					applied = true
					return p, err
				}
				p, n := p.Without(func(before, after plan.Operation) bool {
					return strings.HasPrefix(before.String(), from) && strings.HasPrefix(after.String(), to)
				})
				dropped += n
				return p, nil
			}
			err = plantest.Simulation{Seed: 42}.Run(faulty)
			require.NotZero(t, dropped, "the plan has no such edge")
			var broken *plantest.BrokenPromiseError
			require.ErrorAs(t, err, &broken)
			assert.Equal(t, c.broken, broken.Promise, "%v", err)
			assert.ErrorContains(t, err, "seed 42")
			assert.ErrorContains(t, err, to, "the order is printed")
		})
	}
}
