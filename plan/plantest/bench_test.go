package plantest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// changes returns a case in which each of n resources changes, at some cost.
func changes(n int, impact diff.Impact) plantest.Case {
	c := plantest.Case{Kinds: []plan.Kind{{Impact: impact}}}
	for i := range n {
		key := desired.Key{Kind: "file", Name: fmt.Sprint(i)}
		c.Previous = append(c.Previous, desired.Resource{Key: key, Value: "old"})
		c.Desired = append(c.Desired, desired.Resource{Key: key, Value: "new"})
	}
	return c
}

func BenchmarkSimulate200Updates(b *testing.B) {
	c := changes(200, diff.Update)
	for b.Loop() {
		plantest.Simulate(b, c)
	}
}

// A run is linear if its time for each resource stays level.
func BenchmarkRun(b *testing.B) {
	const runs = 40
	for _, impact := range []diff.Impact{diff.Update, diff.Replace} {
		for _, n := range []int{100, 400, 1600} {
			b.Run(fmt.Sprint(impact, "/", n), func(b *testing.B) {
				c := changes(n, impact)
				for b.Loop() {
					require.NoError(b, plantest.Simulation{Runs: runs}.Run(c))
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*runs*n), "ns/resource")
			})
		}
	}
}
