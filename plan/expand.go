package plan

import "github.com/reconplan/reconplan/desired"

// A step is an operation while the plan is built.
type step struct {
	on        *instance // nil for a join
	peer      *instance // what is attached, detached or handed over to
	cause     *group
	action    Action
	until     Condition
	why       ReasonCode
	temporary bool
	first     bool // no step on its instance comes before it
	optional  bool // it is dropped unless something comes after it
}

// A stepID is an index into the steps. 0 is no step.
type stepID = int32

// A trail is the steps on one instance, which always run one after another.
type trail struct {
	last stepID
	down stepID // the first that takes it out of service

	handOver, rename, stop, remove, gone, ready stepID
	paused                                      bool // its stop is for another's replacement
}

// expand turns the decisions into steps, and orders those on each instance.
func (b *builder) expand() {
	busy := 0
	for s := range each(b.slots) {
		if s.work != nil {
			busy++
		}
	}
	for in := range each(b.instances) {
		if in.doomed() {
			busy++
		}
	}
	b.dag = dag{steps: make([]step, 0, busy+busy/2), edges: make([]edge, 0, 2*busy)}
	for g := range b.inOrder() {
		b.expandGroup(g)
	}
	for g := range each(b.groups[len(b.spec.Resources):]) {
		b.expandGroup(g)
	}
}

func (b *builder) expandGroup(g *group) {
	if set := g.set; set != nil && set.successor != nil {
		b.trail(set.leader).handOver = b.add(step{on: set.leader, action: HandOver, peer: set.successor.current, why: ReasonLeaderLast})
	}
	for in := range each(g.instances) {
		if in.slot == nil {
			b.expandExit(in)
		}
	}
	for s := range each(g.slots) {
		if s.work != nil && s.work.create && s.work.strategy == Swap && s.swaps() {
			s.work.first = b.add(step{on: s.current, action: Create, temporary: true})
		}
		for in := range each(s.instances) {
			if in.fate == early {
				b.expandExit(in)
			}
		}
		if s.work != nil {
			b.expandWork(s)
		}
		for in := range each(s.instances) {
			if in.fate != early {
				b.expandExit(in)
			}
		}
	}
}

// swaps reports whether there is an old instance to swap with.
func (s *slot) swaps() bool {
	for in := range each(s.instances) {
		if in.fate == early && !in.is(temporary) && !in.is(terminating) {
			return true
		}
	}
	return false
}

// expandExit adds the steps of an instance that is not, or no longer, current.
func (b *builder) expandExit(in *instance) {
	switch concern := in.group.barrier == nil && (b.wanted(in.group) || in.outdated != noReason); {
	case in.is(terminating):
		if concern && !in.isForeign() {
			b.steps[b.gone(in)].optional = false
		}
	case in.is(inFlight):
		if concern {
			b.add(step{on: in, action: Await, until: UntilSeen, why: ReasonIssued})
		}
	case in.fate == forgotten:
		b.trail(in).remove = b.add(step{on: in, action: Forget, why: ReasonRetained})
	case in.doomed():
		t, running := b.trail(in), in.group.kind.Startable && in.running()
		if by := b.pausedBy(in); by != nil {
			t.stop, t.paused = b.disrupt(step{on: in, action: Stop, why: ReasonPaused, cause: by}), true
		}
		b.detach(in, func(*tie) bool { return true })
		if running && !t.paused {
			t.stop = b.disrupt(step{on: in, action: Stop})
		}
		t.remove = b.disrupt(step{on: in, action: Delete})
	}
}

// expandWork adds the steps of a current instance, in the order in which they run.
func (b *builder) expandWork(s *slot) {
	in, w := s.current, s.work
	put := func(id stepID) stepID {
		if w.last = id; w.first == 0 {
			w.first = id
		}
		return id
	}
	take := func(id stepID) {
		if put(id); w.take == 0 {
			w.take = id
		}
	}
	if w.stop {
		st := step{on: in, action: Stop, why: ReasonRunState}
		if w.pausedBy != nil {
			st.why, st.cause = ReasonPaused, w.pausedBy
		}
		b.trail(in).stop, b.trail(in).paused = b.disrupt(st), w.pausedBy != nil
	}
	b.detach(in, func(t *tie) bool { return t.to.fate >= awaited })

	switch {
	case w.run:
		put(b.add(step{on: in, action: Run, why: ReasonTask}))
	case w.first != 0:
		take(b.add(step{on: in, action: Rename, why: ReasonSwapped}))
	case w.create:
		take(b.add(step{on: in, action: Create}))
	case w.rename:
		st := step{on: in, action: Rename, why: ReasonFormerKey}
		if in.is(temporary) {
			st.why = ReasonSwapped
		}
		b.trail(in).rename = b.add(st)
		take(b.trail(in).rename)
	}
	// What need not be detached early stays attached until its successor is there.
	for _, id := range b.detach(in, func(t *tie) bool { return t.to.fate < awaited }) {
		put(id)
	}
	if w.recordOnly {
		w.written = b.add(step{on: in, action: w.write, why: ReasonStaleRecord})
	} else if w.write != noAction {
		w.written = b.disrupt(step{on: in, action: w.write})
	}
	if w.written != 0 {
		take(w.written)
	}
	for _, to := range w.attach {
		put(b.add(step{on: in, action: Attach, peer: b.provider(to), why: ReasonRelinked, cause: to}))
	}
	if w.start {
		st := step{on: in, action: Start, why: ReasonRunState}
		if w.pausedBy != nil {
			st.why, st.cause = ReasonPaused, w.pausedBy
		}
		take(b.add(st))
	}
}

// detach adds a step for each tie of an instance that is undone, and chosen.
func (b *builder) detach(in *instance, chosen func(*tie) bool) (ids []stepID) {
	for t := range each(in.ties) {
		if t.undone && chosen(t) {
			id := b.disrupt(step{on: in, action: Detach, peer: t.to, why: ReasonRelinked, cause: t.group})
			if ids = append(ids, id); b.detaches == nil {
				b.detaches = map[*tie]stepID{}
			}
			b.detaches[t] = id
		}
	}
	return ids
}

// provider returns the instance that a new link to g is made to: the one with
// the lowest ordinal that remains.
func (b *builder) provider(g *group) *instance {
	if len(g.slots) == 1 && g.slots[0].current != nil {
		return g.slots[0].current
	}
	p, known := b.providers[g]
	if known {
		return p
	}
	for s := range each(g.slots) {
		if s.current != nil && (p == nil || s.current.ordinal < p.ordinal) {
			p = s.current
		}
	}
	for in := range each(g.instances) {
		if p == nil && in.fate == serves {
			p = in
		}
	}
	if b.providers == nil {
		b.providers = map[*group]*instance{}
	}
	b.providers[g] = p
	return p
}

// add appends a step, after the last one on its instance.
func (b *builder) add(s step) stepID {
	t := b.trail(s.on)
	s.first = t.last == 0
	id := b.append(s)
	b.before(t.last, id, required)
	t.last = id
	return id
}

// disrupt adds a step that takes an instance out of service.
func (b *builder) disrupt(s step) stepID {
	id := b.add(s)
	if t := b.trail(s.on); t.down == 0 {
		t.down = id
	}
	return id
}

// gone returns the step after which a doomed instance is gone. It is rule 6:
// edges out of a delete wait for that, and what is terminating is not deleted again.
func (b *builder) gone(in *instance) stepID {
	t := b.trail(in)
	if t.gone == 0 && in.group.kind.SyncDelete && t.remove != 0 {
		t.gone = t.remove
	} else if t.gone == 0 {
		t.gone = b.add(step{on: in, action: Await, until: UntilGone, why: ReasonTerminating, optional: true})
	}
	return t.gone
}

// ready returns the step after which a slot's instance is ready, or none if it
// is and stays so, or if there is no instance to wait for.
func (b *builder) ready(s *slot, why ReasonCode, cause *group) stepID {
	in := s.current
	if in == nil || in.is(phantom|inFlight) || s.group.resource.Mode == desired.Task || in.available() && !s.unsettled() {
		return 0
	}
	t := b.trail(in)
	if t.ready == 0 {
		t.ready = b.add(step{on: in, action: Await, until: UntilReady, why: why, cause: cause, optional: true})
	}
	return t.ready
}
