package standing

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/value"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// ties are the ways in which one key points at another.
type ties uint8

const (
	uses     ties = 1 << iota // a need or a link, of any sort
	binds                     // a binding, an attachment, a restart link, or any link with an id
	tracks                    // its content or its outputs
	inherits                  // it is a former key

	everyTie = uses | binds | tracks | inherits
)

// A pointer is one tie to a key.
type pointer struct {
	to  desired.Key
	tie ties
}

// pointers are all by which an entry is found from others.
type pointers struct {
	keys        []pointer      // sorted
	ids, claims []string       // that it has, sorted
	named       []observe.Link // its links that have an id
	needs       []desired.Key  // sorted
}

// pointersOf fills in p, whose memory it uses again.
func (s *Store) pointersOf(e *contents, p *pointers) *pointers {
	*p = pointers{keys: p.keys[:0], ids: p.ids[:0], claims: p.claims[:0], named: p.named[:0], needs: p.needs[:0]}
	for n := range needsOf(e.resource) {
		p.keys, p.needs = append(p.keys, pointer{n.On, uses}), append(p.needs, n.On)
		if n.Link != desired.Uses || n.Restart {
			p.keys = append(p.keys, pointer{n.On, binds})
		}
		if n.Content || n.Input != nil {
			p.keys = append(p.keys, pointer{n.On, tracks})
		}
	}
	if r := e.resource; r != nil {
		for _, former := range r.Formerly {
			p.keys = append(p.keys, pointer{former, inherits})
		}
		p.claims = e.appendClaims(p.claims)
	}
	record := &s.scratch.record
	for in := range flat.Each(e.instances) {
		for _, links := range [...][]observe.Link{in.Links, facts.RecordedLinks(s.Kinds.Of(in.Key.Kind), in, record)} {
			p.addLinks(links)
		}
		if p.claims = append(append(p.claims, in.Claims...), record.Claims...); in.ID != "" {
			p.ids = append(p.ids, in.ID)
		}
	}
	slices.SortFunc(p.keys, comparePointers)
	slices.SortFunc(p.needs, desired.Key.Compare)
	slices.Sort(p.ids)
	slices.Sort(p.claims)
	p.keys, p.needs, p.ids, p.claims = slices.Compact(p.keys), slices.Compact(p.needs), slices.Compact(p.ids), slices.Compact(p.claims)
	return p
}

func (p *pointers) addLinks(links []observe.Link) {
	for _, l := range links {
		if p.keys = append(p.keys, pointer{l.On, uses}); l.Link != desired.Uses || l.ID != "" {
			p.keys = append(p.keys, pointer{l.On, binds})
		}
		if l.ID != "" {
			p.named = append(p.named, l)
		}
	}
}

func comparePointers(a, b pointer) int { return cmp.Or(a.to.Compare(b.to), cmp.Compare(a.tie, b.tie)) }

// needsOf yields those of a resource, which may be nil, and of its members.
func needsOf(r *desired.Resource) iter.Seq[*desired.Need] {
	return func(yield func(*desired.Need) bool) {
		if r == nil {
			return
		}
		for n := range flat.Each(r.Needs) {
			if !yield(n) {
				return
			}
		}
		if r.Replicas == nil {
			return
		}
		for m := range flat.Each(r.Replicas.Members) {
			for n := range flat.Each(m.Needs) {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// appendClaims appends all that a resource may claim. For a count, that covers every ordinal that a plan can give.
func (e *contents) appendClaims(claims []string) []string {
	r := e.resource
	if claims = append(claims, r.Claims...); r.Replicas == nil {
		return claims
	}
	for m := range flat.Each(r.Replicas.Members) {
		claims = append(claims, m.Claims...)
	}
	if r.Replicas.Claims == nil || sizeOf(r) > catalog.Limit {
		return claims
	}
	of := func(ordinal int) {
		var err error // the plan meets the panic again, if it needs these claims
		defer value.Recover(&err)
		claims = append(claims, r.Replicas.Claims(ordinal)...)
	}
	highest := 0
	for in := range flat.Each(e.instances) {
		of(in.Ordinal)
		highest = max(highest, in.Ordinal)
	}
	for i := range 2 * sizeOf(r) {
		of(highest + i + 1)
	}
	return claims
}

// reindex brings the indexes up to date with an entry that has been edited. It returns the keys that it no longer points at.
func (s *Store) reindex(e *entry, was, now *pointers) (lost []*entry) {
	changes(was.ids, now.ids, strings.Compare, func(id string) { s.byID.remove(id, e) }, func(id string) { s.byID.add(id, e) })
	changes(was.claims, now.claims, strings.Compare, func(c string) { s.claims.remove(c, e) }, func(c string) { s.claims.add(c, e) })
	changes(was.keys, now.keys, comparePointers,
		func(p pointer) {
			lost = append(lost, s.entries[p.to])
			s.removeReferrer(s.entries[p.to], referrer{e, p.tie})
		},
		func(p pointer) { s.addReferrer(s.entry(p.to), referrer{e, p.tie}) })
	return lost
}

// changes calls removed and added for what is in only one of two sorted lists.
func changes[T any](was, now []T, compare func(a, b T) int, removed, added func(T)) {
	for len(was)+len(now) > 0 {
		switch {
		case len(now) == 0 || len(was) > 0 && compare(was[0], now[0]) < 0:
			removed(was[0])
			was = was[1:]
		case len(was) == 0 || compare(was[0], now[0]) > 0:
			added(now[0])
			now = now[1:]
		default:
			was, now = was[1:], now[1:]
		}
	}
}
