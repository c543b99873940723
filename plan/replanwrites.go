package plan

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
)

// ownWrites are those that have gone through [Replanner.Tracked], until they are seen.
type ownWrites struct {
	tracker observe.Tracker
	now     func() time.Time // nil before the first write

	// keys are those under which a write may show. Each has the other key of its rename, or else itself.
	keys map[desired.Key]desired.Key
}

// Tracked returns a Func that calls do, and tells the Replanner of each write that succeeds. The write counts as
// unseen until an instance that is put shows it, or for a minute. The value that it wrote stays with that instance,
// as its Applied. The cost of a plan grows only with the writes that are unseen.
func (r *Replanner) Tracked(now func() time.Time, do Func) Func {
	return func(ctx context.Context, op Operation) (Done, error) {
		done, err := do(ctx, op)
		at, w := now(), &r.writes
		r.mu.Lock()
		defer r.mu.Unlock()
		if w.now = now; w.keys == nil {
			w.keys = map[desired.Key]desired.Key{}
		}
		if seen := op.Observed; seen != nil && seen.Key != op.Key {
			w.keys[op.Key], w.keys[seen.Key] = seen.Key, op.Key
		} else if _, known := w.keys[op.Key]; !known {
			w.keys[op.Key] = op.Key
		}
		return Tracked(&w.tracker, func() time.Time { return at }, func(context.Context, Operation) (Done, error) { return done, err })(ctx, op)
	}
}

// unseen returns the tracker's writes that the instances do not show, and gives those instances their applied values.
func (r *Replanner) unseen() []observe.Issued {
	w := &r.writes
	if len(w.keys) == 0 {
		return nil
	}
	var instances []observe.Instance
	for key := range w.keys {
		for _, in := range r.store.Instances(key) {
			in.Applied = nil // the tracker's is the later one
			instances = append(instances, in)
		}
	}
	snapshot, err := observe.New(instances...)
	if err != nil {
		return nil // the plan fails on that instance too
	}
	snapshot = w.tracker.Overlay(snapshot, w.now())
	applied := map[desired.Key][]observe.Instance{}
	for in := range snapshot.All() {
		if in.Applied != nil {
			applied[in.Key] = append(applied[in.Key], in)
		}
	}
	for key, from := range applied {
		kept := slices.Clone(r.store.Instances(key))
		for in := range flat.Each(kept) {
			takeApplied(in, from)
		}
		r.store.Observe(key, kept)
	}

	issued, flying := snapshot.Issued(), map[desired.Key]bool{}
	for _, write := range issued {
		flying[write.Key] = true
	}
	maps.DeleteFunc(w.keys, func(key, other desired.Key) bool { return !flying[key] && !flying[other] })
	return issued
}

// withApplied hands a tracked write's value on from one sighting of an instance to the next.
func (r *Replanner) withApplied(in observe.Instance) observe.Instance {
	if r.writes.now != nil && in.Applied == nil {
		takeApplied(&in, r.store.Instances(in.Key))
	}
	return in
}

func takeApplied(in *observe.Instance, from []observe.Instance) {
	if same := flat.Find(from, func(other *observe.Instance) bool { return isSameInstance(in, other) }); same != nil {
		in.Applied = same.Applied
	}
}
