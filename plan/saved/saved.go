// Package saved keeps a plan for review, so that another process can check that
// what it is about to do is what was reviewed.
//
//	file, err := saved.Marshal(p, saved.Options{Key: key})
//	// ... someone reviews it; and later, elsewhere:
//	reviewed, err := saved.Unmarshal(file, key)
//	p, err = reviewed.Check(fresh)
//	result := p.Run(ctx, do)
//
// A saved plan has no values, so it can be checked but never run. Build a fresh
// plan from the world as it is then, and run that. Every later release reads the file.
package saved

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/plan"
)

// MinKeySize is the length of the shortest key, in bytes.
const MinKeySize = 16

// The errors of [Marshal] and [Unmarshal] wrap one of these.
var (
	ErrKey     = errors.New("wrong key for the saved plan")
	ErrDamaged = errors.New("the saved plan is damaged")
	ErrNewer   = errors.New("the saved plan is from a newer release")
)

// Options say how a plan is saved.
type Options struct {
	// Key seals the file, so that it can be neither edited nor used to guess a
	// secret. Take it from crypto/rand, and keep it apart from the file. It may be
	// nil only if nothing in the spec is sensitive; an edit is then still noticed,
	// unless its author computes the seals again.
	Key []byte

	// IgnoreVersions leaves out the versions of instances, for a runtime in which
	// they move for no reason that matters, as any status write does on Kubernetes.
	IgnoreVersions bool
}

// A Plan is a plan that has been saved. It is immutable, and safe for concurrent use.
type Plan struct {
	file
	sealer sealer
}

// Marshal returns a plan as indented JSON, with the approvals that it was built with.
func Marshal(p *plan.Plan, o Options) ([]byte, error) {
	switch p = cmp.Or(p, new(plan.Plan)); {
	case isPartial(p):
		return nil, errPartial
	case len(o.Key) > 0 && len(o.Key) < MinKeySize:
		return nil, fmt.Errorf("%w: it has %d bytes, and needs %d", ErrKey, len(o.Key), MinKeySize)
	case len(o.Key) == 0:
		if key := firstSecret(p); key != nil {
			return nil, fmt.Errorf("%w: there is none, and %v is sensitive", ErrKey, *key)
		}
	}
	return describe(p, sealer{o.Key}, o.IgnoreVersions).encode(sealer{o.Key})
}

// Unmarshal reads what [Marshal] has written with the same key. Indentation, line
// endings and a byte order mark make no difference.
func Unmarshal(data, key []byte) (*Plan, error) {
	s := &Plan{sealer: sealer{slices.Clone(key)}}
	if err := s.decode(data, s.sealer); err != nil {
		return nil, err
	}
	return s, nil
}

// String returns the text of the plan as it was saved, without its tokens.
func (s *Plan) String() string { return strings.Join(s.Text, "\n") + "\n" }

// Check returns fresh with the approvals that were saved, if that would do just
// what was reviewed. If not, the error is a [*StaleError].
func (s *Plan) Check(fresh *plan.Plan) (*plan.Plan, error) { return s.compare(fresh, false) }

// Resume is [Plan.Check] for a plan that may have been carried out in part. Some
// operations may be done, awaits may differ, and what was known only after apply
// may be known. A fresh plan with no operation and no hold always passes.
func (s *Plan) Resume(fresh *plan.Plan) (*plan.Plan, error) { return s.compare(fresh, true) }

// approve gives a plan the approvals that were saved. One can bring the next to light.
func (s *Plan) approve(p *plan.Plan) (_ *plan.Plan, err error) {
	for err == nil {
		tokens := slices.DeleteFunc(p.Approvals(), func(token plan.Approval) bool {
			_, found := slices.BinarySearch(s.Approvals, s.sealer.token(string(token)))
			return !found
		})
		if len(tokens) == 0 {
			break
		}
		p, err = p.Approved(tokens...)
	}
	return p, err
}

var errPartial = fmt.Errorf("%w: a plan of a Replanner knows only the keys that it concerns; use Planner.Build", errors.ErrUnsupported)

func isPartial(p *plan.Plan) bool {
	d := sealed.Open(p).Decisions
	return d != nil && d.World.Partial
}
