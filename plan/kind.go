package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/plan/internal/kinds"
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

	// ListingLags says that an instance may exist for a while before it is listed.
	// An id that a link still names is then held as [HoldNotListed], and is not
	// made again, until the snapshot has it or says that it is gone.
	ListingLags bool

	// PruneEagerly is [Options.PruneEagerly] for this kind alone.
	PruneEagerly bool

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

func compile(all []Kind) (*kinds.Set, error) {
	byName := make(map[string]*kinds.Kind, len(all))
	var errs []error
	for _, k := range all {
		if _, taken := byName[k.Name]; taken {
			errs = append(errs, fmt.Errorf("%w %q: it is given twice", ErrInvalidKind, k.Name))
		}
		compiled, err := k.compile()
		byName[k.Name], errs = compiled, append(errs, err)
	}
	return &kinds.Set{ByName: byName}, errors.Join(errs...)
}

func (k Kind) compile() (_ *kinds.Kind, err error) {
	all := slices.Clip(k.Rules)
	if k.Impact != diff.None {
		all = append(all, diff.Costs(k.Impact, "**"))
	}
	var rules *diff.Rules
	if len(all) > 0 {
		rules, err = diff.Compile(all...)
	}
	if err = errors.Join(err, k.flaw()); err != nil {
		return nil, fmt.Errorf("%w %q: %w", ErrInvalidKind, k.Name, err)
	}
	config := kinds.Config{
		Replace: kinds.Strategy(k.Replace), Record: kinds.Storage(k.Record),
		ChecksOnly: k.ChecksOnly, Startable: k.Startable, HoldsData: k.HoldsData, SyncDelete: k.SyncDelete, Stamps: k.Stamps,
		PruneEagerly: k.PruneEagerly, ListingLags: k.ListingLags,
	}
	for _, check := range k.Checks {
		config.Checks = append(config.Checks, kinds.Check{Name: check.name, Run: check.run})
	}
	if k.Dispose != nil {
		config.Dispose = func(s kinds.Subject) kinds.Disposal { return kinds.Disposal(k.Dispose(Subject(s))) }
	}
	if k.Digest != nil {
		config.Digest = func(s kinds.Subject) (hash.Digest, error) { return k.Digest(Subject(s)) }
	}
	return kinds.New(config, rules, k.DigestKey), nil
}

func (k Kind) flaw() error {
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
