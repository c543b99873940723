package schedule

import (
	"cmp"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// A Step is an operation, without all that can be looked up from it.
type Step struct {
	On    *decide.Instance // nil for a join
	Peer  *decide.Instance // what is attached, detached or handed over to
	Other *decide.Group    // the resource that its reason speaks of

	Action Action

	// Reason is 0 if the step is there for the reason that its instance is made, changed or deleted.
	Reason cause.Reason

	Temporary bool // it creates under a temporary name
	First     bool // no step on its instance comes before it
}

// A stepID numbers the steps as they are added. 0 is no step.
type stepID = graph.Step

// notLookedAt stands for a step that is added only once some rule asks for it.
const notLookedAt stepID = -1

// Action is what a step does: a plan.Action, and for an await its condition.
type Action uint8

// The actions.
const (
	Join Action = iota
	Create
	Update
	Restart
	Stamp
	Delete
	Start
	Stop
	Rename
	Attach
	Detach
	HandOver
	Run
	Forget
	AwaitReady
	AwaitGone
	AwaitSeen
)

// Awaits reports whether the action only waits.
func (a Action) Awaits() bool { return a >= AwaitReady }

// A Sequence is the steps on one instance. Rule 0, One at a time: they run one after another.
type Sequence struct {
	last stepID
	down stepID // the first that takes it out of service

	handOver, rename, stop, remove, gone, ready stepID

	// Of the instance that a slot ends up with.
	firstPut, lastPut stepID
	take              stepID // the first that takes its name and its claims
	written           stepID

	paused bool // its stop is for another's replacement
}

// of returns the steps on an instance so far.
func (g *Graph) of(in *decide.Instance) Sequence { return g.sequences.Get(in.ID) }

// putsOf returns the steps on the instance that a slot ends up with.
func (g *Graph) putsOf(slot *decide.Slot) Sequence {
	if slot.Work == nil {
		return Sequence{}
	}
	return g.of(slot.Current)
}

// entry returns the first step of disrupting an instance. A handover is one, as it interrupts service.
func (q Sequence) entry() stepID { return cmp.Or(q.handOver, q.down) }

// exit returns the first step of deleting an instance.
func (q Sequence) exit() stepID {
	if q.paused {
		return q.remove
	}
	return cmp.Or(q.stop, q.remove)
}

func (s *scheduler) append(step Step, role graph.Role) stepID {
	s.steps = flat.Push(s.steps, step)
	return s.draft.Add(role)
}

// add appends a step, after the last one on its instance.
func (s *scheduler) add(step Step) stepID { return s.addAs(step, graph.Needed, OneAtATime) }

func (s *scheduler) addAs(step Step, role graph.Role, rule Rule) stepID {
	q := s.sequences.Edit(step.On.ID)
	step.First = q.last == 0
	id := s.append(step, role)
	s.before(q.last, id, rule, required)
	q.last = id
	return id
}

// disrupt adds a step that takes an instance out of service.
func (s *scheduler) disrupt(step Step) stepID {
	id, q := s.add(step), s.sequences.Edit(step.On.ID)
	q.down = cmp.Or(q.down, id)
	return id
}

// ready returns the step after which a slot's instance is ready, or none if it
// is and stays so, or if there is no instance to wait for.
func (s *scheduler) ready(slot *decide.Slot, why cause.Reason, neededBy *decide.Group) stepID {
	in := slot.Current
	if in == nil || in.Presumed || in.Unseen == facts.UnseenWrite || slot.Group.Is(desired.Task) || slot.StaysAvailable() {
		return 0
	}
	q := s.sequences.Edit(in.ID)
	if q.ready == 0 {
		q.ready = s.addAs(Step{On: in, Action: AwaitReady, Reason: why, Other: neededBy}, graph.Optional, OneAtATime)
	}
	return q.ready
}

// Disrupts reports whether operation i is the first to take its instance out of service, or its lead from it.
func (g *Graph) Disrupts(i int32) bool { return g.of(g.Step(i).On).entry() == g.order[i] }

// IsRenamedBy reports whether an instance has been renamed once operation i starts.
func (g *Graph) IsRenamedBy(in *decide.Instance, i int32) bool {
	return g.IsRenamed(in) && g.of(in).rename <= g.order[i]
}

// IsRenamed reports whether the plan renames an instance that exists.
func (g *Graph) IsRenamed(in *decide.Instance) bool { return g.of(in).rename != 0 }

// IsPaused reports whether an instance is stopped for the replacement of another.
func (g *Graph) IsPaused(in *decide.Instance) bool { return g.of(in).paused }

// IsAwaited reports whether there is a step after which an instance is gone.
func (g *Graph) IsAwaited(in *decide.Instance) bool { return g.of(in).gone != 0 }

// IsDetachedBy reports whether a link has been undone once operation i has ended.
func (g *Graph) IsDetachedBy(l *facts.Link, i int32) bool {
	id, undone := g.detaches[l]
	return undone && id <= g.order[i]
}

// Change returns what a step is part of, and why.
func (s *Step) Change(d *decide.Decisions) decide.Change {
	c := d.ChangeOf(s.On)
	c.Why = s.Why(d)
	if s.Action.Awaits() {
		c.Outcome = decide.Unchanged
	}
	return c
}

// Why returns the cause of a step.
func (s *Step) Why(d *decide.Decisions) decide.Why {
	switch {
	case s.Reason == 0:
		return d.Why(s.On)
	case s.Reason == cause.FormerKey:
		return decide.Why{Reason: s.Reason, Other: &s.On.Seen.Key}
	case s.Other != nil:
		return decide.Why{Reason: s.Reason, Other: s.Other.Key}
	}
	return decide.Why{Reason: s.Reason}
}
