package plan

import "github.com/reconplan/reconplan/internal/catalog"

// These functions only make large plans faster: see [catalog.Prefetch].

func prefetchResources(spec *indexedSpec, batch []int32) {
	var p catalog.Prefetch
	for _, i := range batch {
		r := &spec.Resources[i]
		p.Int(len(r.Key.Kind) + len(r.Needs) + len(r.Formerly))
	}
	p.Done()
}

// prefetchRecords reads ahead the records of instances, and what they are compared with.
func (b *builder) prefetchRecords(batch []instance) {
	var p catalog.Prefetch
	for in := range each(batch) {
		p.Text(in.Record)
		if g := in.group; g.resource != nil {
			p.Text(string(b.digests.resources[g.index]))
			for _, n := range b.spec.Needs.Of(g.index) {
				p.Text(b.spec.Resources[n.To].Key.Name)
				p.Int(int(b.groups[n.To].index) + len(b.groups[n.To].key.Name))
			}
		}
	}
	p.Done()
}

// prefetchGroups reads ahead groups that are visited out of their order in memory.
func (b *builder) prefetchGroups(batch []int32) {
	var p catalog.Prefetch
	for _, i := range batch {
		p.Int(len(b.groups[i].instances) + int(b.groups[i].index) + len(b.spec.Needs.Of(i)) + int(b.spec.Resources[i].Mode))
	}
	for _, i := range batch {
		g := &b.groups[i]
		if len(g.slots) > 0 {
			p.Int(len(g.slots[0].instances) + int(g.slots[0].outcome))
		}
		if len(g.instances) > 0 {
			p.Int(len(g.instances[0].ties) + int(g.instances[0].fate))
		}
	}
	for _, i := range batch {
		if g := &b.groups[i]; len(g.instances) > 0 && len(g.instances[0].ties) > 0 {
			p.Int(int(g.instances[0].ties[0].link))
		}
	}
	p.Done()
}
