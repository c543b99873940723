package apiserver

import (
	"errors"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/reconplan/reconplan/adapters/kube/internal/dryrun"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// A request is one to an object, which may not exist.
type request struct {
	*Server
	gvk  schema.GroupVersionKind
	id   object.ID
	t    *rule.Type // nil without a schema
	live object.Map // in the version of the request; nil if there is none

	manager          string
	dryRun, toStatus bool
}

func (s *Server) request(gvk schema.GroupVersionKind, namespace, name string) (*request, error) {
	served, namespaced := s.scope(gvk)
	if !served {
		return nil, &meta.NoKindMatchError{GroupKind: gvk.GroupKind(), SearchedVersions: []string{gvk.Version}}
	}
	r := &request{Server: s, gvk: gvk, t: s.catalog.Lookup(gvk), id: object.ID{Group: gvk.Group, Kind: gvk.Kind, Name: name}}
	if namespaced {
		r.id.Namespace = namespace
	}
	if stored := s.objects[r.id]; stored != nil {
		r.live = s.inVersion(stored.Content, gvk)
	}
	return r, nil
}

// inVersion returns a copy. One that cannot be converted changes only its apiVersion.
func (s *Server) inVersion(content object.Map, gvk schema.GroupVersionKind) object.Map {
	content = clone(content)
	if object.GVK(content) != gvk && !s.catalog.Convert(content, gvk.Version) {
		content["apiVersion"] = gvk.GroupVersion().String()
	}
	return content
}

func clone(content object.Map) object.Map {
	copied, _ := object.Clone(content) // it has been decoded from JSON
	return copied
}

func (r *request) resource() schema.GroupResource {
	plural, _ := meta.UnsafeGuessKindToResource(r.gvk)
	return plural.GroupResource()
}

func (r *request) notFound() error { return apierrors.NewNotFound(r.resource(), r.id.Name) }

func (r *request) invalid(faults ...*field.Error) error {
	return apierrors.NewInvalid(r.gvk.GroupKind(), r.id.Name, faults)
}

// require checks the preconditions of a write. An empty one is none.
func (r *request) require(uid, version string) error {
	live := object.Child(r.live, "metadata")
	if uid != "" && uid != live["uid"] || version != "" && r.live != nil && version != live["resourceVersion"] {
		return apierrors.NewConflict(r.resource(), r.id.Name, errors.New("the object has been modified"))
	}
	return nil
}

func (r *request) requireAs(sent object.Map) error {
	return r.require(object.String(sent, "metadata", "uid"), object.String(sent, "metadata", "resourceVersion"))
}

func (r *request) hasStatus() bool { return r.t == nil || r.t.SeparateStatus }

// withDefaults is the first step of every write.
func (r *request) withDefaults(content, old object.Map) (_ object.Map, err error) {
	if r.t == nil {
		return content, nil
	}
	if content, err = r.t.Store(content, old); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return content, nil
}

// apply is a server-side apply.
func (r *request) apply(manifest object.Map, force bool) (object.Map, error) {
	if err := r.requireAs(manifest); err != nil {
		return nil, err
	}
	r.keepWhatIsNotSent(manifest, nil)
	merged, err := r.manage(manifest, &force)
	if err != nil {
		return nil, err
	}
	return r.store(merged)
}

// put is a create or an update.
func (r *request) put(sent object.Map) (object.Map, error) {
	if err := r.requireAs(sent); err != nil && r.live != nil {
		return nil, err
	}
	if r.toStatus {
		next := clone(r.live)
		setOrDelete(next, "status", sent["status"])
		return r.overwrite(next)
	}
	r.keepWhatIsNotSent(sent, r.live)
	next, err := r.withDefaults(sent, nil)
	if err != nil {
		return nil, err
	}
	if next, err = r.manage(next, nil); err != nil {
		return nil, err
	}
	return r.store(next)
}

var serverMetadata = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds"}

// keepWhatIsNotSent gives an object what another has in each field that no write to the object can set.
func (r *request) keepWhatIsNotSent(content, from object.Map) {
	metadata := object.Child(content, "metadata")
	for _, name := range serverMetadata {
		setOrDelete(metadata, name, object.Get(from, "metadata", name))
	}
	if setOrDelete(metadata, "namespace", r.id.Namespace); r.hasStatus() {
		setOrDelete(content, "status", from["status"])
	}
}

func setOrDelete(fields object.Map, name string, value any) {
	if fields[name] = value; value == nil || value == "" {
		delete(fields, name)
	}
}

// store takes an object whose fields have their owners through defaults and validation.
func (r *request) store(next object.Map) (_ object.Map, err error) {
	if r.id.Name == "" || r.id.Namespace == "" && r.isNamespaced() {
		return nil, r.invalid(field.Required(field.NewPath("metadata"), "it needs a name, and a namespace if its kind has them"))
	}
	r.keepWhatIsNotSent(next, r.live)
	if next, err = r.withDefaults(next, r.live); err != nil {
		return nil, err
	}
	if err := r.validate(next); err != nil {
		return nil, err
	}
	if r.allocate(next); r.live != nil && !object.Equal(bodyOf(r.live), bodyOf(next)) {
		if generation, counts := object.Int(object.Get(next, "metadata", "generation")); counts {
			object.Child(next, "metadata")["generation"] = generation + 1
		}
	}
	if r.dryRun {
		return next, nil
	}
	return r.commit(next)
}

// overwrite stores an object as it is given, but for its defaults.
func (r *request) overwrite(next object.Map) (_ object.Map, err error) {
	if next, err = r.withDefaults(next, nil); err != nil || r.dryRun {
		return next, err
	}
	return r.commit(next)
}

func (r *request) isNamespaced() bool {
	_, namespaced := r.scope(r.gvk)
	return namespaced
}

func bodyOf(content object.Map) object.Map {
	body := maps.Clone(content)
	delete(body, "metadata")
	delete(body, "status")
	return body
}

func (r *request) validate(next object.Map) error {
	switch {
	case r.t == nil:
	case r.live == nil:
		if faults := r.t.Validate(next, true); len(faults) > 0 {
			return r.invalid(faults...)
		}
	default:
		if _, refusal := dryrun.Verdict(r.t, unmanaged(r.live), unmanaged(next), 0); refusal != "" {
			return r.invalid(field.Forbidden(nil, refusal))
		}
	}
	return nil
}

func unmanaged(content object.Map) object.Map {
	content = maps.Clone(content)
	content["metadata"] = maps.Clone(object.Child(content, "metadata"))
	delete(object.Child(content, "metadata"), "managedFields")
	return content
}

// delete leaves an object terminating if it has finalizers, or is a Pod that runs.
func (r *request) delete(options *metav1.DeleteOptions) error {
	if r.live == nil {
		return r.notFound()
	}
	if p := options.Preconditions; p != nil {
		if err := r.require(string(ptr.Deref(p.UID, "")), ptr.Deref(p.ResourceVersion, "")); err != nil {
			return err
		}
	}
	if len(options.DryRun) > 0 {
		return nil
	}
	grace := int64(0)
	if r.id.GroupKind().String() == "Pod" && object.String(r.live, "status", "phase") == "Running" {
		grace = ptr.Deref(options.GracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	}
	if ptr.Deref(options.PropagationPolicy, "") == metav1.DeletePropagationOrphan {
		if err := r.orphanDependentsOf(object.String(r.live, "metadata", "uid")); err != nil {
			return err
		}
	}
	metadata := object.Child(r.live, "metadata")
	metadata["deletionTimestamp"], metadata["deletionGracePeriodSeconds"] = epoch, grace
	_, err := r.commit(r.live)
	return err
}

// Overwrite stores an object with its status, as no request could, and returns the result. Only its defaults are added.
func (s *Server) Overwrite(content object.Map) (object.Map, error) {
	id := object.IDOf(content)
	r, err := s.request(object.GVK(content), id.Namespace, id.Name)
	if err != nil {
		return nil, err
	}
	next := clone(content)
	r.keepWhatIsNotSent(next, r.live)
	if setOrDelete(next, "status", clone(content)["status"]); r.live == nil {
		r.identify(next)
	}
	stored, err := r.overwrite(next)
	return clone(stored), err
}

// Changes returns what an update would change in a stored object. A kind without a schema has none.
func (s *Server) Changes(next object.Map) []dryrun.Change {
	id := object.IDOf(next)
	r, err := s.request(object.GVK(next), id.Namespace, id.Name)
	if err != nil || r.live == nil {
		return nil
	}
	if next, err = r.withDefaults(next, nil); err != nil || r.t == nil {
		return nil
	}
	changes, _ := dryrun.Verdict(r.t, unmanaged(r.live), unmanaged(next), 0)
	return changes
}
