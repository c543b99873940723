package decide

import (
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/flat"
)

// Outcome is plan.Outcome: what a plan does to a resource, all in all.
type Outcome uint8

// The outcomes. A set has the greatest that any of its replicas has.
const (
	Unchanged Outcome = iota
	Created
	Deleted
	Updated
	Restarted
	Replaced
)

func (s *Slot) outcome() Outcome {
	switch w := s.Work; {
	case w != nil && w.Old != nil && w.Old.Verdict.Cost() == diff.Forbidden:
		return Updated // replacing it is no remedy
	case len(s.Instances) > 0 && s.Arrives(), flat.Any(s.Instances, (*Instance).Deleted):
		return Replaced
	case w == nil || w.Run:
		return Unchanged
	case w.Create:
		return Created
	case w.Write == Restart, w.Stop && w.Start:
		return Restarted
	case w.RecordOnly && !w.Rename && !w.Start && !s.unsettled():
		return Unchanged
	}
	return Updated
}

// Outcome returns what the plan does to a resource, or would but for holds, and
// whether any of that is held. isAwaited says whether it waits for a terminating instance.
func (d *Decisions) Outcome(g *Group, isAwaited func(*Instance) bool) (outcome Outcome, held bool) {
	var standing, dwindling bool
	for s := range flat.Each(g.Slots) {
		h := d.Holds.slot(s)
		own := max(h.outcome, s.outcome())
		outcome, standing = max(outcome, own), standing || own != Created
		held = held || h.hold != nil && h.hold.Listed
	}
	for in := range flat.Each(g.Instances) {
		h := d.Holds.OfDeletion(in)
		spared := h != nil && h.Listed
		held = held || spared
		switch spared = spared && !in.Barred(); {
		case in.Slot != nil && spared && d.Holds.OfSlot(in.Slot) == nil:
			outcome = Replaced
		case in.Slot != nil, in.Outdated == 0, in.Retained:
		case spared, in.Deleted(), in.Terminating && isAwaited(in):
			dwindling = true
		}
	}
	switch {
	case dwindling && len(g.Slots) == 0:
		return Deleted, held
	case dwindling, outcome == Created && standing:
		return max(outcome, Updated), held
	}
	return outcome, held
}
