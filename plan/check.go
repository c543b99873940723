package plan

import (
	"fmt"
	"reflect"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/value"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// A Subject is a resource and one instance of it, as a kind's functions see them.
type Subject struct {
	// Resource has the Value, Data and Claims of the member, in a set of members.
	Resource desired.Resource
	Instance observe.Instance

	// Record is the instance's record, or the zero Record.
	Record observe.Record

	// Digest is that of the desired value, to set beside Record.Digest.
	Digest hash.Digest

	// Links are the instances that it is bound to: one for each key, in order.
	Links []observe.Link
}

// A Pair is a Subject with its values typed: D is desired, and L is live. A
// value that is not known is the zero value.
type Pair[D, L any] struct {
	Subject
	Desired D
	Live    L
	Applied D
}

// A Finding is what a check found. The zero Finding is "nothing".
type Finding struct {
	Check   string // the name of the check; filled in by the planner
	Impact  diff.Impact
	Message string // printed as it is, so it must hold no secret
	Changes diff.Changes

	// Repair marks a finding about the instance's condition, not its value: it
	// is dead, say. [Options.Keep] does not ignore it, nor then any other change.
	Repair bool

	// Rewrite asks for an update even if the Impact calls for none, as when only
	// the runtime's own books must change. Its outcome is none, and it disrupts nothing.
	Rewrite bool

	// Warning is added to the plan's warnings, whatever the Impact. It follows the
	// instance's name, as in "keeps volumes of the old size".
	Warning string

	// Remedy is that of the hold, if the Impact is Forbidden.
	Remedy string
}

// A Check finds what path rules cannot. If it fails or panics, the other checks
// still run; if none of them finds anything, the resource is held. Only an
// [*observe.Error], for an instance that is wrongly described, fails the whole plan.
type Check struct {
	name string
	run  func(kinds.Subject) (kinds.Finding, error)
}

// NewCheck returns a named check. It fails on values of other types than D and L.
// The impact of its finding is at least that of the finding's changes.
func NewCheck[D, L any](name string, f func(Pair[D, L]) (Finding, error)) Check {
	if f == nil {
		return Check{name: name}
	}
	return Check{name, func(s kinds.Subject) (_ kinds.Finding, err error) {
		defer value.Recover(&err)
		p := Pair[D, L]{Subject: Subject(s)}
		if p.Desired, err = as[D]("desired", s.Resource.Value); err != nil {
			return kinds.Finding{}, err
		}
		if p.Live, err = as[L]("live", s.Instance.Value); err != nil {
			return kinds.Finding{}, err
		}
		if p.Applied, err = as[D]("applied", s.Instance.Applied); err != nil {
			return kinds.Finding{}, err
		}
		finding, err := f(p)
		return kinds.Finding(finding), err
	}}
}

func as[T any](what string, v any) (T, error) {
	t, ok := v.(T)
	if !ok && v != nil {
		return t, fmt.Errorf("%w: the %s value is a %T, not a %v", ErrWrongType, what, v, reflect.TypeFor[T]())
	}
	return t, nil
}
