package executor

import (
	"context"
	"errors"
	"fmt"
	"iter"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
)

// A Query says what to read for a plan.
type Query struct {
	Owner kube.Owner

	// FormerOwners are listed too. Give plan.Options the same.
	FormerOwners []string

	// Kinds are listed, so that what has left the spec is found. Each is an empty object, such as
	// &appsv1.Deployment{} or an unstructured one with its apiVersion and kind, and is read as that Go type.
	Kinds []kube.Object

	// Namespace limits the lists of namespaced kinds to one namespace.
	Namespace string

	// Selector takes the place of the owner's label in lists.
	Selector labels.Selector

	// Spec has its objects read by name where no list shows them, so that one which exists and is not the
	// owner's is seen for what it is. So is one that a list shows in another API version than its manifest has.
	Spec *desired.Spec
}

// List reads what a plan needs. The listing is good for planning even with an error: it has whatever could not
// be read as unobserved, and the error joins the reasons. A kind that the server does not have has no objects.
//
// With a client that reads from a cache, a kind is unobserved if its cache does not fill within
// [Executor.CacheTimeout]. An object of the Spec that the cache lacks is asked of the server, since a cache with
// a selector lacks some that exist. Without a Spec, such an object is read once a create has run into it.
func (e *Executor) List(ctx context.Context, q Query) (kube.Listing, error) {
	r := reading{Executor: e, Listing: kube.Listing{Owner: q.Owner}, seen: map[desired.Key]int{}, stalled: map[string]bool{}}
	selector := q.Selector
	if selector == nil {
		operator := selection.Equals
		if len(q.FormerOwners) > 0 {
			operator = selection.In
		}
		if owned, err := labels.NewRequirement(e.adapter.Config().OwnerLabel, operator, append([]string{q.Owner.Name}, q.FormerOwners...)); err != nil {
			r.selectorErr = fmt.Errorf("the owner's name: %w", err)
		} else {
			selector = labels.NewSelector().Add(*owned)
		}
	}
	for _, kind := range q.Kinds {
		r.list(ctx, kind, q.Namespace, selector, q.Spec == nil)
	}
	for resource := range q.Spec.All() {
		for obj := range objectsOf(resource) {
			r.getDesired(ctx, resource.Key, obj)
		}
	}
	return r.Listing, errors.Join(r.faults...)
}

type reading struct {
	*Executor
	kube.Listing
	seen        map[desired.Key]int // the place of each in Objects
	stalled     map[string]bool     // the kinds whose cache has been waited for in vain
	selectorErr error
	faults      []error
}

func (r *reading) add(obj kube.Object) error {
	key, err := r.adapter.Key(obj)
	if err == nil && !r.has(key) {
		r.seen[key], r.Objects = len(r.Objects), append(r.Objects, obj)
	}
	return err
}

func (r *reading) has(key desired.Key) bool {
	_, ok := r.seen[key]
	return ok
}

// hasInVersionOf reports whether an object has been read in the API version of its manifest. Only then can the two
// be compared in full.
func (r *reading) hasInVersionOf(manifest kube.Object, key desired.Key) bool {
	if !r.has(key) {
		return false
	}
	listed, _ := r.client.GroupVersionKindFor(r.Objects[r.seen[key]]) // the client has read it
	stated, err := r.client.GroupVersionKindFor(manifest)
	return err != nil || listed == stated
}

func (r *reading) list(ctx context.Context, kind kube.Object, namespace string, selector labels.Selector, withHidden bool) {
	gvk, err := r.client.GroupVersionKindFor(kind)
	if err != nil {
		r.faults = append(r.faults, err) // getDesired still reads each desired object, and nothing unseen is pruned
		return
	}
	if namespaced, err := r.client.IsObjectNamespaced(kind); err == nil && !namespaced {
		namespace = ""
	}
	if err = r.selectorErr; err == nil {
		err = r.inServedVersion(kind, func(kind kube.Object) error {
			return r.listItems(ctx, kind, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector})
		})
	}
	listed := desired.Key{Kind: gvk.GroupKind().String(), Scope: namespace}
	if err != nil {
		r.fail(listed, fmt.Errorf("list %v: %w", listed.Kind, err))
	} else if withHidden {
		r.getHidden(ctx, listed)
	}
}

func (r *reading) fail(unobserved desired.Key, err error) {
	r.Unobserved, r.faults = append(r.Unobserved, unobserved), append(r.faults, err)
	if errors.Is(err, errCacheUnfilled) {
		r.stalled[unobserved.Kind] = true
	}
}

// getHidden reads the hidden objects that a list should have shown. It forgets those that are gone, or hidden no more.
func (r *reading) getHidden(ctx context.Context, listed desired.Key) {
	for key, obj := range r.hiddenFrom(r.Owner.Name) {
		if key.Kind != listed.Kind || listed.Scope != "" && key.Scope != listed.Scope {
			continue
		}
		shown := r.has(key)
		if r.getDesired(ctx, key, obj); shown || !r.has(key) {
			r.editHidden(r.Owner.Name, func(hidden hiddenObjects) { delete(hidden, key) })
		}
	}
}

func (r *reading) listItems(ctx context.Context, kind kube.Object, options ...client.ListOption) error {
	list, err := r.newList(kind)
	if err != nil {
		return err
	}
	if _, err := r.read(ctx, kind, func(ctx context.Context) error { return r.client.List(ctx, list, options...) }); err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		obj, _ := item.(kube.Object)
		return r.add(obj)
	})
}

func (r *reading) newList(kind kube.Object) (client.ObjectList, error) {
	gvk, err := r.client.GroupVersionKindFor(kind)
	if err != nil {
		return nil, err
	}
	gvk.Kind += "List"
	if _, ok := kind.(runtime.Unstructured); ok {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(gvk)
		return list, nil
	}
	empty, err := r.client.Scheme().New(gvk)
	if list, ok := empty.(client.ObjectList); ok || err != nil {
		return list, err
	}
	return nil, fmt.Errorf("%T is not a list", empty)
}

// getDesired reads one object of the resource with a key.
func (r *reading) getDesired(ctx context.Context, resource desired.Key, obj kube.Object) {
	key, err := r.adapter.Key(obj)
	if err == nil && r.stalled[key.Kind] {
		r.Unobserved = append(r.Unobserved, resource) // one wait and one error are enough
	} else if err == nil && !r.hasInVersionOf(obj, key) {
		err = r.inServedVersion(obj, func(kind kube.Object) error {
			live := named(kind, key.Scope, key.Name)
			if err := r.get(ctx, live); err != nil {
				return err
			}
			if r.has(key) {
				r.Objects[r.seen[key]] = live
			}
			return r.add(live)
		})
	}
	if err != nil {
		r.fail(resource, fmt.Errorf("get %v: %w", key, err))
	}
}

// inServedVersion reads in the version of kind or, if the server does not have that yet, in one that it has.
// To find nothing is no error.
func (r *reading) inServedVersion(kind kube.Object, read func(kind kube.Object) error) error {
	err := read(kind)
	if meta.IsNoMatchError(err) {
		var gvk schema.GroupVersionKind
		if gvk, err = r.client.GroupVersionKindFor(kind); err != nil {
			return err
		}
		var mapping *meta.RESTMapping
		if mapping, err = r.client.RESTMapper().RESTMapping(gvk.GroupKind()); err == nil {
			served := &unstructured.Unstructured{}
			served.SetGroupVersionKind(mapping.GroupVersionKind)
			err = read(served)
		}
	}
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// objectsOf yields the object of a resource, or those of its members.
func objectsOf(resource desired.Resource) iter.Seq[kube.Object] {
	return func(yield func(kube.Object) bool) {
		if obj, ok := resource.Value.(kube.Object); ok && !yield(obj) || resource.Replicas == nil {
			return
		}
		for _, member := range resource.Replicas.Members {
			if obj, ok := member.Value.(kube.Object); ok && !yield(obj) {
				return
			}
		}
	}
}
