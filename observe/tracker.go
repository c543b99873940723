package observe

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/catalog"
)

// DefaultExpiry is how long a [Tracker] waits to see a write, unless told otherwise.
const DefaultExpiry = time.Minute

// A Tracker is what a long-running controller remembers between plans: the
// values that it applied, health, and writes that its cache does not show yet.
// It is laid over a fresh snapshot, and alone never shows that something is
// absent. Without it, a write that the cache does not show yet is made again; if
// that is a create and the runtime picks the id, there are then two instances.
//
// The zero Tracker is ready for use. It is safe for concurrent use, and nothing
// that it has returned is changed afterwards. It reads no clock.
type Tracker struct {
	// Expiry is how long a write counts as in flight. Set it before first use.
	Expiry time.Duration

	mu      sync.Mutex
	spec    *desired.Spec
	members map[desired.Key]map[int]any // the values in spec, as far as they have been needed
	known   map[catalog.Address]memory
}

// A Note tells a Tracker of a write that succeeded.
type Note struct {
	Issued

	// Before and After are the instance's versions around the write or, if it has
	// none, its records. An update is in flight for as long as a snapshot shows
	// Before, so it is not tracked if Before is empty or equals After.
	Before, After string

	// Replaces is the id of the instance that a create takes the place of.
	Replaces string

	// Applied is the value that was written, if any.
	Applied any
}

// KeyStatus is what a Tracker knows of one key.
type KeyStatus struct {
	Key      desired.Key
	Desired  bool   // false for a dropped key that has not been seen gone
	Applied  bool   // all that it knows of the key has the desired value
	Health   Health // the worst among its instances
	InFlight bool
}

// SetDesired replaces the desired set. Each key keeps its last applied value
// and its health, and stays applied only if its desired value is unchanged.
func (t *Tracker) SetDesired(spec *desired.Spec) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spec, t.members = spec, nil
	for a, m := range t.known {
		m.current = m.current && sameValue(m.written, t.wanted(m.key, m.ordinal))
		t.known[a] = m
	}
}

// wanted returns the desired value of a replica.
func (t *Tracker) wanted(key desired.Key, ordinal int) any {
	r, _ := t.spec.Get(key)
	if r.Replicas != nil && t.members[key] == nil {
		if t.members == nil {
			t.members = map[desired.Key]map[int]any{}
		}
		t.members[key] = map[int]any{}
		for _, m := range r.Replicas.Members {
			t.members[key][m.Ordinal] = m.Value
		}
	}
	if v := t.members[key][ordinal]; v != nil {
		return v
	}
	return r.Value
}

func (t *Tracker) takesOutputs(key desired.Key) bool {
	r, _ := t.spec.Get(key)
	takes := func(n desired.Need) bool { return n.Input != nil }
	return slices.ContainsFunc(r.Needs, takes) ||
		r.Replicas != nil && slices.ContainsFunc(r.Replicas.Members, func(m desired.Member) bool { return slices.ContainsFunc(m.Needs, takes) })
}

func sameValue(a, b any) bool {
	x, err := hash.Of(a)
	y, _ := hash.Of(b)
	return err == nil && x == y
}

// NoteWrite remembers a write, as in flight until a snapshot shows it.
func (t *Tracker) NoteWrite(n Note, now time.Time) {
	t.update(n.Key, n.Ordinal, n.ID, func(m *memory) {
		if m.health, m.healthVersion = HealthUnknown, ""; n.Write == WriteCreate {
			m.applied, m.written, m.current = nil, nil, false
		}
		if n.Applied != nil {
			if m.applied, m.written = n.Applied, n.Applied; t.takesOutputs(n.Key) {
				m.written = t.wanted(n.Key, n.Ordinal)
			}
			m.current = t.spec == nil || sameValue(m.written, t.wanted(n.Key, n.Ordinal))
		}
		if m.flight == nil && (n.Write != WriteUpdate || n.Before != "" && n.Before != n.After) {
			m.flight = &flight{write: n.Write}
		}
		if m.flight != nil {
			m.flight.add(&n, now)
		}
	})
}

// NoteHealth remembers the Health of an instance, as of its Version.
func (t *Tracker) NoteHealth(in Instance) {
	t.update(in.Key, in.Ordinal, in.ID, func(m *memory) {
		m.health, m.healthVersion = in.Health, cmp.Or(in.HealthVersion, in.Version)
	})
}

func (t *Tracker) update(key desired.Key, ordinal int, id string, change func(*memory)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.known == nil {
		t.known = map[catalog.Address]memory{}
	}
	a := catalog.AddressOf(key, ordinal, id)
	m := t.known[a]
	m.key, m.ordinal, m.sighting = key, ordinal, unknown
	change(&m)
	t.known[a] = m
}

// Overlay returns s with what the Tracker knows: applied values and health
// where s has none, and the writes that s does not show yet. It forgets what s
// shows to be gone, so s must cover all that the Tracker does.
func (t *Tracker) Overlay(s *Snapshot, now time.Time) *Snapshot {
	t.mu.Lock()
	defer t.mu.Unlock()
	return s.with(func(w *world) {
		w.Instances = slices.Clone(w.Instances)
		t.expire(now)
		t.meet(w.Instances, w.Unobserved.Slice())
		w.Issued = w.Issued.With(t.issued()...)
	})
}

func (t *Tracker) expire(now time.Time) {
	for a, m := range t.known {
		if m.flight != nil && now.Sub(m.flight.at) >= cmp.Or(t.Expiry, DefaultExpiry) {
			m.flight = nil
			t.known[a] = m
		}
	}
}

// meet exchanges what is remembered and what is observed, and forgets what is gone.
func (t *Tracker) meet(instances []Instance, unobserved []desired.Key) {
	unmet := t.known
	t.known = make(map[catalog.Address]memory, len(unmet))
	for i := range instances {
		in := &instances[i]
		a := catalog.AddressOf(in.Key, in.Ordinal, in.ID)
		m, ok := t.known[a] // listed twice
		if !ok {
			m, ok = recall(unmet, in)
		}
		if _, wanted := t.spec.Get(in.Key); ok || wanted {
			m.meet(in)
			t.known[a] = m
		}
	}

	hidden := catalog.NewBlindSpots(unobserved)
	for a, m := range unmet {
		if m.sighting = unlisted; hidden.Cover(m.key) {
			m.sighting = unknown
		}
		// An update may have gone to an instance that is still listed under a former key.
		if m.sighting == unknown || m.flight != nil && m.flight.write != WriteDelete {
			t.known[a] = m
		}
	}
}

func (t *Tracker) issued() (writes []Issued) {
	for a, m := range t.known {
		if f := m.flight; f != nil && !m.isGone() {
			w := Issued{m.key, m.ordinal, a.ID, f.write, slices.Clip(f.links), slices.Clip(f.claims)}
			if writes = append(writes, w); m.sighting == listed && w.Write == WriteCreate {
				w.Write = WriteUpdate // without ids, what is listed may be the old instance or the new
				writes = append(writes, w)
			}
		}
	}
	slices.SortFunc(writes, func(a, b Issued) int {
		return cmp.Or(a.Key.Compare(b.Key), cmp.Compare(a.Ordinal, b.Ordinal), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Write, b.Write))
	})
	return writes
}

// Status returns every desired or remembered key, in order.
func (t *Tracker) Status() []KeyStatus {
	t.mu.Lock()
	defer t.mu.Unlock()
	byKey := map[desired.Key][]memory{}
	for r := range t.spec.All() {
		byKey[r.Key] = nil
	}
	for _, m := range t.known {
		if !m.isGone() {
			byKey[m.key] = append(byKey[m.key], m)
		}
	}
	var all []KeyStatus
	for _, key := range slices.SortedFunc(maps.Keys(byKey), desired.Key.Compare) {
		s, memories := KeyStatus{Key: key}, byKey[key]
		if _, s.Desired = t.spec.Get(key); len(memories) > 0 {
			s.Applied, s.Health = s.Desired, Ready
		}
		for _, m := range memories {
			s.InFlight = s.InFlight || m.flight != nil
			if m.flight != nil && m.flight.write == WriteDelete && len(memories) > 1 {
				continue // on its way out
			}
			s.Applied = s.Applied && m.current
			if m.health != Ready && s.Health != NotReady {
				s.Health = m.health
			}
		}
		all = append(all, s)
	}
	return all
}
