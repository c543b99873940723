package apiserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// Client returns a client of the server. What it cannot do wraps [errors.ErrUnsupported].
func (s *Server) Client() client.Client { return &modelClient{server: s} }

type modelClient struct {
	mu     sync.Mutex
	server *Server
}

func unsupported(what any) error {
	return fmt.Errorf("%w: the model of the API server has no %v", errors.ErrUnsupported, what)
}

// Encode returns an object as decoded JSON, with its apiVersion and its kind.
func (s *Server) Encode(obj runtime.Object) (object.Map, error) {
	gvk, err := apiutil.GVKForObject(obj, s.scheme)
	if err != nil {
		return nil, err
	}
	content, err := toContent(obj)
	if err == nil {
		content["apiVersion"], content["kind"] = gvk.ToAPIVersionAndKind()
		setIfMissing(content, "metadata", object.Map{})
	}
	return content, err
}

// Decode returns stored content in the Go type of its kind, if the scheme has one.
func (s *Server) Decode(content object.Map) (client.Object, error) {
	empty, _ := s.scheme.New(object.GVK(content))
	obj, typed := empty.(client.Object)
	if !typed {
		obj = &unstructured.Unstructured{}
	}
	return obj, fill(obj, content)
}

func toContent[T any](v T) (content object.Map, _ error) {
	text, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	return content, utiljson.Unmarshal(text, &content)
}

func fill(obj runtime.Object, content object.Map) error {
	text, err := json.Marshal(content)
	if err != nil {
		return err
	}
	reflect.ValueOf(obj).Elem().SetZero()
	return json.Unmarshal(text, obj)
}

// exchange sends one request about an object, and puts the answer in its place.
func (c *modelClient) exchange(obj client.Object, name client.ObjectKey, do func(r *request, sent object.Map) (object.Map, error)) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	sent, err := c.server.Encode(obj)
	if err != nil {
		return err
	}
	r, err := c.server.request(object.GVK(sent), name.Namespace, name.Name)
	if err != nil {
		return err
	}
	answer, err := do(r, sent)
	if err != nil || answer == nil {
		return err
	}
	return fill(obj, answer)
}

func (r *request) as(manager string, dryRun []string) *request {
	r.manager, r.dryRun = cmp.Or(manager, "kubetest"), len(dryRun) > 0
	return r
}

func (c *modelClient) Get(_ context.Context, name client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	return c.exchange(obj, name, func(r *request, _ object.Map) (object.Map, error) {
		if r.live == nil {
			return nil, r.notFound()
		}
		return r.live, nil
	})
}

func (c *modelClient) List(_ context.Context, list client.ObjectList, options ...client.ListOption) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	o := new(client.ListOptions).ApplyOptions(options)
	gvk, err := c.GroupVersionKindFor(list)
	if err != nil {
		return err
	}
	r, err := c.server.request(gvk.GroupVersion().WithKind(strings.TrimSuffix(gvk.Kind, "List")), o.Namespace, "")
	if err != nil {
		return err
	}
	if o.FieldSelector != nil && !o.FieldSelector.Empty() {
		return unsupported("field selectors")
	}
	items := []any{}
	for _, obj := range c.server.Objects() {
		id, u := object.IDOf(obj.Content), unstructured.Unstructured{Object: obj.Content}
		if id.GroupKind() == r.id.GroupKind() && cmp.Or(r.id.Namespace, id.Namespace) == id.Namespace && (o.LabelSelector == nil || o.LabelSelector.Matches(labels.Set(u.GetLabels()))) {
			items = append(items, c.server.inVersion(obj.Content, r.gvk))
		}
	}
	return fill(list, object.Map{"apiVersion": gvk.GroupVersion().String(), "kind": gvk.Kind, "items": items})
}

func (c *modelClient) Create(_ context.Context, obj client.Object, options ...client.CreateOption) error {
	o := new(client.CreateOptions).ApplyOptions(options)
	return c.exchange(obj, client.ObjectKeyFromObject(obj), func(r *request, sent object.Map) (object.Map, error) {
		for n := 1; obj.GetGenerateName() != "" && obj.GetName() == "" && (n == 1 || r.versions[r.id] > 0); n++ {
			r.id.Name = obj.GetGenerateName() + strconv.Itoa(n)
			object.Child(sent, "metadata")["name"] = r.id.Name
		}
		taken := r.live != nil
		r.as(o.FieldManager, o.DryRun)
		r.live, r.dryRun = nil, r.dryRun || taken // validation comes first
		created, err := r.put(sent)
		if err == nil && taken {
			err = apierrors.NewAlreadyExists(r.resource(), r.id.Name)
		}
		return created, err
	})
}

func (c *modelClient) Update(_ context.Context, obj client.Object, options ...client.UpdateOption) error {
	return c.update(obj, new(client.UpdateOptions).ApplyOptions(options), false)
}

func (c *modelClient) update(obj client.Object, o *client.UpdateOptions, toStatus bool) error {
	return c.exchange(obj, client.ObjectKeyFromObject(obj), func(r *request, sent object.Map) (object.Map, error) {
		if r.toStatus = toStatus; r.live == nil {
			return nil, r.notFound()
		}
		return r.as(o.FieldManager, o.DryRun).put(sent)
	})
}

func (c *modelClient) Patch(_ context.Context, obj client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.patch(obj, patch, new(client.PatchOptions).ApplyOptions(options), false)
}

func (c *modelClient) patch(obj client.Object, patch client.Patch, o *client.PatchOptions, toStatus bool) error {
	return c.exchange(obj, client.ObjectKeyFromObject(obj), func(r *request, _ object.Map) (object.Map, error) {
		if r.toStatus = toStatus; r.live == nil {
			return nil, r.notFound()
		}
		data, err := patch.Data(obj)
		if err != nil {
			return nil, err
		}
		next, err := patched(r.live, patch.Type(), data)
		if err != nil {
			return nil, err
		}
		return r.as(o.FieldManager, o.DryRun).put(next)
	})
}

func patched(live object.Map, how types.PatchType, patch []byte) (next object.Map, _ error) {
	text, err := json.Marshal(live)
	switch {
	case err != nil:
	case how == types.MergePatchType:
		text, err = jsonpatch.MergePatch(text, patch)
	case how == types.JSONPatchType:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(patch); err == nil {
			text, err = operations.Apply(text)
		}
	default:
		return nil, unsupported(how)
	}
	if err == nil {
		err = utiljson.Unmarshal(text, &next)
	}
	if err != nil || object.IDOf(next) != object.IDOf(live) {
		return nil, apierrors.NewBadRequest(fmt.Sprint("the patch does not fit the object: ", err))
	}
	return next, nil
}

func (c *modelClient) Apply(_ context.Context, configuration runtime.ApplyConfiguration, options ...client.ApplyOption) error {
	o := new(client.ApplyOptions).ApplyOptions(options)
	content, err := toContent(configuration)
	if err != nil {
		return err
	}
	obj := &unstructured.Unstructured{Object: content}
	if err := c.exchange(obj, client.ObjectKeyFromObject(obj), func(r *request, sent object.Map) (object.Map, error) {
		return r.as(o.FieldManager, o.DryRun).apply(sent, o.Force != nil && *o.Force)
	}); err != nil {
		return err
	}
	text, err := obj.MarshalJSON()
	if err != nil {
		return err
	}
	return json.Unmarshal(text, configuration)
}

func (c *modelClient) Delete(_ context.Context, obj client.Object, options ...client.DeleteOption) error {
	return c.exchange(obj, client.ObjectKeyFromObject(obj), func(r *request, _ object.Map) (object.Map, error) {
		return nil, r.delete(new(client.DeleteOptions).ApplyOptions(options).AsDeleteOptions())
	})
}

func (*modelClient) DeleteAllOf(context.Context, client.Object, ...client.DeleteAllOfOption) error {
	return unsupported("DeleteAllOf")
}

func (c *modelClient) Scheme() *runtime.Scheme { return c.server.scheme }

func (c *modelClient) GroupVersionKindFor(obj runtime.Object) (schema.GroupVersionKind, error) {
	return apiutil.GVKForObject(obj, c.server.scheme)
}

func (c *modelClient) IsObjectNamespaced(obj runtime.Object) (bool, error) {
	gvk, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return false, err
	}
	mapping, err := c.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	return err == nil && mapping.Scope == meta.RESTScopeNamespace, err
}

func (c *modelClient) RESTMapper() meta.RESTMapper { return mapper{meta.NewDefaultRESTMapper(nil), c} }

// A mapper knows a kind for as long as that is served.
type mapper struct {
	meta.RESTMapper
	client *modelClient
}

func (m mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	m.client.mu.Lock()
	defer m.client.mu.Unlock()
	known, _ := m.client.server.catalog.Versions(kind)
	r, err := m.client.server.request(kind.WithVersion(cmp.Or(cmp.Or(versions...), cmp.Or(known...))), "", "")
	if err != nil {
		return nil, err
	}
	mapping := &meta.RESTMapping{GroupVersionKind: r.gvk, Resource: r.resource().WithVersion(r.gvk.Version), Scope: meta.RESTScopeRoot}
	if r.isNamespaced() {
		mapping.Scope = meta.RESTScopeNamespace
	}
	return mapping, nil
}
