package plan

import (
	"cmp"
	"iter"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/value"
	"github.com/reconplan/reconplan/observe"
)

// decide settles what becomes of each instance. It decides from the state of
// the world alone, so that a crash at any point leaves just another snapshot.
func (b *builder) decide() {
	b.round++
	b.heldMore, b.cascades = false, nil
	for in := range each(b.instances) {
		if in.fate, in.outdated, in.trail = stays, noReason, nil; in.is(terminating) {
			in.fate = late
		}
	}
	for g := range b.inOrderOf(catalog.Binding | catalog.Content) {
		if g.blocked, g.stuck, g.contentKept = false, false, false; b.wanted(g) {
			b.decideGroup(g)
		} else {
			b.retireAll(g, ReasonDestroyed)
		}
	}
	for g := range each(b.groups[len(b.spec.Resources):]) {
		if g.stuck = false; b.options.Destroy {
			b.retireAll(g, ReasonDestroyed)
		} else if b.options.Prune {
			b.retireAll(g, ReasonPruned)
		}
	}
}

func (b *builder) decideGroup(g *group) {
	for in := range each(g.instances) {
		if b.isJudged(in) {
			in.outdated = b.outdated(in)
		}
	}
	if b.round == 1 {
		b.seat(g)
	} else {
		b.reseat(g)
	}
	g.exists, g.changes = false, false
	grows, stands := false, false
	for s := range each(g.slots) {
		s.current, s.work = nil, nil
		if s.held == nil {
			b.decideSlot(s)
		}
		if b.round == 1 {
			b.holdBarred(s)
		}
		if s.held != nil {
			b.freeze(s)
		}
		g.exists = g.exists || s.current != nil && g.resource.Mode != desired.Task
		if g.set != nil && g.set.members == nil && s.arrives() && len(s.instances) == 0 {
			grows = true
		} else {
			g.changes, stands = g.changes || s.changesContent(), stands || s.current != nil
		}
	}
	g.changes = g.changes || grows && !stands // one more replica like the others is no change
	for in := range each(g.instances) {
		if in.slot == nil && (!in.isSuperseded() || b.disposal(in) != Abandon) {
			b.retire(in, ReasonScaledDown)
		}
		if g.barrier != nil && in.fate == stays && !in.is(temporary) {
			in.fate, g.exists = serves, true
		}
	}
}

// isSuperseded reports whether an instance may be one that has been replaced.
func (in *instance) isSuperseded() bool {
	return in.outdated != noReason || in.verdict.impact() > diff.Restart
}

// kept reports whether the plan ignores an instance's divergence. A repair
// writes the whole value, and so takes that along.
func (in *instance) kept() bool {
	return in.group.policy == keep && (in.verdict == nil || in.verdict.repair <= diff.Deferred)
}

// impact is the cost of bringing an instance in line, as far as this plan does.
func (in *instance) impact() diff.Impact {
	if in.kept() {
		return diff.None
	}
	return in.verdict.impact()
}

// inPlaceLimit is the dearest change that does not take a new instance.
func (in *instance) inPlaceLimit() diff.Impact {
	if in.is(temporary) || !in.group.changesInPlace() {
		return diff.Deferred
	}
	return diff.Restart
}

// outdated says why an instance cannot stay as the current one, if so.
func (b *builder) outdated(in *instance) ReasonCode {
	g := in.group
	if in.is(blindContent) && (in.slot == nil || in.slot.held == nil) {
		b.followContent(in)
	}
	switch {
	case in.impact() > in.inPlaceLimit():
		return in.verdict.code
	case g.policy == force:
		return ReasonForced
	case g.policy != keep && b.staleBinding(in) != nil:
		return ReasonRebound
	}
	return noReason
}

// staleBinding returns a group to which an instance is not bound as the spec says.
func (b *builder) staleBinding(in *instance) *group {
	for g := range b.staleBindings(in) {
		return g
	}
	return nil
}

func (b *builder) staleBindings(in *instance) iter.Seq[*group] {
	return func(yield func(*group) bool) {
		needs := b.needs(in.group, in.member)
		for t := range each(in.ties) {
			if t.link == desired.Bound && !names(needs, t.group, desired.Bound) && !yield(t.group) {
				return
			}
		}
		for _, n := range needs {
			if desired.Link(n.Link) == desired.Bound && b.isStale(in, n) && !yield(&b.groups[n.To]) {
				return
			}
		}
	}
}

func (b *builder) isStale(in *instance, n need) bool {
	tied, served, doomed := false, false, false
	for _, t := range in.tiesTo(n.To) {
		if t.link == desired.Bound {
			tied = true
			served = served || t.to != nil && t.to.fate == serves
			doomed = doomed || t.to != nil && t.to.doomed()
		}
	}
	return doomed || !served && (tied || b.groups[n.To].exists || !n.Is(optional))
}

// elect returns the instance that is closest to what a slot wants.
func (b *builder) elect(candidates []instance) (best *instance) {
	for in := range each(candidates) {
		if !in.is(terminating) && (best == nil || b.compareCandidates(in, best) < 0) {
			best = in
		}
	}
	return best
}

func (b *builder) compareCandidates(x, y *instance) int {
	return cmp.Or(
		falseFirst(x.outdated != noReason, y.outdated != noReason),
		falseFirst(x.is(temporary), y.is(temporary)),
		falseFirst(x.is(unknown), y.is(unknown)),
		cmp.Compare(max(x.verdict.impact(), diff.Deferred), max(y.verdict.impact(), diff.Deferred)),
		falseFirst(x.Role != observe.Leader, y.Role != observe.Leader),
		falseFirst(x.is(moved), y.is(moved)),
		falseFirst(len(b.holdersOf(x)) == 0, len(b.holdersOf(y)) == 0),
		falseFirst(!x.available(), !y.available()),
		falseFirst(!x.running(), !y.running()),
	)
}

func (b *builder) decideSlot(s *slot) {
	g := s.group
	best := b.elect(s.instances)
	switch {
	case g.barrier != nil:
		return
	case g.resource.Mode == desired.Task:
		b.create(s).run = true
	case best == nil || best.outdated != noReason:
		b.replace(s, best)
	default:
		b.install(s, best)
	}
}

// install makes an instance that exists the current one of its slot.
func (b *builder) install(s *slot, in *instance) {
	s.current, s.work, in.fate, in.outdated = in, nil, serves, noReason
	if in.is(temporary | moved) {
		s.todo().rename = true
	}
	s.decideWrite()
	b.retireOthers(s)
}

// A creation is an instance that the plan makes, and the work of making it.
type creation struct {
	instance
	work work
}

// unborn stands for the observation of what does not exist yet.
var unborn observe.Instance

// create gives a slot a new instance, and returns its work.
func (b *builder) create(s *slot) *work {
	c := b.creations.new()
	c.instance = instance{Instance: &unborn, group: s.group, slot: s, member: s.member, ordinal: s.ordinal, traits: fresh, fate: serves}
	s.current, s.work = &c.instance, &c.work
	return s.work
}

// replace has a slot get a new instance in place of old, which may be nil.
func (b *builder) replace(s *slot, old *instance) {
	w := b.create(s)
	w.create, w.old, w.strategy = true, old, b.strategy(s.group, old)
	b.retireOthers(s)
}

// strategy returns how an instance is replaced, unless something needs it gone first.
func (b *builder) strategy(g *group, old *instance) Strategy {
	k := g.kind
	switch {
	case old == nil || b.disposal(old) != MustDelete:
		return k.Replace
	case old.available() && g.surgesByOrdinal():
		return CreateFirst
	case k.Replace == CreateFirst && old.ID == "":
		return DeleteFirst // the delete could not tell the old one from the new
	case k.Replace == CreateFirst && g.budgeted() && (g.set.surge == 0 || !old.available()):
		return DeleteFirst // there is no room, or no reason to wait for it
	}
	return k.Replace
}

func (s *slot) decideWrite() {
	in, k := s.current, s.group.kind
	rewrite := in.verdict != nil && in.verdict.rewrite
	switch impact := in.impact(); {
	case impact == diff.Restart:
		s.todo().write = Restart
	case impact == diff.Update:
		s.todo().write = Update
	case in.keptDiverged(), !rewrite && (!in.is(staleRecord) || k.Record != Rewritable):
	case !rewrite && k.Stamps && !in.is(unverified):
		s.todo().write, s.work.recordOnly = Stamp, true
	case !rewrite && !k.Stamps && !in.is(recorded|adopted):
	case in.verdict.impact() == diff.None:
		s.todo().write, s.work.recordOnly = Update, !in.is(unknown|unverified)
	case !in.kept() && s.group.changesInPlace():
		s.todo().write = Update // rewriting the record takes a deferred change along
	}
}

// keptDiverged reports whether a record of the desired value could be untrue of in.
func (in *instance) keptDiverged() bool {
	return in.kept() && (in.is(unknown|unverified) || in.verdict != nil && (in.verdict.divergence > diff.Deferred || in.verdict.inconclusive()))
}

// retireOthers dooms the instances of a slot that are not its current one.
func (b *builder) retireOthers(s *slot) {
	for in := range each(s.instances) {
		if in == s.current || in.is(terminating) {
			continue
		}
		in.outdated = cmp.Or(in.outdated, ReasonDuplicate)
		switch disposal := b.disposal(in); {
		case disposal == Abandon, in.pinned != nil:
			in.fate = stays
		case disposal == TryDelete:
			in.fate = triedLate
		default:
			in.fate = late
		}
	}
}

func (b *builder) disposal(in *instance) Disposal {
	g := in.group
	if g.kind.Dispose == nil || in.is(temporary) || in.is(untouchable) {
		return MustDelete
	}
	if in.verdict == nil {
		in.verdict = new(verdict)
	}
	if v := in.verdict; !v.asked {
		record := in.record()
		digest, _ := b.digest(g, in.member, in.ordinal, func() []observe.Link { return boundLinks(in.Instance, &record) })
		var err error
		if v.disposal, err = g.kind.dispose(in.subject(&record, digest)); err != nil {
			b.pin(in, newHold(in.target(), HoldCheckFailed, "Dispose: "+err.Error(), ""))
		}
		if v.asked = true; v.disposal == TryDelete && in.ID == "" {
			v.disposal = MustDelete // a late delete could not tell the old one from the new
		}
	}
	return in.verdict.disposal
}

func (k *kind) dispose(s Subject) (_ Disposal, err error) {
	defer value.Recover(&err)
	return k.Dispose(s), nil
}

// freeze leaves a held slot as it is.
func (b *builder) freeze(s *slot) {
	s.current, s.work = nil, nil
	for in := range each(s.instances) {
		if in.is(terminating) {
			continue
		}
		if in.fate = stays; !in.is(temporary) && (s.current == nil || b.compareCandidates(in, s.current) < 0) {
			s.current = in
		}
	}
	if s.current != nil {
		s.current.fate = serves
	}
}

func (b *builder) retireAll(g *group, why ReasonCode) {
	for in := range each(g.instances) {
		b.retire(in, why)
	}
}

// retire deletes or forgets an instance that is no longer desired.
func (b *builder) retire(in *instance, why ReasonCode) {
	switch in.outdated = why; {
	case in.is(terminating):
	case in.is(untouchable):
		if code := in.pinned.Code; code != HoldForeign && code != HoldInFlight {
			b.list(in.pinned)
		}
	case in.pinned != nil:
	case !in.is(retained):
		in.fate = late
	case in.is(recorded) && !in.is(keepsRecord) && in.Doubt == "" && in.group.kind.Record == Rewritable && !b.options.OwnsAll:
		// Under OwnsAll it would be ours without a record too, and be pruned.
		in.fate = forgotten
	}
}
