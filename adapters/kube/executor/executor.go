// Package executor lists Kubernetes objects and carries out plans, with a controller-runtime client.
//
//	func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
//		spec, owner := ...
//		listing, listErr := r.executor.List(ctx, executor.Query{Owner: owner, Kinds: kinds, Spec: spec})
//		snapshot, err := r.adapter.Snapshot(listing)
//		p, err := r.planner.Build(spec, snapshot, plan.Options{Owner: owner.Name, Prune: true})
//		return executor.Requeue(p.Run(ctx, r.executor.Do), listErr)
//	}
//
// Nothing blocks. An operation that must wait, or finds that the object is no longer as it was listed, answers
// [plan.NotYet], and the next plan carries on. With a client that reads from a cache, use [Executor.Overlay]
// and [Executor.Tracked] too, so that no write is sent twice.
package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/plan"
)

// DefaultPoll is the delay that a "not yet" asks for, unless [Executor.Poll] is set.
const DefaultPoll = 2 * time.Second

// ErrFailed is wrapped by the error of an await whose object has given up, as a failed Job has.
var ErrFailed = errors.New("it has failed")

// An Executor is the I/O of an adapter. It is safe for concurrent use.
type Executor struct {
	// Poll is the delay that a "not yet" asks for. Set it before first use.
	Poll time.Duration

	// CacheTimeout is how long a read waits for the client's cache of a kind to fill, which it never does if the
	// kind may not be listed. It does not limit a request to the server. Set it before first use.
	CacheTimeout time.Duration

	client  client.Client
	adapter *kube.Adapter
	futile  *lru.Cache // of futileApply

	unfilled *sync.Map  // the GroupVersionKinds whose cache has missed the timeout
	hidden   *lru.Cache // of hiddenObjects, by owner

	mu       sync.Mutex
	trackers *cache.Expiring // of *observe.Tracker, by scope
}

// New returns an Executor.
func New(c client.Client, adapter *kube.Adapter) *Executor {
	return &Executor{
		client: c, adapter: adapter,
		futile: lru.New(futileLimit), unfilled: new(sync.Map), hidden: lru.New(hiddenLimit), trackers: cache.NewExpiring(),
	}
}

// Do is a [plan.Func] for create, update, delete, stamp, forget and await. Kubernetes has no general way to
// restart an object or to hand over a lead, so for other actions the error wraps [errors.ErrUnsupported]:
// handle those in a Func of your own, and pass the rest on.
func (e *Executor) Do(ctx context.Context, op plan.Operation) (plan.Done, error) {
	switch op.Action {
	case plan.Create:
		done, err := e.create(ctx, op)
		if errors.Is(err, plan.ErrExists) {
			err = e.explainExisting(ctx, op, err)
		}
		return done, err
	case plan.Update:
		return e.update(ctx, op)
	case plan.Stamp, plan.Forget:
		return e.patchMetadata(ctx, op)
	case plan.Delete:
		return plan.Done{}, e.delete(ctx, op)
	case plan.Await:
		return e.await(ctx, op)
	}
	return plan.Done{}, fmt.Errorf("%w: %v", errors.ErrUnsupported, op.Action)
}

// IsTerminal reports whether an error of [Executor.Do] would come again with the same write, as a 422 would.
// It fits Loop.Terminal of package loop.
func IsTerminal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) || errors.Is(err, kube.ErrInvalidObject)
}

// Requeue returns what a Reconcile should: the errors of a run and any others, or else the shortest delay that
// a "not yet" asked for. A run that did all its work asks for nothing, since its writes cause events.
func Requeue(result plan.Result, others ...error) (reconcile.Result, error) {
	if err := errors.Join(result.Err, errors.Join(others...)); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: result.RetryAfter}, nil
}

func (e *Executor) notYet() error { return plan.NotYet(cmp.Or(e.Poll, DefaultPoll)) }

func (e *Executor) done(obj kube.Object) plan.Done {
	return plan.Done{ID: string(obj.GetUID()), Version: obj.GetResourceVersion(), Health: e.adapter.Status(obj).Health}
}
