package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/desired"
)

// A cluster is the world behind an API server.
type cluster struct {
	client    client.Client
	discovery discovery.DiscoveryInterface
	minor     int

	defaultNamespace string
	onlyNamespace    string // limits what is pruned
	prune            bool
}

func (c *command) connect() (*cluster, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: c.context})
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("there is no kubeconfig: give --kubeconfig, or plan offline with --live")
	} else if err != nil {
		return nil, err
	}
	// The server's priority and fairness sets the pace. Its warnings would be about every kind that is listed.
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}

	k := &cluster{onlyNamespace: c.namespace, prune: c.prune}
	if k.defaultNamespace, _, err = loader.Namespace(); err != nil {
		return nil, err
	}
	if k.client, err = client.New(config, client.Options{}); err != nil {
		return nil, err
	}
	if k.discovery, err = discovery.NewDiscoveryClientForConfig(config); err != nil {
		return nil, err
	}
	info, err := k.discovery.ServerVersion()
	if err != nil {
		return nil, fmt.Errorf("the cluster does not answer: %w", err)
	}
	if v, err := version.ParseGeneric(info.GitVersion); err == nil {
		k.minor = int(v.Minor())
	}
	return k, nil
}

func emptyObject(gvk schema.GroupVersionKind) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(gvk)
	return obj
}

// configure does without a CRD that it may not read: the objects' records then decide.
func (k *cluster) configure(ctx context.Context, kinds []schema.GroupKind) kube.Config {
	config := kube.Config{Namespace: k.defaultNamespace, ServerMinor: k.minor}
	for _, kind := range kinds {
		mapping, err := k.client.RESTMapper().RESTMapping(kind)
		if err != nil || k.client.Scheme().Recognizes(mapping.GroupVersionKind) {
			continue
		}
		crd := emptyObject(definitionKind.WithVersion("v1"))
		if k.client.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd) == nil {
			config.CRDs = append(config.CRDs, crd)
		}
	}
	return config
}

func (k *cluster) namespaced(kind schema.GroupKind) bool {
	mapping, err := k.client.RESTMapper().RESTMapping(kind)
	return err == nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace
}

// read gets the desired objects by name. To prune, it lists every kind that the server has by the set's label,
// which finds kinds that have left the manifests with no inventory to keep.
func (k *cluster) read(ctx context.Context, s *set) (kube.Listing, error) {
	e, query := executor.New(k.client, s.adapter), executor.Query{Owner: s.owner, Spec: s.spec, Namespace: k.onlyNamespace}
	if !k.prune {
		return e.List(ctx, query)
	}
	var discoveryErr error
	query.Kinds, discoveryErr = k.deletableKinds(s.spec)
	listing, err := e.List(ctx, query)
	faults := []error{discoveryErr, err}

	known := map[string]bool{}
	for _, obj := range listing.Objects {
		known[string(obj.GetUID())] = true
	}
	for _, obj := range slices.Clone(listing.Objects) {
		key, _ := s.adapter.Key(obj) // List has found it
		inside := k.inside(obj, query.Kinds)
		if _, wanted := s.spec.Get(key); wanted || len(inside.Kinds) == 0 {
			continue
		}
		// Deleting this would delete what others keep in it, which the set's label does not find.
		occupants, err := e.List(ctx, inside)
		if faults = append(faults, err); err != nil || discoveryErr != nil {
			listing.Unobserved = append(listing.Unobserved, key)
		}
		for _, occupant := range occupants.Objects {
			if uid := string(occupant.GetUID()); !known[uid] && !isByproduct(occupant) {
				known[uid], listing.Objects = true, append(listing.Objects, occupant)
			}
		}
	}
	return listing, errors.Join(faults...)
}

// deletableKinds returns each kind in the version that the manifests use, or else that the server prefers.
// With an error, it still has those that could be discovered.
func (k *cluster) deletableKinds(spec *desired.Spec) ([]kube.Object, error) {
	stated := map[schema.GroupKind]string{}
	for r := range spec.All() {
		if obj, ok := r.Value.(kube.Object); ok {
			stated[kindOf(obj)] = obj.GetObjectKind().GroupVersionKind().Version
		}
	}
	groups, err := k.discovery.ServerPreferredResources()
	var kinds []kube.Object
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, groups) {
		for _, resource := range group.APIResources {
			gvk := schema.FromAPIVersionAndKind(group.GroupVersion, resource.Kind)
			if version, ok := stated[gvk.GroupKind()]; ok {
				gvk.Version = version
			}
			kinds = append(kinds, emptyObject(gvk))
		}
	}
	return kinds, err
}

// inside returns the query for all that lives in a Namespace or a CRD. For any other object it has no kinds.
func (k *cluster) inside(obj kube.Object, kinds []kube.Object) executor.Query {
	query := executor.Query{Selector: labels.Everything()}
	var holds func(schema.GroupKind) bool
	switch kindOf(obj) {
	case schema.GroupKind{Kind: "Namespace"}:
		query.Namespace, holds = obj.GetName(), k.namespaced
	case definitionKind:
		holds = func(kind schema.GroupKind) bool {
			mapping, err := k.client.RESTMapper().RESTMapping(kind)
			return err == nil && mapping.Resource.GroupResource().String() == obj.GetName()
		}
	default:
		return query
	}
	query.Kinds = slices.DeleteFunc(slices.Clone(kinds), func(kind kube.Object) bool { return !holds(kindOf(kind)) })
	return query
}

// isByproduct reports whether an object exists only for the sake of another, or of its namespace.
func isByproduct(obj kube.Object) bool {
	kind := kindOf(obj).String()
	return len(obj.GetOwnerReferences()) > 0 ||
		slices.Contains([]string{"Event", "Event.events.k8s.io", "Endpoints", "Lease.coordination.k8s.io"}, kind) ||
		slices.Contains([]string{"ServiceAccount/default", "ConfigMap/kube-root-ca.crt"}, kind+"/"+obj.GetName())
}
