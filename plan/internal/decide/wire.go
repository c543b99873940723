package decide

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// wire decides what is attached, detached, stopped and started.
func (d *Decisions) wire() {
	clear(d.undone)
	for g := range d.inOrderOf(catalog.Restart) {
		g.Replacing, g.staysStopped = g.isBeingReplaced(), false
		for s := range flat.Each(g.Slots) {
			d.relink(s)
			d.decideRunning(s)
			g.staysStopped = g.staysStopped || d.leavesStopped(s)
		}
		g.renumber()
		d.chooseProvider(g)
	}
	d.untangle()
}

// Undone reports whether the plan detaches a link.
func (d *Decisions) Undone(l *facts.Link) bool { return l.Sort == desired.Attached && d.undone[l] }

func (d *Decisions) undo(l *facts.Link) {
	if d.undone == nil {
		d.undone = map[*facts.Link]bool{}
	}
	d.undone[l] = true
}

// relink has an instance that stays detached from what goes, and attached to what it needs.
func (d *Decisions) relink(s *Slot) {
	in := s.Current
	if in == nil || in.New || d.Holds.OfSlot(s) != nil {
		return
	}
	needs := d.NeedsOf(s)
	for l := range flat.Each(in.Links) {
		if l.Sort == desired.Attached && !d.lasts(in, l, facts.Names(needs, l.Group, desired.Attached)) {
			d.undo(l)
			s.todo().Detach = true
		}
	}
	for _, n := range needs {
		if to := &d.Groups[n.To]; facts.LinkOf(n) == desired.Attached && !d.StaysLinked(in, n) && (to.Exists || !n.Is(catalog.Optional)) {
			s.todo().Attach = append(s.todo().Attach, to)
		}
	}
}

// lasts reports whether an attachment of a current instance is left as it is.
// One that the spec does not name is the instance's own divergence.
func (d *Decisions) lasts(in *Instance, l *facts.Link, named bool) bool {
	switch peer := d.Peer(l); {
	case peer == nil || peer.Presumed:
		return true // there is nothing to detach it from
	case named:
		return peer.Fate == Serves
	default:
		return !peer.Goes() && in.Group.Policy == facts.Keep
	}
}

// StaysLinked reports whether an instance has a link that meets a need, and keeps it.
func (d *Decisions) StaysLinked(in *Instance, n facts.Need) bool {
	return flat.Any(in.LinksTo(n.To), func(l *facts.Link) bool {
		return l.Sort == facts.LinkOf(n) && l.To != facts.NoInstance && !d.Undone(l)
	})
}

// Provider returns the instance that a new link to g is made to.
func (d *Decisions) Provider(g *Group) *Instance {
	if len(g.Slots) == 1 && g.Slots[0].Current != nil {
		return g.Slots[0].Current
	}
	return d.providers[g]
}

// chooseProvider takes the instance with the lowest ordinal that remains.
func (d *Decisions) chooseProvider(g *Group) {
	if !g.Exists || len(g.Slots) == 1 && g.Slots[0].Current != nil {
		return
	}
	var p *Instance
	for s := range flat.Each(g.Slots) {
		if s.Current != nil && (p == nil || s.Current.Ordinal < p.Ordinal) {
			p = s.Current
		}
	}
	if p == nil {
		p = flat.Find(g.Instances, func(in *Instance) bool { return in.Fate == Serves })
	}
	if d.providers == nil {
		d.providers = map[*Group]*Instance{}
	}
	d.providers[g] = p
}
