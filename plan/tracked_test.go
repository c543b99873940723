package plan_test

import (
	"cmp"
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

func TestTrackedRepeatsNothingWhileTheCacheLags(t *testing.T) {
	var (
		tracker observe.Tracker
		now     time.Time
	)
	spec, err := desired.New(res("x/new", 1), res("x/changed", 2))
	require.NoError(t, err)
	stale, err := observe.New(
		observe.Instance{Key: key("x/changed"), ID: "1", Version: "1", Value: 1, Owner: "us"},
		observe.Instance{Key: key("x/old"), ID: "2", Owner: "us"},
	)
	require.NoError(t, err)
	actions := func() []plan.Action {
		p, err := new(plan.Planner).Build(spec, tracker.Overlay(stale, now), prune)
		require.NoError(t, err)
		require.NoError(t, p.Run(t.Context(), plan.Tracked(&tracker, func() time.Time { return now }, succeed)).Err)
		return slices.Sorted(slices.Values(p.Actions()))
	}
	writes := []plan.Action{plan.Create, plan.Update, plan.Delete}
	assert.Equal(t, writes, actions())
	assert.Equal(t, []plan.Action{plan.Await, plan.Await, plan.Await}, actions())
	now = now.Add(observe.DefaultExpiry)
	assert.Equal(t, writes, actions(), "a write that is never seen is made again")
}

func stoppedClock() time.Time { return time.Time{} }

func TestTrackedKnowsAStaleSnapshot(t *testing.T) {
	planner, err := plan.New(kinds...)
	require.NoError(t, err)
	for name, c := range map[string]struct {
		was  observe.Instance
		now  desired.Resource
		stop plan.Action // the first operation that is not reached
	}{
		"a replacement without ids":    {was: observe.Instance{Key: key("df/a"), Version: "1", Value: 1}, now: res("df/a", 2)},
		"a create that returned no id": {was: observe.Instance{Key: key("cf/a"), ID: "x", Value: 1}, now: res("cf/a", 2), stop: plan.Delete},
		"a rename from a former key":   {was: observe.Instance{Key: key("cf/a"), ID: "x", Version: "1", Value: 1}, now: res("cf/b", 1, formerly("cf/a"))},
	} {
		var tracker observe.Tracker
		spec, err := desired.New(c.now)
		require.NoError(t, err)
		stale, err := observe.New(c.was)
		require.NoError(t, err)
		next := func() *plan.Plan {
			p, err := planner.Build(spec, tracker.Overlay(stale, time.Time{}), plan.Options{})
			require.NoError(t, err)
			return p
		}
		next().Run(t.Context(), plan.Tracked(&tracker, stoppedClock, func(_ context.Context, op plan.Operation) (plan.Done, error) {
			if op.Action == c.stop {
				return plan.Done{}, plan.NotYet(0)
			}
			return plan.Done{Version: "2"}, nil
		}))
		assert.Equal(t, []plan.Action{plan.Await}, slices.Compact(next().Actions()), name)
	}
}

func TestTrackedAwaitsUntilTheLastWriteIsSeen(t *testing.T) {
	net := observe.Instance{Key: key("soft/net"), ID: "n", Value: 1, Record: observe.Record{}.String()}
	for name, c := range map[string]struct {
		was observe.Instance
		now desired.Resource
	}{
		"a rename and an update":  {observe.Instance{Key: key("soft/a"), ID: "x", Version: "0", Value: 1}, res("soft/b", 2, formerly("soft/a"))},
		"the same, without an id": {observe.Instance{Key: key("soft/a"), Version: "0", Value: 1}, res("soft/b", 2, formerly("soft/a"))},
		"the same, across kinds":  {observe.Instance{Key: key("df/a"), ID: "x", Version: "0", Value: 1}, res("soft/b", 2, formerly("df/a"))},
		"an update and an attach, with records and no versions": {
			observe.Instance{Key: key("soft/a"), ID: "x", Value: 1, Record: net.Record}, res("soft/a", 2, needs("attached soft/net")),
		},
	} {
		t.Run(name, func(t *testing.T) {
			var tracker observe.Tracker
			states := instances{c.was}
			build(t, resources{res("soft/net", 1, external), c.now}, instances{net, c.was}, plan.Options{}).
				Run(t.Context(), plan.Tracked(&tracker, stoppedClock, func(_ context.Context, op plan.Operation) (plan.Done, error) {
					in := states[len(states)-1]
					if in.Key, in.Record = op.Key, cmp.Or(op.Record, in.Record); in.Version != "" {
						in.Version += "+"
					}
					states = append(states, in)
					return plan.Done{Version: in.Version}, nil
				}))
			require.Len(t, states, 3)
			for i, in := range states {
				snapshot, err := observe.New(in)
				require.NoError(t, err)
				assert.Len(t, tracker.Overlay(snapshot, stoppedClock()).Issued(), min(2-i, 1), "after %d writes", i)
			}
		})
	}
}

func TestTrackedKeepsLinksAndClaims(t *testing.T) {
	var tracker observe.Tracker
	build(t, resources{res("df/a", 1), res("df/b", 1, needs("bound df/a"), claims("port"))}, instances{{Key: key("df/a"), ID: "a"}}, plan.Options{}).
		Run(t.Context(), plan.Tracked(&tracker, stoppedClock, func(context.Context, plan.Operation) (plan.Done, error) { return plan.Done{ID: "b"}, nil }))
	want := []observe.Issued{{Key: key("df/b"), ID: "b", Links: boundTo("df/a", "a"), Claims: []string{"port"}}}
	assert.Equal(t, want, tracker.Overlay(new(observe.Snapshot), stoppedClock()).Issued())
}

func TestTrackedKnowsWhichVersionAnAwaitSaw(t *testing.T) {
	var tracker observe.Tracker
	db := observe.Instance{Key: key("soft/db"), ID: "d", Value: 1, Version: "1"}
	build(t, resources{res("soft/db", 1, external), res("soft/web", 1, needs("uses soft/db ready"))}, instances{db}, plan.Options{}).
		Run(t.Context(), plan.Tracked(&tracker, stoppedClock, func(context.Context, plan.Operation) (plan.Done, error) {
			return plan.Done{Health: observe.Ready}, nil
		}))
	for _, db.Version = range []string{"1", "7"} {
		snapshot, err := observe.New(db)
		require.NoError(t, err)
		assert.Equal(t, db.Version == "1", slices.Collect(tracker.Overlay(snapshot, stoppedClock()).All())[0].Ready(), db.Version)
	}
}
