package diff

import (
	"cmp"
	"iter"
	"slices"

	"github.com/reconplan/reconplan/internal/value"
)

// A digest shows that a desired value has changed, and not where. But what was
// written is mostly still live, so it can be guessed, and the digest confirms
// the guess.

// maxGuesses bounds the digests that one recall takes.
const maxGuesses = 500

// Recall is [Rules.CompareApplied] with the applied value that wasWritten
// confirms. It reports false if no guess was right.
//
// The first guess is desired with the live value wherever the two differ. The
// others depart from that in a few places: an unstated live field was written
// too, a stated one was not, or a difference is drift.
func (internals) Recall(r *Rules, desired, live any, wasWritten func(guess any) bool) (Changes, bool) {
	w := newWalker()
	defer w.release()
	g := guesser{walker: w}
	try := func(departures []int) (Changes, bool) {
		g.departures, g.choices, g.removable = departures, 0, g.removable[:0]
		guess := g.value(value.Of(desired), value.Of(live), r.top())
		if g.failed || !wasWritten(guess) {
			return nil, false
		}
		changes, err := r.CompareApplied(desired, live, guess)
		return changes, err == nil
	}
	if changes, ok := try(nil); ok || g.failed {
		return changes, ok
	}
	for departures := range departuresFrom(g.choices, slices.Clone(g.removable)) {
		if changes, ok := try(departures); ok {
			return changes, true
		}
	}
	return nil, false
}

// departuresFrom yields sorted sets of choices: all of first, and then the smallest sets.
func departuresFrom(choices int, first []int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		if len(first) > 1 && !yield(first) {
			return
		}
		for queue, guesses := [][]int{nil}, 0; len(queue) > 0; queue = queue[1:] {
			next := 0
			if set := queue[0]; len(set) > 0 {
				next = set[len(set)-1] + 1
			}
			for ; next < choices; next++ {
				set := append(slices.Clip(queue[0]), next)
				if guesses++; guesses > maxGuesses || !yield(set) {
					return
				}
				queue = append(queue, set)
			}
		}
	}
}

// A guesser builds one guess. It meets the same choices in the same order each time.
type guesser struct {
	*walker
	departures []int // the choices at which this guess departs from the first
	choices    int
	removable  []int // the choices that are about unstated live fields
	failed     bool
}

func (g *guesser) departs() bool {
	g.choices++
	_, found := slices.BinarySearch(g.departures, g.choices-1)
	return found
}

// wasRemoved chooses whether something live and unstated was written.
func (g *guesser) wasRemoved(m value.Member, n *node) bool {
	if counts, _ := g.counts(m, n); !counts || n.has(appliedOnly) || n.has(deferred) && !n.hasBeneath(immediate) {
		return false
	}
	g.removable = append(g.removable, g.choices)
	return g.departs()
}

func (g *guesser) value(want, live value.Value, n *node) any {
	defer func() { g.depth-- }()
	switch f := g.enter(); {
	case f != nil || g.failed:
		g.failed = true
	case n.has(skipped | appliedOnly), n.has(deferred) && !n.hasBeneath(immediate):
	case want.IsObject() && !n.has(normalized) && (live.IsObject() || live.Kind() == value.Null && n.hasBeneath(appliedOnly)):
		return g.object(want, live, n)
	case want.Kind() == value.List && live.Kind() == value.List && !n.has(normalized):
		return g.list(list{want}, list{live}, n)
	case g.hasChanged(want, live, n) && !g.departs():
		return live
	}
	return want
}

func (g *guesser) hasChanged(want, live value.Value, n *node) bool {
	g.probing, g.differs = true, false
	f := g.compareMember(&trio{want: want, live: live}, n)
	g.probing, g.failed = false, g.failed || f != nil
	return g.differs
}

func (g *guesser) object(want, live value.Value, n *node) map[string]any {
	defer g.Release(g.Mark())
	stated, f1 := g.members(want)
	found, f2 := g.members(live)
	g.failed = g.failed || cmp.Or(f1, f2) != nil
	guess := make(map[string]any, len(stated))
	for len(stated)+len(found) > 0 {
		name := firstName(stated, found)
		w, l, at := take(&stated, name), take(&found, name), n.member(name)
		if w.Value.Kind() == value.Null {
			if g.wasRemoved(l, at) {
				guess[name] = l.Value
			}
			continue
		}
		// The guess is a map, so it must itself leave out what a struct's digest does.
		member := g.value(w.Value, l.Value, at)
		inner, isObject := member.(map[string]any)
		counts, _ := g.counts(value.Member{Value: value.Of(member), Field: w.Field}, at)
		if wasAdded := g.departs(); counts && !wasAdded && (!isObject || len(inner) > 0 || w.Value.Kind() != value.Struct || !w.Field.Inline()) {
			guess[name] = member
		}
	}
	return guess
}

func (g *guesser) list(want, live list, n *node) []any {
	defer g.releasePairs(len(g.pairs))
	var (
		pairs []int
		f     *fault
	)
	switch {
	case n.has(keyed):
		pairs, f = g.pairEqual(want, live, n)
	case n.has(unordered):
		pairs, f = g.pairUnordered(want, live, n)
	default:
		pairs = g.newPairs(want.len())
		for i := range min(want.len(), live.len()) {
			pairs[i] = i
		}
	}
	g.failed = g.failed || f != nil
	guess := make([]any, 0, live.len())
	for j, i := range g.invert(pairs, live.len()) {
		if i != unpaired {
			guess = append(guess, g.value(want.at(i), live.at(j), n.items()))
		} else if !n.has(keyed) || g.wasRemoved(value.Member{Value: live.at(j)}, n.item) {
			guess = append(guess, live.at(j))
		}
	}
	return guess
}

// HasUnstated reports whether live has a field that desired does not state, and
// that [Rules.Compare] passes over. Without one, no removal has gone unseen.
func (internals) HasUnstated(r *Rules, desired, live any) bool {
	stated, _ := r.Compare(desired, live)
	seen := make(map[string]bool, len(stated))
	for _, c := range stated {
		seen[c.Path.String()] = !c.Sensitive // which may stand for several changes
	}
	all, err := r.CompareApplied(desired, live, live)
	return err != nil || slices.ContainsFunc(all, func(c Change) bool {
		_, n := r.top().follow(c.Path)
		return c.Impact > Deferred && !n.has(appliedOnly) && !seen[c.Path.String()]
	})
}

// Unread returns the paths in v that are never read back, cut short at anything sensitive.
func (internals) Unread(r *Rules, v any) []Path {
	paths, _ := r.pathsWith(appliedOnly, v) // it has been hashed, so it can be read
	for i, path := range paths {
		paths[i], _ = r.top().follow(r.top().withoutSensitiveKeys(path))
	}
	return slices.CompactFunc(paths, slices.Equal)
}

// Cheapest returns the least that a change which is not deferred can cost.
func (internals) Cheapest(r *Rules) Impact {
	least := Forbidden
	for n := range r.top().reachable() {
		if !n.has(skipped | deferred) {
			least = min(least, n.cost())
		}
	}
	return least
}

// DearestUnread returns the most that a change can cost at a path which is never read back.
func (internals) DearestUnread(r *Rules) (most Impact) {
	for n := range r.top().reachable() {
		if n.has(appliedOnly) && !n.has(skipped) {
			most = max(most, n.cost())
		}
	}
	return most
}
