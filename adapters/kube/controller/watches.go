package controller

import (
	"context"
	"strings"
	"sync"
	"time"

	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// watches has an informer for each kind that is read, and wakes the owners that an event concerns.
type watches struct {
	*model
	cache    cache.Cache
	uncached client.Reader
	server   discovery.DiscoveryInterface

	// These are set by start, before the first pass.
	ctx   context.Context
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]

	deleted *utilcache.Expiring // the UIDs of what has gone lately

	beginning sync.Mutex
	begun     bool

	starting sync.Mutex // held while an informer is started or stopped

	mu        sync.Mutex
	byKind    map[string]*watch
	followers map[tag]sets.Set[reconcile.Request]
	followed  map[reconcile.Request]sets.Set[tag]
}

// A watch is that of one kind. All but marked is fixed.
type watch struct {
	kind
	served, namespaced bool
	since              time.Time
	registration       toolscache.ResourceEventHandlerRegistration

	// marked finds an owner's objects in a time that does not grow with the cluster.
	marked map[tag]sets.Set[desired.Key]
}

func newWatches(m *model, c cache.Cache, uncached client.Reader, server discovery.DiscoveryInterface) *watches {
	return &watches{
		model: m, cache: c, uncached: uncached, server: server, deleted: utilcache.NewExpiring(),
		byKind: map[string]*watch{}, followers: map[tag]sets.Set[reconcile.Request]{}, followed: map[reconcile.Request]sets.Set[tag]{},
	}
}

func (w *watches) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	w.ctx, w.queue = ctx, queue
	return nil
}

// beginAll is for the first pass. An informer that was started any sooner, and may not list its
// kind, would keep the whole controller waiting for its cache.
func (w *watches) beginAll() error {
	w.beginning.Lock()
	defer w.beginning.Unlock()
	if w.begun {
		return nil
	}
	for _, k := range w.kinds {
		_, _ = w.of(k) // so that the caches fill side by side; a pass tries again, and reports the error
	}
	var err error
	if len(w.options.OptionalKinds) > 0 {
		err = w.followDefinitions()
	}
	w.begun = err == nil
	return err
}

func (w *watches) known(kind string) *watch {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.byKind[kind]
}

// of returns the watch of a kind, which it starts on first use. That an optional kind is not served is
// remembered, so that no pass asks again.
func (w *watches) of(k kind) (*watch, error) {
	if known := w.known(k.name()); known != nil {
		return known, nil
	}
	w.starting.Lock()
	defer w.starting.Unlock()
	if known := w.known(k.name()); known != nil {
		return known, nil
	}
	started, err := w.discover(k)
	if err != nil || !started.served && !k.optional {
		return started, err
	}
	return started, w.begin(started)
}

func (w *watches) discover(k kind) (*watch, error) {
	found := &watch{kind: k, since: time.Now(), marked: map[tag]sets.Set[desired.Key]{}}
	found.empty = k.named(desired.Key{})
	resources, err := w.server.ServerResourcesForGroupVersion(k.GroupVersion().String())
	if err != nil {
		return found, client.IgnoreNotFound(err)
	}
	for _, r := range resources.APIResources {
		if r.Kind == k.Kind && !strings.Contains(r.Name, "/") {
			found.served, found.namespaced = true, r.Namespaced
		}
	}
	return found, nil
}

func (w *watches) begin(k *watch) error {
	if k.served {
		informer, err := w.cache.GetInformer(w.ctx, k.empty, cache.BlockUntilSynced(false))
		if err != nil {
			return err
		}
		if k.registration, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { w.notice(k, nil, obj) },
			UpdateFunc: func(before, after any) { w.notice(k, before, after) },
			DeleteFunc: func(obj any) { w.notice(k, obj, nil) },
		}); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.byKind[k.name()] = k
	return nil
}

// notice takes an event of an informer.
func (w *watches) notice(k *watch, before, after any) {
	if lost, ok := before.(toolscache.DeletedFinalStateUnknown); ok {
		before = lost.Obj
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, state := range [...]any{before, after} {
		obj, ok := state.(client.Object)
		if !ok {
			continue
		}
		key, tags := keyOf(k.kind, obj), w.tagsOf(obj)
		if after == nil && len(tags) > 0 {
			w.deleted.Set(obj.GetUID(), nil, observe.DefaultExpiry)
		}
		for _, t := range tags {
			if i == 0 {
				remove(k.marked, t, key)
			} else {
				insert(k.marked, t, key)
			}
		}
		for _, t := range append(tags, tag{key: key}) {
			for req := range w.followers[t] {
				w.queue.Add(req)
			}
		}
	}
}

// add has an owner woken by events with a tag. A pass does so before it reads, so that it misses none.
func (w *watches) add(req reconcile.Request, t tag) {
	w.mu.Lock()
	defer w.mu.Unlock()
	insert(w.followers, t, req)
	insert(w.followed, req, t)
}

// follow has an owner woken by no other tags than these, which have been added.
func (w *watches) follow(req reconcile.Request, tags sets.Set[tag]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for t := range w.followed[req].Difference(tags) {
		remove(w.followers, t, req)
		remove(w.followed, req, t)
	}
}

func insert[K, V comparable](index map[K]sets.Set[V], key K, value V) {
	if index[key] == nil {
		index[key] = sets.New[V]()
	}
	index[key].Insert(value)
}

func remove[K, V comparable](index map[K]sets.Set[V], key K, value V) {
	if index[key].Delete(value).Len() == 0 {
		delete(index, key)
	}
}
