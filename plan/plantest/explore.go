package plantest

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"testing"
)

// Explore runs the zero [Exploration] of a [Case] or a [Controller]. It fails t
// with the shortest story that breaks a promise, and otherwise logs its coverage.
func Explore(t testing.TB, subject Subject) Coverage {
	t.Helper()
	coverage, err := Exploration{}.Run(subject)
	if err != nil {
		t.Errorf("plantest: %v", err)
	} else {
		t.Logf("plantest: %v", coverage)
	}
	return coverage
}

// An Exploration visits every state that a case can reach: by any legal order
// of operations, by crashes and, with [Case.Mishaps], by all the other mishaps.
// Stories with fewer mishaps come first. If there are too many states, it searches
// again with fewer kinds of mishap and one order, and then tells random stories.
type Exploration struct {
	// Depth is the most mishaps in one story, crashes included. The default is 2.
	Depth int

	// States is the most states that one search visits. The default is 5,000.
	States int

	// Seed picks the sample, which has a story for every 20 States.
	Seed uint64
}

// Coverage says how far an [Exploration] got.
type Coverage struct {
	// Complete says that no story within the exploration's Depth was left out.
	Complete bool

	// Depth is the number of mishaps up to which no story was left out. It is -1
	// if not even all the orders of operations were tried.
	Depth int

	States  int // that the search of every order visited
	Samples int // the random stories that followed
}

// String returns one line, which starts with "complete", "sampled" or "incomplete".
func (c Coverage) String() string {
	covered := "every story with up to " + plural(c.Depth, "mishap")
	if c.Depth < 0 {
		covered = "some orders of operations"
	}
	covered += ", in " + plural(c.States, "state")
	switch {
	case c.Complete:
		return "complete: " + covered
	case c.Samples > 0:
		return fmt.Sprintf("sampled: %s, and %d at random; raise Exploration.States for more", covered, c.Samples)
	case c.States == 0:
		return "incomplete: there was no search; with Replay set, only that story runs"
	}
	return "incomplete: " + covered
}

const (
	defaultDepth    = 2
	defaultStates   = 5000
	statesPerSample = 20
)

var errNotRepeatable = errors.New("the same story went another way when it was run again: " +
	"keep a controller's memory in Start and a fake's in Runtime, and read no clock or random source")

// Run returns a [*BrokenPromiseError] with the shortest story that it finds to
// break a promise, or the error of a case that cannot be explored.
func (e Exploration) Run(subject Subject) (Coverage, error) {
	none := Coverage{Depth: -1}
	if v := reflect.ValueOf(subject); !reflect.Indirect(v).IsValid() || e.Depth < 0 || e.States < 0 {
		return none, errors.New("an Exploration needs a subject, and no bound may be negative")
	}
	g, err := subject.program()
	if err != nil {
		return none, err
	}
	e.Depth, e.States = cmp.Or(e.Depth, defaultDepth), cmp.Or(e.States, defaultStates)
	x := newExplorer(g)
	if g.Replay != "" {
		return none, x.replay(g.Replay)
	}
	coverage, failed := x.search(e, nil)
	for _, theme := range g.themes() {
		if failed == nil && !coverage.Complete {
			_, failed = x.search(e, theme)
		}
	}
	if failed == nil && !coverage.Complete {
		coverage.Samples, failed = x.sample(e)
	}
	switch {
	case failed == nil && x.calmRun(x.newStory().agenda).wish == nil:
		return none, errors.New("the controller never gives a spec, so there is nothing to explore")
	case failed == nil:
		return coverage, nil
	case failed.promise == 0:
		return coverage, failed.err
	}
	again, cues := x.follow(failed.tape)
	if again.promise != failed.promise || len(failed.tape) == 0 && failed.promise.needsCalmRun() {
		return coverage, fmt.Errorf("%w; the first time, %w", errNotRepeatable, failed.err)
	}
	return coverage, x.shrink(again, cues).failure()
}

// An explorer tells the stories of one program.
type explorer struct {
	*program
	rules    rulebook
	calmRuns map[string]*story // by agenda
}

func newExplorer(g *program) *explorer {
	return &explorer{program: g, rules: rulebook{scenario: g.scenario}, calmRuns: map[string]*story{}}
}

// follow runs the story of a tape to its end, and returns it with its cues. It is void if the tape does not fit.
func (x *explorer) follow(t tape) (s *story, cues []cue) {
	for s = x.newStory(); !s.over; {
		m := onward
		if len(t) > 0 && t[0].at == s.turns && s.offers(t[0].move) {
			m, t = t[0].move, t[1:]
		}
		cues = append(cues, s.cueFor(m))
		s.take(m)
	}
	s.void = s.void || len(t) > 0
	return s, cues
}

func (x *explorer) replay(text string) error {
	t, err := parseTape(text)
	if err != nil {
		return err
	}
	s, _ := x.follow(t)
	if s.err == nil && s.void {
		return fmt.Errorf("the story %q no longer fits the case: clear Replay, and explore it again", text)
	}
	return s.failure()
}
