package plan

import "github.com/reconplan/reconplan/diff"

// work is what a plan does to the current instance of a slot.
type work struct {
	old *instance // what a create takes the place of

	create, rename, run bool
	write               Action // Update, Restart, Stamp or none
	recordOnly          bool   // the write changes no value
	attach              []*group
	detach              bool
	stop, start         bool

	strategy Strategy
	pausedBy *group      // it is stopped while this is replaced
	claims   []*instance // what it must wait for to give up a claim
	keeps    *[]string   // its own claims, once another has asked for one

	first, last, take, written stepID // its puts, once expanded
}

// todo returns the slot's work, to add to.
func (s *slot) todo() *work {
	if s.work == nil {
		s.work = new(work)
	}
	return s.work
}

// puts reports whether there is work that needs the slot's dependencies in
// place. Starting what exists is never held, so it does not count.
func (w *work) puts() bool {
	return w != nil && (w.create || w.rename || w.run || w.write != noAction || w.detach || len(w.attach) > 0)
}

// changesContent reports whether a slot gets a value that differs by more than
// what is deferred.
func (s *slot) changesContent() bool {
	w := s.work
	return w != nil && (w.create || w.write != noAction && !w.recordOnly && s.current.impact() != diff.Deferred)
}

// arrives reports whether a new instance takes the slot's real name.
func (s *slot) arrives() bool {
	return s.work != nil && (s.work.create || s.work.rename && s.current.is(temporary))
}

// incumbent returns the instance that a slot has now, or else the new one.
func (s *slot) incumbent() *instance {
	if s.work != nil && s.work.old != nil {
		return s.work.old
	}
	return s.current
}

// disturbed reports whether the plan takes the current instance out of service.
func (s *slot) disturbed() bool {
	w := s.work
	return w != nil && (w.stop || w.detach || w.write != noAction && !w.recordOnly)
}

// unsettled reports whether what is known of the current instance's health
// will no longer hold.
func (s *slot) unsettled() bool { return s.disturbed() || s.work != nil && len(s.work.attach) > 0 }

// disturbed reports whether the plan takes an instance out of service, if it is in it.
func (in *instance) disturbed() bool {
	return in.deleted() || in.slot != nil && in.slot.current == in && in.slot.disturbed()
}

// disrupted reports whether an instance spends budget.
func (in *instance) disrupted() bool { return in.available() && in.disturbed() }

// willServe reports whether the plan leaves a slot with a running instance
// that is the plan's to wait for.
func (s *slot) willServe() bool {
	in, w := s.current, s.work
	switch {
	case in == nil || in.is(untouchable) || in.Fenced:
		return false
	case w != nil && w.start:
		return true
	case in.is(fresh):
		return !s.group.kind.Startable
	}
	return in.running() && (w == nil || !w.stop)
}
