package plan

import (
	"cmp"
	"iter"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/observe"
)

type (
	indexedSpec  = catalog.Spec[desired.Key, desired.Resource]
	indexedWorld = catalog.Snapshot[desired.Key, observe.Instance, observe.Issued]
	need         = catalog.Need
)

// A builder is the state of one Build, which each stage reads and adds to.
//
// There are two graphs, and they are never merged: needs, from slots to groups,
// say what is desired; ties, from instance to instance, say what holds what.
type builder struct {
	options Options
	spec    *indexedSpec
	digests *digests

	groups     []group // those of the spec's resources, in its order, then the orphans by key
	orphans    catalog.Index
	instances  []instance // by group, ordinal and id
	slots      []slot     // by group and ordinal
	nowhere    group      // the group of ties to unknown keys
	unobserved blindSpots
	issued     map[catalog.Address][]*observe.Issued
	contents   []string // by group: what a content link to it records
	// The first release took what a set with no replicas tracks to be unknown, and
	// its records say so. This is contents in that way, if there is such a set.
	firstContents []string
	unfollowed    map[*group]string // what the records of those that are blindly tracked say of that

	// Unless some binding or attachment is not in the spec, they form no cycle.
	strayTies bool

	round    int
	holds    []*hold
	newHolds []task                // not yet passed on to what they affect
	heldMore bool                  // this round's decisions no longer stand
	cascades map[*instance]string  // this round's, once a token needs one
	waiters  map[*instance][]*slot // who waits for its claims
	warnings []Warning
	approved map[Approval]bool // true once it has lifted a hold

	creations slab[creation]

	// Indexes, made on first use.
	sharedIDs  [][]int32
	byID       map[kindAndID]*instance
	holders    graph.Lists[*tie]
	dependents graph.Lists[dependent]
	claimants  map[string][]*instance

	dag
}

// A group is all that there is under one key.
type group struct {
	key       *desired.Key
	resource  *desired.Resource // nil for an orphan
	kind      *kind
	instances []instance
	slots     []slot
	barrier   *hold // why none of it may be touched
	set       *set  // for a resource with replicas
	index     int32
	policy    policy

	blindlyTracked bool // some instance that tracks its content cannot tell whether that has changed

	// The rest is worked out anew in each round.
	exists       bool // it has an instance to bind to, or will have
	changes      bool // a new value is written to it
	staysStopped bool
	replacing    bool
	blocked      bool // what needs it is held
	stuck        bool // something that stays keeps it from being pruned, or replaced
	contentKept  bool // something that is held still has its old content
	spared       bool // and it would have lost an instance
}

// A slot is a place for one instance that is desired: a resource, or a replica.
type slot struct {
	group     *group
	instances []instance // the candidates
	held      *hold
	ordinal   int
	member    int32 // its place among the group's members, or noMember
	noStop    bool  // held, and may not even be stopped for a while
	noStart   bool  // held, and may not even be started
	outcome   Outcome

	// The rest is worked out anew in each round.
	current *instance // the one that stays, or the one that is created
	work    *work     // nil if there is nothing to do
}

const noMember = -1

// An instance is an observed instance, or one that the plan creates.
type instance struct {
	*observe.Instance
	group   *group
	slot    *slot // nil if it is surplus, or an orphan
	ties    []tie // sorted by group
	verdict *verdict
	pinned  *hold // why it may not be deleted
	ordinal int
	index   int32 // among those that are observed
	member  int32
	traits  traits

	// The rest is worked out anew in each round.
	fate     fate
	outdated ReasonCode // why it cannot be current
	trail    *trail
}

// traits are what is true of an instance whatever the plan.
type traits uint32

const (
	untouchable    traits = 1 << iota // pinned says why
	phantom                           // not seen, but it may well exist
	inFlight                          // a write to it is not seen yet
	deleteInFlight                    // it is terminating too
	terminating
	temporary
	moved // it has a former key
	recorded
	protected
	retained
	adopted
	unowned // nothing says that it is ours but Options.Adopt
	staleRecord
	unknown      // nothing says what it holds: no digest, no live value, no applied one
	unverified   // parts of it are never read back, and no digest vouches for them
	blindContent // its record cannot tell whether content that it tracks has changed
	keepsRecord  // retained, but its record must go on saying what it holds
	fresh        // created by this plan
)

func (in *instance) is(t traits) bool { return in.traits&t != 0 }

func (in *instance) isForeign() bool { return in.is(untouchable) && in.pinned.Code == HoldForeign }

// place returns where an observed instance is among those of its group.
func (in *instance) place() int { return int(in.index - in.group.instances[0].index) }

// A fate is what a plan does with an instance.
type fate uint8

const (
	stays fate = iota
	serves
	forgotten
	triedLate // deleted best effort
	late      // deleted, and no put waits for that
	awaited   // deleted after its successor is in place, but a surge waits for that
	early     // deleted before puts
)

func (in *instance) doomed() bool  { return in.fate >= triedLate }
func (in *instance) deleted() bool { return in.doomed() && !in.is(terminating) }

func (in *instance) running() bool {
	return in.Phase == observe.Running && !in.is(terminating|fresh)
}

// available reports whether it counts towards a budget, or a need for readiness.
func (in *instance) available() bool { return !in.is(terminating|phantom|inFlight|fresh) && in.Ready() }

// A tie is a hold of one instance on another or, for a uses link, on a group.
type tie struct {
	from     *instance
	to       *instance // nil if that is gone
	group    *group
	toIndex  int32 // to.index, or -1, without a cache miss
	link     desired.Link
	observed bool
	undone   bool // in this round's plan
}

// tiesTo returns the ties of in to the group with an index.
func (in *instance) tiesTo(group int32) []tie {
	start, _ := slices.BinarySearchFunc(in.ties, group, func(t tie, index int32) int { return cmp.Compare(t.group.index, index) })
	end := start
	for end < len(in.ties) && in.ties[end].group.index == group {
		end++
	}
	return in.ties[start:end]
}

// wanted reports whether the plan is to leave g in existence.
func (b *builder) wanted(g *group) bool { return g.resource != nil && !b.options.Destroy }

// needs returns the needs of a resource, or of one of its members.
func (b *builder) needs(g *group, member int32) []need {
	switch {
	case g.resource == nil:
		return nil
	case member == noMember:
		return b.spec.Needs.Of(g.index)
	}
	return g.set.members[member].Needs
}

// names reports whether needs has a link of the given sort to g.
func names(needs []need, g *group, link desired.Link) bool {
	i, found := slices.BinarySearchFunc(needs, g.index, func(n need, index int32) int { return cmp.Compare(n.To, index) })
	return found && desired.Link(needs[i].Link) == link
}

// each yields a pointer to each element of a slice.
func each[T any](s []T) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for i := range s {
			if !yield(&s[i]) {
				return
			}
		}
	}
}

// push is append, but it doubles: append grows a large slice in small steps,
// and so copies it many times over.
func push[T any](s []T, v T) []T {
	if len(s) == cap(s) {
		s = slices.Grow(s, len(s))
	}
	return append(s, v)
}

// A slab hands out zero values, a block at a time.
type slab[T any] struct{ block []T }

func (s *slab[T]) new() *T {
	if len(s.block) == cap(s.block) {
		s.block = make([]T, 0, min(2*cap(s.block)+4, 512))
	}
	s.block = s.block[:len(s.block)+1]
	return &s.block[len(s.block)-1]
}

// inOrder yields the groups of the spec, each after all that it needs.
func (b *builder) inOrder() iter.Seq[*group] {
	return func(yield func(*group) bool) {
		for n, i := range b.spec.Order {
			if catalog.Due(n, len(b.spec.Order)) {
				b.prefetchGroups(catalog.Ahead(b.spec.Order, n))
			}
			if !yield(&b.groups[i]) {
				return
			}
		}
	}
}

// inOrderOf is inOrder for a stage that looks only along needs with some flags.
// If there are none, it takes the faster order in memory.
func (b *builder) inOrderOf(flags catalog.Flags) iter.Seq[*group] {
	if b.spec.Flags&flags == 0 {
		return each(b.groups[:len(b.spec.Resources)])
	}
	return b.inOrder()
}

// holdersOf returns the bound and attached ties that lead to in.
func (b *builder) holdersOf(in *instance) []*tie {
	if b.holders.Len() == 0 {
		b.holders = graph.Gather(len(b.instances), func(yield func(int32, *tie) bool) {
			for from := range each(b.instances) {
				for t := range each(from.ties) {
					if t.to != nil && !yield(t.toIndex, t) {
						return
					}
				}
			}
		})
	}
	return b.holders.Of(in.index)
}

// A dependent is a slot, with its need of some group.
type dependent struct {
	slot *slot
	need need
}

func (b *builder) dependentsOf(g *group) []dependent {
	if b.dependents.Len() == 0 {
		b.dependents = graph.Gather(len(b.groups), func(yield func(int32, dependent) bool) {
			for s := range each(b.slots) {
				for _, n := range b.needs(s.group, s.member) {
					if !yield(n.To, dependent{s, n}) {
						return
					}
				}
			}
		})
	}
	return b.dependents.Of(g.index)
}

const optional = catalog.Optional
