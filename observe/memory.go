package observe

import (
	"cmp"
	"slices"
	"time"

	"github.com/reconplan/reconplan/desired"
)

// An address names an instance: by its id, which outlasts a rename, or else by its place.
type address struct {
	key     desired.Key
	ordinal int
	id      string
}

func addressOf(key desired.Key, ordinal int, id string) address {
	if id != "" {
		return address{key: desired.Key{Kind: key.Kind}, id: id}
	}
	return address{key: key, ordinal: ordinal}
}

// memory is what is known of one instance.
type memory struct {
	key     desired.Key
	ordinal int

	applied any
	current bool // applied is the desired value

	health        Health
	healthVersion string

	flight *flight // nil once its writes are seen
}

// A flight is the writes to one instance that no snapshot has shown yet.
type flight struct {
	write  WriteKind
	links  []Link
	claims []string
	beside string   // the id of the instance that a create is not
	behind []string // the versions that show a snapshot to be behind
	last   string   // the version after the last write
	at     time.Time
}

func (f *flight) add(n *Note, now time.Time) {
	if n.Write != WriteUpdate { // a create stays one until it is seen
		f.write, f.beside = n.Write, n.Replaces
	}
	if n.Before != "" || n.After != "" {
		f.behind = slices.DeleteFunc(append(f.behind, f.last, n.Before), func(v string) bool { return v == "" || v == n.After })
		f.last = n.After
	}
	f.links, f.claims, f.at = append(f.links, n.Links...), append(f.claims, n.Claims...), now
}

// recall removes and returns the memory of an instance. A create whose id was
// never learned stands for the first new instance in its place.
func recall(memories map[address]memory, in *Instance) (memory, bool) {
	a := addressOf(in.Key, in.Ordinal, in.ID)
	m, ok := memories[a]
	if !ok {
		a = addressOf(in.Key, in.Ordinal, "")
		if m, ok = memories[a]; m.flight != nil && m.flight.beside == in.ID {
			return memory{}, false
		}
	}
	delete(memories, a)
	return m, ok
}

// meet exchanges what is remembered and what is observed of one instance.
func (m *memory) meet(in *Instance) {
	m.key, m.ordinal = in.Key, in.Ordinal
	if m.flight != nil && m.flight.landed(in) {
		m.flight = nil
	} else if m.flight != nil && m.flight.write == WriteCreate {
		m.flight.write = WriteUpdate // the create is seen, and what followed it is not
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

// landed reports whether an instance shows all the writes.
func (f *flight) landed(in *Instance) bool {
	if f.write == WriteDelete {
		return in.Phase == Terminating
	}
	return !slices.Contains(f.behind, cmp.Or(in.Version, in.Record))
}
