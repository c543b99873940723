// Package plantest tests plans in tables, and shows that they are safe in every
// order and after every crash.
//
//	c := plantest.Case{
//		Previous: []desired.Resource{{Key: net, Value: "10.0/16"}, app},
//		Desired:  []desired.Resource{{Key: net, Value: "10.1/16"}, app},
//		Kinds:    []plan.Kind{{Name: "network", Impact: diff.Replace}},
//		Order:    []string{"delete container/app < delete network/net < create network/net < create container/app"},
//	}
//	plantest.Check(t, c)
//	plantest.Simulate(t, c)
//
// [Explore] goes further. It puts the function of a [Controller] in the loop,
// visits every state that crashes and other mishaps can lead to, and tells the
// shortest story that goes wrong.
//
// The package uses only the public API of the others.
package plantest

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A Case is a world, what is desired of it, and what the plan should be.
type Case struct {
	Name  string
	Kinds []plan.Kind

	// The world is Observed, after Previous has been applied to it in full, so
	// that nobody writes records by hand. Disturb then changes each instance once.
	Observed []observe.Instance
	Previous []desired.Resource
	Disturb  func(*observe.Instance)

	// Unobserved is hidden from every snapshot. Issued is added to the first.
	Unobserved []desired.Key
	Issued     []observe.Issued

	Desired []desired.Resource
	Options plan.Options

	// Approve grants every approval that the first plan asks for on these keys.
	Approve []desired.Key

	// Want is the plan as [plan.Plan.Compact] writes it; indentation and empty
	// lines are ignored. If Want and Order are both empty, so must the plan be.
	Want string

	// Order lists assertions on operations, each named by the start of its line
	// in Want. "a < b < c": a ends before b starts, and b before c. "a | b":
	// neither waits for the other. "no a": there is no such operation. A kind or
	// a scope may stand for the key, as in "create Job.batch".
	Order []string

	// Report edits what each snapshot says of an instance, for a runtime that
	// shows less than the model does, or in another form.
	Report func(*observe.Instance)

	// Outputs gives an instance of the model its outputs, whenever it is created,
	// updated, started, renamed or attached. Make them from its ID or, if they are
	// not stable, from its Version.
	Outputs func(observe.Instance) *desired.Outputs

	// NeverReady picks instances that do not become ready, however long it takes.
	NeverReady func(observe.Instance) bool

	// Finally is one more promise: it sees the last plan of each simulated run
	// or explored story, and the world as it then is.
	Finally func(last *plan.Plan, world []observe.Instance) error

	// Invariant is checked after each operation that takes effect.
	Invariant func(op plan.Operation, world []observe.Instance) error

	// ExpectHold picks the holds that may last. In an [Exploration], any other that
	// does is a failure, unless Want lists it.
	ExpectHold func(plan.Hold) bool

	// Mishaps has more go wrong than crashes: caches fall behind, replies are lost,
	// and other writers edit and delete. The input of a [Controller] also changes at
	// any time or changes back, and its owner is made again. With it, a [Simulation]
	// ends in an [Exploration].
	Mishaps bool

	// Replay, if set, is the only story to run: see [BrokenPromiseError.Replay].
	Replay string

	// Runtime, if set, returns a new fake to take the place of the model. Observed,
	// Disturb, Outputs and NeverReady are then the fake's own business.
	Runtime func() Runtime

	// Build, if set, takes the place of a planner made from Kinds.
	Build func(*desired.Spec, *observe.Snapshot, plan.Options) (*plan.Plan, error)
}

// A Runtime is a fake of whatever a plan acts on.
type Runtime struct {
	// Observe returns all that exists, in any order. A value that it has
	// returned is replaced by a later write, and never changed in place.
	Observe func() []observe.Instance

	// Do carries out an operation at once. Any error but [plan.NotYet] is a
	// refusal, even one that the operation tolerates.
	Do plan.Func

	// Wait, if set, lets time pass between plans.
	Wait func()
}

// Plan returns the first plan of the case.
func (c Case) Plan() (*plan.Plan, error) {
	s, err := prepare(c)
	if err != nil {
		return nil, err
	}
	return s.first, nil
}
