package plan

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/schedule"
	"github.com/reconplan/reconplan/plan/internal/standing"
)

// A Replanner keeps a spec and a snapshot that are edited key by key, and plans
// again in the time of the change. It gives the very plan that [Planner.Build] would
// for all that it has. Plans that it has given stay valid while it changes.
//
// It is safe for concurrent use. It keeps what resources and instances point to, so
// the caller must not change a value or a slice afterwards.
type Replanner struct {
	mu    sync.Mutex
	store standing.Store

	issued  []observe.Issued // as the caller has said
	tracker observe.Tracker
	written map[desired.Key]bool // under which the tracker's writes may show
	now     func() time.Time
}

// Replanner returns an empty Replanner. If it is lenient, it holds a resource that is
// at fault as [desired.NewLenient] does. Otherwise [Replanner.Plan] fails while there is one.
func (p *Planner) Replanner(lenient bool) *Replanner {
	return &Replanner{store: standing.Store{Kinds: p.set(), Lenient: lenient}}
}

// Put adds resources to the spec, in place of those with their keys.
func (r *Replanner) Put(resources ...desired.Resource) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, resource := range resources {
		r.store.Put(resource)
	}
}

// Remove takes keys out of the spec.
func (r *Replanner) Remove(keys ...desired.Key) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range keys {
		r.store.Remove(key)
	}
}

// PutInstance adds an instance to the snapshot, in place of the one under its key
// that has its ID or, if it has none, its Ordinal and Temporary.
func (r *Replanner) PutInstance(in observe.Instance) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.store.Observe(in.Key, append(r.without(&in), in))
}

// RemoveInstance takes an instance out of the snapshot. It is found as in [Replanner.PutInstance].
func (r *Replanner) RemoveInstance(in observe.Instance) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.store.Observe(in.Key, r.without(&in))
}

func (r *Replanner) without(in *observe.Instance) []observe.Instance {
	all := r.store.Instances(in.Key)
	others := make([]observe.Instance, 0, len(all))
	for other := range flat.Each(all) {
		if other.ID != in.ID || in.ID == "" && (other.Ordinal != in.Ordinal || other.Temporary != in.Temporary) {
			others = append(others, *other)
		}
	}
	return others
}

// Observe takes a whole snapshot in place of all instances, as after a full listing.
func (r *Replanner) Observe(s *observe.Snapshot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s == nil {
		return // it is none, and does not say that all is absent
	}
	listed := map[desired.Key][]observe.Instance{}
	for key := range r.store.Keys() {
		listed[key] = nil
	}
	for in := range s.All() {
		listed[in.Key] = append(listed[in.Key], in)
	}
	for key, instances := range listed {
		r.store.Observe(key, instances)
	}
	r.annotate(s)
}

// Annotate takes from a snapshot only what it says beside its instances: what could not
// be observed, which writes are unseen, and which ids are gone. That stands until the next call.
func (r *Replanner) Annotate(s *observe.Snapshot) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.annotate(s)
}

func (r *Replanner) annotate(s *observe.Snapshot) {
	r.issued = s.Issued()
	r.store.SetUnobserved(s.Unobserved())
	r.store.SetGone(s.Gone())
}

// Tracked is the package's [Tracked] for this Replanner. A write counts as unseen until an
// instance that is put shows it, or for a minute. The cost grows only with the writes that are unseen.
func (r *Replanner) Tracked(now func() time.Time, do Func) Func {
	return func(ctx context.Context, op Operation) (Done, error) {
		done, err := do(ctx, op)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.now = now; r.written == nil {
			r.written = map[desired.Key]bool{}
		}
		if r.written[op.Key] = true; op.Observed != nil {
			r.written[op.Observed.Key] = true
		}
		return Tracked(&r.tracker, now, func(context.Context, Operation) (Done, error) { return done, err })(ctx, op)
	}
}

// unseen returns the tracker's writes that the instances do not show.
func (r *Replanner) unseen() []observe.Issued {
	if len(r.written) == 0 {
		return nil
	}
	var instances []observe.Instance
	for key := range r.written {
		instances = append(instances, r.store.Instances(key)...)
	}
	snapshot, _ := observe.New(instances...) // the plan fails on an instance at fault
	issued := r.tracker.Overlay(snapshot, r.now()).Issued()
	flying := map[desired.Key]bool{}
	for _, w := range issued {
		flying[w.Key] = true
	}
	for key := range r.written { // a rename may show under either key
		if !flying[key] && (len(issued) == 0 || len(r.store.Instances(key)) > 0) && snapshot != nil {
			delete(r.written, key)
		}
	}
	return issued
}

// Plan returns the plan for all that the Replanner has. A change of options that concerns
// every key, and any plan with Targets or Destroy, takes as long as [Planner.Build].
func (r *Replanner) Plan(options Options) (*Plan, error) {
	checked, err := options.check()
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.store.SetIssued(slices.Concat(r.issued, r.unseen()))
	result, err := r.store.Plan(checked, len(options.Approve) > 0, func(world *facts.World) (schedule.Result, error) { return settle(world, options.Approve) })
	if err != nil {
		return nil, err
	}
	return newPlan(result.Decisions, result.Graph)
}
