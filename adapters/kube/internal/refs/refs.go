// Package refs finds the other objects that an object needs.
package refs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// Ref is a need for another object. That object need not be among the caller's.
type Ref struct {
	To object.ID
	// Ready says that the other object must be ready, and not merely exist.
	Ready bool
	// Optional says that the object works without the other.
	Optional bool
	// Contains says that the object lives inside the other, and is deleted with it: its Namespace or its CRD.
	Contains bool
	// Declared says that the need comes from the depends-on annotation.
	Declared bool
}

// DependsOnAnnotation lists, separated by commas, objects that must be ready first. Each is written
// GROUP/namespaces/NAMESPACE/KIND/NAME, or GROUP/KIND/NAME if it is cluster-wide. The core group is empty.
const DependsOnAnnotation = "config.kubernetes.io/depends-on"

// AnnotationError reports an entry of the depends-on annotation that cannot be read.
type AnnotationError struct {
	Object object.ID
	Entry  string
}

func (e *AnnotationError) Error() string {
	return fmt.Sprintf("%v: annotation %s: %q is neither GROUP/KIND/NAME nor GROUP/namespaces/NAMESPACE/KIND/NAME",
		e.Object, DependsOnAnnotation, e.Entry)
}

// Of returns what an object needs, sorted, with each other object once. The caller must have settled the
// object's namespace. Where two kinds can name each other, only one direction counts, so that
// the needs of sound manifests form no cycle unless one is declared.
func Of(obj object.Map, catalog kinds.Catalog) ([]Ref, error) {
	f := finder{self: object.IDOf(obj), catalog: catalog}
	if namespaced, known := catalog.Namespaced(f.self.GroupKind()); known && !namespaced {
		f.self.Namespace = ""
	}
	f.add(Ref{To: object.ID{Kind: "Namespace", Name: f.self.Namespace}, Contains: true})
	if crd, ok := catalog.Definition(f.self.GroupKind()); ok {
		f.add(Ref{To: crd, Ready: true, Contains: true})
	}
	if path, ok := builtin.PodSpecPath(f.self.GroupKind()); ok {
		f.follow(object.Get(obj, path...), podLinks)
	}
	f.follow(obj, links[f.self.GroupKind()])
	if err := f.declared(object.String(obj, "metadata", "annotations", DependsOnAnnotation)); err != nil {
		return nil, err
	}
	slices.SortFunc(f.refs, func(a, b Ref) int { return compareIDs(a.To, b.To) })
	return merge(f.refs), nil
}

type finder struct {
	self    object.ID
	catalog kinds.Catalog
	refs    []Ref
}

func (f *finder) add(ref Ref) {
	if ref.To.Name != "" && ref.To.Kind != "" && ref.To != f.self {
		f.refs = append(f.refs, ref)
	}
}

// id names an object that is in the given namespace, or else in ours, if its kind has namespaces.
func (f *finder) id(kind schema.GroupKind, namespace, name string) object.ID {
	namespace = cmp.Or(namespace, f.self.Namespace)
	if namespaced, known := f.catalog.Namespaced(kind); known && !namespaced {
		namespace = ""
	}
	return object.ID{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}

func (f *finder) follow(root any, links []link) {
	for _, l := range links {
		each(root, l.at, func(holder any) {
			kind := l.kind
			if l.kindOf != nil {
				kind = l.kindOf(holder)
			}
			optional, _ := object.Get(holder, "optional").(bool)
			f.add(Ref{
				To:       f.id(kind, object.String(holder, "namespace"), object.String(holder, l.name)),
				Optional: optional || l.optional,
			})
		})
	}
}

// each visits the values under a chain of field names, going through every item of the lists on the way.
func each(value any, fields []string, visit func(any)) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			each(object.Child(item), fields, visit)
		}
	case object.Map:
		if len(fields) == 0 {
			visit(v)
		} else {
			each(v[fields[0]], fields[1:], visit)
		}
	}
}

func (f *finder) declared(annotation string) error {
	for entry := range strings.SplitSeq(annotation, ",") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		var to object.ID
		switch parts := strings.Split(entry, "/"); {
		case slices.Contains(parts[1:], ""):
		case len(parts) == 3:
			to = object.ID{Group: parts[0], Kind: parts[1], Name: parts[2]}
		case len(parts) == 5 && parts[1] == "namespaces":
			to = object.ID{Group: parts[0], Namespace: parts[2], Kind: parts[3], Name: parts[4]}
		}
		if to.Name == "" {
			return &AnnotationError{Object: f.self, Entry: entry}
		}
		// A namespaced object named without a namespace can only mean one beside us.
		if _, known := f.catalog.Namespaced(to.GroupKind()); known {
			to = f.id(to.GroupKind(), to.Namespace, to.Name)
		}
		f.add(Ref{To: to, Ready: true, Declared: true})
	}
	return nil
}

func compareIDs(a, b object.ID) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// merge joins neighbours that name one object into the strongest of their needs.
func merge(sorted []Ref) []Ref {
	merged := sorted[:0]
	for _, ref := range sorted {
		if n := len(merged); n == 0 || merged[n-1].To != ref.To {
			merged = append(merged, ref)
			continue
		}
		last := &merged[len(merged)-1]
		last.Ready = last.Ready || ref.Ready
		last.Optional = last.Optional && ref.Optional
		last.Contains = last.Contains || ref.Contains
		last.Declared = last.Declared || ref.Declared
	}
	return merged
}
