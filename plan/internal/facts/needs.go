package facts

import (
	"cmp"
	"iter"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
)

// A Need is a dependency in the spec, on the group with the index To.
type Need = catalog.Need

// Needs returns the needs of a resource, or of one of its members, by group.
func (w *World) Needs(g *Group, member Member) []Need {
	switch {
	case g.Resource == nil:
		return nil
	case member == NoMember:
		return w.Spec.Needs.Of(g.Index)
	}
	return g.Set.members[member].Needs
}

// allNeeds yields the needs of each of a resource's members, or else its own.
func (w *World) allNeeds(g *Group) iter.Seq[Need] {
	return func(yield func(Need) bool) {
		for member := range g.Members() {
			for _, n := range w.Needs(g, member) {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// LinkOf returns the sort of link that a need asks for.
func LinkOf(n Need) desired.Link { return desired.Link(n.Link) }

// Names reports whether needs ask for a link of some sort to the group with an index.
func Names(needs []Need, group int32, sort desired.Link) bool {
	i, found := slices.BinarySearchFunc(needs, group, func(n Need, index int32) int { return cmp.Compare(n.To, index) })
	return found && LinkOf(needs[i]) == sort
}

// HasNeed reports whether a resource, or one of its members, needs another.
func (w *World) HasNeed(g, on *Group) bool {
	for member := range g.Members() {
		if _, found := slices.BinarySearchFunc(w.Needs(g, member), on.Index, func(n Need, index int32) int { return cmp.Compare(n.To, index) }); found {
			return true
		}
	}
	return false
}
