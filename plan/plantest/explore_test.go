package plantest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// cloud returns a fake that hands out ids and versions in turn, and lets two
// instances have one name. refuse sees each operation first.
func cloud(refuse func(op plan.Operation, world []observe.Instance) error) func() plantest.Runtime {
	return func() plantest.Runtime {
		var world []observe.Instance
		serial := 0
		do := func(_ context.Context, op plan.Operation) (plan.Done, error) {
			if refuse != nil {
				if err := refuse(op, world); err != nil {
					return plan.Done{}, err
				}
			}
			serial++
			in := observe.Instance{Key: op.Key, Ordinal: op.Ordinal, ID: op.InstanceID, Version: fmt.Sprint("v", serial), Value: op.Value, Record: op.Record}
			switch i := slices.IndexFunc(world, func(other observe.Instance) bool { return other.ID == in.ID }); {
			case op.Until == plan.UntilSeen:
				return plan.Done{}, plan.NotYet(time.Second)
			case op.Action == plan.Create:
				in.ID = fmt.Sprint("id-", serial)
				world = append(world, in)
			case i < 0:
				return plan.Done{}, plan.ErrNotFound
			case op.Version != world[i].Version:
				return plan.Done{}, errors.New("conflict")
			case op.Action == plan.Delete:
				world = slices.Delete(world, i, i+1)
			default:
				world[i] = in
			}
			return plan.Done{ID: in.ID, Version: in.Version}, nil
		}
		list := func() []observe.Instance {
			slices.Reverse(world) // as unsteady as the order of a map
			return world
		}
		return plantest.Runtime{Observe: list, Do: do}
	}
}

// onBoth runs a test on the model, and on a fake.
func onBoth(t *testing.T, name string, test func(*testing.T, func() plantest.Runtime)) {
	t.Run(name+"/model", func(t *testing.T) { test(t, nil) })
	t.Run(name+"/fake", func(t *testing.T) { test(t, cloud(nil)) })
}

func TestExploreVisitsSetsOfOperationsAndNotOrders(t *testing.T) {
	onBoth(t, "five creates", func(t *testing.T, runtime func() plantest.Runtime) {
		c := plantest.Case{Desired: claims(5), Runtime: runtime}
		assert.Equal(t, plantest.Coverage{Complete: true, Depth: 2, States: 1<<5 - 1}, plantest.Explore(t, c))

		coverage, err := plantest.Exploration{States: 30}.Run(c)
		require.NoError(t, err)
		assert.Equal(t, "sampled: some orders of operations, in 30 states, and 1 at random; raise Exploration.States for more", coverage.String())
	})
}

func TestExploreFindsTheOneBadOrder(t *testing.T) {
	broken := story(t, plantest.Case{Desired: claims(5), Runtime: cloud(func(op plan.Operation, world []observe.Instance) error {
		if op.Key == pvc(1) && len(world) == 2 && !slices.ContainsFunc(world, func(in observe.Instance) bool { return in.Key == pvc(2) || in.Key == pvc(4) }) {
			return errors.New("not now")
		}
		return nil
	})})
	assert.Equal(t, []string{"The controller creates pvc/data-3 and pvc/data-5.", "The controller tries to create pvc/data-1, but that is refused: not now."}, broken.History)
}

func TestASampledStoryIsShrunk(t *testing.T) {
	has := func(world []observe.Instance, key desired.Key) bool {
		return slices.ContainsFunc(world, func(in observe.Instance) bool { return in.Key == key })
	}
	c := plantest.Case{Desired: claims(14), Runtime: cloud(func(op plan.Operation, world []observe.Instance) error {
		if op.Key == pvc(3) && has(world, pvc(8)) && has(world, pvc(9)) {
			return errors.New("too late")
		}
		return nil
	})}
	for seed := range uint64(5) {
		coverage, err := plantest.Exploration{States: 120, Seed: seed, Depth: 4}.Run(c)
		var broken *plantest.BrokenPromiseError
		require.ErrorAs(t, err, &broken, "seed %d", seed)
		assert.NotZero(t, coverage.Samples)
		assert.Regexp(t, `^The controller creates pvc/data-[89] and pvc/data-[89]\.\nThe controller tries to create pvc/data-3`, strings.Join(broken.History, "\n"))
	}
}

// The orders of these creates alone are more states than the search has.
func TestManyOrdersDoNotHideAMishap(t *testing.T) {
	o := operate(nil, []int{9, 10}, func(p pass) (plantest.Intent, error) {
		return intend(plan.Options{Owner: p.Generation.ID, Prune: true}, claims(p.Input)...)
	})
	o.Mishaps = true
	coverage, err := plantest.Exploration{States: 500, Depth: 1}.Run(o)
	assert.ErrorContains(t, err, "pvc/data-10 is deleted")
	assert.Equal(t, plantest.Coverage{Depth: -1, States: 500}, coverage)
}

func TestAReplayIsNoSearch(t *testing.T) {
	assert.Contains(t, plantest.Explore(t, plantest.Case{Desired: claims(2), Replay: "story-1o2"}).String(), "only that story")
}

type logic = func(pass) (plantest.Intent, error)

func configured(p pass, value any) (plantest.Intent, error) {
	return intend(careful(p), desired.Resource{Key: config, Value: value})
}

// Each controller here is sound but for one mishap.
func TestEachMishap(t *testing.T) {
	for _, c := range []struct {
		says   string
		inputs []int
		start  func() logic
	}{
		{"Someone else edits config/server (1 → 2).", []int{1}, func() logic {
			return func(p pass) (plantest.Intent, error) { return configured(p, live(p, config, p.Input)) }
		}},
		{"Someone else deletes config/server.", []int{1}, func() logic {
			seen := false
			return func(p pass) (plantest.Intent, error) {
				exists := len(instancesOf(p, config)) > 0
				if seen = seen || exists; seen && !exists {
					return plantest.Intent{}, nil
				}
				return configured(p, p.Input)
			}
		}},
		{"The input changes back to 1.", []int{1, 2}, func() logic {
			highest := 0 // it refuses to go down
			return func(p pass) (plantest.Intent, error) {
				if p.Input < highest && p.Generation.Number > 2 {
					return plantest.Intent{}, errors.New("the input has gone back")
				}
				highest = max(highest, p.Input)
				return configured(p, p.Input)
			}
		}},
		{"the owner goes, and is made again under the same name.", []int{1, 2}, func() logic {
			var newest int64
			return func(p pass) (plantest.Intent, error) {
				if newest = max(newest, p.Generation.Number); p.Generation.Number < newest {
					return plantest.Intent{}, errors.New("the generation is old")
				}
				return configured(p, p.Input)
			}
		}},
	} {
		onBoth(t, c.says, func(t *testing.T, runtime func() plantest.Runtime) {
			o := operator{Case: plantest.Case{Kinds: []plan.Kind{{SyncDelete: true}}, Runtime: runtime}, Inputs: c.inputs, Start: c.start}
			assert.True(t, plantest.Explore(t, o).Complete)
			o.Mishaps = true
			assert.Contains(t, strings.ToLower(story(t, o).Error()), strings.ToLower(c.says))
		})
	}
}

func TestMemoryIsLostAtACrash(t *testing.T) {
	onBoth(t, "a claim to clean up", func(t *testing.T, runtime func() plantest.Runtime) {
		broken := story(t, operator{Case: plantest.Case{Kinds: []plan.Kind{{SyncDelete: true}}, Runtime: runtime}, Inputs: []int{2, 1}, Start: func() logic {
			most := 0
			return func(p pass) (plantest.Intent, error) {
				options := careful(p)
				most = max(most, p.Input)
				options.Prune = most > p.Input
				return intend(options, claims(p.Input)...)
			}
		}})
		assert.Equal(t, plantest.SameEnd, broken.Promise)
		assert.ErrorContains(t, broken, "pvc/data-2 is left over")
		assert.ErrorContains(t, broken, "The controller crashes")
	})
}

func tracked() logic {
	tracker := new(observe.Tracker)
	return func(p pass) (plantest.Intent, error) {
		intent, err := configured(p, p.Input)
		intent.Snapshot = tracker.Overlay(p.World, p.Now)
		intent.Wrap = func(do plan.Func) plan.Func { return plan.Tracked(tracker, func() time.Time { return p.Now }, do) }
		return intent, err
	}
}

// Where the runtime picks ids, a create that the cache does not show is made again.
func TestACrashForgetsTheUnseenWrites(t *testing.T) {
	o := operator{Inputs: []int{1}, Case: plantest.Case{
		Kinds: []plan.Kind{{SyncDelete: true}}, Runtime: cloud(nil), Mishaps: true,
		Invariant: func(_ plan.Operation, world []observe.Instance) error {
			if len(world) > 1 {
				return errors.New("there are two")
			}
			return nil
		},
	}}
	o.Describe = func(p pass) (plantest.Intent, error) { return configured(p, p.Input) }
	const stale = "The controller's cache is behind, and shows an old world, in which config/server is missing."
	assert.Equal(t, []string{stale, "The controller creates config/server."}, story(t, o).History[2:])

	o.Describe, o.Start = nil, tracked
	assert.Equal(t, []string{"The controller crashes, and starts again.", stale, "The controller creates config/server."}, story(t, o).History[2:])

	o.Invariant = nil // the duplicate is cleared away in the end
	_, err := plantest.Exploration{States: 300}.Run(o)
	assert.NoError(t, err)
}

func TestALostReply(t *testing.T) {
	o := operator{Case: plantest.Case{Kinds: []plan.Kind{{SyncDelete: true}}}, Inputs: []int{1}, Start: func() logic {
		failed := false // it takes an error for proof that nothing was written
		return func(p pass) (plantest.Intent, error) {
			if failed && len(instancesOf(p, config)) > 0 {
				return plantest.Intent{}, errors.New("someone else has taken the name")
			}
			intent, err := configured(p, p.Input)
			intent.Wrap = func(do plan.Func) plan.Func {
				return func(ctx context.Context, op plan.Operation) (plan.Done, error) {
					done, err := do(ctx, op)
					failed = err != nil
					return done, err
				}
			}
			return intent, err
		}
	}}
	assert.True(t, plantest.Explore(t, o).Complete)
	o.Mishaps = true
	assert.Equal(t, "The controller tries to create config/server, but gets an error although the write has landed.", story(t, o).History[1])
}

func TestIDsAndOutputsAreNoDifference(t *testing.T) {
	type host struct{ Name, Target string }
	onBoth(t, "in a value", func(t *testing.T, runtime func() plantest.Runtime) {
		o := operate(nil, []int{1}, func(p pass) (plantest.Intent, error) {
			resources := []desired.Resource{
				{Key: pvc(1)},
				{Key: pods, Value: host{Name: "taken"}, Needs: []desired.Need{desired.Take(pvc(1), desired.ID, "Target", func(h *host, id string) { h.Target = id })}},
			}
			if found := instancesOf(p, pvc(1)); len(found) == 1 {
				resources = append(resources, desired.Resource{Key: status, Value: "the claim is " + found[0].ID})
			}
			options := careful(p)
			options.Prune = false // the status leaves the spec while the claim is away
			return intend(options, resources...)
		})
		o.Runtime, o.Mishaps = runtime, true
		coverage, err := plantest.Exploration{Depth: 1}.Run(o)
		require.NoError(t, err)
		assert.True(t, coverage.Complete)
	})
}

func TestAHoldThatLastsMustBeExpected(t *testing.T) {
	c := plantest.Case{
		Kinds:    []plan.Kind{{Impact: diff.Replace, HoldsData: true}},
		Previous: []desired.Resource{{Key: net, Value: 1}}, Desired: []desired.Resource{{Key: net, Value: 2}},
	}
	plantest.Simulate(t, c)
	assert.ErrorContains(t, story(t, c), "work stays held, and ExpectHold does not allow it: network/net: needs-approval")
	for _, expect := range []func(*plantest.Case){
		func(c *plantest.Case) { c.Want = "held network/net: needs-approval" },
		func(c *plantest.Case) { c.ExpectHold = func(h plan.Hold) bool { return h.Key == net } },
		func(c *plantest.Case) { c.Approve = []desired.Key{net} },
	} {
		expecting := c
		expect(&expecting)
		expecting.Mishaps = true
		plantest.Simulate(t, expecting)
	}
	c.Mishaps = true
	assert.ErrorContains(t, plantest.Simulation{}.Run(c), "work stays held")
}

func TestSimulateChecksTheInvariant(t *testing.T) {
	mine := errors.New("mine")
	err := plantest.Simulation{}.Run(plantest.Case{Desired: claims(2), Invariant: func(op plan.Operation, world []observe.Instance) error {
		if op.Key == pvc(2) && len(world) == 2 {
			return mine
		}
		return nil
	}})
	assert.ErrorIs(t, err, mine)
}

func TestWhatCannotBeExplored(t *testing.T) {
	calls := 0
	sound := func(p pass) (plantest.Intent, error) { return configured(p, p.Input) }
	with := func(describe logic) operator { return operate(nil, []int{1}, describe) }
	for says, subject := range map[string]plantest.Subject{
		"needs a subject":          nil,
		"and no bound":             (*operator)(nil),
		"never gives a spec":       with(func(pass) (plantest.Intent, error) { return plantest.Intent{}, nil }),
		"at least one of Inputs":   operator{Describe: sound},
		"either Describe or Start": operator{Inputs: []int{1}},
		"leave Desired":            operator{Case: plantest.Case{Desired: claims(1)}, Inputs: []int{1}, Describe: sound},
		"unknown dependency":       plantest.Case{Desired: []desired.Resource{app}},
		"is no value for Replay":   plantest.Case{Replay: "story-c"},
		"no longer fits the case":  plantest.Case{Desired: claims(1), Replay: "story-1o7"},
		"panic: oops":              with(func(pass) (plantest.Intent, error) { panic("oops") }),
		"still fails: oops":        with(func(pass) (plantest.Intent, error) { return plantest.Intent{}, errors.New("oops") }),
		"no plan: invalid options": with(func(pass) (plantest.Intent, error) { return intend(plan.Options{Prune: true}) }),
		"  5. So it goes on.":      with(func(p pass) (plantest.Intent, error) { return configured(p, live(p, config, 0)+1) }),
		"keep a controller's memory": with(func(p pass) (plantest.Intent, error) {
			if len(instancesOf(p, config)) == 0 {
				calls++
			}
			return configured(p, calls)
		}),
	} {
		r := &recorder{TB: t}
		assert.False(t, plantest.Explore(r, subject).Complete, says)
		assert.Contains(t, r.said, says)
	}
}
