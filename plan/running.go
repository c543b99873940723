package plan

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
)

// decideRunning has an instance stopped and started. A held one is too: holding
// its change is no reason to leave it down.
func (b *builder) decideRunning(s *slot) {
	g, in := s.group, s.current
	if !g.kind.Startable || in == nil || in.is(untouchable) || g.resource.Mode != desired.Managed {
		return
	}
	state := g.resource.State
	switch {
	case in.is(fresh):
		wasRunning := s.work.old != nil && s.work.old.running()
		s.work.start = !b.options.NoStart && (state == desired.Running || state == desired.Either && wasRunning)
		return
	case in.Phase == observe.Stopped:
		if b.starts(s) {
			s.todo().start = true
		}
	case !in.running() || s.noStop:
	case state == desired.Stopped:
		s.todo().stop, s.work.pausedBy = true, b.pausedBy(in)
	default:
		if by := b.pausedBy(in); by != nil && s.canStart(s.current) {
			s.todo().stop, s.work.start, s.work.pausedBy = true, !b.options.NoStart, by
		}
	}
	if w := s.work; w != nil && w.write == Restart && (w.stop || !in.running()) {
		w.write = Update // the start, if any, makes it a restart
	}
}

// leftStopped reports whether the spec has a slot's instance end up stopped.
func (s *slot) leftStopped() bool {
	g, in := s.group, s.current
	return g.kind.Startable && g.resource.State != desired.Running && s.held == nil && in != nil && g.resource.Mode == desired.Managed &&
		in.Phase != observe.Completed && !s.willServe() && !in.Fenced
}

// starts reports whether a slot's instance is stopped, and is to be started.
func (b *builder) starts(s *slot) bool {
	g := s.group
	return g.kind.Startable && s.current != nil && s.current.Phase == observe.Stopped &&
		g.resource.State == desired.Running && !b.options.NoStart && s.canStart(s.current)
}

// canStart reports whether the runtime would let one of its instances run.
func (s *slot) canStart(in *instance) bool {
	if s.noStart {
		return false
	}
	for _, t := range in.ties {
		mended := t.link == desired.Attached && s.held == nil
		if t.link != desired.Uses && !mended && (t.to == nil || t.to.is(terminating)) {
			return false
		}
	}
	return true
}

// pausedBy returns a group, if any, for whose replacement an instance must stop.
func (b *builder) pausedBy(in *instance) *group {
	if b.spec.Flags&catalog.Restart == 0 || !in.running() && !in.is(inFlight) || !b.wanted(in.group) || in.group.resource.Mode == desired.Task {
		return nil
	}
	for _, n := range b.needs(in.group, in.member) {
		if b.pausesFor(in, n) {
			return &b.groups[n.To]
		}
	}
	return nil
}

// pausesFor reports whether a need has an instance stop. An external never has
// to for a first create, as no plan can have deleted what it knew before.
func (b *builder) pausesFor(in *instance, n need) bool {
	to := &b.groups[n.To]
	return n.Is(catalog.Restart) && to.replacing && (in.group.resource.Mode != desired.External || len(to.instances) > 0)
}

// isBeingReplaced reports whether what has a restart link to g must stop.
func (g *group) isBeingReplaced() bool {
	arrivals, standing := false, false
	for s := range each(g.slots) {
		if s.arrives() && len(s.instances) > 0 {
			return true
		}
		arrivals, standing = arrivals || s.arrives(), standing || !s.arrives() && s.current != nil
	}
	return arrivals && !standing
}
