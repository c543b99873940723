package peerbench

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/cli-utils/pkg/object"
	"sigs.k8s.io/cli-utils/pkg/object/graph"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

func BenchmarkPlan(b *testing.B) {
	for _, n := range []int{10, 1000, 10_000, 100_000, 1_000_000} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			fresh := newWorld("service", n, desired.Uses, upToThree())
			steady := sync.OnceValue(func() world { return fresh.applied(b) })
			b.Run("case=new", func(b *testing.B) { benchmarkPeers(b, fresh, n) })
			b.Run("case=steady", func(b *testing.B) { benchmarkPeers(b, steady(), 0) })
			b.Run("case=1pct", func(b *testing.B) {
				benchmarkPeers(b, steady().edited(func(i int) bool { return i%100 == 0 }), (n+99)/100)
			})
		})
	}
}

func benchmarkPeers(b *testing.B, w world, changes int) {
	check := func(b *testing.B, p *plan.Plan) {
		require.Len(b, p.Outcomes(), changes)
		require.GreaterOrEqual(b, p.Len(), changes)
		require.LessOrEqual(b, p.Len(), 2*changes, "only joins come on top")
	}
	b.Run("impl=cold", func(b *testing.B) { check(b, cold(b, w)) })
	b.Run("impl=warm", func(b *testing.B) {
		b.ReportAllocs()
		spec, snapshot := w.inputs(b)
		p := w.build(b, spec, snapshot)
		for b.Loop() {
			p = w.build(b, spec, snapshot)
		}
		check(b, p)
	})
	b.Run("impl=json+sha256", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			for i := range w.resources {
				document, err := json.Marshal(w.resources[i].Value)
				if err != nil {
					b.Fatal(err)
				}
				sha256.Sum256(document)
			}
		}
	})
	if len(w.resources) <= 10_000 {
		b.Run("impl=cli-utils", func(b *testing.B) { sortWithCLIUtils(b, w.resources) })
	}
}

func cold(b *testing.B, w world) (p *plan.Plan) {
	b.ReportAllocs()
	for b.Loop() {
		p = w.plan(b)
	}
	return p
}

// sortWithCLIUtils only orders the resources: it compares nothing.
func sortWithCLIUtils(b *testing.B, resources []desired.Resource) {
	id := func(key desired.Key) (m object.ObjMetadata) {
		m.GroupKind.Kind, m.Namespace, m.Name = key.Kind, key.Scope, key.Name
		return m
	}
	b.ReportAllocs()
	for b.Loop() {
		g := graph.New()
		for _, r := range resources {
			g.AddVertex(id(r.Key))
			for _, need := range r.Needs {
				g.AddEdge(id(r.Key), id(need.On))
			}
		}
		layers, err := g.Sort()
		require.NoError(b, err)
		sorted := 0
		for _, layer := range layers {
			sorted += len(layer)
		}
		require.Equal(b, len(resources), sorted)
	}
}

// A shape is a hard case for some planner. Its work is its operations and holds, joins aside.
type shape struct {
	name  string
	world func(tb testing.TB, n int) world
	work  func(n int) int
}

func previous(i int) []int { return []int{i - 1}[:min(i, 1)] }
func first(i int) bool     { return i == 0 }
func every(int) bool       { return true }

func times(factor int) func(int) int { return func(n int) int { return factor * n } }

var shapes = []shape{
	{"chain", func(_ testing.TB, n int) world { return newWorld("service", n, desired.Uses, previous) }, times(1)},
	{"fan", func(tb testing.TB, n int) world { // all are bound to the first, and the last to all
		return newWorld("container", n, desired.Bound, func(i int) (needs []int) {
			for j := range i {
				if needs = append(needs, j); i < n-1 {
					break
				}
			}
			return needs
		}).applied(tb).edited(first)
	}, times(2)},
	{"diamonds", func(tb testing.TB, n int) world { // only the two ends change
		return newWorld("service", n, desired.Uses, func(i int) []int {
			if i%3 == 0 {
				return []int{i - 1, i - 2}[:min(i, 2)]
			}
			return []int{i - i%3}
		}).applied(tb).edited(func(i int) bool { return i == 0 || i == n-1 })
	}, func(int) int { return 2 }},
	{"drift", func(tb testing.TB, n int) world {
		w := newWorld("service", n, desired.Uses, upToThree()).applied(tb)
		for i := range w.instances {
			w.instances[i].Value = newService(w.instances[i].Key.Name, 2-min(i%100, 1))
		}
		return w
	}, func(n int) int { return n / 100 }},
	{"cascade", func(tb testing.TB, n int) world {
		return newWorld("container", n, desired.Bound, previous).applied(tb).edited(first)
	}, times(2)},
	{"held", func(tb testing.TB, n int) world {
		return newWorld("volume", n, desired.Uses, upToThree()).applied(tb).edited(every)
	}, times(1)},
	{"teardown", func(tb testing.TB, n int) world {
		w := newWorld("container", n, desired.Uses, upToThree()).applied(tb)
		w.resources, w.options.AllowEmpty = nil, true
		return w
	}, times(1)},
	{"sets", func(tb testing.TB, n int) world {
		w := newWorld("container", 2, desired.Uses, previous)
		for i := range w.resources {
			w.resources[i].Replicas = &desired.Replicas{Count: n / 2, Rollout: &desired.Rollout{MaxUnavailable: desired.Percent(10)}}
		}
		return w.applied(tb).edited(every)
	}, func(n int) int { return 2*n + n*9/10 }},
}

func (s shape) check(tb testing.TB, n int, p *plan.Plan) {
	work := len(p.Held())
	for op := range p.Operations() {
		if op.Action != plan.Join {
			work++
		}
	}
	require.Equal(tb, s.work(n), work, s.name)
}

func BenchmarkShape(b *testing.B) {
	for _, s := range shapes {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprintf("shape=%s/n=%d", s.name, n), func(b *testing.B) { s.check(b, n, cold(b, s.world(b, n))) })
		}
	}
}

func BenchmarkRun(b *testing.B) {
	const n = 10_000
	p := newWorld("service", n, desired.Uses, upToThree()).plan(b)
	for _, concurrency := range []int{1, 8} {
		b.Run(fmt.Sprintf("n=%d/concurrency=%d", n, concurrency), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				result := plan.Runner{Concurrency: concurrency}.Run(b.Context(), p, func(context.Context, plan.Operation) (plan.Done, error) {
					return plan.Done{}, nil
				})
				require.Len(b, result.Succeeded, n)
			}
		})
	}
}

// The benchmarks must measure what they say.
func TestWorlds(t *testing.T) {
	document, err := json.Marshal(newService("service-1234", 1))
	require.NoError(t, err)
	assert.InDelta(t, 600, len(document), 40)

	steady := newWorld("service", 100, desired.Uses, upToThree()).applied(t)
	assert.Equal(t, plan.Converged, steady.plan(t).Status())
	assert.NoError(t, new(observe.Record).Parse(steady.instances[0].Record))
	for _, s := range shapes {
		s.check(t, 1000, s.world(t, 1000).plan(t))
	}
}
