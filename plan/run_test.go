package plan_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

func succeed(context.Context, plan.Operation) (plan.Done, error) { return plan.Done{}, nil }

// synctest fails a test that leaves a goroutine behind, or hangs.
func TestRunStopsOnlyWhatFollows(t *testing.T) {
	// 1 a, 2 b after 1, 3 c after 2, 4 z
	p := build(t, resources{res("x/a", 1), res("x/b", 1, needs("uses x/a")), res("x/c", 1, needs("uses x/b")), res("x/z", 1)}, nil, plan.Options{})
	broken := errors.New("broken")
	failed := plan.Result{Succeeded: []int{1, 4}, Failed: []int{2}, Skipped: []int{3}}
	for _, c := range []struct {
		name  string
		b     func() error
		want  plan.Result
		state [2]plan.State // of b and c
		says  string
	}{
		{"success", func() error { return nil }, plan.Result{Succeeded: []int{1, 2, 3, 4}}, [2]plan.State{}, ""},
		{"a tolerated failure", func() error { return fmt.Errorf("b: %w", plan.ErrExists) }, plan.Result{Succeeded: []int{1, 2, 3, 4}}, [2]plan.State{}, ""},
		{"not yet", func() error { return plan.NotYet(time.Second) }, plan.Result{Succeeded: []int{1, 4}, Pending: []int{2, 3}, RetryAfter: time.Second}, [2]plan.State{plan.StatePending, plan.StatePending}, ""},
		{"a failure", func() error { return broken }, failed, [2]plan.State{plan.StateFailed, plan.StateSkipped}, "create x/b: broken"},
		{"one that another action would tolerate", func() error { return plan.ErrNotFound }, failed, [2]plan.State{plan.StateFailed, plan.StateSkipped}, "not found"},
		{"a panic", func() error { panic("oops\n") }, failed, [2]plan.State{plan.StateFailed, plan.StateSkipped}, `create x/b: panic: oops\n`},
	} {
		for _, concurrency := range []int{0, 3} {
			t.Run(fmt.Sprint(c.name, concurrency), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					got := plan.Runner{Concurrency: concurrency}.Run(t.Context(), p, func(_ context.Context, op plan.Operation) (plan.Done, error) {
						if op.Key.Name == "b" {
							return plan.Done{}, c.b()
						}
						return plan.Done{}, nil
					})
					states := [2]plan.State{got.Keys[key("x/b")], got.Keys[key("x/c")]}
					assert.Equal(t, c.state, states)
					if c.says == "" {
						require.NoError(t, got.Err)
					} else {
						var failure *plan.OperationError
						require.ErrorAs(t, got.Err, &failure)
						assert.Equal(t, 2, failure.Operation.ID)
						assert.ErrorContains(t, got.Err, c.says)
					}
					got.Keys, got.Err = nil, nil
					assert.Equal(t, c.want, got)
				})
			})
		}
	}
}

func wide(t *testing.T, n int) *plan.Plan {
	return build(t, resources{res("x/w", 1, count(n, nil)), res("x/z", 1, count(n, nil), needs("uses x/w"))}, nil, plan.Options{})
}

func TestRunBoundsConcurrencyAndHidesJoins(t *testing.T) {
	p := wide(t, 20)
	require.Equal(t, 41, p.Len(), "one is a join")
	synctest.Test(t, func(t *testing.T) {
		running, most, events := 0, 0, 0
		start := time.Now()
		result := plan.Runner{Concurrency: 5, Progress: func(e plan.Event) {
			assert.NotEqual(t, plan.Join, e.Operation.Action)
			if events++; e.State == plan.StateStarted {
				running++
			} else {
				running--
			}
			most = max(most, running)
		}}.Run(t.Context(), p, func(context.Context, plan.Operation) (plan.Done, error) {
			time.Sleep(time.Second)
			return plan.Done{}, nil
		})
		assert.Len(t, result.Succeeded, 40)
		assert.Equal(t, 80, events)
		assert.Equal(t, 5, most)
		assert.Equal(t, 8*time.Second, time.Since(start), "on a fake clock")
	})
}

func TestRunHonoursItsContext(t *testing.T) {
	p := wide(t, 20)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		var calls atomic.Int32
		result := plan.Runner{Concurrency: 4}.Run(ctx, p, func(context.Context, plan.Operation) (plan.Done, error) {
			time.Sleep(time.Second)
			calls.Add(1)
			return plan.Done{}, nil
		})
		require.ErrorIs(t, result.Err, context.DeadlineExceeded)
		assert.EqualValues(t, 8, calls.Load(), "what had started has ended")
		assert.Len(t, result.Succeeded, 8)
		assert.Len(t, result.Pending, 32)
	})
}

func TestRunSurvivesAFunctionThatEndsItsGoroutine(t *testing.T) {
	p := wide(t, 2)
	synctest.Test(t, func(t *testing.T) {
		result := plan.Runner{Concurrency: 2}.Run(t.Context(), p, func(context.Context, plan.Operation) (plan.Done, error) {
			runtime.Goexit()
			return plan.Done{}, nil
		})
		var panicked *plan.PanicError
		require.ErrorAs(t, result.Err, &panicked)
		assert.Len(t, result.Failed, 2)
	})
}

func TestRunGivesTheShortestDelay(t *testing.T) {
	result := wide(t, 3).Run(t.Context(), func(_ context.Context, op plan.Operation) (plan.Done, error) {
		return plan.Done{}, plan.NotYet(time.Duration(op.Ordinal-1) * time.Minute)
	})
	assert.Equal(t, time.Minute, result.RetryAfter)
}

func TestIDsAndVersionsFlow(t *testing.T) {
	p := build(t, resources{res("run/a", 1), res("df/b", 1, needs("bound run/a ready"))}, nil, owned)
	var got []string
	w := p.Walk()
	for op, ok := w.Next(); ok; op, ok = w.Next() {
		got = append(got, fmt.Sprintf("%v %q %q %v", op, op.InstanceID, op.Version, op.Links))
		if op.Key.Name == "b" {
			assert.Contains(t, op.Record, "b=run//a/id1}")
		}
		done := plan.Done{ID: fmt.Sprint("id", op.ID), Version: fmt.Sprint("v", op.ID)}
		assert.Equal(t, plan.StateSucceeded, w.Finish(op, done, nil))
		assert.Equal(t, plan.StateSucceeded, w.Finish(op, done, errors.New("a second word is ignored")))
	}
	assert.Equal(t, []string{
		`create run/a "" "" []`, `start run/a "id1" "v1" []`, `await run/a ready "id1" "v2" []`, `create df/b "" "" [{run/a bound id1 0}]`,
	}, got)
	assert.NoError(t, w.Result().Err)
}

func TestTypedFuncs(t *testing.T) {
	p := build(t, resources{res("int/a", 1), res("int/b", "two"), res("other/c", 3)}, nil, plan.Options{})
	sum := 0
	result := p.Run(t.Context(), plan.ByKind(map[string]plan.Func{
		"int": plan.Typed(func(_ context.Context, _ plan.Operation, n int) (plan.Done, error) {
			sum += n
			return plan.Done{}, nil
		}),
	}))
	assert.Equal(t, 1, sum)
	assert.ErrorIs(t, result.Err, plan.ErrWrongType)
	assert.ErrorIs(t, result.Err, errors.ErrUnsupported)
}

func TestCreateFirstDoesNotTakeTheOldInstanceForSuccess(t *testing.T) {
	result := build(t, resources{res("cf/a", 2)}, instances{{Key: key("cf/a"), ID: "old", Value: 1}}, plan.Options{}).
		Run(t.Context(), func(context.Context, plan.Operation) (plan.Done, error) { return plan.Done{}, plan.ErrExists })
	assert.Equal(t, []int{1}, result.Failed)
	assert.Equal(t, []int{2}, result.Skipped)
}

func TestABestEffortFailureIsSuccessAndAHoldIsAState(t *testing.T) {
	p := mustPlan(t, plantest.Case{
		Kinds:    append([]plan.Kind{{Impact: diff.Replace, Dispose: func(plan.Subject) plan.Disposal { return plan.TryDelete }}}, kinds...),
		Previous: resources{res("x/a", 1), res("data/b", 1)}, Desired: resources{res("x/a", 2), res("data/b", 2)},
	})
	result := p.Run(t.Context(), func(_ context.Context, op plan.Operation) (plan.Done, error) {
		if op.Action == plan.Delete {
			return plan.Done{}, errors.New("in use")
		}
		return plan.Done{}, nil
	})
	assert.Equal(t, plan.Result{
		Succeeded: []int{1, 2}, Keys: map[desired.Key]plan.State{key("x/a"): plan.StateSucceeded, key("data/b"): plan.StateHeld},
	}, result)

	document, err := p.MarshalJSON()
	require.NoError(t, err)
	assert.Contains(t, string(document), `"bestEffort":true`)
}

func TestAMemberHasItsOwnValueDigestAndData(t *testing.T) {
	set := func(second int) resources {
		return resources{{Key: key("soft/a"), Value: 1, Data: "shared", Replicas: &desired.Replicas{
			Members: []desired.Member{{Ordinal: 1}, {Ordinal: 2, Value: second, Data: "own"}},
		}}}
	}
	p := mustPlan(t, plantest.Case{Previous: set(2), Desired: set(3), Report: recordsOnly})
	assert.Equal(t, "1 update soft/a[2]: changed\n", p.Compact())
	assert.Equal(t, 3, firstOperation(p).Value)
	assert.Equal(t, "own", firstOperation(p).Data)
}

func TestNothingToRun(t *testing.T) {
	assert.Empty(t, plan.Runner{}.Run(t.Context(), nil, succeed).Succeeded)
	assert.Empty(t, new(plan.Walk).Result().Pending)
}
