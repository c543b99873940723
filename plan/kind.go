package plan

import (
	"errors"
	"fmt"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/sealed"
)

// A Kind says how one kind of resource behaves. All of it is optional. Its
// functions must be pure, and safe for concurrent use.
type Kind struct {
	// Name is the Kind of the keys that it applies to. A Kind without a name
	// applies to all that no other names.
	Name string

	// Rules say how values are compared and hashed.
	Rules []diff.Rule

	// Impact is the cost of a change that no rule prices; by default, an update.
	// Use diff.Replace for what cannot be changed in place.
	Impact diff.Impact

	// Checks run in order, after the comparison. ChecksOnly has them run instead of it.
	Checks     []Check
	ChecksOnly bool

	// Replace is how an instance is replaced.
	Replace Strategy

	// Dispose says what becomes of an instance that is replaced. It is asked
	// again in later plans, for as long as the instance exists.
	Dispose func(Subject) Disposal

	// Startable kinds are created stopped and then started, and are stopped
	// before they are deleted.
	Startable bool

	// HoldsData has every deletion wait for approval.
	HoldsData bool

	// SyncDelete says that an instance is gone when its delete returns, so that
	// nothing need await that.
	SyncDelete bool

	// Record says how records can be stored.
	Record Storage

	// Stamps has a record rewritten by a [Stamp] when nothing else changes.
	// Without it, an [Update] does that.
	Stamps bool

	// DigestKey makes digests HMACs, so that they do not give away a short secret.
	DigestKey []byte

	// Digest takes the place of the library's digest, to live with a
	// fingerprint that another tool wrote. It may read the Subject's Value and
	// Links, in which ids may be empty until a [Walk] is at the operation.
	Digest func(Subject) (hash.Digest, error)
}

// Strategy is a way to replace an instance.
type Strategy uint8

// The ways to replace.
const (
	DeleteFirst Strategy = iota

	// CreateFirst falls back on DeleteFirst where something must wait for the
	// old instance to go, as for a claim that the new one keeps.
	CreateFirst

	// Swap creates under a temporary name, deletes the old instance, and renames.
	Swap
)

// Disposal is what becomes of an instance that is replaced.
type Disposal uint8

// The disposals. With the last two, the new instance is created beside the old,
// so both need ids.
const (
	MustDelete Disposal = iota
	TryDelete           // best effort, and only once nothing is known to hold it
	Abandon             // left where it is, until its key or its member is no longer desired
)

// Storage says how a kind stores records.
type Storage uint8

// The ways to store a record.
const (
	Rewritable Storage = iota

	// WriteOnce records are written on create only, as container labels are.
	// They are trusted only for what cannot change without a replacement, so
	// the live value, attachments and claims that can change must be observed.
	WriteOnce

	NoRecord
)

var diffInternals = sealed.Open(new(diff.Rules))

// A kind is a Kind, compiled.
type kind struct {
	Kind
	rules *diff.Rules

	// whole covers all of a value that matters; recorded, what a record can vouch for.
	whole, recorded     hash.Hasher
	wholeID, recordedID string

	// overpriced says that some field costs less than a change that only a digest shows.
	overpriced bool
	unread     diff.Impact // the most that a path costs which is never read back
}

func compileKind(k Kind) (*kind, error) {
	c := &kind{Kind: k}
	c.Checks = append([]Check(nil), k.Checks...)
	rules := append([]diff.Rule(nil), k.Rules...)
	if k.Impact != diff.None {
		rules = append(rules, diff.Costs(k.Impact, "**"))
	}
	var err error
	if len(rules) > 0 {
		c.rules, err = diff.Compile(rules...)
	}
	if err = errors.Join(err, k.flaw()); err != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrInvalidKind, k.Name, err)
	}

	c.whole = hash.Hasher{Rules: c.rules, Key: append([]byte(nil), k.DigestKey...)}
	c.recorded = c.whole
	if k.Record == WriteOnce {
		c.recorded.Rules = diffInternals.AtLeast(c.rules, diff.Replace)
	}
	if c.wholeID = c.whole.ID(); k.Digest == nil {
		c.recordedID = c.recorded.ID()
	}
	c.overpriced = k.Record == Rewritable && diffInternals.Cheapest(c.rules) < c.unexplained()
	c.unread = diffInternals.DearestUnread(c.rules)
	return c, nil
}

func (k *Kind) flaw() error {
	if k.Replace > Swap || k.Record > NoRecord {
		return errors.New("its Replace or Record is not one of this package's constants")
	}
	if k.Stamps && k.Record != Rewritable {
		return errors.New("only a Rewritable record can be stamped")
	}
	for i, check := range k.Checks {
		if check.run == nil || check.name == "" {
			return fmt.Errorf("check %d needs a name and a function", i+1)
		}
	}
	return nil
}

// unexplained is the cost of a change that only a digest shows.
func (k *kind) unexplained() diff.Impact {
	if k.Record == WriteOnce { // nothing less would put the record right
		return max(diffInternals.Impact(k.rules), diff.Replace)
	}
	return max(diffInternals.Impact(k.rules), diff.Update)
}
