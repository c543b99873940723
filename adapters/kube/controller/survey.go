package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// A survey is a cluster of which each kind is listed once, on first use.
type survey struct {
	*model
	client client.Client
	kinds  map[string]*surveyed
}

type surveyed struct {
	served, namespaced bool
	err                error
	objects            map[desired.Key]client.Object
	marked             map[tag][]client.Object
}

func (m *model) newSurvey(cl client.Client) *survey {
	return &survey{model: m, client: cl, kinds: map[string]*surveyed{}}
}

// asListed is the overlay of a pass that remembers no write.
func asListed(s *observe.Snapshot) *observe.Snapshot { return s }

// owners returns those that the controller looks after, by name.
func (s *survey) owners(ctx context.Context) (owners []client.Object, _ error) {
	found := s.of(ctx, kind{GroupVersionKind: s.ownerKind, empty: s.owner})
	if found.err != nil || !found.served {
		return nil, fmt.Errorf("list %v: %w", s.ownerKind, cmp.Or(found.err, errors.New("the server does not serve it")))
	}
	for _, key := range slices.SortedFunc(maps.Keys(found.objects), desired.Key.Compare) {
		if s.looksAfter(found.objects[key]) {
			owners = append(owners, found.objects[key])
		}
	}
	return owners, nil
}

func (s *survey) of(ctx context.Context, k kind) *surveyed {
	if known := s.kinds[k.name()]; known != nil {
		return known
	}
	found := &surveyed{objects: map[desired.Key]client.Object{}, marked: map[tag][]client.Object{}}
	s.kinds[k.name()] = found
	mapping, err := s.client.RESTMapper().RESTMapping(k.GroupKind(), k.Version)
	if err != nil {
		if !meta.IsNoMatchError(err) {
			found.err = err
		}
		return found
	}
	found.served, found.namespaced = true, mapping.Scope.Name() == meta.RESTScopeNameNamespace
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(k.GroupVersion().WithKind(k.Kind + "List"))
	if found.err = s.client.List(ctx, list); apierrors.IsNotFound(found.err) { // the mapper remembers a CRD that has gone
		found.served, found.err = false, nil
	}
	for _, item := range list.Items {
		obj := k.named(desired.Key{})
		found.err = cmp.Or(found.err, fromContent(item.Object, obj))
		found.objects[keyOf(k, obj)] = obj
		for _, t := range s.tagsOf(obj) {
			found.marked[t] = append(found.marked[t], obj)
		}
	}
	return found
}

func (s *survey) scope(ctx context.Context, k kind) (served, namespaced bool, _ error) {
	found := s.of(ctx, k)
	if found.served {
		return true, found.namespaced, nil
	}
	return false, false, found.err
}

func (s *survey) marked(ctx context.Context, k kind, tags []tag) (objects []client.Object, _ error) {
	found := s.of(ctx, k)
	for _, t := range tags {
		objects = append(objects, found.marked[t]...)
	}
	return objects, found.err
}

func (s *survey) get(ctx context.Context, k kind, key desired.Key) (client.Object, error) {
	found := s.of(ctx, k)
	return found.objects[key], found.err
}
