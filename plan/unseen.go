package plan

import (
	"maps"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
)

// What is not seen may still exist. It enters the plan as a phantom: an instance
// that cannot be touched, and holds all that its resource needs.

// withIssued marks the instances that a write is on its way to, and adds a
// phantom for each create that is not seen.
func withIssued(sightings []sighting, issued []observe.Issued) []sighting {
	if len(issued) == 0 {
		return sightings
	}
	// An id is enough, and outlasts a rename.
	address := func(w observe.Issued) observe.Issued {
		if w.ID != "" {
			w.Key, w.Ordinal = desired.Key{Kind: w.Key.Kind}, 0
		}
		return w
	}
	pending := make(map[observe.Issued]bool, len(issued))
	for _, w := range issued {
		pending[address(w)] = true
	}
	for s := range each(sightings) {
		to := func(id string, write observe.WriteKind) observe.Issued {
			return address(observe.Issued{Key: s.Key, Ordinal: s.Ordinal, ID: id, Write: write})
		}
		is := func(write observe.WriteKind) bool { return pending[to(s.ID, write)] || pending[to("", write)] }
		if is(observe.WriteDelete) {
			s.traits |= terminating
		} else if is(observe.WriteUpdate) {
			s.traits |= inFlight
		}
		if s.ID != "" {
			delete(pending, to(s.ID, observe.WriteCreate))
		}
	}
	for _, w := range issued {
		if w.Write == observe.WriteCreate && pending[address(w)] {
			delete(pending, address(w))
			unseen := &observe.Instance{Key: w.Key, Ordinal: min(max(w.Ordinal, 0), catalog.MaxOrdinal), ID: w.ID}
			sightings = append(sightings, sighting{Instance: unseen, traits: phantom | inFlight})
		}
	}
	return sightings
}

// blindSpots are the keys, scopes and kinds that could not be observed.
type blindSpots map[desired.Key]bool

func newBlindSpots(keys []desired.Key) blindSpots {
	if len(keys) == 0 {
		return nil
	}
	spots := make(blindSpots, len(keys))
	for _, key := range keys {
		spots[key] = true
	}
	return spots
}

func (u blindSpots) cover(key *desired.Key) bool {
	return u[*key] || u[desired.Key{Kind: key.Kind, Scope: key.Scope}] || u[desired.Key{Kind: key.Kind}] ||
		u[desired.Key{Scope: key.Scope}] || u[desired.Key{}]
}

func (u blindSpots) coverResource(r *desired.Resource) bool {
	return r.Mode != desired.Task &&
		(u.cover(&r.Key) || slices.ContainsFunc(r.Formerly, func(key desired.Key) bool { return u.cover(&key) }))
}

// withUnobserved adds a phantom for each resource, or member, that could not be observed.
func (b *builder) withUnobserved(sightings []sighting, unobserved blindSpots) []sighting {
	if unobserved == nil {
		return sightings
	}
	for r := range each(b.spec.Resources) {
		if !unobserved.coverResource(r) {
			continue
		}
		members := []desired.Member{{}}
		if r.Replicas != nil && len(r.Replicas.Members) > 0 {
			members = r.Replicas.Members
		}
		for _, m := range members {
			sightings = append(sightings, sighting{Instance: &observe.Instance{Key: r.Key, Ordinal: m.Ordinal}, traits: phantom})
		}
	}
	return sightings
}

func (b *builder) markUnobserved(unobserved blindSpots) {
	if unobserved == nil {
		return
	}
	const message, remedy = "it could not be observed", "plan again once it can be observed"
	for g := range each(b.groups) {
		if unobserved.cover(g.key) || g.resource != nil && unobserved.coverResource(g.resource) {
			g.barrier = newHold(Target{Key: *g.key}, HoldNotObserved, message, remedy)
		}
	}
	if !b.options.Prune && !b.options.Destroy {
		return
	}
	// There may be things to delete that neither the spec nor the snapshot names.
	unnamed := maps.Keys(unobserved)
	if len(b.options.Targets) > 0 {
		unnamed = slices.Values(b.options.Targets)
	}
	for _, key := range slices.SortedFunc(unnamed, desired.Key.Compare) {
		if unobserved.cover(&key) && b.groupOf(&key) == &b.nowhere {
			b.list(newHold(Target{Key: key}, HoldNotObserved, message+", so nothing of it is deleted", remedy))
		}
	}
}
