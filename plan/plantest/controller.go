package plantest

import (
	"errors"
	"fmt"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A Subject is what can be explored: a [Case], whose spec is fixed, or a [Controller].
type Subject interface {
	program() (*program, error)
}

// A Controller is a case whose spec comes from your own function, on every pass.
// I is whatever that function reads beside the world, such as a custom resource.
type Controller[I any] struct {
	// Case has the kinds, the world at the start, the runtime and the promises.
	// Desired, Want and Order stay empty, and Options serve only for Previous.
	Case

	// Inputs take effect in turn. Without mishaps, each does so once the
	// controller has come to rest on the one before. A story prints them with %+v.
	Inputs []I

	// Describe is the controller's logic. It must be pure. An error ends the
	// pass, and is a failure only if it lasts.
	Describe func(Pass[I]) (Intent, error)

	// Start takes the place of Describe for a controller that remembers anything.
	// It is called whenever the process starts, so its variables are lost at a crash.
	Start func() func(Pass[I]) (Intent, error)
}

// A Pass is what a controller reads before it plans. After a mishap, any of it may be out of date.
type Pass[I any] struct {
	Input I

	// Generation identifies the owner that Input belongs to, and counts its
	// changes. It suits [plan.Options.Generation]. Once an owner is gone, so in time
	// is each instance that has the owner's ID in the name of its owner or controller.
	Generation observe.Generation

	// Latest is the Generation that a read past the cache would find. A controller that
	// asks the server before it writes does nothing unless the two are equal.
	Latest observe.Generation

	// Deleting says that the owner is being deleted. It is gone once the controller comes to rest.
	Deleting bool

	World *observe.Snapshot

	// Now moves on by an hour whenever time passes. It suits an [observe.Tracker].
	Now time.Time
}

// An Intent is what a controller gives to the planner in one pass.
type Intent struct {
	Spec    *desired.Spec // if it is nil, the pass does nothing
	Options plan.Options

	// Snapshot, if set, is planned against in place of the World of the pass.
	Snapshot *observe.Snapshot

	// Plan, if set, is run in place of one that is built from the fields above. Its
	// order and its permissions are then taken on trust.
	Plan *plan.Plan

	// Before and After, if set, go to the runtime around the plan. They are for writes that no plan has, such
	// as that of a status. If Before does not succeed, the pass ends. After comes however the plan has gone.
	Before, After *plan.Operation

	// Wrap, if set, stands between the operations and the runtime, as [plan.Tracked] does.
	Wrap func(plan.Func) plan.Func
}

// A program is a Subject, whatever the type of its inputs.
type program struct {
	*scenario
	inputs    []string // in words; none if the spec is fixed
	remembers bool
	start     func() logic
}

// logic is the function of one process. The Input of its pass is an index.
type logic func(Pass[int]) (Intent, error)

func (g *program) isFixed() bool { return g.inputs == nil }

func (c Case) program() (*program, error) {
	s, err := prepare(c)
	return &program{scenario: s}, err
}

func (c Controller[I]) program() (*program, error) {
	switch {
	case len(c.Inputs) == 0:
		return nil, errors.New("a Controller needs at least one of Inputs")
	case (c.Describe == nil) == (c.Start == nil):
		return nil, errors.New("a Controller needs either Describe or Start")
	case len(c.Desired) > 0 || c.Want != "" || len(c.Order) > 0:
		return nil, errors.New("a Controller takes its spec from its function: leave Desired, Want and Order empty")
	}
	g, err := c.Case.program()
	if err != nil {
		return nil, err
	}
	for i, input := range c.Inputs {
		g.inputs = append(g.inputs, quoteInput(i, fmt.Sprintf("%+v", input)))
	}
	g.remembers = c.Start != nil
	g.start = func() logic {
		describe := c.Describe
		if c.Start != nil {
			describe = c.Start()
		}
		return func(p Pass[int]) (Intent, error) {
			return describe(Pass[I]{c.Inputs[p.Input], p.Generation, p.Latest, p.Deleting, p.World, p.Now})
		}
	}
	return g, nil
}
