package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/openapi3"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/custom"
	"github.com/reconplan/reconplan/adapters/kube/internal/dryrun"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
	"github.com/reconplan/reconplan/plan"
)

// Definitions reads the CRDs of some objects' kinds from the server, for [kube.Config.CRDs]. The objects may be
// empty ones, as in [Query.Kinds]. A kind that no CRD defines is passed over.
//
// It needs the verb get on CRDs. With an error, it still returns those that it could read.
func Definitions(ctx context.Context, c client.Client, objects ...kube.Object) (crds []kube.Object, _ error) {
	var faults []error
	seen := map[schema.GroupKind]bool{}
	for _, obj := range objects {
		gvk, err := c.GroupVersionKindFor(obj)
		if err != nil {
			faults = append(faults, err)
			continue
		}
		kind := gvk.GroupKind()
		if _, isBuiltIn := builtin.Namespaced(kind); isBuiltIn || seen[kind] {
			continue
		}
		seen[kind] = true
		crd := &unstructured.Unstructured{}
		crd.SetGroupVersionKind(custom.DefinitionKind.WithVersion("v1"))
		mapping, err := c.RESTMapper().RESTMapping(kind)
		if err == nil {
			err = c.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd)
		}
		if err == nil {
			crds = append(crds, crd)
		} else if !meta.IsNoMatchError(err) && !apierrors.IsNotFound(err) {
			faults = append(faults, fmt.Errorf("get the CRD of %v: %w", kind, err))
		}
	}
	return crds, errors.Join(faults...)
}

// A Validator finds, before anything is written, the manifests that a server would refuse for a misspelt field
// or a version that it does not serve. It reads only what every user may read, and remembers that: make a new
// one to see changes. It is safe for concurrent use.
type Validator struct {
	adapter *kube.Adapter
	mapper  meta.RESTMapper
	openAPI openapi3.Root
	defined []schema.GroupKind // by the adapter's CRDs

	mu      sync.Mutex
	schemas map[schema.GroupVersion]func() (managedfields.TypeConverter, error)
}

// NewValidator returns a Validator. The adapter's CRDs count in place of the server's, since they may be about to be applied.
func NewValidator(server discovery.DiscoveryInterface, adapter *kube.Adapter) *Validator {
	cached := memory.NewMemCacheClient(server)
	v := &Validator{
		adapter: adapter,
		mapper:  restmapper.NewDeferredDiscoveryRESTMapper(cached),
		openAPI: openapi3.NewRoot(cached.OpenAPIV3()),
		schemas: map[schema.GroupVersion]func() (managedfields.TypeConverter, error){},
	}
	for _, crd := range adapter.Config().CRDs {
		content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(crd) // the adapter has read it
		v.defined = append(v.defined, schema.GroupKind{Group: object.String(content, "spec", "group"), Kind: object.String(content, "spec", "names", "kind")})
	}
	return v
}

// Validate is [kube.Adapter.ValidateStrictly] by the server's own schemas. A fault of the object wraps
// [kube.ErrInvalidObject]. Any other error means that the server could not tell: a request has failed or, if
// [meta.IsNoMatchError] says so, it has the object's custom kind in no version yet.
func (v *Validator) Validate(obj kube.Object) error {
	key, err := v.adapter.Key(obj)
	if err != nil {
		return err
	}
	if slices.Contains(v.defined, schema.ParseGroupKind(key.Kind)) {
		return v.adapter.ValidateStrictly(obj)
	}
	if err := v.adapter.Validate(obj); err != nil {
		return err
	}
	manifest, err := v.adapter.Manifest(plan.Operation{Target: plan.Target{Key: key}, Value: obj})
	if err != nil {
		return err
	}
	fault, err := v.faultOf(manifest)
	if fault != nil {
		return fmt.Errorf("%w %v: %w", kube.ErrInvalidObject, key, fault)
	}
	return err
}

func (v *Validator) faultOf(manifest *unstructured.Unstructured) (fault, err error) {
	gvk := manifest.GroupVersionKind()
	mappings, err := v.mapper.RESTMappings(gvk.GroupKind())
	if _, isBuiltIn := builtin.Namespaced(gvk.GroupKind()); err != nil && (!isBuiltIn || !meta.IsNoMatchError(err)) {
		return nil, err
	}
	var served []string
	for _, mapping := range mappings {
		served = append(served, mapping.GroupVersionKind.Version)
	}
	if !slices.Contains(served, gvk.Version) {
		return dryrun.Unserved(gvk, served), nil
	}
	converter, err := v.schemasOf(gvk.GroupVersion())
	if err != nil {
		return nil, fmt.Errorf("read the server's schema of %v: %w", gvk.GroupKind(), err)
	}
	empty, err := converter.ObjectToTyped(blankOf(manifest))
	if err != nil {
		return nil, fmt.Errorf("read the server's schema of %v: %w", gvk.GroupKind(), err)
	}
	return dryrun.Undeclared(shape.FromSchema(typed.ParseableType{Schema: empty.Schema(), TypeRef: empty.TypeRef()}), manifest.Object), nil
}

func (v *Validator) schemasOf(version schema.GroupVersion) (managedfields.TypeConverter, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.schemas[version] == nil {
		v.schemas[version] = sync.OnceValues(func() (managedfields.TypeConverter, error) {
			document, err := v.openAPI.GVSpec(version)
			if err != nil {
				return nil, err
			}
			if document.Components == nil {
				return nil, errors.New("its OpenAPI document has no schemas")
			}
			return managedfields.NewTypeConverter(document.Components.Schemas, false)
		})
	}
	return v.schemas[version]()
}
