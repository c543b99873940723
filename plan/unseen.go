package plan

import (
	"maps"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
)

// What is not seen may still exist. It enters the plan as a phantom: an instance
// that cannot be touched, and holds all that its resource needs and its writes name.

// withIssued marks the instances that a write is on its way to, and adds a
// phantom for each create that is not seen.
func (b *builder) withIssued(sightings []sighting, issued []observe.Issued) []sighting {
	if len(issued) == 0 {
		return sightings
	}
	b.issued = make(map[catalog.Address][]*observe.Issued, len(issued))
	for w := range each(issued) {
		to := catalog.AddressOf(w.Key, w.Ordinal, w.ID)
		b.issued[to] = append(b.issued[to], w)
	}
	seen := map[catalog.Address]bool{}
	for s := range each(sightings) {
		for _, w := range b.issuedTo(s.Instance) {
			switch {
			case w.Write == observe.WriteDelete:
				s.traits = s.traits&^inFlight | deleteInFlight | terminating
			case w.Write == observe.WriteUpdate && s.traits&terminating == 0:
				s.traits |= inFlight
			case w.Write == observe.WriteCreate && w.ID != "":
				seen[catalog.AddressOf(w.Key, w.Ordinal, w.ID)] = true
			}
		}
	}
	for w := range each(issued) {
		if to := catalog.AddressOf(w.Key, w.Ordinal, w.ID); w.Write == observe.WriteCreate && !seen[to] {
			seen[to] = true
			unseen := &observe.Instance{Key: w.Key, Ordinal: min(max(w.Ordinal, 0), catalog.MaxOrdinal), ID: w.ID}
			sightings = append(sightings, sighting{Instance: unseen, traits: phantom | inFlight})
		}
	}
	return sightings
}

// issuedTo returns the unseen writes that may have gone to an instance.
func (b *builder) issuedTo(in *observe.Instance) []*observe.Issued {
	writes := b.issued[catalog.AddressOf(in.Key, in.Ordinal, "")]
	if in.ID == "" {
		return writes
	}
	return slices.Concat(writes, b.issued[catalog.AddressOf(in.Key, in.Ordinal, in.ID)])
}

// upcoming returns what an instance will hold and occupy once its writes are seen.
func (b *builder) upcoming(in *instance) (links []observe.Link, claims []string) {
	if in.is(inFlight) {
		for _, w := range b.issuedTo(in.Instance) {
			links, claims = append(links, w.Links...), append(claims, w.Claims...)
		}
	}
	return links, claims
}

func unseenWrite(in *instance) *hold {
	return newHold(in.target(), HoldInFlight, "a write to it is not seen yet", "plan again once it is")
}

type blindSpots = catalog.BlindSpots[desired.Key]

func isHidden(r *desired.Resource, unobserved blindSpots) bool {
	return r.Mode != desired.Task && (unobserved.Cover(r.Key) || slices.ContainsFunc(r.Formerly, unobserved.Cover))
}

// withUnobserved adds a phantom for each resource, or member, that could not be observed.
func (b *builder) withUnobserved(sightings []sighting, unobserved blindSpots) []sighting {
	if unobserved == nil {
		return sightings
	}
	for r := range each(b.spec.Resources) {
		if !isHidden(r, unobserved) {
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
		if unobserved.Cover(*g.key) || g.resource != nil && isHidden(g.resource, unobserved) {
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
		if unobserved.Cover(key) && b.groupOf(&key) == &b.nowhere {
			b.list(newHold(Target{Key: key}, HoldNotObserved, message+", so nothing of it is deleted", remedy))
		}
	}
}

// noteUnobservedLinks looks at an instance's links to what could not be
// observed. They may well stand, and cannot be undone for now.
func (b *builder) noteUnobservedLinks(in *instance, record *observe.Record) {
	attachments := in.Links
	if attachments == nil && in.group.kind.Record == Rewritable {
		attachments = record.Links
	}
	for _, link := range attachments {
		if link.Link == desired.Attached && b.unobserved.Cover(link.On) && b.isJudged(in) && !in.is(untouchable) && in.group.policy != keep && b.resourceOf(&link.On) < 0 {
			b.list(newHold(in.target(), HoldNotObserved, "it is to be detached from "+link.On.String()+", which could not be observed", "plan again once that can be observed"))
		}
	}
	if slices.ContainsFunc(record.Links, func(link observe.Link) bool { return b.unobserved.Cover(link.On) }) {
		in.traits |= keepsRecord
	}
}
