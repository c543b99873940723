package facts

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// Options are plan.Options, with the lists of keys gathered into Policies.
type Options struct {
	Owner              string
	FormerOwners       []string
	Generation         observe.Generation
	Targets, AdoptKeys []desired.Key
	Policies           map[desired.Key]Policy
	Spent              map[Place]bool

	OwnsAll, Adopt, Prune, AllowEmpty, PruneEagerly, Destroy, NoStart bool
}

// Policy is what the options say about one key.
type Policy uint8

// The policies, named as in plan.Options.
const (
	Leave Policy = iota + 1
	Force
	Keep
	Rewrite
)

// A Place names an instance in the options.
type Place struct {
	key     desired.Key
	ordinal int
	id      string
}

// PlaceOf names an instance by its id, if that is known, and otherwise by its ordinal.
func PlaceOf(key desired.Key, ordinal int, id string) Place {
	if id != "" {
		return Place{key: key, id: id}
	}
	return Place{key: key, ordinal: ordinal}
}

// Policy is that of the instance's group, unless it is Force or Rewrite and is spent on this instance.
func (in *Instance) Policy() Policy {
	if in.spent || in.Group == nil {
		return 0
	}
	return in.Group.Policy
}

func (w *World) noteSpent(g *Group) {
	for in := range flat.Each(g.Instances) {
		in.spent = w.Options.Spent[PlaceOf(*g.Key, in.Seen.Ordinal, in.Seen.ID)] || w.Options.Spent[PlaceOf(*g.Key, in.Seen.Ordinal, "")]
	}
}

// applyOptions gives each group its policy, and bars those that this plan must not touch at all.
func (w *World) applyOptions() {
	if policies := w.Options.Policies; len(policies) > 0 {
		for _, key := range slices.SortedFunc(maps.Keys(policies), desired.Key.Compare) {
			g := w.named(key)
			if g.Policy = cmp.Or(g.Policy, policies[key]); g.Policy == Force || g.Policy == Rewrite {
				w.noteSpent(g)
			}
		}
	}
	for _, key := range w.Options.AdoptKeys {
		w.named(key).Adopts = true
	}
	targeted := w.targeted()
	for g := range flat.Each(w.Groups) {
		switch r := g.Resource; {
		case targeted != nil && !targeted[g.Index]:
			g.Barrier, g.QuietBarrier = cause.NotTargeted, true
		case r == nil:
		case w.Fault(g) != nil && g.Wanted:
			g.Barrier = cause.Faulty
		case r.Leave != nil && g.Barrier == 0:
			g.Barrier, g.QuietBarrier = cause.LeftInSpec, !r.Leave.Blocks && !w.Options.Destroy
		case r.Mode == desired.External && (g.Barrier == 0 || w.Options.Destroy):
			g.Barrier, g.QuietBarrier = cause.External, true
		case g.Barrier == 0 && g.Set != nil && g.Wanted && g.countLeaders() > 1:
			g.Barrier = cause.TwoLeaders
		}
	}
}

// named returns the group of a key in the options.
func (w *World) named(key desired.Key) *Group {
	g := w.GroupOf(&key)
	if g == &w.nowhere {
		w.UnknownKeys = append(w.UnknownKeys, key)
	}
	return g
}

// targeted marks the targets and all that they need, or returns nil for "all".
func (w *World) targeted() []bool {
	if len(w.Options.Targets) == 0 {
		return nil
	}
	marked := make([]bool, len(w.Groups)+1) // the last is nowhere
	for _, key := range w.Options.Targets {
		marked[w.named(key).Index] = true
	}
	for _, i := range slices.Backward(w.Spec.Order) {
		if g := &w.Groups[i]; marked[i] && g.Wanted {
			for n := range w.allNeeds(g) {
				marked[n.To] = true
			}
		}
	}
	return marked
}
