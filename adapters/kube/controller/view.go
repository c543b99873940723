package controller

import (
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// A view is the cluster as one pass reads it: from the caches, noting what should wake its owner.
type view struct {
	*watches
	request reconcile.Request
	hidden  sets.Set[desired.Key]
	tags    sets.Set[tag]
}

func (w *watches) viewFor(req reconcile.Request, hidden sets.Set[desired.Key]) *view {
	return &view{watches: w, request: req, hidden: hidden, tags: sets.New[tag]()}
}

func (v *view) note(tags ...tag) {
	for _, t := range tags {
		if !v.tags.Has(t) {
			v.tags.Insert(t)
			v.add(v.request, t)
		}
	}
}

func (v *view) scope(_ context.Context, k kind) (served, namespaced bool, _ error) {
	w, err := v.of(k)
	return w.served, w.namespaced, err
}

var errUnfilled = errors.New("the cache has not filled; the controller needs the verbs list and watch for this kind")

// filled returns the watch of a kind once its cache has filled. Only the first passes wait for that.
func (v *view) filled(ctx context.Context, k kind) (*watch, error) {
	w, err := v.of(k)
	if err != nil || !w.served || w.registration.HasSynced() {
		return w, err
	}
	ctx, cancel := context.WithDeadline(ctx, w.since.Add(executor.DefaultCacheTimeout))
	defer cancel()
	if !toolscache.WaitForCacheSync(ctx.Done(), w.registration.HasSynced) {
		return w, errUnfilled
	}
	return w, nil
}

func (v *view) marked(ctx context.Context, k kind, tags []tag) (objects []client.Object, _ error) {
	v.note(tags...)
	w, err := v.filled(ctx, k)
	if err != nil {
		return nil, err
	}
	keys := sets.New[desired.Key]()
	v.mu.Lock()
	for _, t := range tags {
		maps.Copy(keys, w.marked[t])
	}
	v.mu.Unlock()
	for key := range keys {
		obj := w.named(key)
		if err := v.cache.Get(ctx, client.ObjectKeyFromObject(obj), obj); err == nil {
			objects = append(objects, obj)
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return objects, nil
}

// get trusts the cache. If a selector hides an object from that, a create runs into it, and it is read from the
// server from then on.
func (v *view) get(ctx context.Context, k kind, key desired.Key) (client.Object, error) {
	v.note(tag{key: key})
	w, err := v.filled(ctx, k)
	if err != nil || !w.served {
		return nil, err
	}
	obj := w.named(key)
	if err := v.cache.Get(ctx, client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
		return obj, err
	}
	if !v.hidden.Has(key) {
		return nil, nil
	}
	if err := v.uncached.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// withoutGone drops the unseen writes to what the watches have seen go. A child that is made and deleted
// between two passes is in no snapshot, and would be waited for until its write expires.
func (v *view) withoutGone(s *observe.Snapshot) *observe.Snapshot {
	issued := s.Issued()
	remaining := slices.DeleteFunc(slices.Clone(issued), func(w observe.Issued) bool {
		_, deleted := v.deleted.Get(types.UID(w.ID))
		k := v.known(w.Key.Kind)
		return deleted && w.Write != observe.WriteDelete || k != nil && !k.served
	})
	if len(remaining) == len(issued) {
		return s
	}
	again, _ := observe.New(slices.Collect(s.All())...) // they have been checked
	return again.WithUnobserved(s.Unobserved()...).WithIssued(remaining...)
}
