package decide

import (
	"iter"

	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
)

// InOrder yields the groups of the spec, each after all that it needs.
func (d *Decisions) InOrder() iter.Seq[*Group] {
	return func(yield func(*Group) bool) {
		order := d.World.Spec.Order
		for n, i := range order {
			if catalog.Due(n, len(order)) {
				d.prefetch(catalog.Ahead(order, n))
			}
			if !yield(&d.Groups[i]) {
				return
			}
		}
	}
}

// inOrderOf is InOrder for a phase that looks only along needs with some flags.
// If there are none, it takes the faster order in memory.
func (d *Decisions) inOrderOf(flags catalog.Flags) iter.Seq[*Group] {
	if d.World.Spec.Flags&flags == 0 {
		return flat.Each(d.Desired())
	}
	return d.InOrder()
}

// prefetch reads ahead groups that are visited out of their order in memory, one
// level of pointers at a time. It only makes large plans faster: see [catalog.Prefetch].
func (d *Decisions) prefetch(batch []int32) {
	var p catalog.Prefetch
	w := d.World
	for _, i := range batch {
		p.Int(len(d.Groups[i].Slots) + int(w.Groups[i].Index) + len(w.Spec.Needs.Of(i)) + int(w.Spec.Resources[i].Mode))
		if d.Groups[i].Exists {
			p.Int(1)
		}
	}
	for _, i := range batch {
		g := &d.Groups[i]
		if len(g.Slots) > 0 {
			p.Int(len(g.Slots[0].Instances) + int(g.Slots[0].Member))
		}
		if len(g.Instances) > 0 {
			p.Int(int(g.Instances[0].Fate) + len(w.Groups[i].Instances[0].Links) + int(w.Groups[i].Instances[0].Barrier))
		}
	}
	for _, i := range batch {
		if instances := w.Groups[i].Instances; len(instances) > 0 && len(instances[0].Links) > 0 {
			p.Int(int(instances[0].Links[0].To))
		}
	}
	p.Done()
}
