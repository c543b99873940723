package standing

import (
	"iter"
	"slices"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// news is what a result says of one key: why it stays open, and which of its referrers are concerned.
type news struct {
	reaches []reaching
	busy    bool // it has a step or a hold
}

type reaching struct {
	by   ties
	rule Rule
}

// What the steps and the holds of a result do to one group.
const (
	written   = 1 << iota // it has a step that is no await
	disturbed             // and no mere write either
	held
)

// newsOf yields the members of which there is news.
func (p *part) newsOf(result schedule.Result) iter.Seq2[*entry, news] {
	return func(yield func(*entry, news) bool) {
		effects := make([]uint8, len(result.Groups)+1)
		for i := range int32(result.Len()) {
			switch step := result.Step(i); step.Action {
			case schedule.Join, schedule.AwaitReady:
			case schedule.Update, schedule.Restart, schedule.Stamp:
				effects[step.On.Group.Index] |= written
			default:
				effects[step.On.Group.Index] |= written | disturbed
			}
		}
		for _, h := range result.Holds.Listed() {
			effects[result.World.GroupOf(h.Key).Index] |= held
		}
		var n news
		for g := range flat.Each(result.Groups) {
			e := p.entries[*g.Key]
			if e == nil { // only an id names it
				e = p.entry(*g.Key)
			}
			n = news{reaches: n.reaches[:0]}
			if p.read(result, g, e, effects[g.Index], &n); len(n.reaches) > 0 && !yield(e, n) {
				return
			}
		}
	}
}

func (p *part) read(result schedule.Result, g *decide.Group, e *entry, effects uint8, n *news) {
	concerns := func(when bool, by ties, rule Rule) {
		if when {
			n.reaches = append(n.reaches, reaching{by, rule})
		}
	}
	restless, marked := false, false
	for s := range flat.Each(g.Slots) {
		if h := result.Holds.OfSlot(s); h != nil && (!h.Quiet || h.Cause == cause.ExternalMissing) {
			concerns(h.Cause == cause.ExternalMissing, everyTie, DependentsOfDisturbed)
			effects |= held
		}
	}
	for in := range flat.Each(g.Instances) {
		if in.Unseen != facts.AllSeen || in.Presumed || result.Holds.OfDeletion(in) != nil && !in.Barred() {
			effects |= held
		}
		restless = restless || in.Verdict != nil || in.Record.Stale && g.Resource != nil && (g.Resource.Protect || g.Resource.Retain) ||
			in.Retained && in.Outdated != 0 || in.FromLaterSpec ||
			in.Terminating // the deletion of what it uses awaits it
		marked = marked || in.Unfollowed
	}
	e.isFaulty, n.busy = g.Resource != nil && result.World.Fault(g.Group) != nil, effects != 0
	isEmptySet := g.Set != nil && (g.Size() == 0 || len(g.Instances) == 0)

	concerns(n.busy || restless || p.sharesAnID(e), 0, NotAtRest)
	concerns(effects&(disturbed|held) != 0, binds, DependentsOfDisturbed)
	concerns(n.busy && g.Resource == nil, everyTie, UsersOfPruned)
	concerns(n.busy, tracks, TrackersOfBusy)
	concerns(marked || isEmptySet && p.isTracked(e), tracks, DependsOnAllTrackers)
	concerns(e.status == opened && p.isAstray(e), 0, Astray)
}

func (p *part) isTracked(e *entry) bool {
	for range p.referrersOf(e, tracks) {
		return true
	}
	return false
}

// sharesAnID reports whether another key lists one of an entry's instances too.
func (p *part) sharesAnID(e *entry) bool {
	return len(p.byID.others) > 0 && flat.Any(e.instances, func(in *observe.Instance) bool { return p.byID.others[in.ID] != nil })
}

func (p *part) isAstray(e *entry) bool {
	return slices.ContainsFunc(p.pointers(e).named, func(l observe.Link) bool {
		owner := p.byID.first[l.ID]
		return owner == nil || owner.key != l.On
	})
}
