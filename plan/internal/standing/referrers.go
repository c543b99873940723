package standing

import (
	"iter"
	"slices"
)

// A referrer points at an entry by one tie.
type referrer struct {
	from *entry
	tie  ties
}

// few is how many referrers an entry keeps in its own list.
const few = 16

// A crowd is the other referrers of an entry by one tie. So neither removing one, nor
// finding those of one tie, takes longer for an entry that thousands use.
type crowd struct {
	of  *entry
	tie ties
}

func (s *Store) addReferrer(e *entry, r referrer) {
	if len(e.referrers) < few {
		e.referrers = append(e.referrers, r)
		return
	}
	c := crowd{e, r.tie}
	if s.crowds == nil {
		s.crowds = map[crowd]map[*entry]struct{}{}
	}
	if s.crowds[c] == nil {
		s.crowds[c] = map[*entry]struct{}{}
	}
	s.crowds[c][r.from], e.crowded = struct{}{}, e.crowded|r.tie
}

func (s *Store) removeReferrer(e *entry, r referrer) {
	if i := slices.Index(e.referrers, r); i >= 0 {
		e.referrers = slices.Delete(e.referrers, i, i+1)
		return
	}
	c := crowd{e, r.tie}
	if delete(s.crowds[c], r.from); len(s.crowds[c]) == 0 {
		delete(s.crowds, c)
		e.crowded &^= r.tie
	}
}

// referrersOf yields what points at an entry by any of some ties, in no order and perhaps more than once.
func (s *Store) referrersOf(e *entry, by ties) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, r := range e.referrers {
			if r.tie&by != 0 && !yield(r.from) {
				return
			}
		}
		for tie := uses; tie <= inherits; tie <<= 1 {
			if e.crowded&by&tie == 0 {
				continue
			}
			for from := range s.crowds[crowd{e, tie}] {
				if !yield(from) {
					return
				}
			}
		}
	}
}

// dependentsOf yields the entries whose resources need e.
func (s *Store) dependentsOf(e *entry) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for from := range s.referrersOf(e, uses) {
			for n := range needsOf(from.resource) {
				if n.On == e.key {
					if !yield(from) {
						return
					}
					break
				}
			}
		}
	}
}

// neededBy yields the entries with a resource that e's resource needs.
func (s *Store) neededBy(e *entry) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for n := range needsOf(e.resource) {
			if to := s.entries[n.On]; to.resource != nil && !yield(to) {
				return
			}
		}
	}
}

// A multimap finds entries by a text that few of them share.
type multimap struct {
	first  map[string]*entry
	others map[string][]*entry
}

func (m *multimap) add(text string, e *entry) {
	if m.first == nil {
		m.first, m.others = map[string]*entry{}, map[string][]*entry{}
	}
	if m.first[text] == nil {
		m.first[text] = e
	} else {
		m.others[text] = append(m.others[text], e)
	}
}

func (m *multimap) remove(text string, e *entry) {
	all := slices.DeleteFunc(slices.Collect(m.of(text)), func(other *entry) bool { return other == e })
	delete(m.first, text)
	delete(m.others, text)
	for _, other := range all {
		m.add(text, other)
	}
}

func (m *multimap) of(text string) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		if first := m.first[text]; first != nil && yield(first) {
			slices.Values(m.others[text])(yield)
		}
	}
}
