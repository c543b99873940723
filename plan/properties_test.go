package plan_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/scenario"
	"github.com/reconplan/reconplan/plan/plantest"
)

func shuffled[T any](random *rand.Rand, s []T) []T {
	s = slices.Clone(s)
	random.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
	return s
}

func everyOutput(t *testing.T, p *plan.Plan) string {
	document, err := json.Marshal(p)
	require.NoError(t, err)
	return fmt.Sprint(p, p.Compact(), p.Summary(), p.Mermaid(), p.DOT(), p.Fingerprint(), string(document))
}

// dump shows all that a planner could change in its input.
func dump(want resources, world instances, options plan.Options) string {
	text := fmt.Sprintf("%#v %#v %#v", want, world, options)
	for _, r := range want {
		text += fmt.Sprintf("%#v %#v", r.Replicas, r.Leave)
	}
	return text
}

func TestShuffledInputGivesTheSamePlanAndIsLeftUntouched(t *testing.T) {
	for seed := range uint64(400) {
		c, random := scenario.Generate(seed), rand.New(rand.NewPCG(seed, 1))
		planner, err := plan.New(c.Kinds...)
		require.NoError(t, err)
		c.Build = func(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) (*plan.Plan, error) {
			p, err := planner.Build(spec, snapshot, options)
			require.NoError(t, err)

			want, world := shuffled(random, slices.Collect(spec.All())), shuffled(random, slices.Collect(snapshot.All()))
			for i := range want {
				if want[i].Needs = shuffled(random, want[i].Needs); want[i].Replicas != nil {
					set := *want[i].Replicas
					set.Members, want[i].Replicas = shuffled(random, set.Members), &set
				}
			}
			for i := range world {
				world[i].Links = shuffled(random, world[i].Links)
			}
			for _, list := range []*[]desired.Key{&options.Targets, &options.Leave, &options.Force, &options.Keep} {
				*list = shuffled(random, *list)
			}
			options.Approve = shuffled(random, options.Approve)

			before := dump(want, world, options)
			spec, err = desired.New(want...)
			require.NoError(t, err)
			other, err := observe.New(world...)
			require.NoError(t, err)
			again, err := planner.Build(spec, other.WithUnobserved(snapshot.Unobserved()...).WithGone(snapshot.Gone()...).WithIssued(snapshot.Issued()...), options)
			require.NoError(t, err)
			require.Equal(t, everyOutput(t, p), everyOutput(t, again), "seed %d", seed)
			require.Equal(t, before, dump(want, world, options), "seed %d", seed)
			return p, nil
		}
		require.NoError(t, plantest.Simulation{Seed: seed, Runs: 1}.Run(c))
	}
}

func TestPlannersSpecsAndPlansAreSafeToShare(t *testing.T) {
	for seed := range uint64(50) {
		c := scenario.Generate(seed)
		planner, err := plan.New(c.Kinds...)
		require.NoError(t, err)
		c.Build = func(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) (*plan.Plan, error) {
			shared, err := planner.Build(spec, snapshot, options)
			require.NoError(t, err)
			var wg sync.WaitGroup
			for range 3 {
				wg.Go(func() {
					_, _ = plan.Build(spec, snapshot) // another planner takes over what the spec remembers
					if own, err := planner.Build(spec, snapshot, options); assert.NoError(t, err) {
						assert.Equal(t, own.Fingerprint(), shared.Fingerprint())
					}
					shared.Run(t.Context(), succeed)
				})
			}
			wg.Wait()
			return shared, nil
		}
		mustPlan(t, c)
	}
}

// apply returns the world that a spec makes from nothing.
func apply(t *testing.T, want resources) (world instances) {
	w := build(t, want, nil, owned).Walk()
	for op, ok := w.Next(); ok; op, ok = w.Next() {
		id := op.Target.String()
		if op.Action == plan.Create {
			world = append(world, observe.Instance{Key: op.Key, Ordinal: op.Ordinal, ID: id, Record: op.Record, Health: observe.Ready})
		}
		w.Finish(op, plan.Done{ID: id}, nil)
	}
	return world
}

func TestLargePlansAreLinear(t *testing.T) {
	chain := func(v int) (all resources) {
		for i := range 100_000 {
			r := res(fmt.Sprint("df/", i), 1, needs(fmt.Sprint("bound df/", i+1, " optional")))
			if i == 99_999 {
				r.Value = v
			}
			all = append(all, r)
		}
		return all
	}
	sets := func(link string) func(int) resources {
		return func(v int) resources {
			return resources{res("run/a", v, count(1000, nil)), res("run/b", v, count(1000, nil), needs(link))}
		}
	}
	tenPercent := &desired.Rollout{MaxUnavailable: desired.Percent(10)}
	for _, c := range []struct {
		name       string
		spec       func(version int) resources
		destroy    bool
		operations int // at least
	}{
		{"a chain, replaced from its root", chain, false, 200_000},
		{"a set that needs a set", sets("uses run/a ready restart"), false, 9000},
		{"a set that is bound to a set", sets("bound run/a"), false, 8000},
		{"a set that needs many resources", func(v int) (all resources) {
			all = resources{res("plain/w", v, count(300, nil))}
			for i := range 300 {
				all = append(all, res(fmt.Sprint("plain/", i), v))
				needs(fmt.Sprint("uses plain/", i))(&all[0])
			}
			return all
		}, false, 600},
		{"a teardown of set on set", sets("uses run/a"), true, 4000},
		{"a rollout", func(v int) resources { return resources{res("plain/w", v, count(100_000, tenPercent))} }, false, 190_000},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := build(t, c.spec(2), apply(t, c.spec(1)), plan.Options{Owner: "us", Destroy: c.destroy})
			assert.GreaterOrEqual(t, p.Len(), c.operations)
			assert.LessOrEqual(t, p.Len(), c.operations+10)
			assert.LessOrEqual(t, p.Edges(), 2*p.Len())
		})
	}
}
