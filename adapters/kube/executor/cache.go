package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A client that reads from a cache differs from the server in two ways besides lag. The cache of a kind that may
// not be listed never fills, and reads of it wait for ever. A cache with a selector says of an object outside it
// that it does not exist.

// DefaultCacheTimeout is how long a read waits for a cache to fill, unless [Executor.CacheTimeout] is set.
const DefaultCacheTimeout = 5 * time.Second

// recheckTimeout takes the place of the timeout for a cache that has missed it before, and is still being filled.
const recheckTimeout = 100 * time.Millisecond

var errCacheUnfilled = errors.New("the client's cache of this kind has not filled; the client needs the verbs list and watch for it")

// read calls do, which reads objects like kind, and reports whether a cache answered. A client does not say
// whether it has one, but a read that goes to the server asks for a connection. Such a read takes its time.
func (e *Executor) read(ctx context.Context, kind kube.Object, do func(context.Context) error) (cached bool, _ error) {
	gvk, err := e.client.GroupVersionKindFor(kind)
	if err != nil {
		return false, err
	}
	timeout := cmp.Or(e.CacheTimeout, DefaultCacheTimeout)
	if _, missed := e.unfilled.Load(gvk); missed {
		timeout = min(timeout, recheckTimeout)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(timeout, func() { cancel(errCacheUnfilled) })
	defer timer.Stop()
	var connected atomic.Bool
	err = do(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GetConn: func(string) {
		connected.Store(true)
		timer.Stop()
	}}))
	timedOut := errors.Is(context.Cause(ctx), errCacheUnfilled) && (apierrors.IsTimeout(err) || errors.Is(err, context.Canceled))
	if timedOut && apierrors.IsTimeout(err) { // as only a cache answers
		e.unfilled.Store(gvk, nil)
	} else {
		e.unfilled.Delete(gvk)
	}
	if timedOut {
		err = errCacheUnfilled
	}
	return !connected.Load(), err
}

// get fills in obj, which has a name. What a cache lacks, the server is asked for; if that fails, the cache's
// answer stands.
func (e *Executor) get(ctx context.Context, obj kube.Object) error {
	missed, err := e.getAsClientDoes(ctx, obj)
	if missed && e.getUncached(ctx, obj) == nil {
		return nil
	}
	return err
}

// getAsClientDoes also reports whether it was a cache that did not find the object.
func (e *Executor) getAsClientDoes(ctx context.Context, obj kube.Object) (missed bool, _ error) {
	cached, err := e.read(ctx, obj, func(ctx context.Context) error { return e.client.Get(ctx, client.ObjectKeyFromObject(obj), obj) })
	return cached && apierrors.IsNotFound(err), err
}

// getUncached fills in obj from the server. A client caches no subresource, and the one without a name is the object.
func (e *Executor) getUncached(ctx context.Context, obj kube.Object) error {
	return e.client.SubResource("").Get(ctx, obj, obj)
}

// hiddenObjects are those that an owner's creates have run into, and that its cache does not show. Each is empty
// but for its name. The map is never changed.
type hiddenObjects map[desired.Key]kube.Object

const hiddenLimit = 10_000 // owners

// explainExisting looks into a create that has found its object there. If the cache hides that object, no event
// will tell of it and each plan would create it again. So another pass is asked for, whose List reads it by name.
func (e *Executor) explainExisting(ctx context.Context, op plan.Operation, exists error) error {
	obj, err := e.target(plan.Operation{Value: op.Value})
	if err != nil {
		return err
	}
	if missed, _ := e.getAsClientDoes(ctx, obj); !missed {
		return exists
	}
	if err := e.getUncached(ctx, named(obj, obj.GetNamespace(), obj.GetName())); apierrors.IsForbidden(err) {
		return fmt.Errorf("it exists, but the client's cache does not show it, and it cannot be read: %w", err)
	} else if client.IgnoreNotFound(err) != nil {
		return exists
	}
	var record observe.Record
	if key, err := e.adapter.Key(obj); err == nil && record.Parse(op.Record) == nil {
		e.editHidden(record.Owner, func(hidden hiddenObjects) { hidden[key] = obj })
	}
	return e.notYet()
}

func (e *Executor) hiddenFrom(owner string) hiddenObjects {
	value, _ := e.hidden.Get(owner)
	hidden, _ := value.(hiddenObjects)
	return hidden
}

func (e *Executor) editHidden(owner string, edit func(hiddenObjects)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	hidden := hiddenObjects{}
	maps.Copy(hidden, e.hiddenFrom(owner))
	edit(hidden)
	e.hidden.Add(owner, hidden)
}
