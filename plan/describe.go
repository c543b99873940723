package plan

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/observe"
)

// A plan keeps its steps small, and describes one as an Operation only when
// asked: by then a walk knows the ids that its record must name.

// learned is what a walk has been told about instances. It may be nil.
type learned map[*instance]Done

func (in *instance) target() Target {
	return Target{Key: *in.group.key, Ordinal: in.Ordinal, Instance: in.ID}
}

func (s *slot) target() Target {
	t := Target{Key: *s.group.key, Ordinal: s.ordinal}
	if in := s.incumbent(); in != nil {
		t.Instance = in.ID
	}
	return t
}

func (l learned) target(in *instance) Target {
	t := in.target()
	if done, ok := l[in]; ok {
		t.Instance = done.ID
	}
	return t
}

func (l learned) link(to *instance, link desired.Link) observe.Link {
	t := l.target(to)
	return observe.Link{On: t.Key, Link: link, ID: t.Instance, Ordinal: t.Ordinal}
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
	if s.peer != nil {
		op.Peer = l.target(s.peer)
	}
	if g := in.group; g.resource != nil {
		op.Value, op.Data = g.value(in.member), g.data(in.member)
	}
	if !in.is(fresh | phantom) {
		op.Observed = in.Instance
	} else if in.is(fresh) && in.slot.work.old != nil {
		op.Observed = in.slot.work.old.Instance
	}

	switch s.action {
	case Create, Attach:
		op.Tolerates = ErrExists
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
		op.Claims = in.group.claims(in.member, in.Ordinal)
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
		record.Links = b.relinked(before.Links, in, id, l)
		op.Links, op.Claims, op.Digest = record.Links, record.Claims, record.Digest
		if in.is(recorded) && k.Record == Rewritable {
			op.Record = record.String()
		}
		return nil
	}

	op.Links, op.Claims = b.linksAfter(in, id, l), g.claims(in.member, in.Ordinal)
	op.Digest, err = b.digest(g, in.member, in.Ordinal, func() []observe.Link {
		return boundLinks(&observe.Instance{}, &observe.Record{Links: op.Links})
	})
	record = observe.Record{
		Owner: b.options.Owner, Digest: op.Digest, Rules: k.recordedID,
		Protect: g.resource.Protect, Retain: g.resource.Retain,
		Claims: op.Claims, Links: op.Links, Content: b.contentRecord(in.slot, before.Content),
	}
	if record.Content != nil {
		op.Content, _ = hash.Of(record.Content) // keys and strings can always be read
	}
	w := in.slot.work
	if g.checksOnly() && in.is(recorded) && (w.write == noAction || w.write == Stamp) {
		record.Digest, record.Rules = before.Digest, before.Rules // nothing has shown them out of date
	}
	if k.Record == Rewritable || k.Record == WriteOnce && op.Action == Create {
		op.Record = record.String()
	}
	if err == nil && (op.Action == Update || op.Action == Restart) && k.rules != nil {
		op.Keep, err = k.rules.CreateOnlyPaths(op.Value, in.Value)
	}
	return err
}

// linksAfter returns what a current instance holds once step id is done.
func (b *builder) linksAfter(in *instance, id stepID, l learned) []observe.Link {
	needs := b.needs(in.group, in.member)
	if len(needs) == 0 {
		return nil
	}
	links := make([]observe.Link, 0, len(needs))
	for _, n := range needs {
		to, link := &b.groups[n.To], desired.Link(n.Link)
		if link == desired.Uses {
			links = append(links, observe.Link{On: *to.key})
			continue
		}
		partner := in.partner(n)
		if partner == nil && to.exists && (in.is(fresh) || link == desired.Attached && b.attachedBy(id, to)) {
			partner = b.provider(to)
		}
		if partner != nil {
			links = append(links, l.link(partner, link))
		}
	}
	return links
}

// attachedBy reports whether step id, or an attach before it, attaches to g.
// The attaches of an instance run in the order of their groups.
func (b *builder) attachedBy(id stepID, g *group) bool {
	s := &b.steps[id]
	return s.action == Attach && g.index <= s.cause.index
}

// relinked returns recorded links with the attachments that there are once
// step id is done.
func (b *builder) relinked(recorded []observe.Link, in *instance, id stepID, l learned) []observe.Link {
	links := slices.DeleteFunc(slices.Clone(recorded), func(link observe.Link) bool { return link.Link == desired.Attached })
	for t := range each(in.ties) {
		if t.link == desired.Attached && t.to != nil && (!t.undone || b.detaches[t] > id) {
			links = append(links, l.link(t.to, desired.Attached))
		}
	}
	if b.steps[id].action == Attach {
		for _, to := range in.slot.work.attach {
			if b.attachedBy(id, to) {
				links = append(links, l.link(b.provider(to), desired.Attached))
			}
		}
	}
	slices.SortStableFunc(links, func(x, y observe.Link) int { return cmp.Or(x.On.Compare(y.On), cmp.Compare(x.Link, y.Link)) })
	return links
}
