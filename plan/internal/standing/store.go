// Package standing keeps a spec and a snapshot that are edited, and plans again in
// the time of the change.
//
// It has no planner of its own. Most keys are at rest, and add nothing to a plan.
// So it runs the ordinary stages on a part: the open keys, which are those that were
// edited or were not at rest, and stubs of what they point at. If the result shows
// that more keys are concerned, it opens those and runs again. rules.go says when.
package standing

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// A Store is what is desired and what is observed, by key.
type Store struct {
	Kinds   *kinds.Set
	Lenient bool

	entries   map[desired.Key]*entry
	resources int    // how many entries have one
	replicas  int    // that they ask for
	anyWanted *entry // the last one that was given a resource

	crowds map[crowd]map[*entry]struct{}
	byID   multimap
	claims multimap

	edited  map[*entry]contents // with what each had before
	open    []*entry
	openAll bool
	options facts.Options
	issued  []observe.Issued
	hidden  []desired.Key
	gone    []string
	without Rule // for tests

	scratch struct { // memory that each plan uses again
		was, now  pointers
		record    observe.Record
		resources []desired.Resource
		instances []observe.Instance
	}
}

// contents are what the caller has put under one key.
type contents struct {
	resource  *desired.Resource
	instances []observe.Instance
}

// An entry is all that there is under one key, or is pointed at. It fills a size class of 112 bytes.
type entry struct {
	key desired.Key
	contents
	referrers []referrer // the first few; the rest are in a crowd

	crowded ties   // by which it has a crowd
	status  status // in the part that is being planned; 0 outside it
	opened  ties   // whose referrers that part has
	pending ties   // whose referrers the next plan must open
	open    bool

	mayCycle bool // it has a new need
	isFaulty bool // the spec has a stand-in for its resource
}

func (s *Store) entry(key desired.Key) *entry {
	e := s.entries[key]
	if e == nil {
		if s.entries == nil {
			s.entries = map[desired.Key]*entry{}
		}
		e = &entry{key: key}
		s.entries[key] = e
	}
	return e
}

func (e *entry) isEmpty() bool { return e.resource == nil && len(e.instances) == 0 }

// keepOpen has the next plan start from an entry, and from its referrers by some ties.
func (s *Store) keepOpen(e *entry, referrers ties, rule Rule) {
	if rule == s.without {
		return
	}
	if e.pending |= referrers; !e.open {
		e.open, s.open = true, append(s.open, e)
	}
}

// edit returns the entry of a key, which is about to change.
func (s *Store) edit(key desired.Key) *entry {
	e := s.entry(key)
	if _, known := s.edited[e]; !known {
		if s.edited == nil {
			s.edited = map[*entry]contents{}
		}
		s.edited[e] = e.contents
	}
	if s.keepOpen(e, 0, Edited); e.open {
		s.keepOpen(e, tracks, TrackersOfEdited)
	}
	return e
}

// Put adds a resource, or replaces the one with its key.
func (s *Store) Put(r desired.Resource) { s.setResource(r.Key, &r) }

// Remove takes a key out of the spec.
func (s *Store) Remove(key desired.Key) {
	if e := s.entries[key]; e != nil && e.resource != nil {
		s.setResource(key, nil)
	}
}

func (s *Store) setResource(key desired.Key, r *desired.Resource) {
	e := s.edit(key)
	was := e.resource
	if e.resource = r; r != nil {
		s.resources, s.replicas, s.anyWanted = s.resources+1, s.replicas+sizeOf(r), e
	}
	if was != nil {
		s.resources, s.replicas = s.resources-1, s.replicas-sizeOf(was)
	}
	switch {
	case was == nil || r == nil || !slices.Equal(was.Formerly, r.Formerly):
		s.keepOpen(e, everyTie, ReferrersOfNewOrGone)
		for _, side := range [...]*desired.Resource{was, r} {
			for _, former := range cmp.Or(side, new(desired.Resource)).Formerly {
				s.keepOpen(s.entry(former), everyTie, ReferrersOfNewOrGone)
			}
		}
	case was.Mode != r.Mode || was.Leave != r.Leave || was.Replicas != r.Replicas:
		s.keepOpen(e, binds, DependentsOfReshaped)
	}
}

func sizeOf(r *desired.Resource) int {
	if r.Replicas == nil {
		return 1
	}
	return min(max(r.Replicas.Count, len(r.Replicas.Members), 0), catalog.Limit+1)
}

// Observe makes these the instances under a key. It keeps the slice.
func (s *Store) Observe(key desired.Key, instances []observe.Instance) {
	if e := s.entries[key]; len(instances) == 0 && (e == nil || len(e.instances) == 0) {
		return
	}
	e := s.edit(key)
	if !slices.EqualFunc(e.instances, instances, isSameToDependents) {
		s.keepOpen(e, binds, DependentsOfReshaped)
	}
	e.instances = instances
}

func isSameToDependents(a, b observe.Instance) bool {
	return a.ID == b.ID && a.Ordinal == b.Ordinal && a.Temporary == b.Temporary && (a.Phase == observe.Terminating) == (b.Phase == observe.Terminating)
}

// Instances returns those under a key. They must not be changed.
func (s *Store) Instances(key desired.Key) []observe.Instance {
	return cmp.Or(s.entries[key], new(entry)).instances
}

// Keys yields all that have a resource or an instance, in no order.
func (s *Store) Keys() iter.Seq[desired.Key] {
	return func(yield func(desired.Key) bool) {
		for key, e := range s.entries {
			if !e.isEmpty() && !yield(key) {
				return
			}
		}
	}
}

// SetUnobserved says what could not be observed. Any change to that is planned cold.
func (s *Store) SetUnobserved(keys []desired.Key) {
	s.openAll = s.openAll || !slices.Equal(s.hidden, keys)
	s.hidden = keys
}

// SetGone says which ids are known not to exist. What names one is never at rest for good.
func (s *Store) SetGone(ids []string) { s.gone = ids }

// SetIssued says which writes are not seen yet.
func (s *Store) SetIssued(writes []observe.Issued) {
	s.openIssued()
	s.issued = writes
}

func (s *Store) openIssued() {
	for _, w := range s.issued {
		s.keepOpen(s.entry(w.Key), binds|tracks, IssuedTo)
		for e := range s.byID.of(w.ID) {
			s.keepOpen(e, binds|tracks, IssuedTo)
		}
	}
}

// setOptions opens the keys that options name, or named before. Any change that concerns all keys opens them all.
func (s *Store) setOptions(o facts.Options) {
	for _, side := range [...]*facts.Options{&s.options, &o} {
		for _, key := range slices.AppendSeq(slices.Clip(side.AdoptKeys), maps.Keys(side.Policies)) {
			s.keepOpen(s.entry(key), binds|tracks, NamedByOptions)
		}
	}
	was := s.options
	if was.Generation.ID == o.Generation.ID && was.Generation.Number > 0 { // no more records are later than a higher one
		was.Generation.Number = max(was.Generation.Number, o.Generation.Number)
	}
	s.openAll = s.openAll || len(was.Targets)+len(o.Targets) > 0 || was.Destroy || o.Destroy ||
		was.Owner != o.Owner || !slices.Equal(was.FormerOwners, o.FormerOwners) || was.Generation != o.Generation ||
		was.OwnsAll != o.OwnsAll || was.Adopt != o.Adopt || was.Prune != o.Prune || was.NoStart != o.NoStart
	s.options = o
	s.options.Targets, s.options.AdoptKeys, s.options.FormerOwners = slices.Clone(o.Targets), slices.Clone(o.AdoptKeys), slices.Clone(o.FormerOwners)
}
