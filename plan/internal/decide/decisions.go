package decide

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// Decisions say what a plan does. They lie beside the facts, by the same indexes.
type Decisions struct {
	World *facts.World
	Holds *Holds

	Groups    []Group
	Slots     []Slot // by group and ordinal
	Instances []Instance

	round      int
	created    int32 // in this round
	nowhere    Group
	undone     map[*facts.Link]bool
	providers  map[*Group]*Instance // of those that have not just one slot
	creations  flat.Allocator[creation]
	dependents flat.Lazy[graph.Lists[Dependent]]

	// For the outputs: see noteLateMoves.
	filler        facts.Filler
	stirred       map[*Slot]bool     // its instance is started, renamed or attached
	takenAlong    map[*Instance]bool // it is replaced because what it is bound to goes early
	tookAlongMore bool

	// What a round could not decide, for restrain to hold.
	undisposable []failure
	tangled      [][2]*Instance // each is bound to the other, and both go
}

// A Group is the decisions about one key.
type Group struct {
	*facts.Group
	Slots     []Slot
	Instances []Instance

	Exists         bool // it has an instance to link to, or will have
	ChangesContent bool // a new value is written to it
	Replacing      bool // what has a restart link to it must stop

	inService    bool // it is a set that must go on serving while the plan runs
	staysStopped bool
}

// A Slot is a place for one instance that is desired: a resource, or a replica.
type Slot struct {
	Group     *Group
	Instances []Instance // the candidates
	Current   *Instance  // the one that stays, or the one that is created
	Work      *Work      // nil if there is nothing to do
	Index     int32
	Ordinal   int32
	Member    facts.Member
}

// An Instance is the decisions about one that is there, or one that the plan creates.
type Instance struct {
	*facts.Instance // empty if it is new; judged afresh in each round if its group is a template

	Group *Group
	Slot  *Slot // nil if it is surplus, or not in the spec

	// Verdict is that of the facts, with any content that this plan changes and the record cannot show.
	Verdict *facts.Verdict

	// ID numbers the instances of the facts, and after them the new ones.
	ID      int32
	Ordinal int32
	Member  facts.Member
	rebound int32 // the group to which it is not bound as it should be

	New      bool
	Fate     Fate
	When     When
	Outdated cause.Reason // why it cannot be the current one
	disposal disposal
}

// Fate is what becomes of an instance.
type Fate uint8

// The fates.
const (
	Stays     Fate = iota // and nothing new is linked to it
	Serves                // it stays, and new links to its key lead to it
	Forgotten             // it stays, and is no longer ours
	Goes                  // it is deleted, or is terminating already
)

// When says how soon an instance goes. A greater one is sooner.
type When uint8

// The times. See rule 4 in docs/ordering.md.
const (
	IfUnused When = iota + 1 // late, best effort, and only if it has no dependent
	Late                     // no put waits for that
	ForRoom                  // after its successor is in place; the next extra replica waits for the deletion
	Early                    // before puts
)

// Goes reports whether the instance is deleted, or is terminating already.
func (in *Instance) Goes() bool { return in.Fate == Goes }

// Deleted reports whether the plan deletes the instance.
func (in *Instance) Deleted() bool { return in.Fate == Goes && !in.Terminating }

// IsCurrent reports whether the instance is what its slot ends up with.
func (in *Instance) IsCurrent() bool { return in.Slot != nil && in.Slot.Current == in }

func (in *Instance) stay(fate Fate)  { in.Fate, in.When = fate, 0 }
func (in *Instance) leave(when When) { in.Fate, in.When = Goes, when }

// A Target names a resource, or one instance of it.
type Target struct {
	Key     *desired.Key
	Seen    *observe.Instance // nil for no instance in particular
	Ordinal int32
}

// Target names the instance.
func (in *Instance) Target() Target { return Target{in.Group.Key, in.Seen, in.Ordinal} }

// Target names the slot, and the instance that it has now.
func (s *Slot) Target() Target {
	t := Target{Key: s.Group.Key, Ordinal: s.Ordinal}
	if in := s.Incumbent(); in != nil {
		t.Seen = in.Seen
	}
	return t
}

// ID returns the runtime's id of the instance, if there is one.
func (t Target) ID() string {
	if t.Seen == nil {
		return ""
	}
	return t.Seen.ID
}

func newDecisions(w *facts.World, holds *Holds) *Decisions {
	d := &Decisions{World: w, Holds: holds, Groups: make([]Group, len(w.Groups)), Instances: make([]Instance, len(w.Instances))}
	d.nowhere.Group = w.Group(int32(len(w.Groups)))
	if w.TakesOutputs() {
		d.stirred, d.takenAlong = map[*Slot]bool{}, map[*Instance]bool{}
	}
	if !w.Options.Destroy {
		d.Slots = make([]Slot, w.Spec.Replicas)
	}
	slots, instances := 0, 0
	for i := range d.Groups {
		g := &d.Groups[i]
		g.Group = &w.Groups[i]
		g.Slots, g.Instances = d.Slots[slots:][:g.Size()], d.Instances[instances:][:len(g.Group.Instances)]
		for j := range g.Slots {
			s := &g.Slots[j]
			if s.Group, s.Index, s.Member = g, int32(slots+j), facts.NoMember; g.HasMembers() {
				s.Member, s.Ordinal = facts.Member(j), int32(g.Group.Member(facts.Member(j)).Ordinal)
			}
		}
		for j := range g.Instances {
			in := &g.Group.Instances[j]
			g.Instances[j] = Instance{Instance: in, Group: g, Verdict: in.Verdict, ID: in.Index, Ordinal: in.Ordinal, Member: in.Member}
		}
		slots, instances = slots+len(g.Slots), instances+len(g.Instances)
	}
	return d
}

// IDs returns one more than the highest ID that an instance can have.
func (d *Decisions) IDs() int { return len(d.Instances) + int(d.created) }

// Desired returns the groups of the spec, in the order of their keys.
func (d *Decisions) Desired() []Group { return d.Groups[:len(d.World.Spec.Resources)] }

// Undesired returns the other groups.
func (d *Decisions) Undesired() []Group { return d.Groups[len(d.World.Spec.Resources):] }

// Group returns the group with an index, which may be that of a link to an unknown key.
func (d *Decisions) Group(index int32) *Group {
	if int(index) == len(d.Groups) {
		return &d.nowhere
	}
	return &d.Groups[index]
}

// Peer returns the instance that a link leads to, or nil.
func (d *Decisions) Peer(l *facts.Link) *Instance {
	if l.To == facts.NoInstance {
		return nil
	}
	return &d.Instances[l.To]
}

// Needs returns what the spec says that an instance needs.
func (d *Decisions) Needs(in *Instance) []facts.Need { return d.World.Needs(in.Group.Group, in.Member) }

// NeedsOf returns what a slot needs.
func (d *Decisions) NeedsOf(s *Slot) []facts.Need { return d.World.Needs(s.Group.Group, s.Member) }

// A Dependent is a slot, with its need of some group.
type Dependent struct {
	Slot *Slot
	Need facts.Need
}

// Dependents returns the slots that need a group.
func (d *Decisions) Dependents(g *Group) []Dependent {
	return d.dependents.Get(func() graph.Lists[Dependent] {
		return graph.Gather(len(d.Groups), func(yield func(int32, Dependent) bool) {
			for s := range flat.Each(d.Slots) {
				for _, n := range d.NeedsOf(s) {
					if !yield(n.To, Dependent{s, n}) {
						return
					}
				}
			}
		})
	}).Of(g.Index)
}
