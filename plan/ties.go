package plan

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// appendTies finds what an instance holds: from observation, else from its
// record, else from the spec. dst is empty.
func (b *builder) appendTies(dst []tie, in *instance, record *observe.Record) []tie {
	g, needs := in.group, b.needs(in.group, in.member)
	for link := range each(in.Links) {
		dst = b.appendTie(dst, in, b.groupOf(&link.On), link, true)
	}
	dst = sortTies(dst)
	in.ties = dst // those that are observed, for now

	// Which source speaks for each sort of link, where observation does not.
	const none, fromRecord, fromSpec = 0, 1, 2
	source := [...]uint8{desired.Uses: fromSpec, desired.Attached: fromSpec, desired.Bound: fromSpec}
	switch {
	case in.is(recorded) && (g.kind.Record == Rewritable || g.resource == nil):
		source = [...]uint8{fromRecord, fromRecord, fromRecord}
	case in.is(recorded):
		source[desired.Bound] = fromRecord
	case in.Links != nil:
		source[desired.Bound] = none
	}
	if in.Links != nil {
		source[desired.Attached] = none
	}
	if in.isForeign() && g.barrier == nil && source[desired.Uses] == fromSpec {
		source[desired.Uses] = none // the spec says nothing of what a stranger uses
	}

	next := 0 // records list links in the order of the needs
	for link := range each(record.Links) {
		var to *group
		if next < len(needs) && *b.groups[needs[next].To].key == link.On {
			to, next = &b.groups[needs[next].To], next+1
		} else {
			to = b.groupOf(&link.On)
		}
		if source[link.Link] == fromRecord && (len(in.ties) == 0 || !hasLink(in.tiesTo(to.index), link.Link)) {
			dst = b.appendTie(dst, in, to, link, false)
		}
	}
	for _, n := range needs {
		if to := &b.groups[n.To]; source[n.Link] == fromSpec && (len(to.instances) > 0 || !n.Is(optional)) {
			dst = b.appendTie(dst, in, to, &observe.Link{Link: desired.Link(n.Link)}, false)
		}
	}
	if in.is(phantom) && g.resource != nil { // an optional need may have left the spec, and still be held
		for _, n := range g.resource.Needs {
			if to := b.groupOf(&n.On); to.resource == nil && len(to.instances) > 0 {
				dst = b.appendTie(dst, in, to, &observe.Link{Link: n.Link}, false)
			}
		}
	}
	upcoming, _ := b.upcoming(in)
	for link := range each(upcoming) {
		if link.Link <= desired.Bound {
			dst = b.appendTie(dst, in, b.groupOf(&link.On), link, true)
		}
	}
	return sortTies(dst)
}

func hasLink(ties []tie, link desired.Link) bool {
	return slices.ContainsFunc(ties, func(t tie) bool { return t.link == link })
}

func sortTies(ties []tie) []tie {
	ordered := true
	for i := 1; i < len(ties) && ordered; i++ {
		ordered = ties[i-1].group.index < ties[i].group.index
	}
	if ordered {
		return ties
	}
	order := func(x, y tie) int {
		return cmp.Or(cmp.Compare(x.group.index, y.group.index), cmp.Compare(x.link, y.link), cmp.Compare(x.toIndex, y.toIndex))
	}
	slices.SortStableFunc(ties, order)
	return slices.CompactFunc(ties, func(x, y tie) bool { return order(x, y) == 0 })
}

// appendTie resolves a link to group g. Without an id, it may mean any instance
// of the replica that it names, so it ties them all.
func (b *builder) appendTie(dst []tie, in *instance, g *group, link *observe.Link, observed bool) []tie {
	t := tie{from: in, group: g, toIndex: -1, link: link.Link, observed: observed}
	if link.Link == desired.Uses {
		if g == in.group || g == &b.nowhere {
			return dst
		}
		return append(dst, t)
	}
	if t.to = b.withID(g, link); t.to == in {
		return dst
	} else if t.to != nil {
		t.group, t.toIndex = t.to.group, t.to.index
		return append(dst, t)
	}
	start, candidates := len(dst), g.instances
	if link.Ordinal > 0 {
		first, _ := slices.BinarySearchFunc(candidates, link.Ordinal, func(c instance, n int) int { return cmp.Compare(c.ordinal, n) })
		candidates = candidates[first:]
	}
	for c := range each(candidates) {
		if c.ordinal != cmp.Or(link.Ordinal, candidates[0].ordinal) {
			break
		}
		if c != in && (!c.is(temporary) || in.is(phantom)) && (link.ID == "" || c.ID == "") {
			t.to, t.toIndex = c, c.index
			dst = append(dst, t)
		}
	}
	if len(dst) > start {
		return dst
	}
	if g.barrier != nil && g.barrier.Code == HoldNotObserved && g != in.group {
		if i := slices.IndexFunc(g.instances, func(c instance) bool { return c.is(phantom) }); i >= 0 {
			t.to, t.toIndex = &g.instances[i], g.instances[i].index // it stands for any replica
		}
	}
	return append(dst, t)
}

type kindAndID struct{ kind, id string }

// withID returns the instance with a link's id, which may have another key by now.
func (b *builder) withID(g *group, link *observe.Link) *instance {
	if link.ID == "" {
		return nil
	}
	for c := range each(g.instances[:min(len(g.instances), 4)]) {
		if c.ID == link.ID {
			return c
		}
	}
	if b.byID == nil {
		b.byID = make(map[kindAndID]*instance, len(b.instances))
		for c := range each(b.instances) {
			b.byID[kindAndID{c.Key.Kind, c.ID}] = c
		}
	}
	return cmp.Or(b.byID[kindAndID{link.On.Kind, link.ID}], b.byID[kindAndID{g.key.Kind, link.ID}])
}

// boundLinks returns one binding for each key: from observation, or else from
// the record, in which the same instance may have a former key.
func boundLinks(in *observe.Instance, record *observe.Record) (bound []observe.Link) {
	observed := map[string]bool{}
	for _, links := range [...][]observe.Link{in.Links, record.Links} {
		start := len(bound)
		for _, link := range links {
			if link.Link == desired.Bound && !observed[link.ID] {
				link.Ordinal = 0 // not every source has it
				bound = append(bound, link)
			}
		}
		slices.SortFunc(bound[start:], func(x, y observe.Link) int { return cmp.Compare(x.ID, y.ID) })
		for _, link := range bound {
			observed[link.ID] = link.ID != ""
		}
	}
	slices.SortStableFunc(bound, func(x, y observe.Link) int { return x.On.Compare(y.On) })
	return slices.CompactFunc(bound, func(x, y observe.Link) bool { return x.On == y.On })
}
