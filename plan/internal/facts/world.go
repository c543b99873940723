// Package facts is the first stage of a plan. It sets the snapshot beside the
// spec, and works out all that is true whatever the plan will do: which instance
// belongs to which key, whose it is, what it is linked to, and how it differs.
//
// A [World] is never written again once [Gather] has returned it.
package facts

import (
	"iter"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

type (
	// Spec is the inside of a desired.Spec.
	Spec = catalog.Spec[desired.Key, desired.Resource]

	// Snapshot is the inside of an observe.Snapshot.
	Snapshot = catalog.Snapshot[desired.Key, observe.Instance, observe.Issued]
)

// Input is all that a plan depends on, but for approvals.
type Input struct {
	Spec     *Spec
	Snapshot *Snapshot
	Kinds    *kinds.Set
	Options  Options

	// Partial says that the input may be a part of a larger one. AtRest then has the keys
	// that are there only because others point at them. They are neither judged nor linked.
	Partial bool
	AtRest  map[desired.Key]bool
}

// A World is the facts of one plan.
//
// It has two graphs, which are never merged. Needs lead from key to key, and say
// what is desired. Links lead from instance to instance, and say what is there.
type World struct {
	Input

	Groups    []Group    // those of the spec's resources, in its order, and then the others by key
	Instances []Instance // by group, ordinal and id

	// HasUnnamedLinks says that some binding or attachment is not in the spec.
	// Only then can links form a cycle.
	HasUnnamedLinks bool

	// FromLaterSpec is an instance that a later generation of the spec has written, if there is one.
	FromLaterSpec *Instance

	UnobservedKinds []desired.Key    // that may have something to delete, of which nothing is known
	UnobservedPeers []UnobservedPeer // that an instance should be detached from
	UnknownKeys     []desired.Key    // that the options name, and that are nowhere
	Aliases         []Alias

	digests     *digests
	hasUnlisted bool
	nowhere     Group         // what a link to an unknown key leads to
	undesired   catalog.Index // of the groups that are not in the spec
	unobserved  catalog.BlindSpots[desired.Key]
	issued      map[catalog.Address][]*observe.Issued
	contents    contents

	dependents flat.Lazy[graph.Lists[Dependent]]
	claimants  flat.Lazy[map[string][]*Instance]
	lineages   flat.Lazy[[]string]
	sharedIDs  flat.Lazy[[][]int32]
}

// Gather returns the facts. The error is that of a spec which does not suit its
// kinds, or of a check that refuses an instance.
func Gather(input Input) (*World, error) {
	w := &World{Input: input}
	var err error
	if w.digests, err = digestsOf(input.Spec, input.Kinds, input.AtRest); err != nil {
		return nil, err
	}
	w.match()
	w.applyOptions()
	w.hashContents()
	w.markTemplates()
	return w, w.inspect()
}

// A Group is all that there is under one key.
type Group struct {
	Key       *desired.Key
	Resource  *desired.Resource // nil if the key is not in the spec
	Kind      *kinds.Kind
	Set       *Set // nil unless the resource has replicas
	Instances []Instance
	Index     int32

	Wanted bool // the plan is to leave it in existence
	Policy Policy
	Adopts bool // Options.AdoptKeys names it

	// IsTemplate says that its value, or content that it tracks, takes outputs.
	// Its instances are then judged only by [World.JudgeFilled].
	IsTemplate bool
	Provides   bool // some resource takes one of its outputs

	// Barrier is why none of it may be touched. A quiet one is as the caller
	// asked: it is not listed, and what needs the key goes on.
	Barrier      cause.Hold
	QuietBarrier bool
}

// Group returns the group with an index, which may be that of a link to an unknown key.
func (w *World) Group(index int32) *Group {
	if int(index) == len(w.Groups) {
		return &w.nowhere
	}
	return &w.Groups[index]
}

// Is reports whether the key is in the spec with a mode.
func (g *Group) Is(mode desired.Mode) bool { return g.Resource != nil && g.Resource.Mode == mode }

// ChecksOnly reports whether the resource is judged by its kind's checks alone.
func (g *Group) ChecksOnly() bool { return g.Kind.ChecksOnly || g.Resource.ChecksOnly }

// An Instance is something that exists, or may well exist.
type Instance struct {
	Seen    *observe.Instance
	Group   *Group
	Links   []Link   // sorted by group
	Verdict *Verdict // nil if it is as desired, or is not judged
	Filled  *Filled  // what it was judged against, if its group is a template
	Index   int32
	Ordinal int32
	Member  Member

	Barrier   cause.Hold // why it may not be touched
	Ownership Ownership
	Unseen    Unseen
	Record    RecordState
	Evidence  Evidence

	Presumed     bool // it is not in the snapshot: its create is unseen, it is not listed yet, or its key could not be observed
	Terminating  bool
	Temporary    bool
	HasFormerKey bool
	Running      bool
	Available    bool // it counts towards a budget, and towards a need for readiness

	Protected, Retained bool

	Judged            bool // it could be the instance that its resource wants
	ContentUnrecorded bool // its record cannot tell whether content that it tracks has changed
	FromLaterSpec     bool // a later generation of the spec has written it
	Unfollowed        bool // its record has that mark
	Taken             bool // the record of a user says that it has this instance's outputs
	LinksToUnobserved bool // its record names something that could not be observed
	spent             bool // Options.Spent names it
}

// Barred reports whether the instance may not be touched.
func (in *Instance) Barred() bool { return in.Barrier != 0 }

// Foreign reports whether the instance is not ours.
func (in *Instance) Foreign() bool { return in.Barrier.IsForeign() }

// Settled reports whether the instance has its real name, and is not on its way out.
func (in *Instance) Settled() bool { return !in.Terminating && !in.Temporary }

// Neighbours returns the instances of the same key and ordinal that lie next to in.
func (in *Instance) Neighbours() iter.Seq[*Instance] {
	return func(yield func(*Instance) bool) {
		siblings := in.Group.Instances
		place := int(in.Index - siblings[0].Index)
		for _, i := range [...]int{place - 1, place + 1} {
			if i >= 0 && i < len(siblings) && siblings[i].Ordinal == in.Ordinal && !yield(&siblings[i]) {
				return
			}
		}
	}
}

// SharedIDs returns the sets of instances that have the same id, by index.
func (w *World) SharedIDs() [][]int32 {
	return *w.sharedIDs.Get(func() [][]int32 {
		shared := catalog.Repeats(len(w.Instances), func(i int32) string { return w.Instances[i].Seen.ID })
		slices.SortFunc(shared, slices.Compare)
		return shared
	})
}
