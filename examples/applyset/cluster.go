package main

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
)

// A cluster is the world behind an API server.
type cluster struct {
	client    client.WithWatch
	discovery discovery.DiscoveryInterface
	minor     int

	defaultNamespace string
	onlyNamespace    string // limits what is pruned
	prune, wait      bool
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

	k := &cluster{onlyNamespace: c.namespace, prune: c.prune, wait: c.wait}
	if k.defaultNamespace, _, err = loader.Namespace(); err != nil {
		return nil, err
	}
	if k.client, err = client.NewWithWatch(config, client.Options{}); err != nil {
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
func (k *cluster) configure(ctx context.Context, objects []kube.Object) kube.Config {
	crds, _ := executor.Definitions(ctx, k.client, objects...)
	return kube.Config{Namespace: k.defaultNamespace, ServerMinor: k.minor, CRDs: crds}
}

func (k *cluster) validator(adapter *kube.Adapter) func(kube.Object) error {
	return executor.NewValidator(k.discovery, adapter).Validate
}

func (k *cluster) namespaced(kind schema.GroupKind) bool {
	mapping, err := k.client.RESTMapper().RESTMapping(kind)
	return err == nil && mapping.Scope.Name() == meta.RESTScopeNameNamespace
}
