package standing

import (
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// Stages are the planner's, after the facts.
type Stages func(*facts.World) (schedule.Result, error)

// Plan returns what the stages would give for all that is in the store. approves says whether they have any approval.
func (s *Store) Plan(options facts.Options, approves bool, stages Stages) (schedule.Result, error) {
	p := &part{Store: s}
	defer p.dissolve()
	s.setOptions(options)
	s.openAll = s.openAll || len(s.open) > s.limit() || s.replicas > catalog.Limit
	lost := p.takeEdits()
	s.openIssued()
	if !s.openAll {
		p.begin()
	}
	for !s.openAll {
		if p.close(); p.isLarge() {
			break
		}
		input, err := p.input()
		result, err := run(input, err, stages)
		if err != nil {
			return result, err // all that is open stays so
		}
		if p.grew = false; !p.widen(result, approves) {
			break
		}
		if !p.grew {
			p.finish(result, lost)
			return result, nil
		}
	}
	return p.planAll(lost, stages)
}

func run(input facts.Input, err error, stages Stages) (schedule.Result, error) {
	if err != nil {
		return schedule.Result{}, err
	}
	world, err := facts.Gather(input)
	if err != nil {
		return schedule.Result{}, err
	}
	return stages(world)
}

// takeEdits brings the indexes up to date. It returns the entries that have lost a referrer.
func (p *part) takeEdits() (lost []*entry) {
	for e, before := range p.edited {
		was, now := p.pointersOf(&before, &p.scratch.was), p.pointers(e)
		lost = append(lost, p.reindex(e, was, now)...)
		if e.resource != nil && len(e.instances) > sizeOf(e.resource) { // with no step, another of them may now be the current one
			p.keepOpen(e, binds, DependentsOfReshaped)
		}
		// Joining the spec can close a cycle as a new need can.
		e.mayCycle = e.mayCycle || e.resource != nil && slices.ContainsFunc(now.needs, func(key desired.Key) bool {
			_, had := slices.BinarySearchFunc(was.needs, key, desired.Key.Compare)
			return !had
		})
	}
	if len(p.edited) > few {
		p.edited = nil // a large map is slow to clear, and to range over
	}
	clear(p.edited)
	return lost
}

// begin opens what the edits and the last plan call for.
func (p *part) begin() {
	for _, e := range p.open {
		if p.openReferrers(e, e.pending, Rules); e.mayCycle {
			p.openCycle(e)
		}
	}
	var written pointers
	for _, w := range p.issued {
		written.addLinks(w.Links)
		written.claims = append(written.claims, w.Claims...)
	}
	p.addAllThatIsNamed(&written)
	if p.resources == 0 || slices.ContainsFunc(p.members, func(e *entry) bool { return e.resource != nil }) || !p.options.Prune {
		return
	}
	if p.anyWanted.resource == nil {
		for _, p.anyWanted = range p.entries {
			if p.anyWanted.resource != nil {
				break
			}
		}
	}
	p.add(p.anyWanted, stub, AnyWanted)
}

func (p *part) planAll(lost []*entry, stages Stages) (schedule.Result, error) {
	p.openAll = true // until it has gone well
	resources, instances := make([]desired.Resource, 0, p.resources), make([]observe.Instance, 0, len(p.entries))
	p.members = make([]*entry, 0, len(p.entries))
	for _, e := range p.entries {
		e.status, p.members, instances = opened, append(p.members, e), append(instances, e.instances...)
		if e.resource != nil {
			resources = append(resources, *e.resource)
		}
	}
	input, err := p.inputOf(resources, instances)
	result, err := run(input, err, stages)
	if err == nil {
		p.finish(result, lost)
		p.openAll = false
	}
	return result, err
}

// widen opens what a result shows to be concerned. It reports false if that is too much.
func (p *part) widen(result schedule.Result, approves bool) bool {
	wereBusy := len(p.busy)
	markBusy := func(e *entry) {
		if p.busy == nil {
			p.busy = map[*entry]bool{}
		}
		p.busy[e] = true
	}
	for e, n := range p.newsOf(result) {
		for _, r := range n.reaches {
			p.openReferrers(e, r.by, r.rule)
		}
		if n.busy {
			markBusy(e)
		}
	}
	asksForTokens := slices.ContainsFunc(result.Holds.Listed(), func(h *decide.Hold) bool { return h.Approval != "" })
	for _, e := range p.members {
		if e.status != opened || len(result.Holds.Listed()) == 0 {
			continue
		}
		p.openReferrers(e, tracks, TrackersOfBusy) // it may have had work until a hold took the cause away
		if asksForTokens {                         // the same plan, once approved, may have steps for it
			markBusy(e)
		}
	}
	hasTokens := approves || asksForTokens
	if hasTokens && result.World.TakesOutputs() && !p.lineages {
		p.lineages, p.todo = true, append(p.todo, p.members...)
		p.close()
	}
	if result.World.HasContentOfFirstRelease() {
		for _, e := range p.members {
			p.openReferrers(e, tracks, DependsOnAllTrackers)
		}
	}
	return len(p.busy) == wereBusy || p.addPaths()
}

// finish notes what the next plan starts from, and forgets the keys that nothing has or points at.
func (p *part) finish(result schedule.Result, lost []*entry) {
	was := p.open
	for _, e := range was {
		e.open, e.pending, e.mayCycle = false, 0, false
	}
	p.open = nil
	for e, n := range p.newsOf(result) {
		for _, r := range n.reaches {
			p.keepOpen(e, r.by, r.rule)
		}
	}
	for _, alias := range result.World.Aliases { // it is in no group
		p.keepOpen(p.entries[alias.Key], 0, NotAtRest)
	}
	for _, e := range slices.Concat(was, lost) {
		if e.isEmpty() && !e.open && len(e.referrers) == 0 && e.crowded == 0 {
			delete(p.entries, e.key)
		}
	}
}
