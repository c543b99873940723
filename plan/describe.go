package plan

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
)

// A plan keeps its steps small, and describes one as an Operation only when
// asked: by then a walk knows the ids that its record must name.

// learned is what a walk has been told about instances. It may be nil.
type learned map[*instance]Done

func (in *instance) target() Target {
	return Target{Key: *in.group.key, Ordinal: in.ordinal, InstanceID: in.ID}
}

func (s *slot) target() Target {
	t := Target{Key: *s.group.key, Ordinal: s.ordinal}
	if in := s.incumbent(); in != nil {
		t.InstanceID = in.ID
	}
	return t
}

func (l learned) target(in *instance) Target {
	t := in.target()
	if done, ok := l[in]; ok {
		t.InstanceID = done.ID
	}
	return t
}

func (l learned) link(to *instance, link desired.Link) observe.Link {
	t := l.target(to)
	return observe.Link{On: t.Key, Link: link, ID: t.InstanceID, Ordinal: t.Ordinal}
}

// outline returns operation i without its Write, which is costly.
func (p *Plan) outline(i int32, l learned) Operation {
	b, s := p.builder, p.step(i)
	op := Operation{ID: int(i) + 1, Action: s.action, Reason: b.reason(s), Until: s.until}
	if before := p.after.Of(i); len(before) > 0 {
		op.After = make([]int, len(before))
		for j, n := range before {
			op.After[j] = int(n) + 1
		}
	}
	in := s.on
	if in == nil {
		return op
	}
	if op.Target, op.Temporary = l.target(in), s.temporary; s.first {
		op.Version = in.Version
	} else {
		op.Version = l[in].Version
	}
	if in.is(moved) && s.action != Rename && (in.trail.rename == 0 || in.trail.rename > p.nodes[i]) {
		op.Key = in.Key
	}
	if peer := s.peer; peer != nil {
		if op.Peer = l.target(peer); peer.is(moved) && (peer.trail == nil || peer.trail.rename == 0) {
			op.Peer.Key = peer.Key
		}
	}
	if g := in.group; g.resource != nil {
		op.Value, op.Data = g.value(in.member), g.data(in.member)
		op.Disrupts = g.set != nil && in.available() && in.trail.entry() == p.nodes[i]
	}
	if !in.is(fresh | phantom) {
		op.Observed = in.Instance
	} else if s.action == Create && in.slot.work.old != nil {
		op.Observed = in.slot.work.old.Instance
	}

	switch s.action {
	case Create:
		// While an old instance is there, that may be what exists.
		if !s.temporary && !slices.ContainsFunc(in.slot.instances, func(old instance) bool { return old.fate != early }) {
			op.Tolerates = ErrExists
		}
	case Attach:
		op.Tolerates = ErrExists
	case Await:
		if s.until == UntilGone {
			op.Tolerates = ErrNotFound
		}
	case Delete, Stop, Detach, Forget:
		op.Tolerates, op.BestEffort = ErrNotFound, s.action != Detach && in.isBestEffort()
	}
	return op
}

// isBestEffort reports whether nothing depends on an instance's deletion succeeding.
func (in *instance) isBestEffort() bool {
	return in.fate == triedLate && !in.trail.paused &&
		!slices.ContainsFunc(in.ties, func(t tie) bool { return t.to != nil && t.to.deleted() && !t.undone })
}

// describe returns operation i in full. It fails if a kind's digest does.
func (p *Plan) describe(i int32, l learned) (Operation, error) {
	op := p.outline(i, l)
	var err error
	switch op.Action {
	case Create, Update, Restart, Stamp, Attach, Detach:
		err = p.builder.fillWrite(&op, p.nodes[i], l)
	case Rename:
		in := p.step(i).on
		op.Claims = in.group.claims(in.member, in.ordinal)
	}
	return op, err
}

func (b *builder) fillWrite(op *Operation, id stepID, l learned) (err error) {
	in := b.steps[id].on
	g, k := in.group, in.group.kind
	before := in.record()
	record := before

	// Until its value is written, an instance keeps its record but for attachments.
	if op.Action == Detach || in.keptDiverged() {
		record.Links = b.linksAfter(in, id, before.Links, false, l)
		op.Links, op.Claims, op.Digest = record.Links, record.Claims, record.Digest
		if in.is(recorded) && k.Record == Rewritable {
			op.Record = record.String()
		}
		return nil
	}

	op.Links, op.Claims = b.linksAfter(in, id, before.Links, true, l), g.claims(in.member, in.ordinal)
	op.Digest, err = b.digest(g, in.member, in.ordinal, func() []observe.Link {
		return boundLinks(&observe.Instance{}, &observe.Record{Links: op.Links})
	})
	record = observe.Record{
		Owner: b.options.Owner, Digest: op.Digest, RulesID: k.recordedID,
		Protect: g.resource.Protect, Retain: g.resource.Retain,
		Claims: op.Claims, Links: op.Links, Content: b.contentRecord(in.slot, before.Content),
		Unfollowed: b.unfollowedRecord(g),
	}
	w := in.slot.work
	if g.checksOnly() && in.is(recorded) && (w.write == noAction || w.write == Stamp) {
		record.Digest, record.RulesID = before.Digest, before.RulesID // nothing has shown them out of date
	}
	if k.Record == Rewritable || k.Record == WriteOnce && op.Action == Create {
		op.Record = record.String()
	}
	if err == nil {
		op.KeepPaths, err = keptPaths(op, in)
	}
	return err
}

func keptPaths(op *Operation, in *instance) ([]diff.Path, error) {
	if op.Action != Update && op.Action != Restart || in.group.kind.rules == nil {
		return nil, nil
	}
	return in.group.kind.rules.CreateOnlyPaths(op.Value, in.Value)
}

// linksAfter returns what an instance holds once step id is done, by key.
func (b *builder) linksAfter(in *instance, id stepID, recorded []observe.Link, written bool, l learned) (links []observe.Link) {
	for _, link := range recorded {
		if link.Link == desired.Uses && !written || link.Link != desired.Uses && b.onlyRecordKnows(in, link) {
			if heir, moved := b.spec.Formerly[link.On]; moved && written {
				link.On = *b.groups[heir].key
			}
			links = append(links, link)
		}
	}
	for t := range each(in.ties) {
		if t.link != desired.Uses && t.to != nil && !t.to.is(phantom) && (!t.undone || b.detaches[t] > id) {
			links = append(links, l.link(t.to, t.link))
		}
	}
	needs, s := b.needs(in.group, in.member), &b.steps[id]
	links = slices.Grow(links, len(needs))
	for _, n := range needs {
		to, link := &b.groups[n.To], desired.Link(n.Link)
		// The attaches of an instance run in the order of its needs.
		attached := link == desired.Attached && s.action == Attach && to.index <= s.cause.index && in.partner(n) == nil
		switch {
		case link == desired.Uses && written:
			links = append(links, observe.Link{On: *to.key})
		case link != desired.Uses && to.exists && (in.is(fresh) || attached):
			links = append(links, l.link(b.provider(to), link))
		}
	}
	if !in.is(fresh) {
		slices.SortStableFunc(links, func(x, y observe.Link) int { return cmp.Or(x.On.Compare(y.On), cmp.Compare(x.Link, y.Link)) })
	}
	return links
}

// onlyRecordKnows reports whether a recorded link still stands, though it leads
// to no instance that is seen.
func (b *builder) onlyRecordKnows(in *instance, link observe.Link) bool {
	return slices.ContainsFunc(in.tiesTo(b.groupOf(&link.On).index), func(t tie) bool {
		return t.link == link.Link && (t.to == nil && (t.link == desired.Bound || b.unobserved.Cover(link.On)) || t.to != nil && t.to.is(phantom))
	})
}
