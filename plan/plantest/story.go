package plantest

import (
	"errors"
	"time"
)

// A story is one run of a program, move by move. Neither a walk, a fake nor a
// controller's memory can be copied, so each story is run from the start.
type story struct {
	*explorer
	stage
	tape    tape
	turns   int // the moves so far
	mishaps int
	deeds   []deed

	agenda agenda
	now    int // the edition that is in effect
	clock  time.Time
	census
	past

	process
	walking
	passes []*pass
	known  []*pass // of an earlier story that has gone the same way, and need not be planned again
	wish   *pass   // the last that had a spec

	// Counts of the passes in a row that: met no mishap or new input; also did nothing; let no time pass.
	calmPasses, idlePasses, hastyPasses int
	atRest                              bool

	verdicts

	over    bool
	void    bool // one of its moves turned out to be impossible
	promise Promise
	err     error // without a promise, the story could not be run
}

// A process is what a crash does away with.
type process struct {
	logic     logic
	memory    uint64 // stands for all that logic has been told
	restarted bool   // and has not read anything since
}

func (x *explorer) newStory() *story { return x.storyAfter(new(story)) }

// storyAfter starts a story in the memory of one that is no longer needed.
func (x *explorer) storyAfter(spent *story) *story {
	s := &story{explorer: x, agenda: agenda{{0, changed}}, clock: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)}
	s.audit, s.runnable, s.deeds = spent.audit, spent.runnable[:0], spent.deeds[:0]
	for i := 1; i < len(x.inputs); i++ {
		s.agenda = append(s.agenda, edition{i, changed})
	}
	var err error
	if s.stage, err = x.newStage(spent.stage); err != nil {
		s.breaks(0, err)
		return s
	}
	if s.model != nil {
		s.model.births = map[slot]int{}
	} else {
		s.Observe = sortedCopies(s.Observe)
	}
	s.sawEdition = -1
	s.look(life{born: -1})
	if !x.isFixed() {
		s.tellInput(0)
	}
	return s
}

// breaks ends the story with a broken promise, unless it has ended already.
func (s *story) breaks(promise Promise, err error) {
	if !s.over && err != nil {
		s.over, s.promise, s.err = true, promise, err
	}
}

func (s *story) discard() { s.over, s.void = true, true }

// failure returns the error that tells the story, or nil if all went well.
func (s *story) failure() error {
	if s.promise == 0 {
		return s.err
	}
	return &BrokenPromiseError{Promise: s.promise, Err: s.err, History: s.sentences(), Replay: s.tape.String()}
}

func (s *story) crash() {
	s.say(func() string { return "The controller crashes, and starts again." })
	s.process, s.idlePasses = process{restarted: true}, 0
	s.runnable = s.runnable[:0]
}

// passTime lets the runtime get on with its own work, and reports whether that changed the world.
func (s *story) passTime(hurried bool) bool {
	before := s.world
	s.clock, s.hastyPasses = s.clock.Add(time.Hour), 0
	s.remember(hashOf(time.Hour))
	s.collectGarbage()
	if s.Wait != nil {
		s.Wait()
	}
	s.look(life{born: s.now})
	if s.world != before {
		s.tellTime(before, s.world, hurried)
	}
	return s.world != before
}

// mayRipen reports whether time could change the world.
func (s *story) mayRipen() bool {
	if s.model == nil || len(s.agenda.formerOwners(s.now)) > 0 {
		return true
	}
	for i := range s.world.instances {
		if !s.world.instances[i].Ready() {
			return true
		}
	}
	return false
}

var (
	errFailed    = errors.New("the operation failed")
	errReplyLost = errors.New("the reply was lost")
)
