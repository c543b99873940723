package plantest

import (
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/reconplan/reconplan/plan"
)

// A move is one thing that can happen next in a story.
type move struct {
	kind moveKind

	// which is the ID of an operation, or the place of an instance in
	// the world. For readOld it is that of an edition in the agenda, and moment
	// that of a world in the past; those count from 1, as 0 is the present.
	which, moment int

	// lagging, if not 0, has only one kind shown as it was at that moment: see [sight.kindsApartFrom].
	lagging int
}

// A moveKind is the letter of a move in a tape.
type moveKind byte

const (
	goOnward     moveKind = 'g' // the first runnable operation, the next pass or, at rest, the next input
	runOther     moveKind = 'o'
	failOutright moveKind = 'f'
	loseReply    moveKind = 'l'
	crash        moveKind = 'c'
	readOld      moveKind = 's'
	hurryInput   moveKind = 'n'
	changeBack   moveKind = 'b'
	deleteOwner  moveKind = 'd'
	replaceOwner moveKind = 'r'
	editBehind   moveKind = 'e'
	deleteBehind moveKind = 'x'
	hurryTime    moveKind = 't'
)

var onward = move{kind: goOnward}

// cost returns how many mishaps a move counts as. A restart may bring an old
// view with it, and an old input may last, as part of the same mishap.
func (s *story) cost(m move) int {
	switch {
	case m.kind == goOnward, m.kind == runOther, m.kind == readOld && (s.restarted || m == s.stillBehind()):
		return 0
	}
	return 1
}

func (s *story) offers(m move) bool { return slices.Contains(s.moves(true), m) }

// moves returns all that can happen next, other than going onward. Without
// mishaps, those are the moves that cost nothing.
func (s *story) moves(mishaps bool) (moves []move) {
	for i := 1; i < len(s.runnable); i++ {
		moves = append(moves, move{kind: runOther, which: s.runnable[i].ID})
	}
	if s.Mishaps && !s.isWalking() {
		moves = append(moves, s.oldViews(mishaps)...)
	}
	if !mishaps {
		return moves
	}
	offer := func(kind moveKind, which int, possible bool) {
		if possible {
			moves = append(moves, move{kind: kind, which: which})
		}
	}
	// Between passes, a crash matters only to a memory or a cache. Without either,
	// an operation that fails is the same as a crash after all the others.
	offer(crash, 0, s.isWalking() && s.operated || !s.isWalking() && len(s.passes) > 0 && !s.restarted && (s.remembers || s.Mishaps))
	for i := range s.runnable {
		op := &s.runnable[i]
		offer(failOutright, op.ID, s.remembers)
		offer(loseReply, op.ID, s.Mishaps && op.Action != plan.Await && !op.BestEffort)
	}
	if !s.Mishaps {
		return moves
	}
	if !s.isFixed() && s.agenda[s.now].event != ownerDeleted {
		offer(hurryInput, 0, !s.atRest && s.now+1 < len(s.agenda))
		offer(changeBack, 0, s.now > 0 && s.agenda[s.now-1].input != s.agenda[s.now].input)
		offer(deleteOwner, 0, !s.isWalking() && len(s.passes) > 0)
		offer(replaceOwner, 0, !s.isWalking() && len(s.passes) > 0)
	}
	offer(hurryTime, 0, !s.isWalking() && !s.atRest && s.mayRipen())
	for i, e := range s.world.inOrder() {
		exposed := s.isExposed(e.Instance)
		offer(deleteBehind, i, exposed)
		offer(editBehind, i, exposed && e.Value != nil)
	}
	return moves
}

// fits reports whether a move that was on offer when the story was last run is within its reach now.
func (s *story) fits(m move) bool {
	switch m.kind {
	case runOther, failOutright, loseReply:
		return s.runnableAt(m.which) >= 0
	case editBehind, deleteBehind:
		return m.which < len(s.world.instances)
	case readOld:
		return !s.isWalking() && m.which <= s.now && m.moment <= len(s.oldWorlds()) &&
			(m.lagging == 0 || m.lagging <= len(s.oldWorlds()[m.moment-1].world.kindsApartFrom(s.world)))
	case hurryInput:
		return s.now+1 < len(s.agenda)
	case changeBack:
		return s.now > 0
	}
	return true
}

// take makes a move.
func (s *story) take(m move) {
	defer func() {
		if value := recover(); value != nil { // in the caller's function or fake
			s.breaks(Converges, fmt.Errorf("%w\n%s", &plan.PanicError{Value: value}, debug.Stack()))
		}
	}()
	if m != onward {
		s.tape, s.mishaps = append(slices.Clip(s.tape), turn{s.turns, m}), s.mishaps+s.cost(m)
	}
	if m != onward && m.kind != runOther {
		s.calmPasses = 0
	}
	s.turns++
	wasAtRest := s.atRest
	s.atRest = false
	switch m.kind {
	case goOnward:
		s.goOn(wasAtRest)
	case runOther, failOutright, loseReply:
		s.operate(s.runnableAt(m.which), m.kind)
	case crash:
		s.crash()
	case readOld:
		s.beginPass(m)
	case hurryInput:
		s.advance()
	case changeBack:
		s.interpose(edition{s.agenda[s.now-1].input, changedBack})
	case deleteOwner:
		input := s.agenda[s.now].input
		s.interpose(edition{input, ownerDeleted}, edition{input, ownerRemade})
	case replaceOwner:
		s.interpose(edition{s.agenda[s.now].input, ownerRemade})
	case editBehind, deleteBehind:
		s.meddle(m)
	case hurryTime:
		if !s.passTime(true) {
			s.discard()
		}
	}
}

func (s *story) goOn(atRest bool) {
	switch {
	case s.isWalking():
		s.operate(0, goOnward)
	case !atRest:
		s.beginPass(onward)
	case s.now+1 < len(s.agenda):
		s.advance()
	default:
		s.over = true
	}
}
