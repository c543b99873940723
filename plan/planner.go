package plan

import (
	"errors"
	"fmt"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/observe"
)

// A Planner builds plans for a set of kinds. It is immutable, and safe for
// concurrent use. The zero Planner gives every kind the zero [Kind].
type Planner struct {
	kinds map[string]*kind
}

var (
	defaultPlanner Planner
	defaultKind    kind
)

// New returns a Planner for the kinds. The error joins one that wraps
// [ErrInvalidKind] for each kind at fault.
func New(kinds ...Kind) (*Planner, error) {
	p := &Planner{kinds: make(map[string]*kind, len(kinds))}
	var faults []error
	for _, k := range kinds {
		if _, taken := p.kinds[k.Name]; taken {
			faults = append(faults, fmt.Errorf("%w %q: it is given twice", ErrInvalidKind, k.Name))
		}
		compiled, err := compileKind(k)
		p.kinds[k.Name], faults = compiled, append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Planner) kind(name string) *kind {
	if k, ok := p.kinds[name]; ok {
		return k
	}
	if k, ok := p.kinds[""]; ok {
		return k
	}
	return &defaultKind
}

// Build plans with no kinds and no options. See [Planner.Build].
func Build(spec *desired.Spec, snapshot *observe.Snapshot) (*Plan, error) {
	return defaultPlanner.Build(spec, snapshot, Options{})
}

// Build returns the plan that takes the world from snapshot to spec.
//
// It fails only if the options are invalid, or the spec is for its kinds: a
// value cannot be read, say; or if a check returns an [*observe.Error]. Whatever is odd or unsafe in the snapshot holds
// the resources concerned, and the rest is planned.
func (p *Planner) Build(spec *desired.Spec, snapshot *observe.Snapshot, options Options) (*Plan, error) {
	if spec == nil || snapshot == nil {
		return nil, fmt.Errorf("%w: Build needs a spec and a snapshot, though either may be empty", ErrInvalidOptions)
	}
	if p == nil {
		p = &defaultPlanner
	}
	b := &builder{options: options, spec: sealed.Open(spec)}
	policies, invalidOptions := options.policies()
	digests, invalidSpec := p.digestsOf(b.spec)
	if err := errors.Join(invalidOptions, invalidSpec); err != nil {
		return nil, err
	}
	b.digests = digests

	b.match(p, sealed.Open(snapshot))
	b.scope(policies)
	if err := b.inspect(); err != nil {
		return nil, err
	}

	// A hold undoes the work that it stops, which can call for other holds.
	// Holds are never lifted, so this ends; mostly in one round or two.
	for {
		b.decide()
		b.cascade()
		if b.hold() {
			continue
		}
		b.expand()
		if b.order() {
			return b.finish()
		}
		if !b.heldMore {
			return nil, errors.New("plan: required edges form a cycle; this is a fault in reconplan")
		}
	}
}
