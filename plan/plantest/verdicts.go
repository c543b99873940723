package plantest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// verdicts are what a story keeps in order to be judged, or to judge others by.
type verdicts struct {
	isCalm  bool          // it is the run without mishaps that others are compared with
	endings []*ending     // of a calm run: one for each edition, as far as it got
	meddled []desired.Key // what another writer has edited or deleted
}

// needsCalmRun reports whether a promise compares a story with one without mishaps.
func (p Promise) needsCalmRun() bool { return p == SameEnd || p == NothingLost }

// calmRun returns the story of an agenda in which nothing else goes wrong.
func (x *explorer) calmRun(a agenda) *story {
	s := x.calmRuns[a.String()]
	if s == nil {
		s = x.newStory()
		for s.agenda, s.isCalm = a, true; !s.over; {
			s.take(onward)
		}
		x.calmRuns[a.String()] = s
	}
	return s
}

// judgeOperation checks an operation that has taken effect.
func (s *story) judgeOperation(op *plan.Operation, lost []loss) {
	if p := s.lastPass(); !s.misled && !p.trusted && op.ID <= p.plan.Len() { // no plan can answer for what it could not see
		if promise, err := s.audit.step(*op); err != nil {
			s.breaks(promise, fmt.Errorf("%v: %w", op, err))
		}
	}
	if s.Invariant != nil && !s.over {
		s.breaks(InvariantHolds, s.Invariant(*op, slices.Clone(s.world.instances)))
	}
	if s.isCalm || op.Action != plan.Delete {
		return
	}
	for _, l := range lost {
		clearsUp := l.Temporary || l.misbegotten || l.late || s.restsOnMeddled(l.Key)
		if !clearsUp && s.peersOf(l) < s.calmRun(s.agenda).keeps(l, s.now) {
			s.breaks(NothingLost, fmt.Errorf("%v is deleted", slotOf(l.Instance)))
		}
	}
}

// peersOf counts the instances that can stand in for a lost one: the other replicas of a set, or else a duplicate.
func (s *story) peersOf(l loss) (n int) {
	place := s.wish.placeOf(l.slot)
	for i, other := range s.world.lives {
		if s.wish.placeOf(other.slot) == place && present(&s.world.instances[i]) && (other.born == l.born || other.misbegotten || other.slot != l.slot) {
			n++
		}
	}
	return n
}

// keeps counts the instances that a calm run has in the place of a lost one, all
// the way from the edition that this was made for to the end of another.
func (s *story) keeps(l loss, until int) (n int) {
	if until >= len(s.endings) {
		return 0 // the run has a failure of its own to show
	}
	end := s.endings[until]
	there := func(other *life) bool { return end.wish.placeOf(other.slot) == end.wish.placeOf(l.slot) }
	shortLived := func(other loss) bool { return there(other.life) && other.born == l.born && other.edition == l.born }
	stuck := func(e *ending) bool { return e.unfinished[l.Key] }
	if slices.ContainsFunc(s.losses, shortLived) || slices.ContainsFunc(s.endings[max(l.born, 0):until+1], stuck) {
		return 0
	}
	for i, other := range end.world.lives {
		if there(other) && other.born <= l.born && present(&end.world.instances[i]) {
			n++
		}
	}
	return n
}

// restsOnMeddled reports whether another writer has touched a key, or anything that it needs.
func (s *story) restsOnMeddled(key desired.Key) bool {
	reached := slices.Clone(s.meddled)
	for i := 0; i < len(reached); i++ {
		for _, dependent := range s.wish.relations().dependents[reached[i]] {
			if !slices.Contains(reached, dependent) {
				reached = append(reached, dependent)
			}
		}
	}
	return slices.Contains(reached, key)
}

// judgeRest checks a story in which the controller has nothing more to do about an edition.
func (s *story) judgeRest() {
	last, now := s.lastPass(), s.agenda[s.now]
	end := s.ending()
	err := last.err
	if s.walk != nil {
		err = s.walk.Result().Err
	}
	if err != nil {
		s.breaks(Converges, fmt.Errorf("the controller still fails: %w", err))
	}
	for _, h := range end.held {
		if !s.expects(h) {
			s.breaks(Converges, fmt.Errorf("work stays held, and ExpectHold does not allow it: %v%s", h, either(h.Cause != nil, "; the root is "+h.Root().String(), "")))
		}
	}
	switch {
	case s.over:
	case s.isCalm:
		s.endings = append(s.endings, end)
	case now.event != ownerDeleted:
		if calm := s.calmRun(s.agenda); s.now < len(calm.endings) {
			s.breaks(SameEnd, s.rules.compare(end, calm.endings[s.now], s.meddled))
		}
		if s.Finally != nil && !s.over && s.now == len(s.agenda)-1 && now.input == max(len(s.inputs)-1, 0) {
			s.breaks(Converges, s.Finally(cmp.Or(last.plan, new(plan.Plan)), slices.Clone(s.world.instances)))
		}
	}
}

// expects reports whether a hold may last: ExpectHold allows it, or Want lists it.
func (c *Case) expects(h plan.Hold) bool {
	return c.ExpectHold != nil && c.ExpectHold(h) ||
		slices.ContainsFunc(lines(c.Want), func(line string) bool { return strings.HasPrefix(line, "held "+h.Target.String()+":") })
}

func ownerOf(in *observe.Instance) string { return cmp.Or(recordOf(in).Owner, in.Owner) }
