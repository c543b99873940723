package plantest

import (
	"cmp"
	"iter"
	"slices"
)

// maxShrinks bounds the stories that are run to shorten one.
const maxShrinks = 1000

func (s *story) isShorterThan(other *story) bool {
	return cmp.Or(s.mishaps-other.mishaps, s.length()-other.length(), len(s.tape)-len(other.tape)) < 0
}

// shrink returns the shortest story that breaks the same promise, of those that cuts to its tape lead to.
func (x *explorer) shrink(best *story) *story {
	for tries, shrunk := 0, true; shrunk; {
		shrunk = false
		for t := range best.tape.cuts() {
			if tries++; tries > maxShrinks {
				return best
			}
			if s := x.follow(t); s.promise == best.promise && s.isShorterThan(best) {
				best, shrunk = s, true
				break
			}
		}
	}
	return best
}

// cuts yields simpler tapes, the boldest first: without some turns, with the
// rest of the story brought forward, or with one turn brought forward.
func (t tape) cuts() iter.Seq[tape] {
	return func(yield func(tape) bool) {
		for size := len(t); size > 0; size /= 2 {
			for i := 0; i+size <= len(t); i += size {
				if !yield(slices.Concat(t[:i], t[i+size:])) {
					return
				}
			}
		}
		for i := range t {
			room := t[i].at
			if i > 0 {
				room -= t[i-1].at + 1
			}
			for by := room; by > 0; by = by * 3 / 4 {
				if !yield(t.sooner(i, len(t), by)) || i+1 < len(t) && !yield(t.sooner(i, i+1, by)) {
					return
				}
			}
		}
		for i := range t { // the turns that follow a mishap come sooner without it
			for by := 1; by <= nearby && i+1 < len(t); by++ {
				if !yield(slices.Delete(t.sooner(i, len(t), by), i, i+1)) {
					return
				}
			}
		}
	}
}

// nearby is the most turns that a mishap is taken to add to a story.
const nearby = 8

func (t tape) sooner(from, to, by int) tape {
	t = slices.Clone(t)
	for i := from; i < to; i++ {
		t[i].at -= by
	}
	return t
}
