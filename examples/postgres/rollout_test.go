package main

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func addWAL(w *world) { w.Spec.WALStorage = new(resource.MustParse("1Gi")) }

func resize(size string) change { return func(w *world) { w.Spec.Storage = resource.MustParse(size) } }

func TestWhenAPodRolls(t *testing.T) {
	const allFenced = `
		held db[1]: left
		held db[2]: left
		held db[3]: left`
	followersDone := func(w *world) { w.apply([]change{upgrade, upgraded("db-2"), upgraded("db-3")}) }
	for _, row := range []struct {
		name     string
		changes  []change
		approved bool
		want     string
		order    []string
	}{
		{name: "at rest"},
		{
			name:    "a new cluster: each claim before its pod, and the instances side by side",
			changes: []change{func(w *world) { w.pods, w.claims = nil, nil }},
			order:   []string{"create claim/db-1 < create db[1]", "create claim/db-3 < create db[3]", "create db[1] | create db[2]"},
		},

		{
			name:    "followers go one at a time, the most lagging first, and the least lagging takes over",
			changes: []change{upgrade, lag("db-2", "10"), lag("db-3", "900")},
			want: `
				1 delete db[3]: changed
				2 await db[3] gone after 1: terminating
				3 create db[3] after 2: changed
				4 await db[3] ready after 3: within-budget
				5 delete db[2] after 4: changed
				6 await db[2] gone after 5: terminating
				7 create db[2] after 6: changed
				8 await db[2] ready after 7: within-budget
				9 hand-over db[1] to db[2] after 8: leader-last
				10 delete db[1] after 9: changed
				11 await db[1] gone after 10: terminating
				12 create db[1] after 11: changed`,
		},
		{
			name:    "lag decides, and not the ordinal",
			changes: []change{upgrade, lag("db-2", "900"), lag("db-3", "10")},
			order:   []string{"delete db[2] < await db[2] ready < delete db[3] < await db[3] ready < hand-over db[1] to db[3] < delete db[1]"},
		},
		{
			name:    "a follower that reports no lag goes first, and does not take over",
			changes: []change{upgrade, lag("db-2", "900"), lag("db-3", "")},
			order:   []string{"delete db[3] < delete db[2] < hand-over db[1] to db[2]"},
		},
		{
			name:    "the primary is the one that the status names",
			changes: []change{upgrade, primaries("db-2", "db-2"), lag("db-1", "900")},
			order:   []string{"delete db[1] < delete db[3] < hand-over db[2] to db[3] < delete db[2]"},
		},
		{
			name:    "restarts go one at a time too",
			changes: []change{askForRestart, primaryBy(InPlace), lag("db-3", "900")},
			want: `
				1 restart db[3]: changed
				2 await db[3] ready after 1: within-budget
				3 restart db[2] after 2: changed
				4 await db[2] ready after 3: within-budget
				5 restart db[1] after 4: changed`,
		},
		{
			name:    "an instance that was asked to restart is down, whatever its probe says",
			changes: []change{askForRestart, annotate("db-3", restartAnnotation, "noon"), annotate("db-3", restartingAnnotation, "true")},
			order:   []string{"await db[3] ready < restart db[2]", "no restart db[3]"},
		},
		{
			name:    "an outdated follower that is down goes first",
			changes: []change{upgrade, unready("db-2"), lag("db-3", "900")},
			order:   []string{"delete db[2] < await db[2] ready < delete db[3]"},
		},
		{
			name:    "midway: a missing follower comes back before the next goes",
			changes: []change{upgrade, lose("db-3")},
			order:   []string{"create db[3] < await db[3] ready < delete db[2]"},
		},
		{
			name: "midway: a terminating follower is not deleted again",
			changes: []change{upgrade, func(w *world) {
				w.pods["db-3"].DeletionTimestamp, w.pods["db-3"].Finalizers = new(metav1.NewTime(noon)), []string{"example.com/wait"}
			}},
			order: []string{"await db[3] gone < create db[3] < await db[3] ready < delete db[2]", "no delete db[3]"},
		},

		{name: "the primary: by switchover", changes: []change{followersDone, lag("db-2", "900")}, order: []string{"hand-over db[1] to db[3] < delete db[1] < create db[1]"}},
		{
			name:    "the primary: no switchover while the last follower is still coming back",
			changes: []change{followersDone, unready("db-2")},
			order:   []string{"await db[2] ready < hand-over db[1]"},
		},
		{name: "the primary: nobody can take over", changes: []change{followersDone, lag("db-2", "?"), lag("db-3", "-1")}, want: "held db[1]: no-successor"},
		{name: "the primary: nothing rolls during a switchover", changes: []change{upgrade, primaries("db-1", "db-2")}, want: allFenced},
		{name: "the primary: after the switchover it is a follower", changes: []change{followersDone, primaries("db-2", "db-2")}, want: replaced},
		{
			name:    "the primary: in place",
			changes: []change{upgrade, primaryBy(InPlace)},
			order:   []string{"await db[2] ready < delete db[1]", "await db[3] ready < delete db[1]", "no hand-over"},
		},
		{
			name:    "the primary: the followers do not wait for its approval",
			changes: []change{upgrade, primaryBy(OnApproval)},
			order:   []string{"delete db[2] < delete db[3]", "no delete db[1]", "no hand-over"},
		},
		{name: "the primary: waits for approval", changes: []change{followersDone, primaryBy(OnApproval)}, want: "held db[1]: needs-approval"},
		{name: "the primary: waits for approval even while it is down", changes: []change{followersDone, primaryBy(OnApproval), unready("db-1")}, want: "held db[1]: needs-approval"},
		{name: "the primary: approved", changes: []change{followersDone, primaryBy(OnApproval)}, approved: true, want: replaced},
		{
			name:    "the primary: an approval is void for another change",
			changes: []change{followersDone, primaryBy(OnApproval), func(w *world) { w.approveAll(t) }, askForRestart},
			order:   []string{"restart db[2] < restart db[3]", "no delete db[1]"},
		},

		{
			name:    "a fenced follower is skipped",
			changes: []change{upgrade, fence("db-3"), lag("db-2", "900")},
			order:   []string{"delete db[2] < await db[2] ready < hand-over db[1] to db[2] < delete db[1]", "no delete db[3]"},
		},
		{
			name:    "a fenced primary is skipped",
			changes: []change{upgrade, fence("db-1")},
			order:   []string{"delete db[2] < delete db[3]", "no delete db[1]", "no hand-over"},
		},
		{name: "several are fenced", changes: []change{upgrade, fence(" db-1,\tdb-2 ")}, order: []string{"delete db[3] < create db[3]", "no delete db[1]", "no delete db[2]"}},
		{name: "a fence as a JSON array", changes: []change{upgrade, fence(`["db-1", "db-2"]`)}, order: []string{"delete db[3] < create db[3]", "no delete db[1]", "no delete db[2]"}},
		{name: "all are fenced", changes: []change{upgrade, fence("*")}, want: allFenced},
		{name: "a fenced instance that is down is the one that may be", changes: []change{upgrade, fence("db-3"), unready("db-3")}, want: `
				held db[1]: over-budget
				held db[2]: over-budget
				held db[3]: left`},

		{name: "claims: a lost pod comes back on its own", changes: []change{lose("db-2")}, want: "1 create db[2]: missing"},
		{
			name:    "claims: a new one is made before the pod that mounts it",
			changes: []change{addWAL},
			order:   []string{"create claim/db-2-wal < create db[2] < delete db[3]", "create claim/db-1-wal < create db[1]", "no delete claim/"},
		},
		{name: "claims: one grows without a rollout", changes: []change{resize("2Gi")}, order: []string{"update claim/db-1 | update claim/db-2", "no delete", "no restart"}},
		{name: "claims: none is replaced by a smaller one", changes: []change{resize("1Mi")}, approved: true, want: `
				held claim/db-1: forbidden
				held claim/db-2: forbidden
				held claim/db-3: forbidden`},
		{name: "claims: one survives a scale-down", changes: []change{scaleTo(2)}, want: `
				1 delete db[3]: scaled-down
				held claim/db-3: needs-approval`},
		{name: "claims: one goes on approval, after its pod", changes: []change{scaleTo(2)}, approved: true, order: []string{"delete db[3] < await db[3] gone < delete claim/db-3"}},

		{name: "scaling up", changes: []change{scaleTo(4)}, want: `
				1 create claim/db-4: missing
				2 create db[4] after 1: missing`},
		{name: "scaling down spares the primary", changes: []change{scaleTo(2), primaries("db-3", "db-3")}, want: `
				1 delete db[2]: scaled-down
				held claim/db-2: needs-approval`},

		{
			name:    "a pod of another controller is not touched",
			changes: []change{upgrade, func(w *world) { w.pods["db-3"].OwnerReferences[0].UID = "other" }},
			order:   []string{"no delete db[3]", "no create db[3]"},
		},
		{
			name:    "pods that cannot be listed are not taken to be missing",
			changes: []change{func(w *world) { w.podsForbidden = true }},
			order:   []string{"no create", "no delete"},
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			w := newWorld(t, nil).apply(row.changes)
			if row.approved {
				w.approveAll(t)
			}
			w.verify(t, row.want, row.order...)
		})
	}
}
