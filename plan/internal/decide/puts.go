package decide

import (
	"cmp"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// holdPuts holds the work on each slot that is not allowed for its own sake.
func (r *restrainer) holdPuts() {
	for s := range flat.Each(r.Slots) {
		if held := r.slot(s); s.Current != nil && (!held.noStop || !held.noStart) {
			r.holdWork(s)
		}
	}
}

func (r *restrainer) holdWork(s *Slot) {
	if s.hasWork() && r.World.FromLaterSpec != nil {
		r.holdEntirely(s, r.staleSpec(s.Target()))
	}
	if why := s.leftAlone(); why != 0 {
		r.holdEntirely(s, r.newHold(why, s.Target()))
	}
	if r.OfSlot(s) != nil {
		return
	}
	if h := r.ambiguity(s); h != nil {
		r.holdEntirely(s, h)
		return
	}
	if r.holdUnfilled(s); r.OfSlot(s) != nil {
		return
	}
	judged := s.Incumbent()
	hold := func(why cause.Hold) {
		h := r.newHold(why, s.Target())
		h.Why.Verdict = judged.Verdict
		r.holdSlot(s, h)
	}
	switch v := judged.Verdict; {
	case v != nil && v.NoDigest && s.Work.puts():
		r.holdSlot(s, r.newHold(cause.DigestFailed, s.Target()).with(v.Err.Error()))
	case v.Cost() == diff.Forbidden && !judged.Temporary && (judged != s.Current || judged.Impact() == diff.Forbidden):
		hold(cause.ForbiddenChange)
	case v.Inconclusive() && judged == s.Current && s.Group.Policy != facts.Keep:
		hold(cause.CheckFailed)
	case s.Work.puts():
		if h := r.keepsEvidence(judged, s.Target()); h != nil {
			r.holdSlot(s, h)
		}
		r.holdDisplacement(s)
		r.holdUnmetNeeds(s)
		r.holdUndigestible(s)
	}
	r.holdNeverReady(s)
}

// holdEntirely holds a slot, which is then neither stopped nor started.
func (r *restrainer) holdEntirely(s *Slot, h *Hold) {
	r.forbidStop(s)
	r.forbidStart(s)
	r.holdSlot(s, h)
}

func (s *Slot) hasWork() bool { return s.Work != nil || flat.Any(s.Instances, (*Instance).Deleted) }

// leftAlone says whether the options or a fence keep the plan off a slot that has work.
func (s *Slot) leftAlone() cause.Hold {
	if !s.hasWork() {
		return 0
	}
	fenced := flat.Find(s.Instances, func(in *Instance) bool { return in.Seen.Fenced && !in.Terminating })
	return cmp.Or(fenced, s.Current).leftAlone()
}

func (in *Instance) leftAlone() cause.Hold {
	switch {
	case in.Group.Policy == facts.Leave:
		return cause.LeftByOptions
	case in.Seen.Fenced:
		return cause.Fenced
	}
	return 0
}

// holdUndigestible holds a first create for which the kind's own digest fails,
// before anything is deleted for its sake.
func (r *restrainer) holdUndigestible(s *Slot) {
	if s.Group.Kind.Digest == nil || !s.Work.Create || s.Work.Old != nil {
		return
	}
	var bindings []observe.Link
	for _, n := range r.NeedsOf(s) {
		if to := &r.Groups[n.To]; facts.LinkOf(n) == desired.Bound && to.Exists {
			bindings = append(bindings, observe.Link{On: *to.Key, Link: desired.Bound})
		}
	}
	replica := r.Replica(s.Current)
	if _, err := r.World.Digest(replica, nil, bindings); err != nil && replica.Filled.IsKnown() {
		r.holdSlot(s, r.newHold(cause.DigestFailed, s.Target()).with(err.Error()))
	}
}

// ambiguity returns a hold if it is not clear which instance is a slot's own.
func (r *restrainer) ambiguity(s *Slot) *Hold {
	if len(s.Instances) < 2 {
		return nil
	}
	if former, other := s.namesakes(); former != nil {
		if s.Group.Kind.Replace != kinds.CreateFirst || other != s.Current || other.HasFormerKey || len(s.Instances) > 2 {
			return r.newHold(cause.Namesakes, other.Target()).about(former.Target())
		}
		// A forced replacement that was cut short leaves just this.
		if h := r.unapproved(former, toDelete, cause.NamesakeGoes); h != nil {
			return h.about(other.Target())
		}
	}
	strangers := 0
	for in := range flat.Each(s.Instances) {
		if in.Ownership == facts.Adopted && in.Settled() {
			strangers++
		}
	}
	if strangers > 1 {
		return r.newHold(cause.SeveralToAdopt, Target{Key: s.Group.Key, Ordinal: s.Ordinal})
	}
	return nil
}

// namesakes returns an instance under a former key, and one under any other.
// It passes over what is only waiting for its successor to take its place.
func (s *Slot) namesakes() (former, other *Instance) {
	overlaps := s.Group.Kind.Replace == kinds.CreateFirst || s.Group.Kind.Dispose != nil
	succeeded := !s.Current.HasFormerKey && !s.Current.New
	for in := range flat.Each(s.Instances) {
		superseded := overlaps && in.HasFormerKey &&
			(in.Outdated != 0 && in.Outdated != cause.Duplicate || succeeded && in.disposal.answer != kinds.MustDelete)
		switch {
		case superseded || !in.Settled():
		case other == nil || other.Seen.Key == in.Seen.Key:
			other = in
		case in.HasFormerKey:
			return in, other
		default:
			return other, in
		}
	}
	return nil, nil
}
