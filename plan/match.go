package plan

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/observe"
)

// A sighting is an instance on its way into a group.
type sighting struct {
	*observe.Instance
	group, ordinal int32
	traits         traits
}

// match sorts instances into groups, one for each key, and makes room for what
// is desired.
func (b *builder) match(p *Planner, world *indexedWorld) {
	sightings := make([]sighting, len(world.Instances))
	for i := range world.Instances {
		sightings[i] = sighting{Instance: &world.Instances[i]}
	}
	sightings = b.withIssued(sightings, world.Issued.Slice())
	unobserved := catalog.NewBlindSpots(world.Unobserved.Slice())
	b.unobserved = unobserved
	sightings = b.withUnobserved(sightings, unobserved)

	strays := 0
	next := 0 // both sides are sorted, so the next resource is a good guess
	for s := range each(sightings) {
		if s.ordinal = int32(s.Ordinal); next < len(b.spec.Resources) && b.spec.Resources[next].Key == s.Key {
			s.group = int32(next)
		} else if s.group = b.resourceOf(&s.Key); s.group == stray {
			strays++
			continue
		}
		next = int(s.group) + 1
	}
	orphanKeys := b.groupOrphans(sightings, strays)
	b.makeGroups(p, orphanKeys)
	b.fillGroups(sightings)
	b.markUnobserved(unobserved)
}

// resourceOf returns the index of the resource that has or had a key, or -1.
func (b *builder) resourceOf(key *desired.Key) int32 {
	i := b.spec.Index.Find((*catalog.Key)(key))
	if i < 0 && b.spec.Formerly != nil {
		if heir, ok := b.spec.Formerly[*key]; ok {
			return heir
		}
	}
	return i
}

// groupOf returns the group of a key, or nowhere.
func (b *builder) groupOf(key *desired.Key) *group {
	if i := b.resourceOf(key); i >= 0 {
		return &b.groups[i]
	}
	if i := b.orphans.Find((*catalog.Key)(key)); i >= 0 {
		return &b.groups[len(b.spec.Resources)+int(i)]
	}
	return &b.nowhere
}

// The group of a sighting, before it has one, and if it never will.
const stray, dropped = -1, -2

// groupOrphans numbers the keys that are not in the spec.
func (b *builder) groupOrphans(sightings []sighting, count int) (keys []desired.Key) {
	if count == 0 {
		return nil
	}
	if count < len(sightings) {
		b.dropAliases(sightings)
	}
	strays := make([]*sighting, 0, count)
	for s := range each(sightings) {
		if s.group == stray {
			strays = append(strays, s)
		}
	}
	slices.SortFunc(strays, func(x, y *sighting) int { return x.Key.Compare(y.Key) }) // all but phantoms are in order
	keys = make([]desired.Key, 0, len(strays))
	for _, s := range strays {
		if len(keys) == 0 || keys[len(keys)-1] != s.Key {
			keys = append(keys, s.Key)
		}
		s.group = int32(len(b.spec.Resources) + len(keys) - 1)
	}
	b.orphans = catalog.NewIndex(len(keys), func(i int32) *catalog.Key { return (*catalog.Key)(&keys[i]) })
	return keys
}

// dropAliases drops each stray that is another listing of a desired instance,
// so that this is never deleted under that key.
func (b *builder) dropAliases(sightings []sighting) {
	for _, same := range catalog.Repeats(len(sightings), func(i int32) string { return sightings[i].ID }) {
		i := slices.IndexFunc(same, func(i int32) bool { return sightings[i].group >= 0 })
		for _, j := range same {
			if alias := &sightings[j]; i >= 0 && alias.group == stray {
				kept := &sightings[same[i]]
				b.warn(alias.Key, WarnSameID, "has the id of "+kept.Key.String()+", so it is taken to be that")
				alias.group, kept.traits = dropped, kept.traits|b.guards(alias, kept.Instance)
			}
		}
	}
}

func (b *builder) makeGroups(p *Planner, orphanKeys []desired.Key) {
	resources := b.spec.Resources
	b.groups = make([]group, len(resources)+len(orphanKeys))
	b.nowhere = group{key: new(desired.Key), kind: &defaultKind, index: int32(len(b.groups))}
	if !b.options.Destroy {
		b.slots = make([]slot, b.spec.Replicas)
	}
	free := b.slots
	for i := range b.groups {
		g := &b.groups[i]
		if g.index = int32(i); i < len(resources) {
			g.resource, g.key = &resources[i], &resources[i].Key
		} else {
			g.key = &orphanKeys[i-len(resources)]
		}
		if i > 0 && g.key.Kind == b.groups[i-1].key.Kind {
			g.kind = b.groups[i-1].kind
		} else {
			g.kind = p.kind(g.key.Kind)
		}
		if g.resource != nil && g.resource.Replicas != nil {
			g.set = newSet(g.resource.Replicas, b.spec.Members[g.index])
		}
		if b.wanted(g) {
			free = g.takeSlots(free)
		}
	}
}

func (b *builder) fillGroups(sightings []sighting) {
	byGroup := graph.Gather(len(b.groups), func(yield func(int32, int32) bool) {
		for i := range sightings {
			if g := sightings[i].group; g >= 0 && !yield(g, int32(i)) {
				return
			}
		}
	})
	b.instances = make([]instance, 0, len(sightings))
	for g := range each(b.groups) {
		found, start := byGroup.Of(g.index), len(b.instances)
		if len(found) > 1 {
			slices.SortFunc(found, func(i, j int32) int { return g.compareSightings(&sightings[i], &sightings[j]) })
		}
		var previous *sighting
		for _, i := range found {
			s := &sightings[i]
			if previous != nil && s.ID != "" && s.ID == previous.ID && s.Key != previous.Key {
				b.instances[len(b.instances)-1].traits |= b.guards(s, previous.Instance)
				continue // listed under a former key too
			}
			previous = s
			b.instances = append(b.instances, instance{
				Instance: s.Instance, group: g, traits: s.traits | s.traitsUnder(g),
				ordinal: s.Ordinal, index: int32(len(b.instances)), member: g.memberWith(s.Ordinal),
			})
		}
		g.instances = b.instances[start:len(b.instances):len(b.instances)]
	}
}

// guards returns what a listing that is dropped passes on to the one that stays:
// whatever would have stopped a deletion under its key calls for an approval.
func (b *builder) guards(dropped *sighting, kept *observe.Instance) traits {
	p := b.digests.planner
	if dropped.Protected || dropped.Retained || dropped.Fenced && !kept.Fenced || dropped.Controller != "" && dropped.Controller != kept.Controller ||
		p.kind(dropped.Key.Kind).HoldsData && !p.kind(kept.Key.Kind).HoldsData {
		return protected
	}
	return 0
}

func (s *sighting) traitsUnder(g *group) (t traits) {
	if s.Phase == observe.Terminating {
		t |= terminating
	}
	if s.Temporary {
		t |= temporary
	}
	if g.resource != nil && g.resource.Formerly != nil && s.Key != *g.key {
		t |= moved
	}
	return t
}

// compareSightings orders by ordinal and id. The rest only keeps the plan the
// same however duplicates are listed.
func (g *group) compareSightings(x, y *sighting) int {
	if x.ordinal != y.ordinal {
		return cmp.Compare(x.ordinal, y.ordinal)
	}
	return cmp.Or(
		cmp.Compare(x.ID, y.ID), falseFirst(x.Key != *g.key, y.Key != *g.key), x.Key.Compare(y.Key), falseFirst(x.Temporary, y.Temporary), cmp.Compare(x.traits, y.traits),
		cmp.Compare(x.Version, y.Version), cmp.Compare(x.Record, y.Record), cmp.Compare(x.Phase, y.Phase), cmp.Compare(x.Health, y.Health),
		cmp.Compare(x.Role, y.Role), cmp.Compare(x.Lag, y.Lag), falseFirst(x.Fenced, y.Fenced), cmp.Compare(x.HealthVersion, y.HealthVersion),
	)
}

func falseFirst(x, y bool) int {
	switch {
	case x == y:
		return 0
	case y:
		return -1
	}
	return 1
}
