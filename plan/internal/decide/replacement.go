package decide

import (
	"cmp"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// Rule 3, Replacement: how an instance is replaced. If an old instance may not
// be deleted, the whole replacement is held.

// replace has a slot get a new instance in place of old, which may be nil.
func (d *Decisions) replace(s *Slot, old *Instance) {
	w := d.create(s)
	w.Create, w.Old, w.Strategy = true, old, d.strategy(s.Group, old)
	d.retireOthers(s)
}

// strategy returns how an instance is replaced, unless something needs it gone first.
func (d *Decisions) strategy(g *Group, old *Instance) kinds.Strategy {
	switch preferred := g.Kind.Replace; {
	case old == nil || d.disposalOf(old) != kinds.MustDelete:
	case old.Available && g.surgesByOrdinal():
		return kinds.CreateFirst
	case preferred == kinds.CreateFirst && old.Seen.ID == "":
		return kinds.DeleteFirst // the delete could not tell the old one from the new
	case preferred == kinds.CreateFirst && g.Budgeted() && (g.Set.Surge == 0 || !old.Available):
		return kinds.DeleteFirst // there is no room, or no reason to wait for it
	}
	return g.Kind.Replace
}

func (s *Slot) createsFirst() bool {
	return s.Work != nil && s.Work.Create && s.Work.Strategy == kinds.CreateFirst
}

// retireOthers disposes of the instances of a slot that are not its current one.
func (d *Decisions) retireOthers(s *Slot) {
	for in := range flat.Each(s.Instances) {
		if in == s.Current || in.Terminating {
			continue
		}
		in.Outdated = cmp.Or(in.Outdated, cause.Duplicate)
		switch disposal := d.disposalOf(in); {
		case disposal == kinds.Abandon, !d.mayGo(in):
			in.stay(Stays)
		case disposal == kinds.TryDelete:
			in.leave(IfUnused)
		default:
			in.leave(Late)
		}
	}
}

// A disposal is the answer of a kind's Dispose, which is asked once.
type disposal struct {
	answer        kinds.Disposal
	asked, failed bool
}

type failure struct {
	*Instance
	err error
}

func (d *Decisions) disposalOf(in *Instance) kinds.Disposal {
	if !in.disposal.asked {
		answer, err := d.World.Disposal(in.Instance)
		if in.disposal = (disposal{answer, true, err != nil}); err != nil {
			d.undisposable = append(d.undisposable, failure{in, err})
		}
	}
	return in.disposal.answer
}

// holdReplacement holds the create that counted on an instance whose deletion is held.
func (r *restrainer) holdReplacement(old *Instance, h *Hold) {
	if s := old.Slot; s != nil && s.Work != nil && (s.Work.Create || s.Work.Rename) && old.When != IfUnused {
		r.holdSlot(s, h)
	}
}

// holdDisplacement holds the replacement of a guarded instance that need not be
// deleted for it. Any other is held with its deletion.
func (r *restrainer) holdDisplacement(s *Slot) {
	old := s.Work.Old
	if old == nil || old.disposal.answer == kinds.MustDelete {
		return
	}
	guard := r.guard(old)
	if !guard.IsProtection() && !r.isReplacedOnAGuess(old) {
		return // its data stays with it
	}
	if h := r.unapproved(old, toDelete, guard); h != nil {
		h.Displaced = true
		r.holdSlot(s, h)
	}
}
