package plan

import (
	"errors"
	"fmt"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/kinds"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// A Planner builds plans for a set of kinds. It is immutable, and safe for
// concurrent use. The zero Planner gives every kind the zero [Kind].
type Planner struct {
	kinds *kinds.Set
}

// New returns a Planner for the kinds. The error joins one that wraps
// [ErrInvalidKind] for each kind at fault.
func New(kinds ...Kind) (*Planner, error) {
	set, err := compile(kinds)
	if err != nil {
		return nil, err
	}
	return &Planner{set}, nil
}

// set returns the planner's kinds. A nil Planner is the zero one.
func (p *Planner) set() *kinds.Set {
	if p == nil {
		return nil
	}
	return p.kinds
}

// Build plans with no kinds and no options. See [Planner.Build].
func Build(spec *desired.Spec, snapshot *observe.Snapshot) (*Plan, error) {
	return new(Planner).Build(spec, snapshot, Options{})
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
	input := facts.Input{Spec: sealed.Open(spec), Snapshot: sealed.Open(snapshot), Kinds: p.set()}
	var err error
	if input.Options, err = options.check(); err != nil {
		return nil, errors.Join(err, facts.CheckSpec(input.Spec, input.Kinds))
	}
	world, err := facts.Gather(input) // what is true whatever the plan; never written again
	if err != nil {
		return nil, err
	}
	return build(world, options.Approve)
}

// build is the pipeline from the facts on. docs/architecture.md follows a case through it.
func build(world *facts.World, approvals []Approval) (*Plan, error) {
	result, err := settle(world, approvals)
	if err != nil {
		return nil, err
	}
	return newPlan(result.Decisions, result.Graph) // the public types, and every sentence
}

func settle(world *facts.World, approvals []Approval) (schedule.Result, error) {
	holds := decide.NewHolds(world, approvals) // what may not be done; only grows
	var decisions *decide.Decisions
	for {
		decisions = decide.Settle(world, holds, decisions) // what becomes of each instance
		graph, conflicts, err := schedule.Build(decisions) // in which steps, and in what order
		if err != nil || !conflicts.Any() {
			return schedule.Result{Decisions: decisions, Graph: graph}, err
		}
		holds.Resolve(conflicts)
	}
}
