package decide

import (
	"fmt"

	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
)

// fillTemplate gives each replica of a template the outputs that it takes. All
// its providers have been decided by then.
func (d *Decisions) fillTemplate(g *Group) {
	for member := range g.Members() {
		d.filler.Fill(g.Group, member)
	}
	for in := range flat.Each(g.Instances) {
		if in.Judged && (in.Slot == nil || d.Holds.OfSlot(in.Slot) == nil) { // a held slot keeps the verdict that it was held with
			in.Instance = d.World.JudgeFilled(in.Index, d.filler.Filled(g.Group, in.Member))
			in.Verdict = in.Instance.Verdict
		}
	}
}

// Replica returns what an instance should be, with the outputs that are known before the plan runs.
func (d *Decisions) Replica(in *Instance) facts.Replica {
	g := in.Group.Group
	return facts.Replica{Group: g, Member: in.Member, Ordinal: int(in.Ordinal), Filled: d.filler.Filled(g, in.Member)}
}

// Read returns what is known of an output before the plan runs.
func (d *Decisions) Read(t *facts.Take) (r facts.Reading) {
	s := &d.Groups[t.To].Slots[0]
	in := s.Incumbent()
	switch {
	case in == nil && t.Is(catalog.Optional):
		return facts.Reading{}
	case in == nil || in.Presumed:
		return facts.Reading{Outlook: facts.Missing}
	}
	r.Value, r.Found = facts.Output(t.Output, in.Seen.ID, in.Seen.Outputs)
	r.Provider = in.Seen.ID
	stirred := s.Work.writesValue() || d.stirred[s]
	switch {
	case s.Current.New:
		r.Outlook = facts.Moves
	case r.Found && (t.Stable || !stirred):
	case stirred, t.Is(catalog.Ready) && !in.Available:
		r.Outlook = facts.MayMove
	default:
		r.Outlook = facts.Missing
	}
	return r
}

// noteLateMoves looks for outputs that the phases after choose have moved, or
// may have. If there are new ones, their users must be chosen for again.
func (d *Decisions) noteLateMoves() (found bool) {
	if !d.World.TakesOutputs() {
		return false
	}
	for g := range flat.Each(d.Desired()) {
		if !g.Provides || !g.Wanted {
			continue
		}
		s := &g.Slots[0]
		if w := s.Work; w != nil && !w.Create && !w.writesValue() && (w.Start || w.Rename || len(w.Attach) > 0) && !d.stirred[s] {
			d.stirred[s], found = true, true
		}
	}
	found, d.tookAlongMore = found || d.tookAlongMore, false
	return found
}

// holdUnfilled holds a slot whose value cannot take one of its outputs.
func (r *restrainer) holdUnfilled(s *Slot) {
	f := r.filler.Filled(s.Group.Group, s.Member)
	if f == nil || f.Failed == nil || s.Group.Policy == facts.Keep && !s.Work.puts() {
		return
	}
	provider := &r.Groups[f.Failed.To]
	switch earlier := r.OfSlot(&provider.Slots[0]); {
	case f.Err != nil:
		r.holdSlot(s, r.newHold(cause.FillFailed, s.Target()).about(Target{Key: provider.Key}).with(fmt.Sprintf("%q: %v", f.Failed.Output, f.Err)))
	case earlier != nil && !earlier.Quiet:
		r.holdForNeed(s, cause.NeedIsHeld, provider, earlier)
	default:
		r.holdSlot(s, r.newHold(cause.UnknownOutput, s.Target()).about(Target{Key: provider.Key}).with(f.Failed.Output))
	}
}
