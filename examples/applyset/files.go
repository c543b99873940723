package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/manifest"
)

// files is the world as kubectl get printed it.
type files []kube.Object

func (c *command) readLive() (files, error) {
	manifests, err := manifest.Options{Stdin: c.stdin}.ReadPaths(c.live...)
	if err != nil {
		return nil, err
	}
	type identity struct {
		kind                          schema.GroupKind
		namespace, name, uid, version string
	}
	var live files
	seen, managed := map[identity]bool{}, false
	for _, m := range manifests {
		obj := m.Object
		// kubectl get all,deployments prints each Deployment twice.
		id := identity{kindOf(obj), obj.GetNamespace(), obj.GetName(), string(obj.GetUID()), obj.GetResourceVersion()}
		if !seen[id] {
			seen[id], live = true, append(live, obj)
		}
		_, hasEntries, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "managedFields")
		managed = managed || hasEntries
	}
	if len(live) == 0 {
		fmt.Fprintln(c.stderr, "warning: the live files hold no objects, so everything counts as missing")
	} else if !managed {
		fmt.Fprintln(c.stderr, "warning: the live objects have no managedFields, so removed fields may be missed; use kubectl get --show-managed-fields")
	}
	return live, nil
}

func (f files) configure(context.Context, []kube.Object) kube.Config {
	crds := slices.DeleteFunc(slices.Clone(f), func(obj kube.Object) bool { return kindOf(obj) != definitionKind })
	return kube.Config{Namespace: metav1.NamespaceDefault, CRDs: crds}
}

// validator only suspects a field or a version that the adapter does not know, as the server may be newer.
func (files) validator(adapter *kube.Adapter) func(kube.Object) error {
	return func(obj kube.Object) error {
		if err := adapter.Validate(obj); err != nil {
			return err
		}
		if err := adapter.ValidateStrictly(obj); err != nil {
			return errors.New(err.Error()) // which no longer wraps ErrInvalidObject
		}
		return nil
	}
}

func (f files) namespaced(kind schema.GroupKind) bool {
	i := slices.IndexFunc(f, func(obj kube.Object) bool { return kindOf(obj) == kind })
	return i >= 0 && f[i].GetNamespace() != ""
}

func (f files) read(_ context.Context, s *set) (kube.Listing, error) {
	return kube.Listing{Owner: s.owner, Objects: f}, nil
}

// ownersOfData has nothing to add: the adapter sees all that the files hold.
func (files) ownersOfData(context.Context, []kube.Object) (sets.Set[types.UID], error) {
	return nil, nil
}
