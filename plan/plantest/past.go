package plantest

import "slices"

// past is what a cache that is behind could show. While a process lives, its
// view never goes back. After a restart it can be that of any earlier pass.
type past struct {
	moments   []moment // as they were when a pass began, or waited
	lastWrite moment   // just before that, until the controller has seen the world since

	// The newest that the process has seen.
	sawEdition, sawMoment int
}

// A moment is the input and the world at one time.
type moment struct {
	edition int
	world   *sight
}

func (p *past) oldWorlds() []moment {
	if p.lastWrite.world == nil {
		return p.moments
	}
	return append(p.moments[:len(p.moments):len(p.moments)], p.lastWrite)
}

func (s *story) keepMoment(world *sight) {
	if m := (moment{s.now, world}); s.Mishaps && (len(s.moments) == 0 || s.moments[len(s.moments)-1] != m) {
		s.moments = append(s.moments, m)
	}
}

// awaited notes that the controller has waited in one world, until it saw the present one.
func (s *story) awaited(in *sight) {
	if in != s.world {
		s.keepMoment(in)
	}
	s.sawMoment, s.lastWrite = len(s.moments), moment{}
}

// stillBehind returns the move that reads the same old input again, if the last pass acted on one.
func (s *story) stillBehind() move {
	if s.tape.endsIn(readOld) && s.wrote && s.sawEdition < s.now {
		return move{kind: readOld, which: s.sawEdition + 1}
	}
	return move{}
}

func (t tape) endsIn(kind moveKind) bool {
	for i := len(t) - 1; i >= 0; i-- {
		if t[i].kind != runOther {
			return t[i].kind == kind
		}
	}
	return false
}

// oldViews returns the moves that begin a pass on an old input, an old world, or both as they once were.
func (s *story) oldViews(mishaps bool) (moves []move) {
	firstEdition, firstMoment := s.sawEdition, s.sawMoment
	switch again := s.stillBehind(); {
	case s.restarted:
		firstEdition, firstMoment = 0, 0
	case !mishaps && again != move{}:
		return []move{again}
	case !mishaps:
		return nil
	}
	for edition := max(firstEdition, 0); edition < s.now; edition++ {
		moves = append(moves, move{kind: readOld, which: edition + 1})
	}
	var last *sight
	for i, m := range s.oldWorlds() {
		if i < firstMoment || m.world == s.world {
			continue
		}
		if m.world != last {
			moves = append(moves, move{kind: readOld, moment: i + 1})
			moves = append(moves, s.laggingKinds(i, last)...)
		}
		if last = m.world; m.edition >= firstEdition && m.edition < s.now {
			moves = append(moves, move{kind: readOld, which: m.edition + 1, moment: i + 1})
		}
	}
	return moves
}

// laggingKinds returns the moves that show one kind as it was at a moment, and the
// others as they are. It leaves out those that an earlier moment has given.
func (s *story) laggingKinds(moment int, earlier *sight) (moves []move) {
	old := s.oldWorlds()[moment].world
	kinds := old.kindsApartFrom(s.world)
	if len(kinds) < 2 {
		return nil // that is the old world as a whole
	}
	news := kinds
	if earlier != nil {
		news = old.kindsApartFrom(earlier)
	}
	for i, kind := range kinds {
		if slices.Contains(news, kind) {
			moves = append(moves, move{kind: readOld, moment: moment + 1, lagging: i + 1})
		}
	}
	return moves
}

// kindsApartFrom returns the kinds in which two worlds differ, in order.
func (v *sight) kindsApartFrom(other *sight) (kinds []string) {
	sums := map[string]uint64{}
	for _, world := range [...]*sight{v, other} {
		for i := range world.inOrder() {
			e := &world.entries[i]
			sums[e.Key.Kind] ^= e.exactly()
		}
	}
	for kind, sum := range sums {
		if sum != 0 {
			kinds = append(kinds, kind)
		}
	}
	slices.Sort(kinds)
	return kinds
}

// withKindOf returns a world like v, but with one kind as another world has it.
func (v *sight) withKindOf(other *sight, kind string) *sight {
	mixed := new(sight)
	for _, world := range [...]*sight{v, other} {
		for i, in := range world.instances {
			if (in.Key.Kind == kind) == (world == other) {
				mixed.instances, mixed.lives = append(mixed.instances, in), append(mixed.lives, world.lives[i])
			}
		}
	}
	return mixed
}

// read returns the edition and the world that a move shows to a new pass.
func (s *story) read(m move) (edition int, view *sight) {
	edition, view = s.now, s.world
	if m.which > 0 {
		edition = m.which - 1
	}
	if m.moment > 0 {
		view = s.oldWorlds()[m.moment-1].world
	}
	if m.lagging > 0 {
		view = s.world.withKindOf(view, view.kindsApartFrom(s.world)[m.lagging-1])
	}
	if m != onward {
		s.tellOldView(edition, view)
	}
	s.sawEdition = edition
	s.keepMoment(s.world)
	if s.sawMoment = min(m.moment, len(s.moments)) - 1; m.moment == 0 {
		s.sawMoment, s.lastWrite = len(s.moments)-1, moment{}
	}
	return edition, view
}
