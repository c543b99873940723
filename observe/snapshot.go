// Package observe describes what does exist.
//
//	snapshot, err := observe.New(observe.Instance{Key: web, ID: "c41", Value: live, Record: stored})
//
// Start with [Instance] and [New]. There is no state file: each instance brings back the
// record that was stored with it. Whatever a [Snapshot] leaves out counts as absent, so
// report a failed listing with [Snapshot.WithUnobserved]. A [Tracker] adds what a
// long-running controller remembers of its own writes.
package observe

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/internal/sealed"
)

// The causes of an [Error], for errors.Is.
var (
	ErrInvalidInstance = errors.New("invalid instance")
	ErrTooLarge        = errors.New("a snapshot holds at most 10,000,000 instances")
)

// An Error is a fault in how an instance is described. Oddities of the world,
// such as duplicates and unreadable records, are not faults: a plan holds them.
type Error struct {
	Key desired.Key
	ID  string
	Err error
}

// Error names the instance and the fault.
func (e *Error) Error() string {
	if e.ID == "" {
		return fmt.Sprintf("%v: %v", e.Key, e.Err)
	}
	return fmt.Sprintf("%v, id %q: %v", e.Key, e.ID, e.Err)
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// A Snapshot is the world at one moment. It is immutable, and safe for
// concurrent use.
type Snapshot struct{ contents }

type (
	world    = catalog.Snapshot[desired.Key, Instance, Issued]
	contents = sealed.Box[world]
)

// New returns a Snapshot of the instances, whose order means nothing. It keeps
// what they point to, so the caller must not change a value or a slice afterwards.
//
// The error is [ErrTooLarge], or joins an [*Error] for each fault.
func New(instances ...Instance) (*Snapshot, error) {
	if len(instances) > catalog.Limit {
		return nil, ErrTooLarge
	}
	instances, _ = catalog.Sorted(instances, func(in *Instance) *catalog.Key { return (*catalog.Key)(&in.Key) })
	var invalid []error
	for i := range instances {
		in := &instances[i]
		in.Value, in.Applied = catalog.Known(in.Value, in.Applied)
		if flaw := in.flaw(); flaw != "" {
			invalid = append(invalid, &Error{in.Key, in.ID, fmt.Errorf("%w: %s", ErrInvalidInstance, flaw)})
		}
	}
	if invalid != nil {
		return nil, faults.Join(invalid...)
	}
	return seal(world{Instances: instances}), nil
}

func (in *Instance) flaw() string {
	switch {
	case in.Key.Kind == "" || in.Key.Name == "":
		return "give its key a kind and a name"
	case in.Ordinal < 0 || in.Ordinal > catalog.MaxOrdinal:
		return "its ordinal is negative, or over a billion"
	case in.Phase > Terminating || in.Health > NotReady || in.Role > Ineligible:
		return "its phase, health or role is not one of this package's constants"
	}
	for _, link := range in.Links {
		if link.Link > desired.Bound {
			return fmt.Sprintf("its link to %v is none of Uses, Attached and Bound", link.On)
		}
	}
	return ""
}

func seal(w world) *Snapshot {
	s := new(Snapshot)
	*sealed.Open(s) = w
	return s
}

func (s *Snapshot) world() world {
	if s == nil {
		return world{}
	}
	return *sealed.Open(s)
}

// with returns a changed copy. No snapshot stays none: an empty one would say
// that everything is absent.
func (s *Snapshot) with(change func(*world)) *Snapshot {
	if s == nil {
		return nil
	}
	w := s.world()
	change(&w)
	return seal(w)
}

// WithUnobserved returns a snapshot that also says that keys could not be
// observed, which is never taken to mean that they are absent. A key without a
// name stands for all that have its kind and its scope, or any if that is empty too.
func (s *Snapshot) WithUnobserved(keys ...desired.Key) *Snapshot {
	return s.with(func(w *world) { w.Unobserved = w.Unobserved.With(keys...) })
}

// WithIssued returns a snapshot that also lists writes which it does not show
// yet. A plan awaits them, and does not repeat them.
func (s *Snapshot) WithIssued(writes ...Issued) *Snapshot {
	return s.with(func(w *world) { w.Issued = w.Issued.With(writes...) })
}

// WithGone returns a snapshot that also says that the instances with some ids
// have been asked for one by one, and do not exist. It matters only for a kind
// whose listing lags, where being left out of the list is no proof.
func (s *Snapshot) WithGone(ids ...string) *Snapshot {
	return s.with(func(w *world) { w.Gone = w.Gone.With(ids...) })
}

// All returns the instances in the order of their keys.
func (s *Snapshot) All() iter.Seq[Instance] { return slices.Values(s.world().Instances) }

// Unobserved returns what could not be observed.
func (s *Snapshot) Unobserved() []desired.Key { return s.world().Unobserved.Slice() }

// Gone returns the ids that are known not to exist.
func (s *Snapshot) Gone() []string { return s.world().Gone.Slice() }

// Issued returns the writes that are not seen yet.
func (s *Snapshot) Issued() []Issued { return s.world().Issued.Slice() }

// Issued is a write that the runtime has accepted and a lagging cache does not
// show yet.
type Issued struct {
	Key     desired.Key // for a rename, the one that the snapshot still shows
	Ordinal int
	ID      string // may be empty for a create
	Write   WriteKind

	// Links and Claims are those of the operation. What they name is not deleted
	// or taken while the write is unseen, even if the spec no longer says so.
	Links  []Link
	Claims []string
}

// WriteKind is the sort of an [Issued] write.
type WriteKind uint8

// The sorts of write.
const (
	WriteCreate WriteKind = iota
	WriteUpdate           // any change to an existing instance
	WriteDelete
)
