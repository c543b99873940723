package observe

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
)

// DefaultExpiry is how long a [Tracker] waits to see a write, unless told otherwise.
const DefaultExpiry = time.Minute

// A Tracker is what a long-running controller remembers between plans: the
// values that it applied, health, and writes that its cache does not show yet.
// It is laid over a fresh snapshot, and alone never shows that something is
// absent. Losing it is safe.
//
// The zero Tracker is ready for use. It is safe for concurrent use, and nothing
// that it has returned is changed afterwards. It reads no clock.
type Tracker struct {
	// Expiry is how long a write counts as in flight. Set it before first use.
	Expiry time.Duration

	mu      sync.Mutex
	spec    *desired.Spec
	members map[desired.Key]map[int]any // the values in spec, as far as they have been needed
	keys    map[desired.Key]map[replica]memory
}

type replica struct {
	ordinal int
	id      string
}

// memory is what is known of one instance.
type memory struct {
	applied any
	current bool // applied is the desired value

	health        Health
	healthVersion string

	inFlight bool
	write    WriteKind
	beside   string   // the id of the instance that a create is not
	over     []string // the versions that show the write is not seen yet
	at       time.Time
}

// A Note tells a Tracker of a write that succeeded.
type Note struct {
	Issued

	// Before and After are the instance's versions around the write. It is in
	// flight for as long as a snapshot shows Before, if After is another.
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
	for key, replicas := range t.keys {
		for r, m := range replicas {
			m.current = m.current && sameValue(m.applied, t.wanted(key, r.ordinal))
			replicas[r] = m
		}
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

func sameValue(a, b any) bool {
	x, err := hash.Of(a)
	y, _ := hash.Of(b)
	return err == nil && x == y
}

// NoteWrite remembers a write, as in flight until a snapshot shows it.
func (t *Tracker) NoteWrite(n Note, now time.Time) {
	t.update(n.Key, replica{n.Ordinal, n.ID}, func(m *memory) {
		if m.health, m.healthVersion = HealthUnknown, ""; n.Write == WriteCreate {
			*m = memory{beside: n.Replaces, over: m.over} // without ids, only versions tell it from what was deleted
		}
		if n.Applied != nil {
			m.applied, m.current = n.Applied, t.spec == nil || sameValue(n.Applied, t.wanted(n.Key, n.Ordinal))
		}
		if n.Before != "" && n.Before != n.After {
			m.over = append(m.over, n.Before)
		} else if n.Write == WriteUpdate {
			return // no snapshot could tell that it is behind
		}
		if n.Write != WriteUpdate || !m.inFlight { // a create stays one until it is seen
			m.write = n.Write
		}
		m.inFlight, m.at = true, now
	})
}

// NoteHealth remembers the Health of an instance, as of its Version.
func (t *Tracker) NoteHealth(in Instance) {
	t.update(in.Key, replica{in.Ordinal, in.ID}, func(m *memory) {
		m.health, m.healthVersion = in.Health, cmp.Or(in.HealthVersion, in.Version)
	})
}

func (t *Tracker) update(key desired.Key, r replica, change func(*memory)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	m := t.keys[key][r]
	change(&m)
	t.store(key, r, m)
}

func (t *Tracker) store(key desired.Key, r replica, m memory) {
	if t.keys == nil {
		t.keys = map[desired.Key]map[replica]memory{}
	}
	if t.keys[key] == nil {
		t.keys[key] = map[replica]memory{}
	}
	t.keys[key][r] = m
}

// Overlay returns s with what the Tracker knows: applied values and health
// where s has none, and the writes that s does not show yet. It forgets what s
// shows to be gone, so s must cover all that the Tracker does.
func (t *Tracker) Overlay(s *Snapshot, now time.Time) *Snapshot {
	t.mu.Lock()
	defer t.mu.Unlock()
	w, before := s.world(), t.keys
	w.Instances, w.Issued, t.keys = slices.Clone(w.Instances), slices.Clone(w.Issued), nil
	keep := func(key desired.Key, r replica, m memory) {
		if m.inFlight = m.inFlight && now.Sub(m.at) < cmp.Or(t.Expiry, DefaultExpiry); m.inFlight {
			w.Issued = append(w.Issued, Issued{key, r.ordinal, r.id, m.write})
		} else {
			m.over = nil
		}
		t.store(key, r, m)
	}

	for i := range w.Instances {
		in := &w.Instances[i]
		r := replica{in.Ordinal, in.ID}
		m, ok := recall(before[in.Key], r)
		if !ok {
			m, ok = t.keys[in.Key][r] // listed twice
		}
		if _, wanted := t.spec.Get(in.Key); ok || wanted {
			m.meet(in)
			keep(in.Key, r, m)
		}
	}
	for key, replicas := range before {
		for r, m := range replicas {
			awaited := m.inFlight && m.write == WriteCreate && now.Sub(m.at) < cmp.Or(t.Expiry, DefaultExpiry)
			if awaited || slices.ContainsFunc(w.Unobserved, func(u desired.Key) bool { return covers(u, key) }) {
				keep(key, r, m)
			}
		}
	}
	slices.SortFunc(w.Issued, func(a, b Issued) int {
		return cmp.Or(a.Key.Compare(b.Key), cmp.Compare(a.Ordinal, b.Ordinal), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Write, b.Write))
	})
	return seal(w)
}

// recall removes and returns the memory of r. A create whose id was never
// learned stands for the first new instance with its ordinal.
func recall(replicas map[replica]memory, r replica) (memory, bool) {
	m, ok := replicas[r]
	if !ok {
		id := r.id
		if r.id = ""; replicas[r].beside == id {
			return m, false
		}
		m, ok = replicas[r]
	}
	delete(replicas, r)
	return m, ok
}

// meet exchanges what is remembered and what is observed of one instance.
func (m *memory) meet(in *Instance) {
	if m.write == WriteDelete {
		m.inFlight = m.inFlight && in.Phase != Terminating
	} else {
		m.inFlight, m.write = m.inFlight && slices.Contains(m.over, in.Version), WriteUpdate
	}
	if in.Applied == nil {
		in.Applied = m.applied
	}
	if in.Health == HealthUnknown {
		in.Health, in.HealthVersion = m.health, m.healthVersion
	}
	m.health, m.healthVersion = in.Health, cmp.Or(in.HealthVersion, in.Version)
	if in.Health == Ready && !in.Ready() {
		m.health = HealthUnknown
	}
}

func covers(unobserved, key desired.Key) bool {
	return unobserved == key ||
		unobserved.Name == "" && cmp.Or(unobserved.Kind, key.Kind) == key.Kind && cmp.Or(unobserved.Scope, key.Scope) == key.Scope
}

// Status returns every desired or remembered key, in order.
func (t *Tracker) Status() []KeyStatus {
	t.mu.Lock()
	defer t.mu.Unlock()
	keys := slices.Collect(maps.Keys(t.keys))
	for r := range t.spec.All() {
		keys = append(keys, r.Key)
	}
	slices.SortFunc(keys, desired.Key.Compare)
	var all []KeyStatus
	for _, key := range slices.Compact(keys) {
		replicas := t.keys[key]
		s := KeyStatus{Key: key}
		if _, s.Desired = t.spec.Get(key); len(replicas) > 0 {
			s.Applied, s.Health = s.Desired, Ready
		}
		for _, m := range replicas {
			s.InFlight = s.InFlight || m.inFlight
			if m.inFlight && m.write == WriteDelete && len(replicas) > 1 {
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
