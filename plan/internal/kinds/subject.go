package kinds

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/value"
	"github.com/reconplan/reconplan/observe"
)

// Subject is plan.Subject: a resource and one instance of it, as the caller's functions see them.
type Subject struct {
	Resource desired.Resource
	Instance observe.Instance
	Record   observe.Record
	Digest   hash.Digest
	Links    []observe.Link
}

// Subject sets a resource beside an instance. The memory of the record may be used again afterwards.
func (k *Kind) Subject(r desired.Resource, in *observe.Instance, record *observe.Record, digest hash.Digest) Subject {
	s := Subject{Resource: r, Instance: *in, Record: *record, Digest: digest}
	if len(k.Checks) > 0 || k.Dispose != nil {
		s.Record.Claims, s.Record.Links = slices.Clone(record.Claims), slices.Clone(record.Links)
		s.Links = Bindings(in.Links, record.Links)
	}
	return s
}

// Bindings returns one bound link for each key. An observed one goes before a
// recorded one, in which the same instance may have a former key.
func Bindings(observed, recorded []observe.Link) (bound []observe.Link) {
	known := map[string]bool{}
	for _, links := range [...][]observe.Link{observed, recorded} {
		start := len(bound)
		for _, link := range links {
			if link.Link == desired.Bound && !known[link.ID] {
				link.Ordinal = 0 // not every source has it
				bound = append(bound, link)
			}
		}
		slices.SortFunc(bound[start:], func(x, y observe.Link) int { return cmp.Compare(x.ID, y.ID) })
		for _, link := range bound {
			known[link.ID] = link.ID != ""
		}
	}
	slices.SortStableFunc(bound, func(x, y observe.Link) int { return x.On.Compare(y.On) })
	return slices.CompactFunc(bound, func(x, y observe.Link) bool { return x.On == y.On })
}

// CallDigest calls the kind's own Digest, and returns a panic as an error.
func (k *Kind) CallDigest(s Subject) (_ hash.Digest, err error) {
	defer value.Recover(&err)
	return k.Digest(s)
}

// CallDispose calls the kind's Dispose, and returns a panic as an error.
func (k *Kind) CallDispose(s Subject) (_ Disposal, err error) {
	defer value.Recover(&err)
	return k.Dispose(s), nil
}
