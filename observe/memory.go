package observe

import (
	"cmp"
	"slices"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
)

// memory is what is known of one instance.
type memory struct {
	key     desired.Key
	ordinal int

	applied any
	written any  // applied as the spec had it, before it took any outputs
	current bool // written is the desired value

	health        Health
	healthVersion string

	flight   *flight // nil once its writes are seen
	sighting sighting
}

// A sighting is what the last snapshot said of an instance.
type sighting uint8

const (
	unknown sighting = iota
	listed
	unlisted
)

// isGone reports whether an instance is missing, and not for want of seeing its create.
func (m *memory) isGone() bool {
	return m.sighting == unlisted && (m.flight == nil || m.flight.write != WriteCreate)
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
	} else if f.write == WriteDelete && n.ID == "" {
		f.write = WriteCreate // a swap has given the place to another
	}
	if n.Before != "" || n.After != "" {
		f.behind = slices.DeleteFunc(append(f.behind, f.last, n.Before), func(v string) bool { return v == "" || v == n.After })
		f.last = n.After
	}
	f.links, f.claims, f.at = append(f.links, n.Links...), append(f.claims, n.Claims...), now
}

// recall removes and returns the memory of an instance. A create whose id was
// never learned stands for the first new instance in its place.
func recall(memories map[catalog.Address]memory, in *Instance) (memory, bool) {
	a := catalog.AddressOf(in.Key, in.Ordinal, in.ID)
	m, ok := memories[a]
	if !ok {
		a = catalog.AddressOf(in.Key, in.Ordinal, "")
		if m, ok = memories[a]; m.flight != nil && m.flight.beside == in.ID {
			return memory{}, false
		}
	}
	delete(memories, a)
	return m, ok
}

// meet exchanges what is remembered and what is observed of one instance.
func (m *memory) meet(in *Instance) {
	m.key, m.ordinal, m.sighting = in.Key, in.Ordinal, listed
	if in.Applied == nil {
		in.Applied = m.applied
	}
	if f := m.flight; f != nil && !f.landed(in) {
		if f.write == WriteCreate && in.ID != "" {
			f.write = WriteUpdate // the create is seen, and what followed it is not
		}
		return // its health is from before the writes
	}
	if m.flight = nil; in.Health == HealthUnknown {
		in.Health, in.HealthVersion = m.health, m.healthVersion
	}
	m.health, m.healthVersion = in.Health, cmp.Or(in.HealthVersion, in.Version)
	if in.Health == Ready && !in.Ready() {
		m.health = HealthUnknown
	}
}

// landed reports whether an instance shows all the writes.
func (f *flight) landed(in *Instance) bool {
	switch {
	case f.write == WriteDelete:
		return in.Phase == Terminating
	case f.write == WriteCreate && in.ID == "" && in.Phase == Terminating:
		return false // that is what it takes the place of
	}
	return !slices.Contains(f.behind, cmp.Or(in.Version, in.Record))
}
