package desired

import (
	"strconv"

	"github.com/reconplan/reconplan/internal/catalog"
)

// Replicas describes a set: a count of like replicas, or a list of members.
type Replicas struct {
	// Count may be 0. Replicas are numbered from 1, and a new one follows the
	// highest that exists.
	Count int

	// Claims returns what the replica with an ordinal occupies, in a set with a
	// count. It must be pure. A replica that wants what another has is held.
	Claims func(ordinal int) []string

	// Members takes the place of Count. A missing member comes back under its ordinal.
	Members []Member

	// Rollout limits disruption. Without it, all replicas change at once.
	Rollout *Rollout
}

// A Member is a replica with an identity of its own.
type Member struct {
	Ordinal int
	Value   any    // if nil, the resource's
	Needs   []Need // beside the resource's
	Claims  []string
	Data    any // if nil, the resource's
}

// A Rollout is a disruption budget, which a plan keeps in every legal order. The
// zero Rollout takes one replica down at a time.
type Rollout struct {
	MaxUnavailable Amount // percentages round down
	MaxSurge       Amount // percentages round up
	Leader         LeaderPolicy
}

// Limits returns the budget for a set of n. If both come to zero, one replica
// may be unavailable.
func (r Rollout) Limits(n int) (unavailable, surge int) {
	unavailable, surge = r.MaxUnavailable.of(n, 0), r.MaxSurge.of(n, 99)
	if unavailable == 0 && surge == 0 {
		return 1, 0
	}
	return unavailable, surge
}

// An Amount is a number of replicas, or a share of them.
type Amount struct {
	n            int
	set, percent bool
}

// Number returns an Amount of n replicas.
func Number(n int) Amount { return Amount{n: n, set: true} }

// Percent returns an Amount of p in every hundred replicas.
func Percent(p int) Amount { return Amount{n: p, set: true, percent: true} }

// String returns the amount as in "2" or "25%".
func (a Amount) String() string {
	if a.percent {
		return strconv.Itoa(a.n) + "%"
	}
	return strconv.Itoa(a.n)
}

func (a Amount) of(replicas int, roundUp int64) int {
	n := min(int64(a.n), 100*catalog.Limit)
	if a.percent {
		n = (n*int64(replicas) + roundUp) / 100
	}
	return int(min(n, catalog.Limit))
}

// LeaderPolicy says how to treat the leader of a set, which always goes last.
type LeaderPolicy uint8

// The ways to treat a leader.
const (
	HandOver   LeaderPolicy = iota // to an up-to-date, ready follower first
	InPlace                        // as any other replica
	OnApproval                     // in place, once that is approved
)
