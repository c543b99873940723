package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestStatus(t *testing.T) {
	for _, row := range []struct {
		name     string
		changes  []change
		failure  error
		phase    Phase
		ready    int
		reason   string
		warnings []string
	}{
		{name: "at rest", phase: Healthy, ready: 3},
		{name: "an instance is down", changes: []change{unready("db-2")}, phase: Progressing, ready: 2, reason: "2 of 3 instances are ready"},
		{
			name: "the reason is that of the next pod", changes: []change{upgrade, lag("db-3", "9")}, phase: Progressing, ready: 3,
			reason: `delete Pod db-3: outdated image (image: "postgres:18.0" → "postgres:18.1")`,
		},
		{
			name: "the reason stays while the rollout waits", changes: []change{upgrade, upgraded("db-3"), unready("db-3")}, phase: Progressing, ready: 2,
			reason: "delete Pod db-2: outdated image",
		},
		{
			name: "a switchover is asked for", changes: []change{upgrade, upgraded("db-2"), upgraded("db-3")}, phase: Progressing, ready: 3,
			reason: "switching over from db-1 to db-2",
		},
		{
			name: "a switchover needs no attention", changes: []change{upgrade, primaries("db-1", "db-2")}, phase: Progressing, ready: 3,
			reason: "switching over from db-1 to db-2",
		},
		{
			name: "a claim is left over", changes: []change{scaleTo(2), lose("db-3")}, phase: Held, ready: 2,
			reason: "db-3: ", warnings: []string{"PersistentVolumeClaim db-3 needs-approval"},
		},
		{
			name: "a fenced pod is outdated", changes: []change{upgrade, upgraded("db-1"), upgraded("db-2"), fence("db-3")}, phase: Held, ready: 3,
			reason: "fenced", warnings: []string{"Pod db-3 left"},
		},
		{
			name: "a stranger's pod does not count", changes: []change{func(w *world) { w.pods["db-3"].OwnerReferences[0].UID = "other" }},
			phase: Held, ready: 2, reason: "db-3: ", warnings: []string{"Pod db-3 foreign"},
		},
		{name: "a request has failed", changes: []change{upgrade}, failure: apierrors.NewBadRequest("no quota"), phase: Failing, ready: 3, reason: "no quota"},
	} {
		t.Run(row.name, func(t *testing.T) {
			w := newWorld(t, nil).apply(row.changes)
			w.refusal = row.failure
			_, status := w.reconcile(t)
			assert.Equal(t, row.phase, status.Phase)
			assert.Equal(t, row.ready, status.ReadyInstances)
			assert.Contains(t, status.Reason, row.reason)
			var warnings []string
			for _, w := range status.Warnings {
				warnings = append(warnings, w.Kind+" "+w.Name+" "+w.Code)
			}
			assert.Equal(t, row.warnings, warnings)
		})
	}
}

func TestAnInvalidClusterHasNoPlan(t *testing.T) {
	for cause, invalid := range map[string]change{
		`"Sometime"`: primaryBy("Sometime"),
		`"other-1"`:  primaries("other-1", ""),
		`"db-0"`:     primaries("db-1", "db-0"),
		`"db-02"`:    primaries("db-02", "db-02"),
	} {
		w := newWorld(t, nil)
		invalid(w)
		preview, status := w.reconcile(t)
		require.ErrorIs(t, preview.Err, errInvalidCluster)
		assert.Equal(t, Failing, status.Phase)
		assert.Contains(t, status.Reason, cause)
	}
}
