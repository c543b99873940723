package standing

import (
	"errors"
	"iter"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// status is what an entry is in a part. It only rises.
type status uint8

const (
	stub   status = iota + 1 // it is at rest, and only pointed at
	opened                   // it is planned in full
)

// A part is the keys that one plan is made from. It only grows.
type part struct {
	*Store
	members []*entry
	todo    []*entry // whose status has risen, and whose own pointers are yet to be followed

	busy     map[*entry]bool     // each has had a step or a hold in some run
	order    map[desired.Key]int // of the busy ones, if there are several
	lineages bool
	grew     bool
}

// dissolve leaves no entry in the part.
func (p *part) dissolve() {
	for _, e := range p.members {
		e.status, e.opened = 0, 0
	}
}

func (p *part) add(e *entry, as status, rule Rule) {
	if e == nil || rule == p.without {
		return
	}
	if e.status == 0 {
		p.members = append(p.members, e)
	}
	if e.status < as {
		e.status, p.todo, p.grew = as, append(p.todo, e), true
	}
}

// openReferrers opens an entry, and what points at it by some ties. What tracks a tracker is concerned too.
func (p *part) openReferrers(e *entry, by ties, rule Rule) {
	if rule == p.without {
		return
	}
	p.add(e, opened, rule)
	if by &^= e.opened; by == 0 {
		return
	}
	e.opened |= by
	for from := range p.referrersOf(e, by) {
		p.add(from, opened, rule)
	}
	if by&tracks != 0 {
		for from := range p.referrersOf(e, tracks) {
			p.openReferrers(from, tracks, rule)
		}
	}
	for twin := range p.twinsOf(e) {
		p.openReferrers(twin, by, Twins)
	}
}

// twinsOf yields the former keys of an entry's resource, and the resources of which it is one.
func (p *part) twinsOf(e *entry) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		if e.resource != nil {
			for _, former := range e.resource.Formerly {
				if !yield(p.entries[former]) {
					return
				}
			}
		}
		p.referrersOf(e, inherits)(yield)
	}
}

// close adds all that the members point at.
func (p *part) close() {
	for len(p.todo) > 0 && !p.isLarge() {
		last := len(p.todo) - 1
		e := p.todo[last]
		p.todo = p.todo[:last]
		for twin := range p.twinsOf(e) {
			p.add(twin, e.status, Twins)
		}
		if e.status == opened {
			p.addTargets(e)
			continue
		}
		for n := range needsOf(e.resource) {
			if n.Content || n.Input != nil {
				p.add(p.entries[n.On], stub, SourcesOfStubs)
			} else if n.Link == desired.Bound && p.lineages {
				p.add(p.entries[n.On], stub, Lineages)
			}
		}
	}
}

// pointers returns those of an entry. They are good until the next call.
func (s *Store) pointers(e *entry) *pointers { return s.pointersOf(&e.contents, &s.scratch.now) }

func (p *part) addTargets(e *entry) {
	own := p.pointers(e)
	p.addAllThatIsNamed(own)
	for _, id := range own.ids {
		for other := range p.byID.of(id) {
			if other != e {
				p.openReferrers(other, binds, SameID)
			}
		}
	}
}

func (p *part) addAllThatIsNamed(own *pointers) {
	for _, to := range own.keys {
		p.add(p.entries[to.to], stub, Targets)
	}
	for _, link := range own.named {
		for other := range p.byID.of(link.ID) {
			p.add(other, stub, Targets)
		}
	}
	for _, claim := range own.claims {
		for other := range p.claims.of(claim) {
			p.add(other, stub, SameClaim)
		}
	}
}

// isLarge reports whether planning all keys would be about as quick.
func (p *part) isLarge() bool { return len(p.members) > p.limit() }

func (s *Store) limit() int { return max(len(s.entries)/4, 64) }

// input returns the members as a spec and a snapshot of their own.
func (p *part) input() (facts.Input, error) {
	resources, instances := p.scratch.resources[:0], p.scratch.instances[:0]
	atRest := map[desired.Key]bool{}
	for _, e := range p.members {
		instances = append(instances, e.instances...)
		if e.status == stub {
			atRest[e.key] = true
		}
		if e.resource != nil && e.status == stub {
			resources = append(resources, p.stubOf(e.resource))
		} else if e.resource != nil {
			resources = append(resources, *e.resource)
		}
	}
	input, err := p.inputOf(resources, instances) // it copies them
	if len(resources)+len(instances) <= 4*few {
		p.scratch.resources, p.scratch.instances = resources, instances
	}
	if input.AtRest = atRest; err == nil && p.order != nil {
		reorder(input.Spec, p.order)
	}
	return input, err
}

func (s *Store) inputOf(resources []desired.Resource, instances []observe.Instance) (facts.Input, error) {
	newSpec := desired.New
	if s.Lenient {
		newSpec = desired.NewLenient
	}
	spec, specErr := newSpec(resources...)
	snapshot, snapshotErr := observe.New(instances...)
	if err := errors.Join(specErr, snapshotErr); err != nil {
		return facts.Input{}, err
	}
	if len(s.hidden)+len(s.issued)+len(s.gone) > 0 {
		snapshot = snapshot.WithUnobserved(s.hidden...).WithIssued(s.issued...).WithGone(s.gone...)
	}
	return facts.Input{Spec: sealed.Open(spec), Snapshot: sealed.Open(snapshot), Kinds: s.Kinds, Options: s.options, Partial: true}, nil
}

// stubOf returns a resource with only its needs within the part. It has no links
// there, so none of them may call for an attach or a stop.
func (p *part) stubOf(r *desired.Resource) desired.Resource {
	within := func(needs []desired.Need) (kept []desired.Need) {
		for _, n := range needs {
			if n.Restart = false; n.Link == desired.Attached {
				n.Link = desired.Uses
			}
			if p.entries[n.On].status != 0 {
				kept = append(kept, n)
			}
		}
		return kept
	}
	own := *r
	if own.Needs = within(r.Needs); r.Replicas != nil && len(r.Replicas.Members) > 0 {
		own.Replicas = new(*r.Replicas)
		own.Replicas.Members = slices.Clone(r.Replicas.Members)
		for m := range flat.Each(own.Replicas.Members) {
			m.Needs = within(m.Needs)
		}
	}
	return own
}
