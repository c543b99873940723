package main

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/reconplan/reconplan/plan"
)

func TestTheDelayRunsFromWhenTheLastInstanceBecameReady(t *testing.T) {
	readyAt := func(pod string, after time.Duration) change {
		return func(w *world) { w.pods[pod].Status = running(corev1.ConditionTrue, noon.Add(after)) }
	}
	for _, row := range []struct {
		name    string
		delay   int32
		changes []change
		want    time.Time
	}{
		{name: "no delay"},
		{name: "with a second for the fraction that is lost", delay: 60, want: noon.Add(61 * time.Second)},
		{name: "the latest counts", delay: 60, changes: []change{readyAt("db-2", time.Hour), readyAt("db-3", time.Minute)}, want: noon.Add(time.Hour + 61*time.Second)},
		{name: "none is ready", delay: 60, changes: []change{unready("db-1"), unready("db-2"), lose("db-3")}},
	} {
		t.Run(row.name, func(t *testing.T) {
			w := newWorld(t, nil).apply(row.changes)
			w.Spec.UpdatePolicy.DelaySeconds = row.delay
			_, lastReady, err := w.snapshot(w.Cluster, w.listing())
			require.NoError(t, err)
			assert.Equal(t, row.want, pausedUntil(w.Cluster, lastReady))
		})
	}
}

func TestOnlyWhatInterruptsAnInstanceIsDelayed(t *testing.T) {
	for _, row := range []struct {
		name    string
		changes []change
		delayed bool
	}{
		{"a replacement", []change{upgrade}, true},
		{"a restart", []change{askForRestart}, true},
		{"a switchover", []change{upgrade, upgraded("db-2"), upgraded("db-3")}, true},
		{"the replacement of what is down", []change{upgrade, unready("db-2")}, false},
		{"the return of a lost pod", []change{lose("db-2")}, false},
		{"a larger claim", []change{resize("2Gi")}, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			w := newWorld(t, nil).apply(row.changes)
			paused, passed := operator{cluster: w.Cluster, pause: time.Minute}, false
			result := w.plan(t).Run(t.Context(), func(ctx context.Context, op plan.Operation) (plan.Done, error) {
				if !op.Disrupts {
					passed = true
					return plan.Done{}, plan.NotYet(untilEvent)
				}
				return paused.do(ctx, op)
			})
			require.NoError(t, result.Err)
			assert.Equal(t, !row.delayed, passed)
			assert.Equal(t, row.delayed, result.RetryAfter == time.Minute)
		})
	}
}
