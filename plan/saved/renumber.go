package saved

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// renumber gives the new replicas of a count the ordinals that they had in the
// reviewed plan. A new one follows the highest that exists, so after a crash the
// very same create has another.
func (c *comparison) renumber() {
	created := map[place]bool{}
	for _, op := range c.fresh.Operations {
		created[op.place] = created[op.place] || op.Action == plan.Create
	}
	reviewed, spare := map[place]bool{}, map[desired.Key][]int{}
	for _, op := range c.reviewed.Operations {
		g := c.World.GroupOf(&op.Key)
		if op.Action != plan.Create || !g.HasCount() {
			continue
		}
		_, exists := slices.BinarySearchFunc(g.Instances, op.Ordinal, func(in facts.Instance, ordinal int) int { return cmp.Compare(in.Seen.Ordinal, ordinal) })
		if reviewed[op.place] = true; !exists && !created[op.place] {
			spare[op.Key] = append(spare[op.Key], op.Ordinal)
		}
	}
	former := map[place]int{}
	for _, op := range c.fresh.Operations {
		if ordinals := spare[op.Key]; op.Action == plan.Create && !reviewed[op.place] && len(ordinals) > 0 {
			former[op.place], spare[op.Key] = ordinals[0], ordinals[1:]
		}
	}
	restore := func(in *instance) {
		if ordinal, moved := former[in.place]; moved && in.ID == "" {
			in.Ordinal = ordinal
		}
	}
	for op := range flat.Each(c.fresh.Operations) {
		restore(&op.instance)
		restore(&op.Peer)
		for l := range flat.Each(op.Links) {
			restore(&l.instance)
		}
	}
}
