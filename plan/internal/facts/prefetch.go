package facts

import (
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
)

// These functions only make large plans faster: see [catalog.Prefetch].

func prefetchResources(spec *Spec, batch []int32) {
	var p catalog.Prefetch
	for _, i := range batch {
		r := &spec.Resources[i]
		p.Int(len(r.Key.Kind) + len(r.Needs) + len(r.Formerly))
	}
	p.Done()
}

// prefetchRecords reads ahead the records of instances, and what they are compared with.
func (w *World) prefetchRecords(batch []Instance) {
	var p catalog.Prefetch
	for in := range flat.Each(batch) {
		p.Text(in.Seen.Record)
		if g := in.Group; g.Resource != nil {
			p.Text(string(w.digests.resources[g.Index]))
			for _, n := range w.Spec.Needs.Of(g.Index) {
				p.Text(w.Spec.Resources[n.To].Key.Name)
				p.Int(len(w.Groups[n.To].Key.Name))
			}
		}
	}
	p.Done()
}

// prefetchLinks reads ahead what it takes to find the keys that undesired instances are linked to.
func (w *World) prefetchLinks(batch []Instance, records []observe.Record) {
	ahead := make([]*catalog.Key, 0, 4*catalog.Batch)
	for i := range batch {
		if batch[i].Group.Resource == nil {
			for link := range flat.Each(records[i].Links) {
				ahead = append(ahead, (*catalog.Key)(&link.On))
			}
		}
	}
	if len(ahead) > 0 {
		w.undesired.Prefetch(ahead)
	}
}
