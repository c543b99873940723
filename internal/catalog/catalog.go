// Package catalog holds a spec and a snapshot in the form that the planner
// works on: flat arrays, linked by index.
package catalog

import (
	"sync/atomic"

	"github.com/reconplan/reconplan/internal/graph"
)

// Limit is the most instances, or replicas, in one plan.
const Limit = 10_000_000

// MaxOrdinal leaves room to number on from it in 32 bits.
const MaxOrdinal = 1_000_000_000

// A Spec is a checked set of resources R with keys K.
type Spec[K comparable, R any] struct {
	Resources []R // sorted by key
	Index     Index
	Given     []int32           // their indexes in the caller's order, in which their values lie in memory
	Needs     graph.Lists[Need] // of each resource, sorted by target
	Members   map[int32][]Member
	Takes     map[Replica][]Take   // sorted by target
	Secrets   map[Replica][]string // the patterns that take sensitive outputs, be their providers in the spec or not
	Order     []int32              // each resource follows all that it or its members need
	Formerly  map[K]int32          // earlier keys
	Replicas  int                  // in all; a resource that is no set has one
	Flags     Flags                // of all needs together

	// Faults has, in a lenient spec, what is wrong with each resource that is at fault. In any other it is nil.
	Faults map[int32]error

	// Memo is where a planner remembers its digests.
	Memo atomic.Value
}

// A Member is one of a resource's members. They are sorted by ordinal.
type Member struct {
	Index int    // among the resource's members
	Needs []Need // its own and the resource's
}

// A Need is a dependency on the resource at index To.
type Need struct {
	To    int32
	Link  uint8
	Flags Flags
}

// Flags is a set of the flags of a need.
type Flags uint8

// The flags of a need.
const (
	Ready Flags = 1 << iota
	Optional
	Restart
	Content
	Takes   // an output
	Binding // only among the flags of a whole spec: some link is Bound
)

// Is reports whether the need has any of the flags.
func (n Need) Is(flags Flags) bool { return n.Flags&flags != 0 }

// A Snapshot is a checked set of instances I, unobserved keys K and issued writes W.
type Snapshot[K comparable, I, W any] struct {
	Instances  []I // sorted by key
	Unobserved *Chain[K]
	Issued     *Chain[W]
	Gone       *Chain[string] // ids
}
