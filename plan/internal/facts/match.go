package facts

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// While instances are matched, the Index of each is that of its group, or one of these.
const notInSpec, dropped = -1, -2

// An Alias is a listing under Key that has the id of a desired instance, and is taken to be that.
type Alias struct{ Key, Of desired.Key }

// match sorts the instances into groups, one for each key.
func (w *World) match() {
	w.Instances = make([]Instance, len(w.Snapshot.Instances))
	for i := range w.Instances {
		w.Instances[i].Seen = &w.Snapshot.Instances[i]
	}
	w.addIssued()
	w.addUnobserved()
	w.addUnlisted()

	undesired, resources := 0, w.Spec.Resources
	next := 0 // both sides are sorted, so the next resource is a good guess
	for in := range flat.Each(w.Instances) {
		if in.Ordinal = int32(in.Seen.Ordinal); next < len(resources) && resources[next].Key == in.Seen.Key {
			in.Index = int32(next)
		} else if in.Index = w.resourceOf(&in.Seen.Key); in.Index == notInSpec {
			undesired++
			continue
		}
		next = int(in.Index) + 1
	}
	w.makeGroups(w.numberUndesired(undesired))
	w.sortByGroup()
	w.fillGroups()
	w.barUnobserved()
}

// resourceOf returns the index of the resource that has or had a key, or notInSpec.
func (w *World) resourceOf(key *desired.Key) int32 {
	i := w.Spec.Index.Find((*catalog.Key)(key))
	if i < 0 && w.Spec.Formerly != nil {
		if heir, ok := w.Spec.Formerly[*key]; ok {
			return heir
		}
	}
	return i
}

// GroupOf returns the group of a key. For an unknown key, that is an empty one with the zero key.
func (w *World) GroupOf(key *desired.Key) *Group { return w.Group(w.indexOf(key)) }

func (w *World) indexOf(key *desired.Key) int32 {
	if i := w.resourceOf(key); i >= 0 {
		return i
	}
	if i := w.undesired.Find((*catalog.Key)(key)); i >= 0 {
		return int32(len(w.Spec.Resources)) + i
	}
	return w.nowhere.Index
}

// numberUndesired gives a group's index to the instances that are not in the spec, and returns their keys.
func (w *World) numberUndesired(count int) (keys []desired.Key) {
	if count == 0 {
		return nil
	}
	if count < len(w.Instances) {
		w.dropAliases()
	}
	// The snapshot's own are in order. Presumed ones have been added at the end.
	if len(w.Instances) > len(w.Snapshot.Instances) {
		slices.SortStableFunc(w.Instances, func(x, y Instance) int { return x.Seen.Key.Compare(y.Seen.Key) })
	}
	keys = make([]desired.Key, 0, count)
	for in := range flat.Each(w.Instances) {
		if in.Index != notInSpec {
			continue
		}
		if len(keys) == 0 || keys[len(keys)-1] != in.Seen.Key {
			keys = append(keys, in.Seen.Key)
		}
		in.Index = int32(len(w.Spec.Resources) + len(keys) - 1)
	}
	w.undesired = catalog.NewIndex(len(keys), func(i int32) *catalog.Key { return (*catalog.Key)(&keys[i]) })
	return keys
}

// dropAliases drops each undesired instance that has the id of a desired one, so
// that this is never deleted under that key.
func (w *World) dropAliases() {
	for _, same := range catalog.Repeats(len(w.Instances), func(i int32) string { return w.Instances[i].Seen.ID }) {
		i := slices.IndexFunc(same, func(i int32) bool { return w.Instances[i].Index >= 0 })
		for _, j := range same {
			if alias := &w.Instances[j]; i >= 0 && alias.Index == notInSpec {
				kept := &w.Instances[same[i]]
				w.Aliases, alias.Index = append(w.Aliases, Alias{alias.Seen.Key, kept.Seen.Key}), dropped
				w.passOnProtection(alias.Seen, kept)
			}
		}
	}
}

// passOnProtection protects an instance if something would have stopped a
// deletion under the key of its other listing, which is dropped.
func (w *World) passOnProtection(other *observe.Instance, kept *Instance) {
	kept.Protected = kept.Protected || other.Protected || other.Retained || other.Fenced && !kept.Seen.Fenced ||
		other.Controller != "" && other.Controller != kept.Seen.Controller ||
		w.Kinds.Of(other.Key.Kind).HoldsData && !w.Kinds.Of(kept.Seen.Key.Kind).HoldsData
}

var noKey desired.Key

func (w *World) makeGroups(undesired []desired.Key) {
	resources := w.Spec.Resources
	w.Groups = make([]Group, len(resources)+len(undesired))
	w.nowhere = Group{Key: &noKey, Kind: (*kinds.Set)(nil).Of(""), Index: int32(len(w.Groups))}
	for i := range w.Groups {
		g := &w.Groups[i]
		if g.Index = int32(i); i < len(resources) {
			g.Resource, g.Key, g.Wanted = &resources[i], &resources[i].Key, !w.Options.Destroy
		} else {
			g.Key = &undesired[i-len(resources)]
		}
		if i > 0 && g.Key.Kind == w.Groups[i-1].Key.Kind {
			g.Kind = w.Groups[i-1].Kind
		} else {
			g.Kind = w.Kinds.Of(g.Key.Kind)
		}
		if g.Resource != nil && g.Resource.Replicas != nil {
			g.Set = newSet(g.Resource.Replicas, w.Spec.Members[g.Index])
		}
	}
}

// sortByGroup sorts the instances in place and in linear time, unless they are in order already.
func (w *World) sortByGroup() {
	if w.Aliases != nil {
		w.Instances = slices.DeleteFunc(w.Instances, func(in Instance) bool { return in.Index == dropped })
	}
	all, sorted := w.Instances, true
	for i := 1; i < len(all) && sorted; i++ {
		sorted = all[i-1].Index <= all[i].Index
	}
	if sorted {
		return
	}
	next, places := make([]int32, len(w.Groups)+1), make([]int32, len(all))
	for i := range all {
		next[all[i].Index+1]++
	}
	for group := range w.Groups {
		next[group+1] += next[group]
	}
	for i := range all {
		places[i] = next[all[i].Index]
		next[all[i].Index]++
	}
	for i := range int32(len(all)) {
		for j := places[i]; j != i; j = places[i] {
			all[i], all[j], places[i], places[j] = all[j], all[i], places[j], j
		}
	}
}

// fillGroups gives each group its instances, by ordinal and id, and each instance its own Index.
func (w *World) fillGroups() {
	rest, done := w.Instances, w.Instances[:0]
	for len(rest) > 0 {
		g, n, start := &w.Groups[rest[0].Index], 1, len(done)
		for n < len(rest) && rest[n].Index == g.Index {
			n++
		}
		if n > 1 {
			slices.SortFunc(rest[:n], g.compareListings)
		}
		for in := range flat.Each(rest[:n]) {
			if last := len(done) - 1; last >= start && in.Seen.ID != "" && in.Seen.ID == done[last].Seen.ID && in.Seen.Key != done[last].Seen.Key {
				w.passOnProtection(in.Seen, &done[last]) // it is listed under a former key too
				continue
			}
			in.join(g, int32(len(done)))
			done = append(done, *in)
		}
		g.Instances, rest = done[start:len(done):len(done)], rest[n:]
	}
	w.Instances = done
}

func (in *Instance) join(g *Group, index int32) {
	in.Group, in.Index, in.Member = g, index, g.MemberWith(in.Seen.Ordinal)
	in.HasFormerKey = g.Resource != nil && g.Resource.Formerly != nil && in.Seen.Key != *g.Key
	in.Terminating, in.Temporary = in.Seen.Phase == observe.Terminating || in.Unseen == UnseenDelete, in.Seen.Temporary
	in.Running = in.Seen.Phase == observe.Running && !in.Terminating
	in.Available = in.Unseen == AllSeen && !in.Presumed && in.Seen.Ready()
}

// compareListings orders by ordinal and id. The rest only keeps the plan the
// same however duplicates are listed.
func (g *Group) compareListings(a, b Instance) int {
	if a.Ordinal != b.Ordinal {
		return cmp.Compare(a.Ordinal, b.Ordinal)
	}
	x, y := a.Seen, b.Seen
	return cmp.Or(
		cmp.Compare(x.ID, y.ID), flat.FalseFirst(x.Key != *g.Key, y.Key != *g.Key), x.Key.Compare(y.Key), flat.FalseFirst(x.Temporary, y.Temporary),
		flat.FalseFirst(a.Protected, b.Protected), cmp.Compare(a.Unseen, b.Unseen), flat.FalseFirst(a.Presumed, b.Presumed),
		cmp.Compare(x.Version, y.Version), cmp.Compare(x.Record, y.Record), cmp.Compare(x.Phase, y.Phase), cmp.Compare(x.Health, y.Health),
		cmp.Compare(x.Role, y.Role), cmp.Compare(x.Lag, y.Lag), flat.FalseFirst(x.Fenced, y.Fenced), cmp.Compare(x.HealthVersion, y.HealthVersion),
	)
}
