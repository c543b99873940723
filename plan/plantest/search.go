package plantest

import (
	"cmp"
	"container/heap"
	"math/rand/v2"
	"slices"
)

// A lead is a story that is yet to be told: an earlier one up to some turn, and then another move.
type lead struct {
	*fork
	move
	mishaps int
	serial  int
}

// A fork is a state in which there was a choice.
type fork struct {
	tape   tape
	turns  int
	length int
	passes []*pass
}

// leads are a heap: the fewest mishaps first, and then the shortest beginning.
type leads []lead

func (l leads) Len() int      { return len(l) }
func (l leads) Swap(i, j int) { l[i], l[j] = l[j], l[i] }
func (l leads) Less(i, j int) bool {
	return cmp.Or(l[i].mishaps-l[j].mishaps, l[i].length-l[j].length, l[i].serial-l[j].serial) < 0
}
func (l *leads) Push(x any) { *l = append(*l, x.(lead)) }
func (l *leads) Pop() any {
	last := (*l)[len(*l)-1]
	*l = (*l)[:len(*l)-1]
	return last
}

// A searcher follows each lead onward, until the story ends or comes to a state
// from which an earlier one has come to rest. It takes leads in order of their
// mishaps, so the first story in a state has the most mishaps left.
type searcher struct {
	*explorer
	Exploration
	theme   *theme
	leads   leads
	offered int
	visited map[state]int // the serial of the lead that came first
	spent   *story        // the last that went well
	states  int
	full    bool // a state was left out, for want of room
}

// search returns the shortest story that it finds to fail, if any.
func (x *explorer) search(e Exploration, theme *theme) (_ Coverage, failed *story) {
	q := searcher{explorer: x, Exploration: e, theme: theme, spent: new(story), visited: map[state]int{}, leads: leads{{fork: new(fork), move: onward}}}
	for len(q.leads) > 0 {
		l := heap.Pop(&q.leads).(lead)
		if failed != nil && (l.mishaps > failed.mishaps || l.length >= failed.length()) {
			break
		}
		s := q.pursue(l, failed)
		if s.err != nil && (failed == nil || s.isShorterThan(failed)) {
			failed, s = s, new(story)
		}
		q.spent = s
		if failed == nil && q.full {
			return Coverage{Depth: l.mishaps - 1, States: q.states}, nil
		}
		if q.full || failed != nil && failed.promise == 0 {
			break
		}
	}
	if failed != nil {
		return Coverage{Depth: failed.mishaps - 1, States: q.states}, failed
	}
	return Coverage{Complete: true, Depth: e.Depth, States: q.states}, nil
}

// pursue tells the story of a lead, for as long as that is new and could be shorter than one that has failed.
func (q *searcher) pursue(l lead, failed *story) *story {
	s := q.retrace(l)
	var marked []state
	for ; !s.over && (failed == nil || s.length() < failed.length()); s.take(onward) {
		affords := s.mishaps < q.Depth
		moves := slices.DeleteFunc(s.moves(affords), q.theme.excludes)
		if len(moves) == 0 && !s.isWalking() {
			continue // there is only one way on
		}
		bare, full := s.states(s.Mishaps && (affords || !s.isWalking()))
		if first, seen := q.visited[full]; seen && first != l.serial {
			return s
		} else if seen {
			continue // it may be going round in circles, and then runs out of passes
		}
		if q.full = q.states == q.States; q.full {
			return s
		}
		q.states++
		for _, st := range [...]state{bare, full} {
			if _, seen := q.visited[st]; !seen {
				q.visited[st], marked = l.serial, append(marked, st)
			}
		}
		at := &fork{s.tape, s.turns, s.length(), slices.Clip(s.passes)}
		for _, m := range moves {
			q.offered++
			heap.Push(&q.leads, lead{at, m, s.mishaps + s.cost(m), q.offered})
		}
	}
	if s.err != nil { // a shorter story may come the same way
		for _, st := range marked {
			delete(q.visited, st)
		}
	}
	return s
}

// retrace runs a story up to the move of a lead, and makes that.
func (q *searcher) retrace(l lead) *story {
	s := q.storyAfter(q.spent)
	if l.move == onward {
		return s
	}
	if s.model != nil && !q.remembers { // then a pass has no effect but its plan
		s.known = l.passes
	}
	for t := append(slices.Clip(l.tape), turn{l.turns, l.move}); len(t) > 0; {
		m := onward
		if t[0].at == s.turns {
			m, t = t[0].move, t[1:]
		}
		if s.over || !s.fits(m) {
			s.over, s.promise, s.err = true, 0, errNotRepeatable
			break
		}
		s.take(m)
	}
	return s
}

// sample tells random stories until one fails, and returns how many it told.
func (x *explorer) sample(e Exploration) (int, *story) {
	calm, _ := x.follow(nil)
	samples, turns := max(e.States/statesPerSample, 1), max(calm.turns, 1)
	for i := range samples {
		random := rand.New(rand.NewPCG(e.Seed, uint64(i)))
		due := make([]int, min(e.Depth, turns)) // the turn of each mishap
		for j := range due {
			due[j] = random.IntN(turns + j*turns/4)
		}
		slices.Sort(due)
		s := x.newStory()
		for !s.over {
			s.take(s.anyMove(random, s.mishaps < len(due) && due[s.mishaps] <= s.turns))
		}
		if s.err != nil {
			return i + 1, s
		}
	}
	return samples, nil
}

// anyMove picks a mishap if one is wanted and possible, and otherwise a move that costs nothing.
func (s *story) anyMove(random *rand.Rand, mishap bool) move {
	if mishap {
		var kinds []moveKind // each is as likely as any other, however many moves it has
		byKind := map[moveKind][]move{}
		for _, m := range s.moves(true) {
			if s.cost(m) == 0 {
				continue
			}
			if byKind[m.kind] = append(byKind[m.kind], m); len(byKind[m.kind]) == 1 {
				kinds = append(kinds, m.kind)
			}
		}
		if len(kinds) > 0 {
			moves := byKind[kinds[random.IntN(len(kinds))]]
			return moves[random.IntN(len(moves))]
		}
	}
	moves := append(s.moves(false), onward)
	return moves[random.IntN(len(moves))]
}
