package schedule

import (
	"cmp"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/kinds"
)

// expand turns the decisions into steps, and orders those on each instance.
func (s *scheduler) expand() {
	for g := range s.InOrder() {
		s.expandGroup(g)
	}
	for g := range flat.Each(s.Undesired()) {
		s.expandGroup(g)
	}
}

func (s *scheduler) expandGroup(g *decide.Group) {
	if h := s.Handover(g); h != nil && h.Successor != nil {
		s.sequences.Edit(h.Leader.ID).handOver = s.add(Step{On: h.Leader, Action: HandOver, Peer: h.Successor.Current, Reason: cause.LeaderIsNext})
	}
	for in := range flat.Each(g.Instances) {
		if in.Slot == nil {
			s.expandExit(in)
		}
	}
	for slot := range flat.Each(g.Slots) {
		if swaps(slot) {
			s.sequences.Edit(slot.Current.ID).firstPut = s.add(Step{On: slot.Current, Action: Create, Temporary: true})
		}
		for in := range flat.Each(slot.Instances) {
			if in.When == decide.Early {
				s.expandExit(in)
			}
		}
		if slot.Work != nil {
			s.expandWork(slot.Current, slot.Work)
		}
		for in := range flat.Each(slot.Instances) {
			if in.When != decide.Early {
				s.expandExit(in)
			}
		}
	}
}

// swaps reports whether a slot creates under a temporary name. That takes an old instance to swap with.
func swaps(slot *decide.Slot) bool {
	w := slot.Work
	return w != nil && w.Create && w.Strategy == kinds.Swap &&
		flat.Any(slot.Instances, func(in *decide.Instance) bool { return in.When == decide.Early && in.Settled() })
}

// expandExit adds the steps that an instance has beside its slot's work.
func (s *scheduler) expandExit(in *decide.Instance) {
	switch matters := in.Group.Barrier == 0 && (in.Group.Wanted || in.Outdated != 0); {
	case in.Terminating:
		if matters && !in.Foreign() {
			s.draft.Need(s.gone(in))
		}
	case in.Unseen == facts.UnseenWrite:
		if matters {
			s.add(Step{On: in, Action: AwaitSeen, Reason: cause.Issued})
		}
	case in.Fate == decide.Forgotten:
		s.sequences.Edit(in.ID).remove = s.add(Step{On: in, Action: Forget, Reason: cause.Forgotten})
	case in.Goes():
		q := s.sequences.Edit(in.ID)
		if by := s.PausedBy(in); by != nil {
			q.stop, q.paused = s.disrupt(Step{On: in, Action: Stop, Reason: cause.Paused, Other: by}), true
		}
		s.detach(in, func(*decide.Instance) bool { return true })
		if in.Group.Kind.Startable && in.Running && !q.paused {
			q.stop = s.disrupt(Step{On: in, Action: Stop})
		}
		q.remove = s.disrupt(Step{On: in, Action: Delete})
	}
}

var writes = [...]Action{decide.Update: Update, decide.Restart: Restart, decide.Stamp: Stamp}

// expandWork adds the steps of a current instance, in the order in which they run.
func (s *scheduler) expandWork(in *decide.Instance, w *decide.Work) {
	q := s.sequences.Edit(in.ID)
	put := func(id stepID) { q.firstPut, q.lastPut = cmp.Or(q.firstPut, id), id }
	take := func(id stepID) {
		put(id)
		q.take = cmp.Or(q.take, id)
	}
	runState := func(action Action, why cause.Reason) Step {
		if w.PausedBy != nil {
			why = cause.Paused
		}
		return Step{On: in, Action: action, Reason: why, Other: w.PausedBy}
	}

	if w.Stop {
		q.stop, q.paused = s.disrupt(runState(Stop, cause.ShouldStop)), w.PausedBy != nil
	}
	s.detach(in, func(peer *decide.Instance) bool { return peer.When >= decide.ForRoom })
	switch {
	case w.Run:
		put(s.add(Step{On: in, Action: Run, Reason: cause.Task}))
	case q.firstPut != 0: // it has been created under a temporary name
		take(s.add(Step{On: in, Action: Rename, Reason: cause.Swapped}))
	case w.Create:
		take(s.add(Step{On: in, Action: Create}))
	case w.Rename:
		why := cause.FormerKey
		if in.Temporary {
			why = cause.Swapped
		}
		q.rename = s.add(Step{On: in, Action: Rename, Reason: why})
		take(q.rename)
	}
	// What need not be detached early stays attached until its successor is there.
	for _, id := range s.detach(in, func(peer *decide.Instance) bool { return peer.When < decide.ForRoom }) {
		put(id)
	}
	if w.Writes() {
		if w.RecordOnly {
			q.written = s.add(Step{On: in, Action: writes[w.Write], Reason: cause.StaleRecord})
		} else {
			q.written = s.disrupt(Step{On: in, Action: writes[w.Write]})
		}
		take(q.written)
	}
	for _, to := range w.Attach {
		put(s.add(Step{On: in, Action: Attach, Peer: s.Provider(to), Reason: cause.Relinked, Other: to}))
	}
	if w.Start {
		take(s.add(runState(Start, cause.ShouldRun)))
	}
}

// detach adds a step for each link of an instance that is undone, and whose peer is chosen.
func (s *scheduler) detach(in *decide.Instance, chosen func(peer *decide.Instance) bool) (ids []stepID) {
	for l := range flat.Each(in.Links) {
		if s.Undone(l) && chosen(s.Peer(l)) {
			id := s.disrupt(Step{On: in, Action: Detach, Peer: s.Peer(l), Reason: cause.Relinked, Other: s.Group(l.Group)})
			if ids = append(ids, id); s.detaches == nil {
				s.detaches = map[*facts.Link]stepID{}
			}
			s.detaches[l] = id
		}
	}
	return ids
}
