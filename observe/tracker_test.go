package observe_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func note(write observe.WriteKind, id, before, after string) observe.Note {
	return observe.Note{Issued: observe.Issued{Key: web, ID: id, Write: write}, Before: before, After: after}
}

func TestTrackerKnowsWhatIsInFlight(t *testing.T) {
	type (
		notes  = []observe.Note
		seen   = []observe.Instance
		writes = []observe.WriteKind
	)
	at := func(version string) seen { return seen{{Key: web, ID: "p", Version: version}} }
	create, update, remove := note(observe.WriteCreate, "p", "", "1"), note(observe.WriteUpdate, "p", "1", "2"), note(observe.WriteDelete, "p", "1", "")
	for _, c := range []struct {
		name  string
		notes notes
		seen  seen
		later time.Duration
		want  writes
	}{
		{"a create that is not seen", notes{create}, nil, 0, writes{observe.WriteCreate}},
		{"a create beside an old instance", notes{create}, seen{{Key: web, ID: "old"}}, 0, writes{observe.WriteCreate}},
		{"a create that is seen", notes{create}, at("1"), 0, nil},
		{"a create without an id", notes{note(observe.WriteCreate, "", "", "")}, at("1"), 0, nil},
		{"a create that has expired", notes{create}, nil, observe.DefaultExpiry, nil},
		{"a create and an update, neither seen", notes{create, update}, nil, 0, writes{observe.WriteCreate}},
		{"a create that is seen, and an update that is not", notes{create, update}, at("1"), 0, writes{observe.WriteUpdate}},
		{"two updates, one seen", notes{update, note(observe.WriteUpdate, "p", "2", "3")}, at("2"), 0, writes{observe.WriteUpdate}},
		{"an update that is seen, or overtaken", notes{update}, at("5"), 0, nil},
		{"an update that changed nothing", notes{note(observe.WriteUpdate, "p", "1", "1")}, at("1"), 0, nil},
		{"an update of what is gone", notes{update}, nil, 0, nil},
		{"a delete that is not seen", notes{remove}, at("1"), 0, writes{observe.WriteDelete}},
		{"a delete that has begun", notes{remove}, seen{{Key: web, ID: "p", Phase: observe.Terminating}}, 0, nil},
		{"a delete that is done", notes{remove}, nil, 0, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			var tracker observe.Tracker
			for _, n := range c.notes {
				tracker.NoteWrite(n, noon)
			}
			for range 2 { // looking changes nothing
				var got writes
				for _, issued := range tracker.Overlay(snapshot(t, c.seen...), noon.Add(c.later)).Issued() {
					got = append(got, issued.Write)
				}
				assert.Equal(t, c.want, got)
			}
		})
	}
}

func TestTrackerWithoutIDs(t *testing.T) {
	type seen = []observe.Instance
	old, leaving := seen{{Key: web, Version: "1"}}, seen{{Key: web, Version: "2", Phase: observe.Terminating}}
	remove, create := note(observe.WriteDelete, "", "1", ""), note(observe.WriteCreate, "", "", "3")
	for name, c := range map[string]struct {
		notes  []observe.Note
		behind []seen
	}{
		"a replacement": {[]observe.Note{remove, create}, []seen{old, leaving, nil}},
		"a swap":        {[]observe.Note{note(observe.WriteCreate, "", "", "t"), remove, note(observe.WriteUpdate, "", "t", "3")}, []seen{old, nil}},
	} {
		t.Run(name, func(t *testing.T) {
			var tracker observe.Tracker
			for _, n := range c.notes {
				tracker.NoteWrite(n, noon)
			}
			for _, view := range c.behind {
				assert.Contains(t, tracker.Overlay(snapshot(t, view...), noon).Issued(), observe.Issued{Key: web, Write: observe.WriteCreate})
			}
			assert.Empty(t, tracker.Overlay(snapshot(t, observe.Instance{Key: web, Version: "3"}), noon).Issued())
		})
	}
}

func TestTrackerTakesNoHealthFromBeforeAWrite(t *testing.T) {
	var tracker observe.Tracker
	tracker.NoteWrite(note(observe.WriteUpdate, "p", "old record", "new record"), noon)
	tracker.Overlay(snapshot(t, observe.Instance{Key: web, ID: "p", Record: "old record", Health: observe.Ready}), noon)
	assert.Equal(t, []observe.KeyStatus{{Key: web, InFlight: true}}, tracker.Status())

	caughtUp := tracker.Overlay(snapshot(t, observe.Instance{Key: web, ID: "p", Record: "new record"}), noon)
	assert.Equal(t, observe.HealthUnknown, slices.Collect(caughtUp.All())[0].Health)
}

func TestNoSnapshotNeverBecomesAnEmptyOne(t *testing.T) {
	var none *observe.Snapshot
	assert.Nil(t, new(observe.Tracker).Overlay(none.WithIssued().WithUnobserved(), noon))
}

func TestTrackerAcrossDesiredSets(t *testing.T) {
	var tracker observe.Tracker
	want := func(resources ...desired.Resource) {
		spec, err := desired.New(resources...)
		require.NoError(t, err)
		tracker.SetDesired(spec)
	}
	live := snapshot(t, observe.Instance{Key: web, ID: "p", Version: "1"})
	overlaid := func() observe.Instance { return slices.Collect(tracker.Overlay(live, noon).All())[0] }

	want(desired.Resource{Key: web, Value: "a"}, desired.Resource{Key: db})
	created := note(observe.WriteCreate, "p", "", "1")
	created.Applied = "a"
	tracker.NoteWrite(created, noon)
	tracker.NoteHealth(observe.Instance{Key: web, ID: "p", Version: "1", Health: observe.Ready})
	first := overlaid()
	assert.Equal(t, "a", first.Applied)
	assert.True(t, first.Ready())
	assert.Nil(t, slices.Collect(live.All())[0].Applied, "the snapshot is not changed")
	applied := observe.KeyStatus{Key: web, Desired: true, Applied: true, Health: observe.Ready}
	assert.Equal(t, []observe.KeyStatus{{Key: db, Desired: true}, applied}, tracker.Status())

	want(desired.Resource{Key: web, Value: "a"})
	assert.Equal(t, []observe.KeyStatus{applied}, tracker.Status(), "the same value stays applied")

	want(desired.Resource{Key: web, Value: "b"})
	assert.Equal(t, "a", overlaid().Applied)
	assert.Equal(t, []observe.KeyStatus{{Key: web, Desired: true, Health: observe.Ready}}, tracker.Status())

	live = snapshot(t, observe.Instance{Key: web, ID: "p", Version: "2"})
	newer := overlaid()
	assert.False(t, newer.Ready(), "remembered health is about an older version")

	want()
	tracker.Overlay(snapshot(t).WithUnobserved(desired.Key{Kind: "pod"}), noon)
	assert.Equal(t, []observe.KeyStatus{{Key: web}}, tracker.Status(), "a dropped key stays until it is seen gone")
	tracker.Overlay(snapshot(t), noon)
	assert.Empty(t, tracker.Status())
}

func TestTrackerForgetsHealthOnAWrite(t *testing.T) {
	var tracker observe.Tracker
	tracker.NoteHealth(observe.Instance{Key: web, ID: "p", Health: observe.Ready})
	tracker.NoteWrite(note(observe.WriteUpdate, "p", "", ""), noon)
	assert.Equal(t, []observe.KeyStatus{{Key: web}}, tracker.Status())
}

func TestTrackerIsSafeForConcurrentUse(t *testing.T) {
	var (
		tracker observe.Tracker
		wg      sync.WaitGroup
	)
	empty := snapshot(t)
	for ordinal := range 8 {
		wg.Go(func() {
			tracker.NoteWrite(observe.Note{Issued: observe.Issued{Key: web, Ordinal: ordinal}}, noon)
			tracker.SetDesired(nil)
			tracker.Overlay(empty, noon)
			tracker.Status()
		})
	}
	wg.Wait()
	assert.Len(t, tracker.Overlay(empty, noon).Issued(), 8)
}
