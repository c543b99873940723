package plantest

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/plan"
)

// maxShrinks bounds the stories that are run to shorten one.
const maxShrinks = 1000

func (s *story) isShorterThan(other *story) bool {
	return cmp.Or(s.mishaps-other.mishaps, s.length()-other.length(), len(s.tape)-len(other.tape)) < 0
}

// A cue is a move that keeps its meaning when others are cut from a story: it
// has no turn, and it names an operation by what that does.
type cue struct {
	move
	operation operationName // none for a move that is not about one
}

type operationName struct {
	action       plan.Action
	until        plan.Condition
	target, peer slot
}

func nameOf(op *plan.Operation) operationName {
	return operationName{op.Action, op.Until, slot{op.Key, op.Ordinal}, slot{op.Peer.Key, op.Peer.Ordinal}}
}

// cueFor returns the cue of a move that is about to be made.
func (s *story) cueFor(m move) cue {
	switch {
	case m == onward && s.isWalking():
		return cue{move{kind: runOther}, nameOf(&s.runnable[0])}
	case m.kind == runOther, m.kind == failOutright, m.kind == loseReply:
		return cue{move{kind: m.kind}, nameOf(&s.runnable[s.runnableAt(m.which)])}
	}
	return cue{move: m}
}

// moveFor returns the move of a cue, if that can be made now.
func (s *story) moveFor(c cue) (move, bool) {
	if c == (cue{move: onward}) {
		return onward, !s.isWalking()
	}
	for i := range s.runnable {
		if op := &s.runnable[i]; nameOf(op) == c.operation && c.which == 0 {
			if c.which = op.ID; i == 0 && c.kind == runOther {
				return onward, true
			}
		}
	}
	return c.move, s.offers(c.move)
}

// enact runs a story that takes each cue as soon as it can, and otherwise goes onward. It returns all its cues.
func (x *explorer) enact(script []cue) (s *story, cues []cue) {
	for s = x.newStory(); !s.over; {
		m := onward
		if len(script) > 0 {
			if cued, ok := s.moveFor(script[0]); ok {
				m, script = cued, script[1:]
			}
		}
		cues = append(cues, s.cueFor(m))
		s.take(m)
	}
	return s, cues
}

// shrink cuts mishaps out of a story, and then ever smaller stretches, for as long
// as the story gets shorter and breaks the same promise.
func (x *explorer) shrink(best *story, script []cue) *story {
	const sliding = 3                      // a stretch as short as this is tried at every place
	tries, shrunk := 0, len(best.tape) > 0 // without a turn there is nothing to cut
	cut := func(from, size int) bool {
		if tries++; tries > maxShrinks || from+size > len(script) {
			return false
		}
		s, cues := x.enact(slices.Concat(script[:from], script[from+size:]))
		if s.promise != best.promise || !s.isShorterThan(best) {
			return false
		}
		best, script, shrunk = s, cues, true
		return true
	}
	for shrunk {
		shrunk = false
		for i := len(script) - 1; i >= 0; i-- {
			if i < len(script) && script[i].kind != goOnward && script[i].kind != runOther && !cut(i, 2) { // with the pass that it causes
				cut(i, 1)
			}
		}
		for size := max(len(script)/2, sliding); size > 0; size = max(size/2, min(size-1, sliding)) {
			for i := 0; i+size <= len(script); {
				switch {
				case cut(i, size):
				case size > sliding:
					i += size
				default:
					i++
				}
			}
		}
	}
	return best
}
