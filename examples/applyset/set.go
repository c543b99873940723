package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/manifest"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// A world is where the live objects are: a cluster, or files.
type world interface {
	// configure says what the world knows: its default namespace, its release, and the CRDs of some objects.
	configure(ctx context.Context, objects []kube.Object) kube.Config

	// validator returns a check of manifests. An error that does not wrap kube.ErrInvalidObject is only a doubt.
	validator(adapter *kube.Adapter) func(kube.Object) error

	// namespaced reports whether a kind is known to have namespaces.
	namespaced(kind schema.GroupKind) bool

	// read returns the live objects. With an error, the listing says what is missing from it.
	read(ctx context.Context, s *set) (kube.Listing, error)

	// ownersOfData returns those of some live objects that own data which read has not shown. With an error, it
	// also has those that might.
	ownersOfData(ctx context.Context, objects []kube.Object) (sets.Set[types.UID], error)
}

// A set is the manifests, ready to be planned.
type set struct {
	adapter *kube.Adapter
	planner *plan.Planner
	spec    *desired.Spec
	owner   kube.Owner
	donor   string // the set whose objects this one may take over
	sources map[desired.Key]manifest.Source
}

// setLabel names an object's set, whichever field manager has applied it.
const setLabel = "reconplan/owner"

var (
	definitionKind = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	claimKind      = schema.GroupKind{Kind: "PersistentVolumeClaim"}
)

func kindOf(obj kube.Object) schema.GroupKind {
	return obj.GetObjectKind().GroupVersionKind().GroupKind()
}

func (c *command) readManifests() ([]manifest.Manifest, error) {
	manifests, err := manifest.Options{Recursive: c.recursive, Stdin: c.stdin}.ReadPaths(c.files...)
	if err == nil && len(manifests) == 0 && !c.allowEmpty {
		return nil, errors.New("the files hold no objects; if that is meant, add --allow-empty")
	}
	return manifests, err
}

func (c *command) newSet(ctx context.Context, manifests []manifest.Manifest, w world) (*set, error) {
	s := &set{owner: kube.Owner{Name: c.name}, donor: c.adoptFrom, sources: map[desired.Key]manifest.Source{}}
	var err error
	if s.adapter, err = c.newAdapter(ctx, manifests, w); err != nil {
		return nil, err
	}
	var resources []desired.Resource
	var faults []error
	for _, m := range manifests {
		r, err := c.resource(s, m, w)
		if err != nil {
			faults = append(faults, fmt.Errorf("%v: %w", m.Source, err))
			continue
		}
		resources, s.sources[r.Key] = append(resources, r), m.Source
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	if s.spec, err = s.adapter.Spec(resources...); err != nil {
		return nil, s.located(err)
	}

	rules, _ := c.rules() // parse has checked them
	var kinds []plan.Kind
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		if !slices.ContainsFunc(resources, func(r desired.Resource) bool { return r.Key.Kind == name }) {
			c.complain("warning", fmt.Errorf("--create-only: no manifest is of the kind %q; kinds are written with their group, as in Job.batch", name))
		}
		kinds = append(kinds, s.adapter.Kind(name, rules[name]...))
	}
	s.planner, err = s.adapter.Planner(kinds...)
	return s, err
}

// newAdapter prefers a CRD among the manifests to the live one, as it is applied before its objects are.
func (c *command) newAdapter(ctx context.Context, manifests []manifest.Manifest, w world) (*kube.Adapter, error) {
	var objects, crds []kube.Object
	for _, m := range manifests {
		if objects = append(objects, m.Object); kindOf(m.Object) == definitionKind {
			if _, err := kube.New(kube.Config{FieldManager: c.fieldManager, CRDs: []kube.Object{m.Object}}); err != nil {
				return nil, fmt.Errorf("%v: %w", m.Source, err)
			}
			crds = append(crds, m.Object)
		}
	}
	config := w.configure(ctx, objects)
	config.FieldManager, config.Namespace = c.fieldManager, cmp.Or(c.namespace, config.Namespace)
	config.OwnerLabel, config.CRDs = setLabel, append(config.CRDs, crds...)
	config.FormerManagers = c.formerManagers()
	return kube.New(config)
}

func (c *command) resource(s *set, m manifest.Manifest, w world) (desired.Resource, error) {
	obj := m.Object
	if obj.GetNamespace() == "" && w.namespaced(kindOf(obj)) { // the adapter may have no CRD to tell it
		obj = obj.DeepCopy()
		obj.SetNamespace(s.adapter.Config().Namespace)
	}
	resources, err := s.adapter.Resources(obj)
	if err != nil {
		return desired.Resource{}, err
	}
	r := resources[0]
	if first, ok := s.sources[r.Key]; ok {
		return r, fmt.Errorf("%v is also in %v", r.Key, first)
	}
	if c.namespace != "" && r.Key.Scope != "" && r.Key.Scope != c.namespace {
		return r, fmt.Errorf("%v is not in the namespace %q that -n names", r.Key, c.namespace)
	}
	return r, nil
}

// located puts the source before each fault of a resource.
func (s *set) located(err error) error {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var faults []error
		for _, err := range joined.Unwrap() {
			faults = append(faults, s.located(err))
		}
		return errors.Join(faults...)
	}
	if fault, ok := errors.AsType[*desired.Error](err); ok {
		return fmt.Errorf("%v: %w", s.sources[fault.Key], err)
	}
	return err
}
