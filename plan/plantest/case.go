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
// The package uses only the public API of the others.
package plantest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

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
	// neither waits for the other. "no a": there is no such operation.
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

	// Finally is one more promise: it sees the last plan of each simulated run,
	// and the world as it then is.
	Finally func(last *plan.Plan, world []observe.Instance) error

	// Runtime, if set, returns a new fake to take the place of the model. Observed,
	// Disturb, Outputs and NeverReady are then the fake's own business.
	Runtime func() Runtime

	// Build, if set, takes the place of a planner made from Kinds.
	Build func(*desired.Spec, *observe.Snapshot, plan.Options) (*plan.Plan, error)
}

// A Runtime is a fake of whatever a plan acts on.
type Runtime struct {
	// Observe returns all that exists.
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

// A scenario is a Case that is ready to run.
type scenario struct {
	Case
	spec, previous *desired.Spec
	start          *model // nil with a Runtime of the caller's
	first          *plan.Plan
	granted        []plan.Hold // the holds that are approved
}

func prepare(c Case) (*scenario, error) {
	s := &scenario{Case: c}
	var faults [3]error
	s.spec, faults[0] = desired.New(c.Desired...)
	s.previous, faults[1] = desired.New(c.Previous...)
	if s.Build == nil {
		var planner *plan.Planner
		planner, faults[2] = plan.New(c.Kinds...)
		s.Build = planner.Build
	}
	if err := errors.Join(faults[:]...); err != nil {
		return nil, err
	}

	var runtime Runtime
	if c.Runtime == nil {
		s.start = newModel(s)
		runtime = s.start.runtime()
	} else {
		runtime = c.Runtime()
	}
	if err := s.applyPrevious(runtime); err != nil {
		return nil, err
	}
	if s.start != nil {
		s.start.begin()
	}
	snapshot, err := s.snapshot(runtime.Observe())
	if err != nil {
		return nil, err
	}
	return s, s.approve(snapshot.WithIssued(c.Issued...))
}

func (s *scenario) kind(name string) (found plan.Kind) {
	for _, k := range s.Kinds {
		switch k.Name {
		case name:
			return k
		case "":
			found = k
		}
	}
	return found
}

func (s *scenario) applyPrevious(runtime Runtime) error {
	if runtime.Observe == nil || runtime.Do == nil {
		return errors.New("a Runtime needs Observe and Do")
	}
	if len(s.Previous) == 0 {
		return nil
	}
	for range maxPlans(s.previous) {
		world := runtime.Observe()
		snapshot, err := observe.New(s.reported(world)...)
		if err != nil {
			return err
		}
		snapshot = snapshot.WithGone(s.goneFrom(world)...)
		p, err := s.Build(s.previous, snapshot, plan.Options{Owner: s.Options.Owner})
		if err != nil {
			return fmt.Errorf("planning Previous: %w", err)
		}
		result := p.Run(background, runtime.Do)
		if result.Err != nil {
			return fmt.Errorf("applying Previous: %w", result.Err)
		}
		if runtime.Wait != nil {
			runtime.Wait()
		}
		if len(result.Pending) == 0 || p.Status() != plan.HasWork {
			return nil
		}
	}
	return errors.New("applying Previous: it does not converge")
}

// reported applies Report to instances, which it may change.
func (s *scenario) reported(instances []observe.Instance) []observe.Instance {
	if s.Report != nil {
		instances = slices.Clone(instances)
		for i := range instances {
			s.Report(&instances[i])
		}
	}
	return instances
}

func (s *scenario) snapshot(world []observe.Instance) (*observe.Snapshot, error) {
	gone := s.goneFrom(world)
	if len(s.Unobserved) > 0 {
		world = slices.DeleteFunc(slices.Clone(world), func(in observe.Instance) bool { return s.hidden(in.Key) })
	}
	snapshot, err := observe.New(s.reported(world)...)
	if err != nil {
		return nil, err
	}
	return snapshot.WithUnobserved(s.Unobserved...).WithGone(gone...), nil
}

// goneFrom returns the ids that a caller would ask for, as their listings may lag, and find gone.
func (s *scenario) goneFrom(world []observe.Instance) (ids []string) {
	if !slices.ContainsFunc(s.Kinds, func(k plan.Kind) bool { return k.ListingLags }) {
		return nil
	}
	for i := range world {
		for _, l := range slices.Concat(world[i].Links, recordOf(&world[i]).Links) {
			if l.ID != "" && find(world, plan.Target{InstanceID: l.ID}) == nil {
				ids = append(ids, l.ID)
			}
		}
	}
	return ids
}

func (s *scenario) hidden(key desired.Key) bool {
	return slices.ContainsFunc(s.Unobserved, func(u desired.Key) bool {
		return u == key || u.Name == "" && cmp.Or(u.Kind, key.Kind) == key.Kind && cmp.Or(u.Scope, key.Scope) == key.Scope
	})
}

// approve finds out what each approval is for, by planning without it, and
// leaves the first plan. One approval can bring another hold to light.
func (s *scenario) approve(snapshot *observe.Snapshot) (err error) {
	given := s.Options.Approve
	s.Options.Approve = nil
	for more := true; more; {
		if s.first, err = s.Build(s.spec, snapshot, s.Options); err != nil {
			return err
		}
		more = false
		for _, h := range s.first.Held() {
			wanted := slices.Contains(s.Approve, h.Key) || slices.Contains(given, h.Approval)
			if wanted && h.Approval != "" && !slices.Contains(s.Options.Approve, h.Approval) {
				s.Options.Approve, s.granted, more = append(s.Options.Approve, h.Approval), append(s.granted, h), true
			}
		}
	}
	if len(given) > 0 {
		s.Options.Approve = append(s.Options.Approve, given...)
		s.first, err = s.Build(s.spec, snapshot, s.Options)
	}
	return err
}

func size(r *desired.Resource) int {
	if r.Replicas == nil {
		return 1
	}
	return max(r.Replicas.Count, len(r.Replicas.Members))
}

// needsOf returns the needs of one replica of a resource.
func needsOf(r *desired.Resource, ordinal int) []desired.Need {
	if r.Replicas != nil {
		for _, m := range r.Replicas.Members {
			if m.Ordinal == ordinal {
				return slices.Concat(r.Needs, m.Needs)
			}
		}
	}
	return r.Needs
}

// maxPlans is far more than a spec can need, even if each plan gets one replica further.
func maxPlans(spec *desired.Spec) int {
	n := 20
	for r := range spec.All() {
		n += 10 * max(size(&r), 1)
	}
	return n
}
