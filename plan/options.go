package plan

import (
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/faults"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// Options say what one plan may do. The zero Options delete nothing that has
// left the spec, and touch nothing that has an owner.
type Options struct {
	// Owner is written into records. Only its own instances are changed or pruned.
	Owner string

	// FormerOwners are names that the Owner had before, and that others may share.
	// What has one is taken over if it is desired, or if the Owner is its
	// Controller. The rest stays another's, and is never pruned.
	FormerOwners []string

	// Generation is that of the inputs that the spec was made from. It is written
	// into records, and causes no write of its own. If one of the Owner's instances
	// shows a later one, all work is held as [HoldStaleSpec].
	Generation observe.Generation

	// OwnsAll is the caller's word that everything in the snapshot is theirs,
	// except for what something else controls.
	OwnsAll bool

	// Adopt takes over instances that have a desired key and no owner.
	// AdoptKeys does so for these keys alone.
	Adopt     bool
	AdoptKeys []desired.Key

	// Prune deletes what has left the spec. It needs Owner or OwnsAll, and is
	// held for an empty spec unless AllowEmpty is set.
	Prune      bool
	AllowEmpty bool

	// PruneEagerly has a prune wait only for what holds it. Otherwise prunes
	// follow all puts, and wait while any is held.
	PruneEagerly bool

	// Destroy deletes everything, and needs Owner or OwnsAll. The spec still
	// gives links and protection. Such a plan is [Converged] when all is gone.
	Destroy bool

	// Targets, if there are any, limit the plan to those keys and, unless it
	// destroys, to what they need.
	Targets []desired.Key

	// Leave holds all work on these keys.
	Leave []desired.Key

	// Force replaces these keys, whether or not they have diverged.
	Force []desired.Key

	// Rewrite updates these keys, whether or not they have diverged: for a
	// password that was changed by hand, say.
	Rewrite []desired.Key

	// Spent lists the instances that Force has made or Rewrite has updated: each by its Key
	// and InstanceID or, without one, its Ordinal. Both pass over these, so that work which
	// takes several plans comes to an end. Package loop keeps this list for you.
	Spent []Target

	// Keep ignores the divergence of these keys. They are still created, scaled
	// and started, and replaced if what they are bound to must go first.
	Keep []desired.Key

	// NoStart starts nothing, and waits for the readiness of nothing that would
	// need starting. What must be stopped stays so.
	NoStart bool

	// Approve lifts the holds that carry these tokens.
	Approve []Approval
}

// An Approval is a token that lifts one [Hold]. It names an instance, what is
// to be done to it and the value that is wanted; in a cascade, also the values
// that are wanted up to its root. So it outlives a crash, and is void for any
// other change.
type Approval string

func (o *Options) check() (facts.Options, error) {
	var errs []error
	if (o.Prune || o.Destroy) && o.Owner == "" && !o.OwnsAll {
		errs = append(errs, fmt.Errorf("%w: Prune and Destroy need an Owner, or OwnsAll", ErrInvalidOptions))
	}
	if o.Generation != (observe.Generation{}) && o.Generation.Number < 1 {
		errs = append(errs, fmt.Errorf("%w: the Number of a Generation counts from 1", ErrInvalidOptions))
	}
	var policies map[desired.Key]facts.Policy
	for policy, keys := range [...][]desired.Key{facts.Leave: o.Leave, facts.Force: o.Force, facts.Keep: o.Keep, facts.Rewrite: o.Rewrite} {
		if len(keys) == 0 {
			continue
		}
		if policies == nil {
			policies = map[desired.Key]facts.Policy{}
		}
		for _, key := range slices.SortedFunc(slices.Values(keys), desired.Key.Compare) {
			if other := policies[key]; other != 0 && other != facts.Policy(policy) {
				errs = append(errs, fmt.Errorf("%w: %v is in more than one of Leave, Force, Rewrite and Keep", ErrInvalidOptions, key))
			}
			policies[key] = facts.Policy(policy)
		}
	}
	var spent map[facts.Place]bool
	if len(o.Spent) > 0 {
		spent = make(map[facts.Place]bool, len(o.Spent))
	}
	for _, t := range o.Spent {
		spent[facts.PlaceOf(t.Key, t.Ordinal, t.InstanceID)] = true
	}
	return facts.Options{
		Owner: o.Owner, FormerOwners: o.FormerOwners, Generation: o.Generation, OwnsAll: o.OwnsAll, Adopt: o.Adopt, Prune: o.Prune, AllowEmpty: o.AllowEmpty,
		PruneEagerly: o.PruneEagerly, Destroy: o.Destroy, NoStart: o.NoStart, Targets: o.Targets, AdoptKeys: o.AdoptKeys, Policies: policies,
		Spent: spent,
	}, faults.Join(errs...)
}
