package observe_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

var web, db = desired.Key{Kind: "pod", Name: "web"}, desired.Key{Kind: "pod", Name: "db"}

func snapshot(t *testing.T, instances ...observe.Instance) *observe.Snapshot {
	t.Helper()
	s, err := observe.New(instances...)
	require.NoError(t, err)
	return s
}

func TestNewRefuses(t *testing.T) {
	for says, in := range map[string]observe.Instance{
		`pod/"", id "7": invalid instance: give its key a kind and a name`: {Key: desired.Key{Kind: "pod"}, ID: "7"},
		"pod/web: invalid instance: its ordinal is negative":               {Key: web, Ordinal: -1},
		"its phase, health or role":                                        {Key: web, Phase: 9},
		"its link to pod/db":                                               {Key: web, Links: []observe.Link{{On: db, Link: 9}}},
	} {
		_, err := observe.New(observe.Instance{Key: db}, in)
		var fault *observe.Error
		require.ErrorAs(t, err, &fault)
		assert.Equal(t, in.Key, fault.Key)
		assert.ErrorIs(t, err, observe.ErrInvalidInstance)
		assert.ErrorContains(t, err, says)
	}
}

func TestNewRefusesTooMany(t *testing.T) {
	if strconv.IntSize < 64 {
		t.Skip("that many do not fit in the address space")
	}
	_, err := observe.New(make([]observe.Instance, 10_000_001)...) // never written, so it takes little memory
	assert.ErrorIs(t, err, observe.ErrTooLarge)
}

func TestSnapshotIsImmutable(t *testing.T) {
	instances := []observe.Instance{{Key: web}}
	s := snapshot(t, instances...)
	instances[0].Key = db
	more := s.WithUnobserved(db).WithIssued(observe.Issued{Key: db})

	assert.Empty(t, s.Unobserved())
	assert.Empty(t, s.Issued())
	assert.Equal(t, []desired.Key{db}, more.Unobserved())
	assert.Equal(t, []observe.Issued{{Key: db}}, more.Issued())
	assert.Equal(t, []observe.Instance{{Key: web}}, slices.Collect(more.All()))
}

func TestReady(t *testing.T) {
	for _, c := range []struct {
		in    observe.Instance
		ready bool
	}{
		{observe.Instance{}, false},
		{observe.Instance{Health: observe.Ready}, true},
		{observe.Instance{Health: observe.Ready, Phase: observe.Completed}, true},
		{observe.Instance{Health: observe.Ready, Version: "2", HealthVersion: "2"}, true},
		{observe.Instance{Health: observe.Ready, Version: "2", HealthVersion: "1"}, false},
		{observe.Instance{Health: observe.Ready, Phase: observe.Stopped}, false},
		{observe.Instance{Health: observe.Ready, Phase: observe.Terminating}, false},
		{observe.Instance{Health: observe.Ready, Temporary: true}, false},
	} {
		assert.Equal(t, c.ready, c.in.Ready(), "%+v", c.in)
	}
}
