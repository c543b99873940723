package loop

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/plan"
)

// repeats is how often a write may succeed while each plan still calls for it.
const repeats = 3

// A gate keeps an operation from starting: until a time or, without one, for good.
type gate struct {
	shut  bool
	until time.Time
}

// newRound matches a plan with what is remembered, and forgets what the plan shows to be done.
func (d *driver) newRound(p *plan.Plan, now time.Time) *round {
	r := &round{driver: d, plan: p, steps: make([]step, p.Len()+1)}
	earlier := d.memory
	d.memory, d.rounds, d.awaitedSince = memory{}, d.rounds+1, time.Time{}
	d.echoes.age(now, d.Backoff)
	var ops []plan.Operation // only if anything can be a repeat
	for op := range p.Operations() {
		for _, before := range op.After {
			r.steps[before].isLast = false
		}
		if r.steps[op.ID].isLast = true; op.Action != plan.Join {
			r.recall(&op, earlier, now)
		}
		if len(earlier) > 0 {
			ops = append(ops, op)
		}
	}
	r.countRemakes(ops, earlier)
	r.excuseWhatFollowsNews(ops, earlier)
	r.shutGates(ops, now)
	r.keepWhatIsUnsettled(ops, earlier)
	return r
}

// keepWhatIsUnsettled remembers the writes of earlier plans until one shows that they have had their effect.
func (r *round) keepWhatIsUnsettled(ops []plan.Operation, earlier memory) {
	places, keys := map[place]bool{}, map[desired.Key]bool{}
	for i := range ops {
		if op := &ops[i]; op.Until != plan.UntilReady {
			places[placeOf(&op.Target)], keys[op.Key] = true, true
		}
	}
	for _, h := range r.plan.Held() {
		if h.Transient {
			r.waits, places[placeOf(&h.Target)], keys[h.Key] = true, true, true
		}
	}
	for at, deeds := range earlier {
		maps.DeleteFunc(deeds, func(d deed, h *history) bool { // a rollout may come back to a replica that it has made
			return h.successes == 0 || !places[at] && (d.action != plan.Create || !keys[at.key])
		})
		if maps.Copy(deeds, r.memory[at]); len(deeds) > 0 {
			r.memory[at] = deeds
		}
	}
	maps.DeleteFunc(r.remade, func(v value, _ int) bool { return !keys[v.key] })
}

func (r *round) recall(op *plan.Operation, earlier memory, now time.Time) {
	h := earlier[placeOf(&op.Target)][deedOf(op)]
	if h == nil {
		h = r.echoes.resume(op)
		h.since = now
	}
	if op.Until == plan.UntilSeen {
		if r.full {
			h.since = now
		}
		r.awaitedSince = earliest(r.awaitedSince, h.since)
	}
	if r.full && op.Action == plan.Run {
		h.excuse(0)
	} else if r.full && errors.Is(h.failure.Err, ErrNoEffect) {
		h.excuse(repeats - 1)
	}
	r.steps[op.ID].history, h.called, h.failure.New = h, r.rounds, false
	r.memory.keep(op, h)
}

// excuse takes back all successes but some, and the verdict that they had no effect.
func (h *history) excuse(but int) {
	if h.successes = min(h.successes, but); errors.Is(h.failure.Err, ErrNoEffect) || h.failure.Err == nil {
		h.failure, h.retry = Failure{}, time.Time{}
	}
}

// A value is what a create writes under a key.
type value struct {
	key    desired.Key
	digest hash.Digest
	record string
}

func isForItsValue(op *plan.Operation) bool {
	return op.Reason.Code == plan.ReasonChanged || op.Reason.Code == plan.ReasonDrifted
}

// countRemakes has a create count as a repeat of those whose instances it replaces with
// the same value. In a set, they may have other ordinals.
func (r *round) countRemakes(ops []plan.Operation, earlier memory) {
	for i := range ops {
		if op := &ops[i]; op.Action == plan.Delete && isForItsValue(op) {
			if d, h := earlier.makerOf(op); h != nil {
				v := value{op.Key, d.digest, d.record}
				r.remade[v] = max(r.remade[v], h.successes)
			}
		}
	}
	for i := range ops {
		if op, s := &ops[i], r.steps[i+1]; op.Action == plan.Create && s.successes == 0 {
			if s.successes = r.remade[value{op.Key, op.Digest, op.Record}]; !isForItsValue(op) {
				s.successes = min(s.successes, repeats-1) // what has been taken down must come back
			}
		}
	}
}

func isPut(op *plan.Operation) bool {
	return op.Action == plan.Create || op.Action == plan.Update || op.Action == plan.Restart
}

// excuseWhatFollowsNews starts afresh with each operation that comes after a put which no earlier
// plan had. It may be called for by that, and may go better after it.
func (r *round) excuseWhatFollowsNews(ops []plan.Operation, earlier memory) {
	isNews, edited := make([]bool, len(ops)+1), map[place]bool{}
	for i := range ops {
		op := &ops[i]
		follows := slices.ContainsFunc(op.After, func(before int) bool { return isNews[before] })
		if h := r.steps[op.ID].history; follows && h != nil {
			if h.failure.Stalled = false; !takesDown(op) {
				h.excuse(0)
			}
			if edited[placeOf(&op.Target)] { // as the start after an update: that may have been the cure
				h.failure, h.retry = Failure{}, time.Time{}
			}
		}
		if isPut(op) && r.steps[op.ID].successes == 0 && earlier[placeOf(&op.Target)][deedOf(op)] == nil {
			follows, edited[placeOf(&op.Target)] = true, op.Action != plan.Create
		}
		isNews[op.ID] = follows
	}
}

func takesDown(op *plan.Operation) bool {
	return op.Action == plan.Delete || op.Action == plan.Stop || op.Action == plan.Detach || op.Action == plan.HandOver
}

// shutGates withholds each write that has succeeded and is called for again: for a while,
// as the snapshot may lag, and at last for good.
func (r *round) shutGates(ops []plan.Operation, now time.Time) {
	ofPuts := map[desired.Key]gate{}
	for i := range ops {
		op, s := &ops[i], &r.steps[i+1]
		switch {
		case s.history == nil || s.successes == 0 || op.Action == plan.Run:
		case s.failure.Err == nil && now.Before(s.retry):
			s.gate = gate{true, s.retry}
		case s.successes >= repeats:
			s.gate = gate{shut: true}
			s.failure = Failure{Err: &plan.OperationError{Operation: *op, Err: noEffectOf(op)}, Attempts: repeats, New: s.failure.Err == nil, Stalled: true}
		}
		if s.gate.shut && isPut(op) {
			ofPuts[op.Key] = s.gate
		}
	}
	if len(ofPuts) > 0 {
		r.keepStanding(ops, ofPuts)
	}
}

func noEffectOf(op *plan.Operation) error {
	if op.Action == plan.Start {
		return fmt.Errorf("it stops again at once: %w", ErrNoEffect)
	}
	return ErrNoEffect
}

// keepStanding has nothing taken down to make way for a put that is withheld.
func (r *round) keepStanding(ops []plan.Operation, ofPuts map[desired.Key]gate) {
	makesWayFor := make([]gate, len(ops)+1)
	for i := range slices.Backward(ops) {
		op, s := &ops[i], &r.steps[i+1]
		g := makesWayFor[op.ID]
		if isPut(op) && s.gate.shut {
			g = s.gate
		} else if op.Action == plan.Delete && isForItsValue(op) && !g.shut {
			g = ofPuts[op.Key]
		}
		if !g.shut {
			continue
		}
		if takesDown(op) {
			s.gate = g
		}
		for _, before := range op.After {
			makesWayFor[before] = g
		}
	}
}
