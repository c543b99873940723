package facts

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/value"
	"github.com/reconplan/reconplan/observe"
)

// A Set is what a resource with replicas has beside its instances.
type Set struct {
	Size    int
	Rollout *desired.Rollout

	// Unavailable and Surge are the rollout's limits for this size.
	Unavailable, Surge int

	// Unseen is a replica with a write that is not seen yet, if there is one.
	Unseen *Instance

	members []catalog.Member // nil for a count

	// panicked keeps a panic of the spec's Claims function, which is called
	// whenever a later stage picks a new ordinal.
	panicked atomic.Pointer[error]
}

// A Member is the place of one of a set's members, in the order of their ordinals.
type Member int32

// NoMember stands for a resource that is no set, and for any replica of a count.
const NoMember Member = -1

func newSet(replicas *desired.Replicas, members []catalog.Member) *Set {
	s := &Set{Size: max(replicas.Count, len(members)), members: members, Rollout: replicas.Rollout}
	if s.Rollout != nil {
		s.Unavailable, s.Surge = s.Rollout.Limits(s.Size)
	}
	return s
}

// HasMembers reports whether the resource is a set of members.
func (g *Group) HasMembers() bool { return g.Set != nil && g.Set.members != nil }

// HasCount reports whether the resource is a set of like replicas.
func (g *Group) HasCount() bool { return g.Set != nil && g.Set.members == nil }

// Size returns how many instances the plan is to leave.
func (g *Group) Size() int {
	switch {
	case !g.Wanted:
		return 0
	case g.Set == nil:
		return 1
	}
	return g.Set.Size
}

// Members yields each member, or NoMember once if all replicas are alike.
func (g *Group) Members() iter.Seq[Member] {
	return func(yield func(Member) bool) {
		if !g.HasMembers() {
			yield(NoMember)
			return
		}
		for member := range Member(len(g.Set.members)) {
			if !yield(member) {
				return
			}
		}
	}
}

// Member returns a member as it was declared.
func (g *Group) Member(member Member) *desired.Member {
	return &g.Resource.Replicas.Members[g.Set.members[member].Index]
}

// MemberWith returns the member that has an ordinal, or NoMember.
func (g *Group) MemberWith(ordinal int) Member {
	if g.Set == nil {
		return NoMember
	}
	i, found := slices.BinarySearchFunc(g.Set.members, ordinal, func(m catalog.Member, ordinal int) int {
		return cmp.Compare(g.Resource.Replicas.Members[m.Index].Ordinal, ordinal)
	})
	if !found {
		return NoMember
	}
	return Member(i)
}

// Leads reports whether the instance is observed as the leader of its set.
func (in *Instance) Leads() bool { return in.Seen.Role == observe.Leader && !in.Terminating }

func (g *Group) countLeaders() (n int) {
	for in := range flat.Each(g.Instances) {
		if in.Leads() {
			n++
		}
	}
	return n
}

// Value returns the desired value of a member, or else of the resource.
func (g *Group) Value(member Member) any {
	if member != NoMember && g.Member(member).Value != nil {
		return g.Member(member).Value
	}
	return g.Resource.Value
}

// Data returns the Data of a member, or else of the resource.
func (g *Group) Data(member Member) any {
	if member != NoMember && g.Member(member).Data != nil {
		return g.Member(member).Data
	}
	return g.Resource.Data
}

// Claims returns what a replica should occupy, sorted.
func (g *Group) Claims(member Member, ordinal int) []string {
	claims := g.Resource.Claims
	if member != NoMember {
		claims = slices.Concat(claims, g.Member(member).Claims)
	} else if g.Set != nil && g.Resource.Replicas.Claims != nil {
		own, err := g.callClaims(ordinal)
		if claims = slices.Concat(claims, own); err != nil {
			g.Set.panicked.Store(new(err))
		}
	}
	if len(claims) < 2 {
		return claims
	}
	return slices.Compact(slices.Sorted(slices.Values(claims)))
}

func (g *Group) callClaims(ordinal int) (_ []string, err error) {
	defer value.Recover(&err)
	return g.Resource.Replicas.Claims(ordinal), nil
}

func (g *Group) claimsFault() error {
	if g.Set == nil || g.Set.panicked.Load() == nil {
		return nil
	}
	return &desired.Error{Key: g.Resource.Key, Err: fmt.Errorf("%w: Claims: %w", desired.ErrInvalidReplicas, *g.Set.panicked.Load())}
}

// ClaimsFaults returns the panics that the sets' Claims functions have had so far.
func (w *World) ClaimsFaults() error {
	var errs []error
	for g := range flat.Each(w.Groups) {
		if err := g.claimsFault(); err != nil {
			errs = append(errs, err)
		}
	}
	return faults.Join(errs...)
}

// A Replica is one desired instance of a resource.
type Replica struct {
	Group   *Group
	Member  Member
	Ordinal int
	Filled  *Filled // nil unless the group is a template
}

// Replica returns what an instance should be.
func (in *Instance) Replica() Replica {
	return Replica{in.Group, in.Member, int(in.Ordinal), in.Filled}
}

// Value returns the replica's desired value.
func (r Replica) Value() any {
	if r.Filled != nil {
		return r.Filled.Value
	}
	return r.Group.Value(r.Member)
}

// resource returns the resource as the replica sees it.
func (r Replica) resource() desired.Resource {
	own := *r.Group.Resource
	own.Value, own.Data, own.Claims = r.Value(), r.Group.Data(r.Member), r.Group.Claims(r.Member, r.Ordinal)
	return own
}
