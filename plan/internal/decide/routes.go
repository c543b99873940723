package decide

import (
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
)

// Routes lead from one slot along needs, through resources with nothing to do.
// They have, for each group that is reached, the one before it; nil for a direct need.
type Routes map[*Group]*Group

// RoutesFrom returns the shortest routes from a slot.
func (d *Decisions) RoutesFrom(from *Slot) Routes {
	routes := Routes{}
	for todo := []*Slot{from}; len(todo) > 0; todo = todo[1:] {
		for _, n := range d.NeedsOf(todo[0]) {
			to := &d.Groups[n.To]
			if _, reached := routes[to]; reached {
				continue
			}
			if routes[to] = nil; todo[0] != from {
				routes[to] = todo[0].Group
			}
			for s := range flat.Each(to.Slots) {
				if !s.Work.puts() {
					todo = append(todo, s)
				}
			}
		}
	}
	return routes
}

// To returns the keys on the way to a group, without either end.
func (r Routes) To(g *Group) (keys []desired.Key) {
	for g = r[g]; g != nil; g = r[g] {
		keys = append(keys, *g.Key)
	}
	slices.Reverse(keys)
	return keys
}
