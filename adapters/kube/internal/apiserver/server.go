// Package apiserver is a model of a Kubernetes API server, in memory. It has the server's defaults, field
// ownership, preconditions and immutable fields. It reads no clock and no random source, and writes to
// different objects commute, so the same requests always lead to the same objects.
package apiserver

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// A Server is not safe for concurrent use. Its [Server.Client] is.
type Server struct {
	// KeepsAddresses gives a Service that is made again the address that it had.
	KeepsAddresses bool

	scheme   *runtime.Scheme
	given    kinds.Catalog // with the CRDs that it was started with
	catalog  kinds.Catalog // and those that are among its objects
	objects  map[object.ID]*Object
	versions map[object.ID]int // the last under each name, which outlasts the object
}

// An Object is one version of a stored object. It never changes.
type Object struct {
	Content object.Map
	Digest  [sha256.Size]byte
}

// New returns a server without objects. It serves the built-in kinds, those of the CRDs, and those of the scheme.
func New(scheme *runtime.Scheme, crds ...object.Map) (*Server, error) {
	catalog, err := kinds.Catalog{}.With(crds...)
	return &Server{scheme: scheme, given: catalog, catalog: catalog, objects: map[object.ID]*Object{}, versions: map[object.ID]int{}}, err
}

// Clone returns a server that goes its own way from here.
func (s *Server) Clone() *Server {
	c := *s
	c.objects, c.versions = maps.Clone(s.objects), maps.Clone(s.versions)
	return &c
}

// With returns a clone that has just these objects.
func (s *Server) With(objects []*Object) *Server {
	c := s.Clone()
	clear(c.objects)
	for _, obj := range objects {
		id := object.IDOf(obj.Content)
		c.objects[id] = obj
		c.versions[id], _ = strconv.Atoi(object.String(obj.Content, "metadata", "resourceVersion")) // commit has written it
	}
	return c
}

// Objects returns all that are stored, by kind and name.
func (s *Server) Objects() (all []*Object) {
	for _, id := range slices.SortedFunc(maps.Keys(s.objects), compareIDs) {
		all = append(all, s.objects[id])
	}
	return all
}

func compareIDs(a, b object.ID) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// Fingerprint is the same for two servers that will answer all requests alike.
func (s *Server) Fingerprint() string {
	var b strings.Builder
	for _, id := range slices.SortedFunc(maps.Keys(s.versions), compareIDs) {
		if obj := s.objects[id]; obj != nil {
			b.Write(obj.Digest[:])
		} else {
			fmt.Fprint(&b, id, s.versions[id])
		}
	}
	return b.String()
}

// scope says whether a kind is served, and whether it has namespaces. One that only the scheme knows has.
func (s *Server) scope(gvk schema.GroupVersionKind) (served, namespaced bool) {
	if namespaced, known := s.catalog.Namespaced(gvk.GroupKind()); known {
		return true, namespaced
	}
	return s.scheme.Recognizes(gvk), true
}

// nextVersion is never 1, which the executor takes for a version that no object has.
func (s *Server) nextVersion(id object.ID) int { return max(s.versions[id], 1) + 1 }

// commit stores an object under a new version, unless it is as it was. It takes the content over.
func (s *Server) commit(content object.Map) (object.Map, error) {
	id := object.IDOf(content)
	if old := s.objects[id]; old != nil && object.Equal(old.Content, content) {
		return old.Content, nil
	}
	s.versions[id] = s.nextVersion(id)
	metadata := object.Child(content, "metadata")
	metadata["resourceVersion"] = strconv.Itoa(s.versions[id])
	text, err := json.Marshal(content)
	if err != nil {
		return nil, err
	}
	s.objects[id] = &Object{content, sha256.Sum256(text)}
	if metadata["deletionTimestamp"] != nil && metadata["finalizers"] == nil && metadata["deletionGracePeriodSeconds"] == int64(0) {
		return content, s.remove(id)
	}
	if kinds.IsDefinition(content) {
		err = s.readDefinitions()
	}
	return content, err
}

// remove takes along what lives in a Namespace, or is of a CRD's kind.
func (s *Server) remove(id object.ID) error {
	gone := s.objects[id].Content
	defined := schema.GroupKind{Group: object.String(gone, "spec", "group"), Kind: object.String(gone, "spec", "names", "kind")}
	maps.DeleteFunc(s.objects, func(other object.ID, _ *Object) bool {
		return other == id || id.GroupKind().String() == "Namespace" && other.Namespace == id.Name || kinds.IsDefinition(gone) && other.GroupKind() == defined
	})
	if kinds.IsDefinition(gone) {
		return s.readDefinitions()
	}
	return nil
}

func (s *Server) readDefinitions() (err error) {
	var crds []object.Map
	for _, obj := range s.Objects() {
		if kinds.IsDefinition(obj.Content) {
			crds = append(crds, obj.Content)
		}
	}
	s.catalog, err = s.given.With(crds...)
	return err
}
