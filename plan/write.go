package plan

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// fillWrite gives operation i its record, and what that is made from.
func (p *Plan) fillWrite(op *Operation, i int32, l *learned) (err error) {
	in, world := p.graph.Step(i).On, p.decisions.World
	g, k := in.Group, in.Group.Kind
	var before observe.Record
	if !in.New {
		before = in.ReadRecord()
	}

	// Until its value is written, an instance keeps its record but for attachments.
	if op.Action == Detach || in.KeepsItsValue() {
		before.Links = p.linksAfter(i, before.Links, false, l)
		op.Links, op.Claims, op.Digest = before.Links, before.Claims, before.Digest
		if in.Record.Found && k.Rewritable() {
			op.Record = before.String()
		}
		return nil
	}

	op.Links = p.linksAfter(i, before.Links, true, l)
	replica := l.replica(p.decisions, in)
	op.Digest, err = world.Digest(replica, nil, op.Links)
	record := world.WantedRecord(g.Group, in.Member, op.Ordinal, op.Digest)
	record.Links, op.Claims = op.Links, record.Claims
	record.Content, record.Unfollowed = world.RecordedContents(replica, before.Content), world.Unfollowed(g.Group, g.ChangesContent)
	if w := in.Slot.Work; g.ChecksOnly() && in.Record.Found && (!w.Writes() || w.Write == decide.Stamp) {
		record.Digest, record.RulesID = before.Digest, before.RulesID // nothing has shown them out of date
	}
	if k.Rewritable() || k.HasRecords() && op.Action == Create {
		op.Record = record.String()
	}
	if err == nil {
		op.KeepPaths, err = keptPaths(op, in)
	}
	return err
}

func keptPaths(op *Operation, in *decide.Instance) ([]diff.Path, error) {
	if op.Action != Update && op.Action != Restart || in.Group.Kind.Rules == nil {
		return nil, nil
	}
	return in.Group.Kind.Rules.CreateOnlyPaths(op.Value, in.Seen.Value)
}

// linksAfter returns what an instance is linked to once operation i is done, by
// key. written says whether it then has the desired value.
func (p *Plan) linksAfter(i int32, recorded []observe.Link, written bool, l *learned) (links []observe.Link) {
	d, s := p.decisions, p.graph.Step(i)
	in := s.On
	linkTo := func(peer *decide.Instance, sort desired.Link) {
		t := l.target(peer)
		links = append(links, observe.Link{On: t.Key, Link: sort, ID: t.InstanceID, Ordinal: t.Ordinal})
	}
	for _, link := range recorded {
		if link.Link == desired.Uses && !written || link.Link != desired.Uses && d.World.OnlyRecordKnows(in.Instance, link) {
			if heir, renamed := d.World.Spec.Formerly[link.On]; renamed && written {
				link.On = *d.Groups[heir].Key
			}
			links = append(links, link)
		}
	}
	for link := range flat.Each(in.Links) {
		if peer := d.Peer(link); peer != nil && !peer.Presumed && !p.graph.IsDetachedBy(link, i) {
			linkTo(peer, link.Sort)
		}
	}
	needs := d.Needs(in)
	links = slices.Grow(links, len(needs))
	for _, n := range needs {
		to, sort := &d.Groups[n.To], facts.LinkOf(n)
		// The attaches of an instance run in the order of its needs.
		attached := sort == desired.Attached && s.Action == schedule.Attach && to.Index <= s.Other.Index && !d.StaysLinked(in, n)
		switch {
		case sort == desired.Uses && written && n.Is(catalog.Takes) && to.Exists:
			linkTo(d.Provider(to), sort)
		case sort == desired.Uses && written:
			links = append(links, observe.Link{On: *to.Key})
		case sort != desired.Uses && to.Exists && (in.New || attached):
			linkTo(d.Provider(to), sort)
		}
	}
	if !in.New {
		slices.SortStableFunc(links, func(x, y observe.Link) int { return cmp.Or(x.On.Compare(y.On), cmp.Compare(x.Link, y.Link)) })
	}
	return links
}
