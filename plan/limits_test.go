package plan_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

func TestAPlanCannotBeLoadedFromItsJSON(t *testing.T) {
	document, err := json.Marshal(build(t, resources{res("x/a", 1)}, nil, owned))
	require.NoError(t, err)
	assert.ErrorIs(t, json.Unmarshal(document, new(plan.Plan)), errors.ErrUnsupported)
}

func TestAPanicInProgressWaitsForWhatIsRunning(t *testing.T) {
	var (
		ended    atomic.Bool
		panicked = make(chan struct{})
	)
	runner := plan.Runner{Concurrency: 2, Progress: func(e plan.Event) {
		if e.Operation.ID == 2 {
			close(panicked)
			panic("oops")
		}
	}}
	assert.PanicsWithValue(t, "oops", func() {
		runner.Run(t.Context(), build(t, resources{res("x/a", 1), res("x/b", 1)}, nil, owned), func(context.Context, plan.Operation) (plan.Done, error) {
			<-panicked
			for range 1000 {
				runtime.Gosched()
			}
			ended.Store(true)
			return plan.Done{}, nil
		})
	})
	assert.True(t, ended.Load())
}

func many[T any](n int, one func(name string) T) (all []T) {
	for i := range n {
		all = append(all, one(fmt.Sprint("x/", i)))
	}
	return all
}

func TestManyFaultsMakeAShortText(t *testing.T) {
	const n = 5000
	_, spec := desired.New(many(n, func(name string) desired.Resource { return res(name, 1, needs("uses x/none")) })...)
	_, snapshot := observe.New(many(n, func(name string) observe.Instance { return observe.Instance{Key: key(name), Ordinal: -1} })...)
	unreadable, err := desired.New(many(n, func(name string) desired.Resource { return res(name, func() {}) })...)
	require.NoError(t, err)
	_, values := plan.Build(unreadable, new(observe.Snapshot))
	run := build(t, many(n, func(name string) desired.Resource { return res(name, 1) }), nil, owned).
		Run(t.Context(), func(context.Context, plan.Operation) (plan.Done, error) { return plan.Done{}, errors.ErrUnsupported }).Err

	for cause, err := range map[error]error{
		desired.ErrUnknownDependency: spec, observe.ErrInvalidInstance: snapshot, diff.ErrUnsupported: values, errors.ErrUnsupported: run,
	} {
		require.ErrorIs(t, err, cause)
		assert.Less(t, len(err.Error()), 20_000)
		assert.ErrorContains(t, err, "and 4900 more")
	}
	assert.Len(t, spec.(interface{ Unwrap() []error }).Unwrap(), n)
}

func memory() (stats runtime.MemStats) {
	runtime.GC()
	runtime.GC() // which empties the pools
	runtime.ReadMemStats(&stats)
	return stats
}

func TestASnapshotGrowsWithoutBeingCopied(t *testing.T) {
	const n = 5000
	names, snapshot, before := many(n, key), new(observe.Snapshot), memory()
	for _, name := range names {
		snapshot = snapshot.WithUnobserved(name).WithIssued(observe.Issued{Key: name})
	}
	assert.Less(t, memory().TotalAlloc-before.TotalAlloc, uint64(1000*n))
	assert.Equal(t, names, snapshot.Unobserved())
}

func TestAnEmptyPlanKeepsNothingOfItsInput(t *testing.T) {
	const n = 20_000
	want := many(n, func(name string) desired.Resource { return res(name, 1) })
	world, before := made(build(t, want, nil, owned)), memory()
	p := build(t, want, world, owned)
	assert.Less(t, int64(memory().HeapAlloc-before.HeapAlloc), int64(10*n))
	assert.Equal(t, plan.Converged, p.Status())
	runtime.KeepAlive(want)
	runtime.KeepAlive(world)
}
