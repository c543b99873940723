package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/schedule"
	"github.com/reconplan/reconplan/plan/plantest"
)

// A rule has two halves: its edge, and the hold of the second operation while the
// first is held. Every rule needs a row here, so that neither half is forgotten.
func TestEachRuleHoldsItsSecondOperationWithItsFirst(t *testing.T) {
	pair := func(a, b, link string) func(int) resources {
		return func(v int) resources { return resources{res(a, v), res(b, v, needs(link))} }
	}
	alone := func(name string, options ...option) func(int) resources {
		return func(v int) resources { return resources{res(name, v, options...)} }
	}
	versions := func(specs ...resources) func(int) resources { return func(v int) resources { return specs[v-1] } }
	rows := map[schedule.Rule]struct {
		spec    func(version int) resources
		disturb func(*observe.Instance)
		edge    string
		fence   string // the instance whose fence holds the first operation
		goesOn  bool   // the rule only prefers its order
	}{
		schedule.OneAtATime:      {spec: alone("run/a"), edge: "stop run/a < delete run/a", fence: "run/a"},
		schedule.NeedsFirst:      {spec: pair("soft/a", "soft/b", "uses soft/a"), edge: "update soft/a < update soft/b", fence: "soft/a"},
		schedule.DependentsFirst: {spec: pair("df/a", "df/b", "bound df/a"), edge: "delete df/b < delete df/a", fence: "df/b"},
		schedule.Replacement:     {spec: alone("df/a"), edge: "delete df/a < create df/a", fence: "df/a"},
		schedule.EarlyDeletes:    {spec: pair("df/a", "cf/b", "bound df/a"), edge: "delete cf/b < create df/a", fence: "cf/b"},
		schedule.RestartLinks:    {spec: pair("df/a", "run/b", "uses df/a restart"), edge: "stop run/b < delete df/a", fence: "run/b"},
		schedule.Gone:            {spec: alone("slow/a"), edge: "delete slow/a < await slow/a gone", fence: "slow/a"},
		schedule.OldContentLast:  {spec: pair("cf/a", "soft/b", "uses cf/a content"), edge: "update soft/b < delete cf/a", fence: "soft/b"},
		schedule.ClaimsFirst: {
			spec: versions(resources{res("soft/a", 1, claims("80"))}, resources{res("soft/a", 2), res("soft/b", 1, claims("80"))}),
			edge: "update soft/a < create soft/b", fence: "soft/a",
		},
		schedule.PrunesLast: {
			spec: versions(resources{res("soft/a", 1), res("soft/b", 1)}, resources{res("soft/a", 2)}),
			edge: "update soft/a < delete soft/b",
		},
		schedule.Waves: {
			spec:    versions(resources{res("soft/a", 1), res("soft/b", 1), res("soft/c", 1)}, resources{res("soft/c", 1)}),
			disturb: func(in *observe.Instance) { in.Wave = int8(in.Key.Name[0]) },
			edge:    "delete soft/a < delete soft/b", fence: "soft/a",
		},
		schedule.SurplusFirst: {
			spec: versions(
				resources{res("soft/w", 1, members(nil, "", "")), res("soft/b", 1, needs("uses soft/w"))},
				resources{res("soft/w", 1, members(nil, "")), res("soft/b", 2, needs("uses soft/w"))},
			),
			edge: "delete soft/w[2] < update soft/b", fence: "soft/w[2]", goesOn: true,
		},
		schedule.Budgets: {
			spec: alone("soft/w", count(2, oneByOne)), disturb: on("soft/w[1]", unready),
			edge: "update soft/w[1] < update soft/w[2]", fence: "soft/w[1]",
		},
		schedule.LeaderLast: {
			spec: alone("soft/w", count(2, &desired.Rollout{MaxUnavailable: desired.Number(2)})), disturb: on("soft/w[1]", leads),
			edge: "update soft/w[2] < update soft/w[1]", fence: "soft/w[2]",
		},
		schedule.OldOutputsLast: {
			spec: func(v int) resources {
				return resources{res("cf/a", v), res("soft/b", object{}, takes("cf/a", desired.ID, "id"))}
			},
			edge: "update soft/b < delete cf/a", fence: "soft/b",
		},
	}
	for rule := range schedule.Rules {
		row, ok := rows[rule]
		require.True(t, ok, "rule %d has no row", rule)
		t.Run(row.edge, func(t *testing.T) {
			if row.disturb == nil {
				row.disturb = all()
			}
			c := plantest.Case{Kinds: kinds, Options: prune, Previous: row.spec(1), Desired: row.spec(2), Disturb: row.disturb, Order: []string{row.edge}}
			plantest.Check(t, c)

			first, second, _ := strings.Cut(row.edge, " < ")
			if c.Disturb = all(row.disturb, on(row.fence, func(in *observe.Instance) { in.Fenced = true })); row.fence == "" {
				c.Disturb = on("soft/a", func(in *observe.Instance) { in.Controller = "them" }) // prunes do not wait for what is left alone
			}
			if c.Order = []string{"no " + first, "no " + second}; row.goesOn {
				c.Order[1] = second
			}
			assert.NotEqual(t, plan.Converged, plantest.Check(t, c).Status())
		})
	}
}
