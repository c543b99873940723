package plan

import (
	"slices"
	"sync"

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
// With Options.Prune, what has not been put yet counts as unwanted. So put the whole spec before the first such plan.
//
// It is safe for concurrent use. It keeps what resources and instances point to, so
// the caller must not change a value or a slice afterwards.
type Replanner struct {
	mu    sync.Mutex
	store standing.Store

	issued []observe.Issued // as the caller has said
	writes ownWrites
}

// Replanner returns an empty Replanner. Its Plan fails while a resource is at fault, as [desired.New] does.
func (p *Planner) Replanner() *Replanner { return &Replanner{store: standing.Store{Kinds: p.set()}} }

// LenientReplanner returns one that holds a resource at fault and plans the rest, as with [desired.NewLenient].
func (p *Planner) LenientReplanner() *Replanner {
	return &Replanner{store: standing.Store{Kinds: p.set(), Lenient: true}}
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
	r.store.Observe(in.Key, append(r.without(&in), r.withApplied(in)))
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
		if !isSameInstance(other, in) {
			others = append(others, *other)
		}
	}
	return others
}

func isSameInstance(a, b *observe.Instance) bool {
	return a.ID == b.ID && (a.ID != "" || a.Ordinal == b.Ordinal && a.Temporary == b.Temporary)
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
		listed[in.Key] = append(listed[in.Key], r.withApplied(in))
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
