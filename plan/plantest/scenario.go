package plantest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A scenario is a Case that is ready to run.
type scenario struct {
	Case
	spec, previous *desired.Spec
	relations      func() relations // of spec
	initial        *model           // nil with a Runtime of the caller's
	first          *plan.Plan
	granted        []plan.Hold // the holds that are approved
}

func prepare(c Case) (*scenario, error) {
	s := &scenario{Case: c}
	var faults [3]error
	s.spec, faults[0] = desired.New(c.Desired...)
	s.relations = relationsOf(s.spec)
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
		s.initial = newModel(s)
		runtime = s.initial.runtime()
	} else {
		runtime = c.Runtime()
	}
	if err := s.applyPrevious(runtime); err != nil {
		return nil, err
	}
	if s.initial != nil {
		s.initial.begin()
	}
	snapshot, err := s.snapshot(runtime.Observe())
	if err != nil {
		return nil, err
	}
	return s, s.approve(snapshot.WithIssued(c.Issued...))
}

// A stage is the runtime of one run.
type stage struct {
	Runtime
	model *model // nil with a Runtime of the caller's
}

// newStage returns a runtime with the world of the case. It uses the memory of
// one that has ended, if there is one.
func (s *scenario) newStage(ended stage) (stage, error) {
	if s.initial != nil {
		var spare world
		if ended.model != nil {
			spare = ended.model.world
		}
		m := s.initial.clone(spare)
		m.land(s.Issued)
		return stage{m.runtime(), m}, nil
	}
	runtime := s.Runtime()
	if s.applyPrevious(runtime) != nil {
		return stage{}, errors.New("a new Runtime does not take Previous as the first did")
	}
	return stage{Runtime: runtime}, nil
}

// relations are what a spec says of a key in other resources than its own.
type relations struct {
	heirs      map[desired.Key]desired.Key   // by former key
	dependents map[desired.Key][]desired.Key // by what they need
}

func relationsOf(spec *desired.Spec) func() relations {
	return sync.OnceValue(func() relations {
		found := relations{map[desired.Key]desired.Key{}, map[desired.Key][]desired.Key{}}
		for r := range spec.All() {
			for _, key := range r.Formerly {
				found.heirs[key] = r.Key
			}
			needs := slices.Clip(r.Needs)
			if r.Replicas != nil {
				for _, m := range r.Replicas.Members {
					needs = append(needs, m.Needs...)
				}
			}
			for _, need := range needs {
				if others := found.dependents[need.On]; len(others) == 0 || others[len(others)-1] != r.Key {
					found.dependents[need.On] = append(others, r.Key)
				}
			}
		}
		return found
	})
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
	return s.snapshotWith(world, s.goneFrom(world))
}

func (s *scenario) snapshotWith(world []observe.Instance, gone []string) (*observe.Snapshot, error) {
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
	listed := make(map[string]bool, len(world))
	for i := range world {
		listed[world[i].ID] = true
	}
	for i := range world {
		for _, l := range slices.Concat(world[i].Links, recordOf(&world[i]).Links) {
			if l.ID != "" && !listed[l.ID] {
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

const minPlans = 20

// maxPlans is far more than a spec can need, even if each plan gets one replica further.
func maxPlans(spec *desired.Spec) int {
	n := minPlans
	for r := range spec.All() {
		n += 10 * max(size(&r), 1)
	}
	return n
}
