package plan

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
)

// order adds the edges between the steps of different instances, a rule to a
// function; docs/ordering.md numbers and explains them. It reports false if
// some work cannot be ordered and has been held.
//
// Required edges cannot form a cycle: stops and detaches, then early deletes,
// then puts in the order of the spec, then late deletes satisfies them all.
func (b *builder) order() bool {
	if len(b.steps) == 0 {
		return true
	}
	b.needsFirst()
	b.holdersFirst()
	b.replacements()
	b.contentsFollowed()
	b.claimsFirst()
	b.restarts()
	b.prunesLast()
	b.wavesInTurn()
	for g := range each(b.groups) {
		if g.set != nil {
			b.rollOut(g)
		}
	}
	return !b.heldMore && b.breakCycles()
}

// needsFirst is rule 1: what B needs is put in place, and ready if B says so,
// before B is. That holds through resources with nothing to do, too.
func (b *builder) needsFirst() {
	b.marks = make([]marks, len(b.spec.Resources))
	var parts []stepID
	for g := range b.inOrder() {
		parts = parts[:0]
		var (
			shared marks // like replicas wait for their needs together
			passed bool
		)
		for s := range each(g.slots) {
			switch w := s.work; {
			case w == nil || w.first == 0:
				for _, n := range b.needs(g, s.member) {
					if passed && s.member == noMember {
						break
					}
					parts = append(parts, b.marks[n.To].settled)
				}
				passed = true
				continue
			case len(g.slots) == 1 || s.member != noMember:
				b.meetNeeds(s, marks{settled: w.first, ready: w.firstToNeedReadiness(), shrunk: w.first})
			default:
				if shared.settled == 0 {
					shared = marks{settled: b.gate(), ready: b.gate(), shrunk: b.gate()}
					b.meetNeeds(s, shared)
				}
				b.before(shared.settled, w.first, required)
				b.before(shared.ready, w.firstToNeedReadiness(), required)
				b.before(shared.shrunk, w.first, preferLast)
			}
			parts = append(parts, s.work.last)
		}
		b.marks[g.index].settled = b.join(parts)
		if g.set != nil && b.wanted(g) && len(b.dependentsOf(g)) > 0 {
			b.marks[g.index].shrunk = b.surplusGone(g)
		}
	}
}

// marks are the steps after which a group has all its puts, is ready, and has
// lost its surplus.
type marks struct {
	settled, ready, shrunk stepID
	awaited                bool // ready is known
}

// meetNeeds has each of three steps follow that mark of all that a slot needs.
func (b *builder) meetNeeds(s *slot, then marks) {
	for _, n := range b.needs(s.group, s.member) {
		m := &b.marks[n.To]
		b.before(m.settled, then.settled, required)
		b.before(m.shrunk, then.shrunk, preferLast)
		if n.Is(catalog.Ready) && then.ready != 0 {
			if !m.awaited {
				m.ready, m.awaited = b.allReady(&b.groups[n.To], s.group), true
			}
			b.before(m.ready, then.ready, required)
		}
	}
}

// firstToNeedReadiness returns the first put, unless all it does is rewrite a record.
func (w *work) firstToNeedReadiness() stepID {
	if w.recordOnly && w.first == w.last {
		return 0
	}
	return w.first
}

func (b *builder) allReady(g, neededBy *group) stepID {
	if b.options.NoStart && g.kind.Startable {
		return 0
	}
	parts := make([]stepID, 0, len(g.slots))
	for s := range each(g.slots) {
		// Starting what exists is never held, so it does not wait for what is held down.
		if s.held == nil || s.held.quiet || s.current != nil && s.current.running() || s.willServe() {
			parts = append(parts, b.ready(s, ReasonNeeded, neededBy))
		}
	}
	return b.join(parts)
}

func (b *builder) surplusGone(g *group) stepID {
	var parts []stepID
	for in := range each(g.instances) {
		if in.slot == nil && in.deleted() {
			parts = append(parts, b.gone(in))
		}
	}
	return b.join(parts)
}

// holdersFirst is rule 2: whatever holds an instance is gone, or lets
// go, before that is deleted.
func (b *builder) holdersFirst() {
	const unknown = -1
	released := slices.Repeat([]stepID{unknown}, len(b.groups)) // after which nothing uses a group
	for in := range each(b.instances) {
		for t := range each(in.ties) {
			switch {
			case t.link == desired.Uses:
				if b.lettingGo(t) {
					if released[t.group.index] == unknown {
						released[t.group.index] = b.beforeDeletes(t.group)
					}
					if join := released[t.group.index]; join != 0 {
						b.before(b.release(in), join, preferHolders)
					}
				}
			case t.to == nil || !t.to.doomed():
			case t.to.is(terminating): // it may be waiting for its holders
				if t.undone {
					b.before(b.detaches[t], b.gone(t.to), required)
				} else if in.deleted() {
					b.before(b.gone(in), b.gone(t.to), preferHolders)
				}
			case t.undone:
				b.before(b.detaches[t], b.trail(t.to).remove, required)
				b.beforeStop(b.detaches[t], t.to)
			default:
				b.before(b.gone(in), b.trail(t.to).remove, required)
				b.beforeStop(b.gone(in), t.to)
			}
		}
	}
}

// lettingGo reports whether the plan ends a uses tie.
func (b *builder) lettingGo(t *tie) bool {
	in := t.from
	if in.doomed() {
		return in.fate != triedLate
	}
	s := in.slot
	return s != nil && s.current == in && s.work != nil && s.work.written != 0 &&
		!names(b.needs(in.group, in.member), t.group, desired.Uses)
}

func (b *builder) release(in *instance) stepID {
	if in.doomed() {
		return b.gone(in)
	}
	return in.slot.work.written
}

// beforeDeletes returns a join that comes before every deletion in g, if there is one.
func (b *builder) beforeDeletes(g *group) (join stepID) {
	for in := range each(g.instances) {
		if in.deleted() {
			if join == 0 {
				join = b.gate()
			}
			b.before(join, b.trail(in).remove, required)
			b.beforeStop(join, in)
		}
	}
	return join
}

// beforeStop keeps a doomed instance running for its holders, where it can.
func (b *builder) beforeStop(id stepID, in *instance) {
	if t := b.trail(in); !t.paused {
		b.before(id, t.stop, preferRunning)
	}
}

// replacements is rule 3: an early instance is gone before its successor takes
// its place, and a late one stays until its successor is there.
func (b *builder) replacements() {
	for s := range each(b.slots) {
		w := s.work
		if w == nil || w.first == 0 {
			continue
		}
		for in := range each(s.instances) {
			switch swap := b.steps[w.first].temporary; {
			case !in.doomed():
			case in.fate == early && (!swap || in.is(temporary)):
				if w.create || w.rename {
					b.before(b.gone(in), w.first, required)
				}
			case in.fate == early:
				b.before(b.gone(in), w.take, required)
				b.before(w.first, b.trail(in).stop, preferSwap)
				b.before(w.first, b.trail(in).remove, preferSwap)
			case !in.is(terminating):
				b.before(w.last, b.exit(in), required)
			}
		}
	}
}

// contentsFollowed keeps a late instance until what tracks its content has
// moved on to its successor.
func (b *builder) contentsFollowed() {
	if b.spec.Flags&catalog.Content == 0 {
		return
	}
	followed := map[*group]stepID{}
	for in := range each(b.instances) {
		if !in.outlastsTrackers() {
			continue
		}
		if _, known := followed[in.group]; !known {
			var parts []stepID
			for _, d := range b.dependentsOf(in.group) {
				if d.need.Is(catalog.Content) && d.slot.work != nil {
					parts = append(parts, d.slot.work.last)
				}
			}
			followed[in.group] = b.join(parts)
		}
		b.before(followed[in.group], b.exit(in), preferLast)
	}
}

// exit returns the first step of deleting an instance.
func (b *builder) exit(in *instance) stepID {
	t := b.trail(in)
	if t.paused {
		return t.remove
	}
	return cmp.Or(t.stop, t.remove)
}

// claimsFirst has whoever gives up a claim go before whoever takes it.
func (b *builder) claimsFirst() {
	for s := range each(b.slots) {
		if s.work == nil {
			continue
		}
		for _, holder := range s.work.claims {
			if holder.doomed() {
				b.before(b.gone(holder), s.work.take, required)
			} else {
				b.before(holder.slot.work.written, s.work.take, claimed)
			}
		}
	}
}

// restarts is rule 5: what has a restart link to A stops before A is replaced.
// It starts again by rule 1.
func (b *builder) restarts() {
	if b.spec.Flags&catalog.Restart == 0 {
		return
	}
	stopped := map[*group]stepID{}
	for in := range each(b.instances) {
		if in.trail == nil || !in.trail.paused {
			continue
		}
		for _, n := range b.needs(in.group, in.member) {
			if to := &b.groups[n.To]; n.Is(catalog.Restart) && to.replacing {
				if stopped[to] == 0 {
					stopped[to] = b.beforeReplacement(to)
				}
				b.before(in.trail.stop, stopped[to], required)
			}
		}
	}
}

// beforeReplacement returns a join that comes before g's early deletes, and
// before its new instances take their names.
func (b *builder) beforeReplacement(g *group) stepID {
	join := b.gate()
	for s := range each(g.slots) {
		if !s.arrives() {
			continue
		}
		b.before(join, s.work.take, required)
		for in := range each(s.instances) {
			if in.fate == early && in.deleted() && !in.is(temporary) {
				b.before(join, b.trail(in).remove, required)
				b.before(join, b.trail(in).stop, preferRunning)
			}
		}
	}
	return join
}

// prunesLast has prunes follow all puts, unless a put needs them gone.
func (b *builder) prunesLast() {
	if b.options.PruneEagerly {
		return
	}
	var (
		puts  stepID
		found bool
	)
	for g := range each(b.groups[len(b.spec.Resources):]) {
		for in := range each(g.instances) {
			if in.is(terminating) || in.fate != late && in.fate != forgotten {
				continue
			}
			if !found {
				puts, found = b.allPuts(), true
			}
			b.before(puts, b.exit(in), preferLast)
		}
	}
}

func (b *builder) allPuts() stepID {
	var parts []stepID
	for s := range each(b.slots) {
		if s.work != nil && !s.work.run {
			parts = append(parts, s.work.last)
		}
	}
	return b.join(parts)
}
