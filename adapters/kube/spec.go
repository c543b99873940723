package kube

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/adapters/kube/internal/convert"
	"github.com/reconplan/reconplan/adapters/kube/internal/custom"
	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/refs"
	"github.com/reconplan/reconplan/desired"
)

var definitionKind = custom.DefinitionKind.String()

// Resources returns a resource for each object, in order, with its Key and Value. Say more of them if you
// like (Leave, Protect, Needs, a [Set]), and pass them to [Adapter.Spec]. An object is retained if it has the
// annotation with which cli-utils, Helm, Flux or Argo CD would keep it, such as helm.sh/resource-policy: keep.
//
// The error joins one that wraps [ErrInvalidObject] for each object at fault.
func (a *Adapter) Resources(objects ...Object) ([]desired.Resource, error) {
	resources := make([]desired.Resource, len(objects))
	var faults []error
	for i, obj := range objects {
		key, err := a.Key(obj)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		resources[i] = desired.Resource{Key: key, Value: withoutObjectMark(inNamespace(obj, key.Scope)), Retain: wishOf(obj).keep}
	}
	if len(faults) > 0 {
		return nil, errors.Join(faults...)
	}
	return resources, nil
}

// Spec is [desired.New], with the needs that follow from the objects: on a namespace, an established CRD, a
// service account, mounted configuration, volume claims and so on, and on what the annotation
// config.kubernetes.io/depends-on names. It adds needs only between the given resources. Anything else is
// assumed to be there. The node ports and the cluster IPs that a Service states become its claims.
//
// A Namespace or CRD that is not given, though one of the objects lives in it, joins the spec as a resource
// that is left alone, so that pruning it cannot take that object along.
//
// An object at fault is a [*desired.Error] that wraps [ErrInvalidObject].
func (a *Adapter) Spec(resources ...desired.Resource) (*desired.Spec, error) {
	l := linker{adapter: a, catalog: a.catalog, home: make(map[desired.Key]desired.Key, len(resources))}
	for _, r := range resources {
		l.index(r)
	}
	linked := slices.Clone(resources)
	for i := range linked {
		l.link(&linked[i])
	}
	spec, err := desired.New(append(linked, l.containers...)...)
	if err = errors.Join(append(l.faults, err)...); err != nil {
		return nil, err
	}
	return spec, nil
}

type linker struct {
	adapter *Adapter
	catalog kinds.Catalog
	// home gives the resource of each object: its own, or its set.
	home map[desired.Key]desired.Key
	// containers are the Namespaces and CRDs that are in use, and were not given.
	containers []desired.Resource
	kept       map[desired.Key]bool
	faults     []error
}

func (l *linker) fail(key desired.Key, err error) {
	if !errors.Is(err, ErrInvalidObject) {
		err = fmt.Errorf("%w: %w", ErrInvalidObject, err)
	}
	l.faults = append(l.faults, &desired.Error{Key: key, Err: err})
}

func (l *linker) index(r desired.Resource) {
	l.home[r.Key] = r.Key
	if r.Replicas != nil {
		for _, m := range r.Replicas.Members {
			if obj, ok := m.Value.(Object); ok {
				if key, err := l.adapter.Key(obj); err == nil { // link reports the error
					l.home[key] = r.Key
				}
			}
		}
	}
	if obj, ok := r.Value.(Object); ok && r.Key.Kind == definitionKind {
		if content, err := l.adapter.content(obj, nil); err == nil {
			if catalog, err := l.catalog.With(content); err != nil {
				l.fail(r.Key, err)
			} else {
				l.catalog = catalog
			}
		}
	}
}

func (l *linker) link(r *desired.Resource) {
	r.Needs, r.Claims = l.withNeeds(r.Key, r.Value, r.Needs), l.withClaims(r.Key, r.Value, r.Claims)
	if r.Replicas == nil {
		return
	}
	r.Replicas = new(*r.Replicas)
	r.Replicas.Members = slices.Clone(r.Replicas.Members)
	for i, m := range r.Replicas.Members {
		r.Replicas.Members[i].Needs = l.withNeeds(r.Key, m.Value, m.Needs)
		r.Replicas.Members[i].Claims = l.withClaims(r.Key, m.Value, m.Claims)
	}
}

// withClaims adds those of a Service.
func (l *linker) withClaims(self desired.Key, value any, claims []string) []string {
	obj, ok := value.(Object)
	if !ok || self.Kind != serviceKind {
		return claims
	}
	content, _ := l.adapter.stated(obj, nil) // withNeeds reports the error
	return append(slices.Clip(claims), serviceClaims(content)...)
}

// withNeeds adds those of an object. All are Uses links: Kubernetes finds things by name, and a stronger link
// would replace an object whose dependency merely joins or leaves the spec.
func (l *linker) withNeeds(self desired.Key, value any, needs []desired.Need) []desired.Need {
	obj, ok := value.(Object)
	if !ok {
		return needs
	}
	arena := convert.NewArena()
	content, err := l.adapter.stated(obj, arena)
	var found []refs.Ref
	if err == nil {
		found, err = refs.Of(content, l.catalog)
	}
	if err != nil {
		l.fail(self, err)
	} else {
		arena.Release()
	}
	needs = slices.Clip(needs)
	for _, ref := range found {
		key := keyOf(ref.To)
		switch home, given := l.home[key]; {
		case given && home != self:
			needs = append(needs, desired.Need{On: home, Ready: ref.Ready, Optional: ref.Optional})
		case !given && ref.Contains && !l.kept[key]:
			if l.kept == nil {
				l.kept = map[desired.Key]bool{}
			}
			l.kept[key] = true
			l.containers = append(l.containers, desired.Resource{Key: key, Leave: &desired.Leave{Reason: "desired objects live in it"}})
		}
	}
	return needs
}
