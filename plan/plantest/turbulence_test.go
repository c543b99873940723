package plantest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A turbulence is a run with mishaps that a Simulation lacks. A Tracker stands
// between the planner and a cache that lags, writes take effect and report an
// error, a kind cannot be listed for a pass, and the spec changes in mid-run.
type turbulence struct {
	*scenario
	*rand.Rand
	model   *model
	tracker observe.Tracker
	now     time.Time
	rough   bool
	story   []string

	views [][]observe.Instance // what the cache shows, and then the world after each later write
}

var errLost = errors.New("the answer was lost")

// RunTurbulent takes a case to rest. If there is a next case, its spec takes over on the way.
func RunTurbulent(c Case, next *Case, seed uint64) error {
	s, err := prepare(c)
	if err != nil {
		return err
	}
	t := &turbulence{scenario: s, Rand: rand.New(rand.NewPCG(seed, 9)), model: s.initial.clone(world{})}
	t.catchUp()
	if err := t.converge(next); err != nil {
		return fmt.Errorf("%w\n%s", err, strings.Join(t.story[:min(len(t.story), 200)], "\n"))
	}
	return nil
}

func (t *turbulence) oneIn(n int) bool { return t.rough && t.IntN(n) == 0 }

func (t *turbulence) catchUp() { t.views = [][]observe.Instance{t.model.list()} }

func (t *turbulence) converge(next *Case) error {
	roughPasses, changeAt := 2+t.IntN(8), 1+t.IntN(3)
	for pass, rested := 0, false; pass < roughPasses+2*maxPlans(t.spec); pass++ {
		if t.rough = pass < roughPasses; t.rough {
			t.views = t.views[t.IntN(len(t.views)):]
		}
		if pass == changeAt && next != nil {
			if err := t.change(*next); err != nil {
				return err
			}
		}
		p, eventful, err := t.pass()
		if err != nil {
			return err
		}
		t.Options.Force, t.Options.Rewrite = nil, nil
		if rested && !eventful && pass > max(roughPasses, changeAt) {
			return t.Finally(p, t.model.list())
		}
		if rested = !t.rough || t.oneIn(4); rested {
			t.model.wait()
			t.catchUp()
			t.now = t.now.Add(time.Hour)
		}
	}
	return errors.New("it does not converge")
}

func (t *turbulence) change(next Case) (err error) {
	t.story = append(t.story, "the spec changes")
	t.scenario = &scenario{Case: next}
	t.model.scenario = t.scenario
	if t.spec, err = desired.New(next.Desired...); err != nil {
		return err
	}
	t.model.serving, t.relations = t.spec, relationsOf(t.spec)
	snapshot, err := t.snapshot(t.model.list())
	if err != nil {
		return err
	}
	return t.approve(snapshot)
}

// unlistable returns a kind whose instances hold nothing, and are there for all
// that hold them: no plan could know otherwise.
func (t *turbulence) unlistable() (kinds []desired.Key) {
	kind := t.Kinds[t.IntN(len(t.Kinds))].Name
	for _, in := range t.model.list() {
		if _, wanted := t.spec.Get(in.Key); !wanted && t.oneIn(2) {
			kind = in.Key.Kind
		}
	}
	entangled := func(in observe.Instance) bool {
		return in.Key.Kind == kind && (len(in.Links)+len(in.Claims) > 0 || !present(&in)) ||
			slices.ContainsFunc(in.Links, func(l observe.Link) bool { return l.On.Kind == kind && t.model.resolve(l) == nil })
	}
	there := slices.ContainsFunc(t.model.list(), func(in observe.Instance) bool { return in.Key.Kind == kind })
	if there && len(t.views) == 1 && !slices.ContainsFunc(t.model.list(), entangled) {
		return []desired.Key{{Kind: kind}}
	}
	return nil
}

func (t *turbulence) pass() (p *plan.Plan, eventful bool, err error) {
	defer func(unobserved []desired.Key) { t.Unobserved = unobserved }(t.Unobserved)
	if t.oneIn(2) {
		t.Unobserved = slices.Concat(t.Unobserved, t.unlistable())
	}
	snapshot, err := t.snapshot(t.views[0])
	if err != nil {
		return nil, false, err
	}
	snapshot = t.tracker.Overlay(snapshot, t.now)
	if p, err = t.Build(t.spec, snapshot, t.Options); err != nil {
		return nil, false, err
	}
	t.story = append(t.story, fmt.Sprintf("plan, %d writes behind, unobserved %v:\n    %s",
		len(t.views)-1, t.Unobserved, strings.ReplaceAll(strings.TrimSpace(p.Compact()), "\n", "\n    ")))
	eventful, err = t.walk(p)
	return p, eventful, err
}

func (t *turbulence) walk(p *plan.Plan) (eventful bool, _ error) {
	var a audit
	a.watch(t.scenario, stage{t.model.runtime(), t.model}, dossierOf(p), append([]observe.Instance{}, t.views[0]...))
	do := plan.Tracked(&t.tracker, func() time.Time { return t.now }, func(ctx context.Context, op plan.Operation) (plan.Done, error) {
		done, err := t.model.do(ctx, op)
		if err == nil && !op.BestEffort && t.oneIn(12) {
			return plan.Done{}, errLost
		}
		return done, err
	})
	var runnable []plan.Operation
	for w := p.Walk(); !t.oneIn(8); {
		for op, ok := w.Next(); ok; op, ok = w.Next() {
			runnable = append(runnable, op)
		}
		if len(runnable) == 0 {
			break
		}
		i := t.IntN(len(runnable))
		op := runnable[i]
		runnable = slices.Delete(runnable, i, i+1)

		done, err := do(background, op)
		t.story = append(t.story, fmt.Sprintf("  %d %v: %v", op.ID, op, err))
		op.Tolerates = nil
		switch state := w.Finish(op, done, err); {
		case state == plan.StatePending:
			continue
		case state == plan.StateFailed && !errors.Is(err, errLost):
			return false, fmt.Errorf("%v is refused: %w", op, err)
		}
		if t.views = append(t.views, t.model.list()); err != nil || op.Action == plan.Await {
			t.catchUp() // a tracker knows only of writes that are reported, so the cache must show all else
		}
		eventful = eventful || op.Action != plan.Await && op.Action != plan.Run
		if promise, err := a.step(op); err != nil {
			return false, fmt.Errorf("broken promise: %v: %v: %w", promise, op, err)
		}
	}
	return eventful, nil
}
