package decide

import (
	"cmp"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// choose settles, key by key, which instance each slot ends up with, and which go.
func (d *Decisions) choose() {
	d.round++
	if d.created = 0; d.World.TakesOutputs() {
		d.filler = facts.Filler{World: d.World, Read: d.Read}
	}
	for in := range flat.Each(d.Instances) {
		if in.Outdated = 0; in.Terminating {
			in.leave(Late)
		} else {
			in.stay(Stays)
		}
	}
	for g := range d.inOrderOf(catalog.Binding | catalog.Content | catalog.Takes) {
		if g.Wanted {
			d.chooseFor(g)
		} else {
			d.retireAll(g, cause.Destroyed)
		}
	}
	for g := range flat.Each(d.Undesired()) {
		if d.World.Options.Destroy {
			d.retireAll(g, cause.Destroyed)
		} else if d.World.Options.Prune {
			d.retireAll(g, cause.Pruned)
		}
	}
}

func (d *Decisions) chooseFor(g *Group) {
	g.inService = g.Set != nil && len(g.Slots) > 0 && !d.Holds.unbudgeted[g.Index] && (!g.Kind.Startable || g.Resource.State != desired.Stopped)
	if g.IsTemplate {
		d.fillTemplate(g)
	}
	for in := range flat.Each(g.Instances) {
		if in.Judged {
			d.judge(in)
		}
	}
	if d.round == 1 {
		d.assign(g)
	} else {
		d.reassign(g)
	}
	g.Exists = false
	for s := range flat.Each(g.Slots) {
		if s.Current, s.Work = nil, nil; d.Holds.OfSlot(s) == nil {
			d.fill(s)
			d.Holds.bar(d, s)
		}
		if d.Holds.OfSlot(s) != nil {
			d.freeze(s)
		}
		g.Exists = g.Exists || s.Current != nil && !g.Is(desired.Task)
	}
	g.ChangesContent = d.World.TracksContent() && g.changesContent()
	for in := range flat.Each(g.Instances) {
		if in.Slot == nil && (!in.isSuperseded() || d.disposalOf(in) != kinds.Abandon) {
			d.retire(in, cause.ScaledDown)
		}
		if g.Barrier != 0 && in.Fate == Stays && !in.Temporary {
			in.Fate, g.Exists = Serves, true
		}
	}
}

// fill gives a slot its current instance: the best candidate, or a new one.
func (d *Decisions) fill(s *Slot) {
	switch best := d.best(s.Instances); {
	case s.Group.Barrier != 0:
	case s.Group.Is(desired.Task):
		d.create(s).Run = true
	case best == nil || best.Outdated != 0:
		d.replace(s, best)
	default:
		d.keep(s, best)
	}
}

// best returns the instance that is closest to what a slot wants.
func (d *Decisions) best(candidates []Instance) (best *Instance) {
	for in := range flat.Each(candidates) {
		if !in.Terminating && !in.intrudesOn(candidates) && (best == nil || d.compareCandidates(in, best) < 0) {
			best = in
		}
	}
	return best
}

// intrudesOn reports whether an instance would be adopted in a place that has one
// of ours. However well it matches, it is no reason to delete that.
func (in *Instance) intrudesOn(place []Instance) bool {
	return in.Ownership == facts.Adopted &&
		flat.Any(place, func(other *Instance) bool {
			return other.Ownership == facts.Marked && !other.Barred() && other.Settled()
		})
}

func (d *Decisions) compareCandidates(x, y *Instance) int {
	return cmp.Or(
		flat.FalseFirst(x.Outdated != 0, y.Outdated != 0),
		flat.FalseFirst(x.Temporary, y.Temporary),
		flat.FalseFirst(x.Evidence.Missing, y.Evidence.Missing),
		cmp.Compare(max(x.Verdict.Cost(), diff.Deferred), max(y.Verdict.Cost(), diff.Deferred)),
		flat.FalseFirst(!x.Leads(), !y.Leads()),
		flat.FalseFirst(x.HasFormerKey, y.HasFormerKey),
		flat.FalseFirst(!d.isInUse(x), !d.isInUse(y)),
		flat.FalseFirst(!x.Available, !y.Available),
		flat.FalseFirst(!x.Running, !y.Running),
	)
}

func (d *Decisions) isInUse(in *Instance) bool {
	return in.Taken || len(d.World.Dependents(in.Instance)) > 0
}

// keep makes an instance that exists the current one of its slot.
func (d *Decisions) keep(s *Slot, in *Instance) {
	s.Current, s.Work, in.Outdated = in, nil, 0
	if in.stay(Serves); in.Temporary || in.HasFormerKey {
		s.todo().Rename = true
	}
	if write, recordOnly := in.write(); write != NoWrite {
		s.todo().Write, s.Work.RecordOnly = write, recordOnly
	}
	d.retireOthers(s)
}

// write returns how an instance that stays is brought in line.
func (in *Instance) write() (_ Write, recordOnly bool) {
	k, rewrite := in.Group.Kind, in.Verdict != nil && in.Verdict.Rewrite
	switch impact := in.Impact(); {
	case impact == diff.Restart:
		return Restart, false
	case impact == diff.Update, in.Policy() == facts.Rewrite:
		return Update, false
	case in.KeepsItsValue(), !rewrite && (!in.Record.Stale || !k.Rewritable()):
	case !rewrite && k.Stamps && !in.Evidence.Partial:
		return Stamp, true
	case !rewrite && !k.Stamps && !in.Record.Found && in.Ownership == facts.Marked:
	case in.Verdict.Cost() == diff.None:
		return Update, in.Evidence.Complete()
	case !in.kept() && in.Group.changesInPlace():
		return Update, false // the update that rewrites the record also applies the deferred change
	}
	return NoWrite, false
}

// A creation is an instance that the plan makes, and the work of making it.
type creation struct {
	Instance
	work Work
}

// unborn stands for the facts of what does not exist yet.
var unborn = facts.Instance{Seen: new(observe.Instance)}

// create gives a slot a new instance, and returns its work.
func (d *Decisions) create(s *Slot) *Work {
	c := d.creations.New()
	c.Instance = Instance{
		Instance: &unborn, Group: s.Group, Slot: s, New: true, Fate: Serves,
		ID: int32(len(d.Instances)) + d.created, Ordinal: s.Ordinal, Member: s.Member,
	}
	s.Current, s.Work = &c.Instance, &c.work
	d.created++
	return s.Work
}

// freeze leaves a held slot as it is.
func (d *Decisions) freeze(s *Slot) {
	s.Current, s.Work = nil, nil
	for in := range flat.Each(s.Instances) {
		if in.Terminating {
			continue
		}
		if in.stay(Stays); !in.Temporary && !in.intrudesOn(s.Instances) && (s.Current == nil || d.compareCandidates(in, s.Current) < 0) {
			s.Current = in
		}
	}
	if s.Current != nil {
		s.Current.Fate = Serves
	}
}

func (d *Decisions) retireAll(g *Group, why cause.Reason) {
	for in := range flat.Each(g.Instances) {
		d.retire(in, why)
	}
}

// retire deletes or forgets an instance that is no longer desired.
func (d *Decisions) retire(in *Instance, why cause.Reason) {
	switch in.Outdated = why; {
	case in.Terminating || !d.mayGo(in):
	case !in.Retained:
		in.leave(Late)
	case in.Record.Found && in.Group.Kind.Rewritable() && !d.Holds.keepsRecord(in) && !in.LinksToUnobserved && in.Seen.Doubt == "" &&
		!d.World.Options.OwnsAll: // under which it would be ours without a record too, and be pruned
		in.Fate = Forgotten
	}
}

func (d *Decisions) mayGo(in *Instance) bool {
	return !in.disposal.failed && d.Holds.OfDeletion(in) == nil
}
