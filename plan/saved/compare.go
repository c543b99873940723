package saved

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/internal/sealed"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// A comparison sets a fresh plan beside a saved one. Operations are matched by
// what they do to what, as their ids move once some are done.
type comparison struct {
	describer       // of the fresh plan
	reviewed, fresh *file
	resuming        bool

	match   []int          // for each reviewed operation, the id of the fresh one, or 0
	touched map[place]bool // a reviewed operation on it is done
	moves   []Move
}

func (s *Plan) compare(fresh *plan.Plan, resuming bool) (*plan.Plan, error) {
	if fresh == nil {
		return nil, fmt.Errorf("%w: there is no fresh plan to check", plan.ErrInvalidOptions)
	}
	if isPartial(fresh) {
		return nil, errPartial
	}
	fresh, err := s.approve(fresh)
	if err != nil {
		return nil, err
	}
	c := comparison{
		describer: describer{sealed.Open(fresh), s.sealer, s.IgnoreVersions}, resuming: resuming,
		reviewed: &s.file, fresh: describe(fresh, s.sealer, s.IgnoreVersions), touched: map[place]bool{},
	}
	if resuming && c.Decisions == nil {
		return fresh, nil
	}
	if resuming {
		c.renumber()
	}
	c.matchOperations()
	c.accountForTheRest()
	for i, id := range c.match {
		if id != 0 {
			c.compareOperations(&c.reviewed.Operations[i], &c.fresh.Operations[id-1])
		}
	}
	if len(c.reviewed.Operations) > 0 && len(c.fresh.Operations) > 0 && c.reviewed.Options != c.fresh.Options {
		c.moves = append(c.moves, Move{Part: PlanOptions})
	}
	if c.moves == nil {
		c.compareOrder() // anything else that moves would move this too
	}
	if c.moves != nil {
		return nil, newStaleError(c.moves, fresh)
	}
	return fresh, nil
}

func (c *comparison) moved(op *operation, part Part) {
	if m := (Move{op.Action, op.Key, op.Ordinal, part}); len(c.moves) == 0 || c.moves[len(c.moves)-1] != m {
		c.moves = append(c.moves, m)
	}
}

// counts reports whether an operation must have its like in the other plan.
func (c *comparison) counts(op *operation) bool {
	return op.Action != plan.Join && (op.Action != plan.Await || !c.resuming)
}

// A deed is what an operation does, to whichever instance.
type deed struct {
	action   plan.Action
	until    plan.Condition
	on, peer place
}

func (op *operation) deed() deed { return deed{op.Action, op.Until, op.place, op.Peer.place} }

func (c *comparison) matchOperations() {
	c.match = make([]int, len(c.reviewed.Operations))
	open := map[deed][]int{}
	for i := range c.reviewed.Operations {
		if op := &c.reviewed.Operations[i]; c.counts(op) {
			open[op.deed()] = append(open[op.deed()], i)
		}
	}
	matched := make([]bool, len(c.fresh.Operations))
	for _, sameInstance := range []bool{true, false} {
		for j := range c.fresh.Operations {
			op := &c.fresh.Operations[j]
			if matched[j] || !c.counts(op) {
				continue
			}
			candidates := open[op.deed()]
			switch n := slices.IndexFunc(candidates, func(i int) bool { return !sameInstance || c.reviewed.Operations[i].ID == op.ID }); {
			case n >= 0:
				c.match[candidates[n]], matched[j] = j+1, true
				open[op.deed()] = slices.Delete(candidates, n, n+1)
			case !sameInstance:
				c.moved(op, Added)
			}
		}
	}
}

// accountForTheRest looks at the reviewed operations that the fresh plan lacks.
// They must be done, as what remains may rely on them: a backup before a delete, say.
func (c *comparison) accountForTheRest() {
	newlyHeld := map[place]bool{}
	for _, p := range c.fresh.Held {
		newlyHeld[p] = true
	}
	for _, p := range c.reviewed.Held {
		delete(newlyHeld, p)
	}
	for i := range c.reviewed.Operations {
		switch op := &c.reviewed.Operations[i]; {
		case c.match[i] != 0 || !c.counts(op):
		case !c.resuming || newlyHeld[op.place] || newlyHeld[place{Key: op.Key}] || !c.isDone(op):
			c.moved(op, Dropped)
		default:
			c.touched[op.place] = true
		}
	}
}

// isDone reports whether the world shows the effect of an operation that is neither planned nor held.
func (c *comparison) isDone(op *operation) bool {
	g := c.World.GroupOf(&op.Key)
	if op.Action == plan.Delete || op.Action == plan.Forget {
		remains := flat.Any(g.Instances, func(in *facts.Instance) bool {
			// Without an id, what is there under a desired key may be its successor.
			same := instanceOf(op.Key, in.Seen.Ordinal, in.Seen.ID) == op.instance && (op.ID != "" || !g.Wanted)
			return same && !in.Terminating && (op.Action == plan.Delete || in.Record.Found && in.Unseen == facts.AllSeen)
		})
		if remains || c.World.Unobserved(op.Key) {
			return false
		}
	}
	if g.Resource == nil {
		return op.Seals[Value] == c.resource(g, facts.NoMember)[Value]
	}
	now := c.resource(g, g.MemberWith(op.Ordinal))
	return now[Value] == op.Seals[Value] && now[Declaration] == op.Seals[Declaration]
}

// fits reports whether a fresh instance is the reviewed one. That has no id if the plan was to create it.
func (c *comparison) fits(reviewed, fresh instance) bool {
	return reviewed.place == fresh.place && (reviewed.ID == fresh.ID || reviewed.ID == "" && c.resuming)
}

func (c *comparison) compareOperations(reviewed, fresh *operation) {
	if !c.fits(reviewed.instance, fresh.instance) || !c.fits(reviewed.Peer, fresh.Peer) {
		c.moved(fresh, Instance)
		return
	}
	if !slices.EqualFunc(reviewed.Links, fresh.Links, func(x, y link) bool { return x.Link == y.Link && c.fits(x.instance, y.instance) }) {
		c.moved(fresh, Links)
	}
	for _, name := range slices.Sorted(maps.Keys(reviewed.Seals)) {
		part, _, _ := strings.Cut(string(name), " ") // outputs are numbered
		if name != Order && (name != Live || !c.touched[reviewed.place]) && reviewed.Seals[name] != fresh.Seals[name] {
			c.moved(fresh, Part(part))
		}
	}
}

// compareOrder requires the same edges or, when resuming, none that goes against a reviewed one.
func (c *comparison) compareOrder() {
	if !c.resuming {
		for i, id := range c.match {
			if id != 0 && c.reviewed.Operations[i].Seals[Order] != c.fresh.Operations[id-1].Seals[Order] {
				c.moved(&c.reviewed.Operations[i], Order)
			}
		}
		return
	}
	node := func(i int) int32 { return int32(cmp.Or(c.match[i], len(c.fresh.Operations)+i+1) - 1) }
	both := graph.Gather(len(c.fresh.Operations)+len(c.match), func(yield func(int32, int32) bool) {
		for j, op := range c.fresh.Operations {
			for _, id := range op.After {
				if !yield(int32(j), int32(id-1)) {
					return
				}
			}
		}
		for i, op := range c.reviewed.Operations {
			for _, id := range op.After {
				if !yield(node(i), node(id-1)) {
					return
				}
			}
		}
	})
	for _, cycle := range graph.Cycles(&both) {
		i := slices.IndexFunc(cycle, func(n int32) bool { return int(n) < len(c.fresh.Operations) && c.counts(&c.fresh.Operations[n]) })
		c.moved(&c.fresh.Operations[cycle[i]], Order) // only a matched operation joins the two graphs
	}
}
