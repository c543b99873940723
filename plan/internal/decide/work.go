package decide

import "github.com/reconplan/reconplan/plan/internal/kinds"

// Work is what a plan does to the current instance of a slot.
type Work struct {
	Old      *Instance // what a create takes the place of
	PausedBy *Group    // it is stopped while this is replaced
	Attach   []*Group

	Create, Rename, Run bool
	Write               Write
	RecordOnly          bool // the write changes no value
	Detach              bool
	Stop, Start         bool

	Strategy kinds.Strategy // of a create
}

// Write is a way to write to an instance that stays.
type Write uint8

// The writes, named as their actions.
const (
	NoWrite Write = iota
	Update
	Restart
	Stamp
)

// todo returns the slot's work, to add to.
func (s *Slot) todo() *Work {
	if s.Work == nil {
		s.Work = new(Work)
	}
	return s.Work
}

// puts reports whether there is work that needs the slot's dependencies in
// place. Starting what exists is never held for them, so it does not count.
func (w *Work) puts() bool {
	return w != nil && (w.Create || w.Rename || w.Run || w.Write != NoWrite || w.Detach || len(w.Attach) > 0)
}

// Writes reports whether there is a write to an instance that stays.
func (w *Work) Writes() bool { return w != nil && w.Write != NoWrite }

func (w *Work) writesValue() bool { return w.Writes() && !w.RecordOnly }

// NeedsReadiness reports whether the puts wait for Ready needs. Rewriting a record does not.
func (w *Work) NeedsReadiness() bool {
	return !w.RecordOnly || w.Rename || w.Start || len(w.Attach) > 0
}

// Arrives reports whether a new instance takes the slot's real name.
func (s *Slot) Arrives() bool {
	return s.Work != nil && (s.Work.Create || s.Work.Rename && s.Current.Temporary)
}

// Incumbent returns the instance that a slot has now, or else the new one.
func (s *Slot) Incumbent() *Instance {
	if s.Work != nil && s.Work.Old != nil {
		return s.Work.Old
	}
	return s.Current
}

// disturbed reports whether the plan takes the current instance out of service.
func (s *Slot) disturbed() bool {
	w := s.Work
	return w != nil && (w.Stop || w.Detach || w.writesValue())
}

// StaysAvailable reports whether the current instance is available, and nothing
// that the plan does to it puts that in doubt.
func (s *Slot) StaysAvailable() bool { return s.Current.Available && !s.unsettled() }

func (s *Slot) unsettled() bool { return s.disturbed() || s.Work != nil && len(s.Work.Attach) > 0 }

// disturbed reports whether the plan takes an instance out of service, if it is in it.
func (in *Instance) disturbed() bool { return in.Deleted() || in.IsCurrent() && in.Slot.disturbed() }

// Disrupted reports whether an instance spends budget.
func (in *Instance) Disrupted() bool { return in.Available && in.disturbed() }

// WillServe reports whether the plan leaves a slot with a running instance
// that is the plan's to wait for.
func (s *Slot) WillServe() bool {
	in, w := s.Current, s.Work
	switch {
	case in == nil || in.Barred() || in.Seen.Fenced:
		return false
	case w != nil && w.Start:
		return true
	case in.New:
		return !s.Group.Kind.Startable
	}
	return in.Running && (w == nil || !w.Stop)
}
