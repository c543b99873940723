package plantest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/reconplan/reconplan/plan"
)

// A pass is what a controller made of one view. It never changes.
type pass struct {
	*scenario                // with the spec and the options of the pass
	plan          *plan.Plan // nil if there was no spec
	err           error      // the controller's own
	wrap          func(plan.Func) plan.Func
	before, after *plan.Operation // with the two IDs after the plan's last
	trusted       bool            // the plan is the controller's own
	dossier       dossier
	outline       func() []sketch
}

// walking is the state of a story within a pass.
type walking struct {
	walk     *plan.Walk
	runnable []plan.Operation // by ID; none between passes
	do       plan.Func
	fate     moveKind // of the operation in hand
	audit    audit
	ended    map[int]plan.State // by ID
	made     map[slot]string    // the ids of what the pass has created

	view, began *sight // the world as the pass saw it, and as it was
	misled      bool   // the world is not as the plan believes, so the runtime may well refuse it
	disturbed   bool   // the pass met a mishap or a new input, and so another must follow
	operated    bool
	wrote       bool
}

func (s *story) isWalking() bool { return len(s.runnable) > 0 }

func (s *story) lastPass() *pass { return s.passes[len(s.passes)-1] }

// beginPass has the controller read the input and the world, as a move says, and plan.
func (s *story) beginPass(m move) {
	edition, view := s.read(m)
	var p *pass
	if n := len(s.passes); n < len(s.known) {
		p = s.known[n]
	} else if p = s.decide(edition, view); s.over {
		return
	}
	s.passes, s.restarted = append(s.passes, p), false
	s.walking = walking{
		runnable: s.runnable, audit: s.audit, view: view, began: s.world,
		misled: view != s.world, disturbed: m != onward,
	}
	if p.plan != nil {
		if s.wish = p; s.model != nil {
			s.model.scenario, s.model.serving = p.scenario, p.spec
		}
	}
	if p.plan != nil && (p.plan.Len() > 0 || p.before != nil || p.after != nil) {
		s.walk, s.do, s.ended, s.made = p.plan.Walk(), s.carryOut, map[int]plan.State{}, map[slot]string{}
		if p.wrap != nil {
			s.do = p.wrap(s.do)
		}
		s.audit.watch(p.scenario, s.stage, p.dossier, nil)
	}
	s.gather()
}

func (s *story) decide(edition int, view *sight) *pass {
	// A controller asks for an id that is not listed, and that answer does not lag.
	gone := slices.DeleteFunc(s.goneFrom(view.instances), func(id string) bool {
		return (&world{items: s.world.instances}).find(plan.Target{InstanceID: id}) != nil
	})
	snapshot, err := s.snapshotWith(view.instances, gone)
	if err != nil {
		s.breaks(Converges, err)
		return nil
	}
	p := &pass{scenario: new(*s.scenario)}
	if len(s.passes) == 0 {
		snapshot = snapshot.WithIssued(s.Issued...)
	} else {
		p.Options.Force, p.Options.Rewrite = nil, nil // those would never end
	}
	if s.isFixed() {
		p.plan, err = p.Build(p.spec, snapshot, p.Options)
	} else {
		if s.logic == nil {
			s.logic = s.start()
		}
		if e := s.agenda[edition]; s.remembers {
			s.remember(mix(hashOf(e), hashOf(s.agenda.generation(edition)), view.exactly()))
		}
		var intent Intent
		intent, p.err = s.logic(Pass[int]{
			Input: s.agenda[edition].input, Generation: s.agenda.generation(edition), Latest: s.agenda.generation(s.now),
			Deleting: s.agenda[edition].event == ownerDeleted, World: snapshot, Now: s.clock,
		})
		if p.err != nil || intent.Spec == nil {
			return p
		}
		p.spec, p.relations, p.Options, p.granted, p.wrap = intent.Spec, relationsOf(intent.Spec), intent.Options, nil, intent.Wrap
		if p.plan, p.trusted = intent.Plan, intent.Plan != nil; !p.trusted {
			err = p.approve(cmp.Or(intent.Snapshot, snapshot))
			p.plan = p.first
		}
		if err == nil {
			p.before, p.after = numbered(intent.Before, p.plan.Len()+1), numbered(intent.After, p.plan.Len()+2)
		}
	}
	if err != nil {
		s.breaks(Converges, fmt.Errorf("there is no plan: %w", err))
	}
	p.dossier, p.outline = dossierOf(p.plan), sync.OnceValue(p.sketches)
	return p
}

func numbered(op *plan.Operation, id int) *plan.Operation {
	if op != nil {
		op = new(*op)
		op.ID = id
	}
	return op
}

// gather collects the operations that may start, and ends the pass if there are none.
func (s *story) gather() {
	switch p := s.lastPass(); {
	case s.isYetToRun(p.before):
		s.runnable = append(s.runnable, *p.before)
	case p.before == nil || s.ended[p.before.ID] == plan.StateSucceeded:
		if s.gatherFromPlan(); !s.isWalking() && s.isYetToRun(p.after) {
			s.runnable = append(s.runnable, *p.after)
		}
	}
	if !s.isWalking() && !s.over {
		s.endPass()
	}
}

func (s *story) isYetToRun(op *plan.Operation) bool {
	if op == nil {
		return false
	}
	_, ended := s.ended[op.ID]
	return !ended
}

func (s *story) gatherFromPlan() {
	for s.walk != nil {
		op, ok := s.walk.Next()
		if !ok {
			break
		}
		s.runnable = append(s.runnable, op)
		for i := len(s.runnable) - 1; i > 0 && s.runnable[i-1].ID > op.ID; i-- {
			s.runnable[i-1], s.runnable[i] = s.runnable[i], s.runnable[i-1]
		}
	}
}

// runnableAt returns the place of an operation among the runnable ones, or -1.
func (s *story) runnableAt(id int) int {
	for i := range s.runnable {
		if s.runnable[i].ID == id {
			return i
		}
	}
	return -1
}

func (s *story) operate(i int, fate moveKind) {
	op := s.runnable[i]
	s.runnable, s.fate, s.operated = slices.Delete(s.runnable, i, i+1), fate, true
	done, err := s.do(background, op)
	if s.ended[op.ID] = s.walk.Finish(op, done, err); err == nil {
		s.ended[op.ID] = plan.StateSucceeded // also if it is no part of the plan
	}
	if op.Action == plan.Create {
		s.made[slot{op.Key, op.Ordinal}] = done.ID
	}
	if s.lastPass().wrap != nil {
		s.remember(mix(hashOf(op.ID), hashOf(s.ended[op.ID]), hashOf([...]string{done.ID, done.Version})))
	}
	s.gather()
}

// carryOut is the runtime as the controller meets it.
func (s *story) carryOut(ctx context.Context, op plan.Operation) (plan.Done, error) {
	if s.fate == failOutright {
		s.disturbed = true
		if op.Action == plan.Await {
			s.tellOperation(&op, "it is not so yet")
			return plan.Done{}, plan.NotYet(0)
		}
		s.tellOperation(&op, "that fails")
		return plan.Done{}, errFailed
	}
	before := s.world
	done, err := s.Do(ctx, op)
	lost := s.look(life{born: s.sawEdition, misbegotten: s.misled, late: s.sawEdition < s.now})
	switch {
	case err != nil && s.fate == loseReply:
		s.discard() // there is no write whose reply could be lost
		return done, err
	case isNotYet(err):
		return done, err
	case err != nil:
		if s.tellOperation(&op, "that is refused: "+err.Error()); !s.misled && !op.BestEffort {
			s.breaks(NotRefused, fmt.Errorf("%v: %w", op, err))
		}
		return done, err
	case op.Action == plan.Await:
		s.awaited(before)
	case op.Action != plan.Run:
		s.wrote, s.lastWrite = true, moment{s.now, before}
	}
	if s.fate == loseReply {
		s.tellOperation(&op, "gets an error although the write has landed")
		s.disturbed, done, err = true, plan.Done{}, errReplyLost
	} else {
		s.tellOperation(&op, "")
	}
	s.judgeOperation(&op, lost)
	return done, err
}

var notYetType = reflect.TypeOf(plan.NotYet(0))

// isNotYet reports whether err is [plan.NotYet], with whatever delay.
func isNotYet(err error) bool {
	return err != nil && errors.As(err, reflect.New(notYetType).Interface())
}

const (
	// Time passes once a pass finds nothing to do, and otherwise after this many.
	maxHastyPasses = 4

	// A controller that has done nothing for this many passes is at rest, even if time still changes the world.
	maxIdlePasses = 10

	// The story of a controller that never comes to rest shows this many passes.
	passesOfALoop = 3
)

func (s *story) endPass() {
	if s.calmPasses++; s.disturbed {
		s.calmPasses, s.idlePasses = 0, 0
		return
	}
	if s.wrote || s.world != s.began {
		s.idlePasses = 0
		if s.hastyPasses++; s.hastyPasses >= maxHastyPasses {
			s.passTime(false)
		}
		if limit := s.wish.passLimit(s.calmPasses); s.calmPasses > limit {
			s.cutLoop(len(s.passes) - s.calmPasses + passesOfALoop)
			s.breaks(Converges, fmt.Errorf("there is still work after %d plans", limit))
		}
		return
	}
	// Time may have changed what a fake or a memory does not show, so those get one more pass.
	ripened, hidden := s.passTime(false), s.model == nil || s.remembers
	if s.idlePasses++; !ripened && (!hidden || s.idlePasses > 1) || s.idlePasses >= maxIdlePasses {
		s.atRest, s.idlePasses = true, 0
		s.judgeRest()
	}
}

// passLimit returns how many passes in a row may have work. It spares itself the count while there are few.
func (p *pass) passLimit(passes int) int {
	if passes <= minPlans {
		return minPlans
	}
	return maxPlans(p.spec)
}
