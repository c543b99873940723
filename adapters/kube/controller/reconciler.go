package controller

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A reconciler is a controller at work: it carries out the plan of each pass, and says how that went.
type reconciler struct {
	*model
	client   client.Client
	uncached client.Reader
	server   discovery.DiscoveryInterface // nil without a manager
	executor *executor.Executor
	recorder events.EventRecorder
	watches  *watches
	memories sync.Map // of *memory, by the owner's name
}

// A memory is what is kept of one owner between passes. Losing it costs a request or two.
type memory struct {
	uid      types.UID
	version  string                // of the owner, after our last write to it
	refusals map[attempt]error     // that are not tried again
	notes    map[string]string     // the owner's annotations, at the time of those
	told     sets.Set[string]      // the troubles that have had their events
	hidden   sets.Set[desired.Key] // the children that a create has run into, and that the cache may never show
	gauges   gauges
}

func newReconciler(m *model, c client.Client, recorder events.EventRecorder) *reconciler {
	return &reconciler{model: m, client: c, executor: executor.New(c, m.adapter), recorder: recorder}
}

func (r *reconciler) fieldOwner() client.FieldOwner {
	return client.FieldOwner(r.adapter.Config().FieldManager)
}

func (r *reconciler) memoryOf(owner client.Object) *memory {
	name := client.ObjectKeyFromObject(owner)
	if known, ok := r.memories.Load(name); ok && known.(*memory).uid == owner.GetUID() {
		return known.(*memory)
	}
	r.forget(name)
	m := &memory{uid: owner.GetUID(), hidden: sets.New[desired.Key]()}
	r.memories.Store(name, m)
	return m
}

func (r *reconciler) forget(name client.ObjectKey) {
	if known, ok := r.memories.LoadAndDelete(name); ok {
		known.(*memory).gauges.set(nil)
	}
}

// Reconcile makes one pass for an owner.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	owner := kind{GroupVersionKind: r.ownerKind, empty: r.owner}.named(desired.Key{})
	err := r.client.Get(ctx, req.NamespacedName, owner)
	if apierrors.IsNotFound(err) || err == nil && !r.looksAfter(owner) {
		r.forget(req.NamespacedName)
		r.watches.follow(req, nil)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	if order, err := resourceversion.CompareResourceVersion(owner.GetResourceVersion(), r.memoryOf(owner).version); err == nil && order < 0 {
		return reconcile.Result{}, nil // the event of our own write is still to come
	}
	if err := r.watches.beginAll(); err != nil {
		return reconcile.Result{}, err
	}
	view := r.watches.viewFor(req, r.memoryOf(owner).hidden)
	defer r.watches.follow(req, view.tags)
	p := r.newPass(ctx, view, owner)
	return r.reconcile(ctx, p, func(s *observe.Snapshot) *observe.Snapshot {
		return view.withoutGone(r.executor.Overlay(p.identity.Name, s))
	})
}

// hasMoved reports whether a write has failed because the owner has changed or gone. That brings an event.
func hasMoved(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

func unlessMoved(err error) error {
	if hasMoved(err) {
		return nil
	}
	return err
}

// reconcile takes a new pass to its end.
func (r *reconciler) reconcile(ctx context.Context, p *pass, overlay func(*observe.Snapshot) *observe.Snapshot) (reconcile.Result, error) {
	if m := r.memoryOf(p.stored); !maps.Equal(m.notes, p.stored.GetAnnotations()) { // so people can ask for another try
		m.notes, m.refusals = p.stored.GetAnnotations(), nil
	}
	switch {
	case isPaused(p.stored):
		return reconcile.Result{}, r.report(ctx, p, verdict{paused: true})
	case p.isTeardown() && controllerutil.ContainsFinalizer(p.stored, metav1.FinalizerOrphanDependents):
		return reconcile.Result{}, unlessMoved(r.setFinalizer(ctx, p.stored, false))
	}
	if p.run(overlay); p.plan == nil {
		return reconcile.Result{}, errors.Join(p.blindness, r.report(ctx, p, p.verdictWithoutPlan()))
	}
	if slices.ContainsFunc(p.plan.Held(), func(h plan.Hold) bool { return h.Code == plan.HoldStaleSpec }) {
		return reconcile.Result{}, nil // nothing that it would say of this owner is news
	}
	if p.isTeardown() {
		if err := r.approveWhatIsVacant(ctx, p); err != nil {
			return reconcile.Result{}, err
		}
	}
	writes := p.writesNow()
	if writes {
		if current, err := r.confirm(ctx, p); err != nil {
			return reconcile.Result{}, errors.Join(err, r.report(ctx, p, verdictOfRetry(err)))
		} else if !current {
			return reconcile.Result{RequeueAfter: executor.DefaultPoll}, nil
		}
	}

	// The finalizer comes before the first child that needs it, and goes after the last.
	settled := p.plan.Status() == plan.Converged
	if wanted := !p.isTeardown() && p.needsFinalizer(); wanted || settled {
		if err := r.setFinalizer(ctx, p.stored, wanted); err != nil || p.isTeardown() {
			return reconcile.Result{}, unlessMoved(err)
		}
	}
	// What the function has noted in the status comes before the writes that rest on it, or a crash could lose it.
	if writes && !r.options.NoStatus {
		if err := r.storeStatus(ctx, p, func(object.Map) error { return nil }); err != nil {
			return reconcile.Result{}, unlessMoved(err)
		}
	}
	return r.act(ctx, p)
}

// act carries out the plan of a pass, and says how that went.
func (r *reconciler) act(ctx context.Context, p *pass) (reconcile.Result, error) {
	run := r.newRun(p)
	result := run.carryOut(ctx)
	retry := errors.Join(slices.Concat(run.transient, p.unread, []error{r.report(ctx, p, p.verdict(run.failures))})...)
	if retry != nil {
		return reconcile.Result{}, retry
	}
	if len(p.occupants) > 0 { // nothing tells when a stranger leaves
		result.RetryAfter = cmp.Or(result.RetryAfter, time.Minute)
	}
	return reconcile.Result{RequeueAfter: result.RetryAfter}, nil
}
