// Package kinds has what a planner knows of each kind of resource, and judges
// one instance against one desired value. It knows nothing of other resources.
package kinds

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/observe"
)

// A Kind is a plan.Kind, compiled.
type Kind struct {
	Config
	Rules *diff.Rules

	// Whole covers all of a value that matters; Recorded, what a record can vouch for.
	Whole, Recorded     hash.Hasher
	WholeID, RecordedID string

	// overpriced says that some field costs less than a change that only a digest shows.
	overpriced bool
	unread     diff.Impact // the most that a path costs which is never read back
}

// Config has the fields of plan.Kind that need no compiling.
type Config struct {
	Replace Strategy
	Record  Storage

	ChecksOnly, Startable, HoldsData, SyncDelete, Stamps, PruneEagerly, ListingLags bool

	// The caller's functions. They may panic.
	Checks  []Check
	Dispose func(Subject) Disposal
	Digest  func(Subject) (hash.Digest, error)
}

// Strategy is plan.Strategy.
type Strategy uint8

// The ways to replace.
const (
	DeleteFirst Strategy = iota
	CreateFirst
	Swap
)

// Disposal is plan.Disposal.
type Disposal uint8

// What becomes of an instance that is replaced.
const (
	MustDelete Disposal = iota
	TryDelete
	Abandon
)

// Storage is plan.Storage.
type Storage uint8

// The ways to store a record.
const (
	Rewritable Storage = iota
	WriteOnce
	NoRecord
)

var diffs = sealed.Open(new(diff.Rules))

// New returns a Kind whose values are compared under rules, and hashed with a key.
func New(config Config, rules *diff.Rules, key []byte) *Kind {
	k := &Kind{Config: config, Rules: rules, Whole: hash.Hasher{Rules: rules, Key: slices.Clone(key)}}
	if k.Recorded = k.Whole; k.Record == WriteOnce {
		k.Recorded.Rules = diffs.AtLeast(rules, diff.Replace)
	}
	if k.WholeID = k.Whole.ID(); k.Digest == nil {
		k.RecordedID = k.Recorded.ID()
	}
	k.overpriced = k.Rewritable() && diffs.Cheapest(rules) < k.UntracedImpact()
	k.unread = diffs.DearestUnread(rules)
	return k
}

// HasRecords reports whether instances of the kind carry a record.
func (k *Kind) HasRecords() bool { return k.Record != NoRecord }

// Rewritable reports whether each write stores a new record. Only then does a
// record speak for all of an instance's value and links.
func (k *Kind) Rewritable() bool { return k.Record == Rewritable }

// ReadsAllBack reports whether the live value shows every path.
func (k *Kind) ReadsAllBack() bool { return diffs.ReadsAllBack(k.Rules) }

// UntracedImpact is the cost of a change that only a digest shows.
func (k *Kind) UntracedImpact() diff.Impact {
	if k.Record == WriteOnce { // nothing less would put the record right
		return max(diffs.Impact(k.Rules), diff.Replace)
	}
	return max(diffs.Impact(k.Rules), diff.Update)
}

// ReadRecord sets r to an instance's record, which is empty if it has none.
func (k *Kind) ReadRecord(in *observe.Instance, r *observe.Record) (found bool, _ error) {
	if in.Record == "" || !k.HasRecords() {
		*r = observe.Record{Claims: r.Claims[:0], Links: r.Links[:0]}
		return false, nil
	}
	err := r.Parse(in.Record)
	return err == nil, err
}

// Redact returns a change without what the kind calls sensitive.
func (k *Kind) Redact(c diff.Change) diff.Change { return diffs.Redact(k.Rules, c) }

// HasSecret reports whether a value has a part that must not be given away.
func (k *Kind) HasSecret(v any) bool { return len(k.Whole.Key) > 0 || diffs.HasSensitive(k.Rules, v) }

// A Set is a planner's kinds, by name. The nil Set gives every key the zero Kind.
type Set struct{ ByName map[string]*Kind }

// AnyListingLags reports whether that is so for some kind.
func (s *Set) AnyListingLags() bool {
	if s == nil {
		return false
	}
	for _, k := range s.ByName {
		if k.ListingLags {
			return true
		}
	}
	return false
}

var zero Kind

// Of returns the kind of the keys that have a name as their Kind.
func (s *Set) Of(name string) *Kind {
	if s == nil {
		return &zero
	}
	return cmp.Or(s.ByName[name], s.ByName[""], &zero)
}
