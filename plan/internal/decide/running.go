package decide

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// decideRunning has an instance stopped and started. A held one is too: holding
// its change is no reason to leave it down.
func (d *Decisions) decideRunning(s *Slot) {
	g, in := s.Group, s.Current
	if !g.Kind.Startable || in == nil || in.Barred() || !g.Is(desired.Managed) {
		return
	}
	state, mayStart := g.Resource.State, !d.World.Options.NoStart
	switch {
	case in.New:
		wasRunning := s.Work.Old != nil && s.Work.Old.Running
		s.Work.Start = mayStart && (state == desired.Running || state == desired.Either && wasRunning)
		return
	case in.Seen.Phase == observe.Stopped:
		if d.starts(s) {
			s.todo().Start = true
		}
	case !in.Running || d.Holds.slot(s).noStop:
	case state == desired.Stopped:
		s.todo().Stop, s.Work.PausedBy = true, d.PausedBy(in)
	default:
		if by := d.PausedBy(in); by != nil && d.canStart(in) {
			s.todo().Stop, s.Work.Start, s.Work.PausedBy = true, mayStart, by
		}
	}
	if w := s.Work; w != nil && w.Write == Restart && (w.Stop || !in.Running) {
		w.Write = Update // the start, if any, makes it a restart
	}
}

// starts reports whether a slot's instance is stopped, and is to be started.
func (d *Decisions) starts(s *Slot) bool {
	g := s.Group
	return g.Kind.Startable && s.Current != nil && s.Current.Seen.Phase == observe.Stopped &&
		g.Resource.State == desired.Running && !d.World.Options.NoStart && d.canStart(s.Current)
}

// canStart reports whether an instance in a slot may be started, and the runtime would let it run.
func (d *Decisions) canStart(in *Instance) bool {
	held := d.Holds.slot(in.Slot)
	return !held.noStart && !flat.Any(in.Links, func(l *facts.Link) bool {
		peer, mended := d.Peer(l), l.Sort == desired.Attached && held.hold == nil
		return l.Sort != desired.Uses && !mended && (peer == nil || peer.Terminating)
	})
}

// leavesStopped reports whether the spec has a slot's instance end up stopped.
func (d *Decisions) leavesStopped(s *Slot) bool {
	g, in := s.Group, s.Current
	return g.Kind.Startable && g.Resource.State != desired.Running && g.Is(desired.Managed) && d.Holds.OfSlot(s) == nil &&
		in != nil && in.Seen.Phase != observe.Completed && !in.Seen.Fenced && !s.WillServe()
}
