// Package rule is the vocabulary in which built-in and custom kinds say what the API server does with a write.
package rule

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// Effect is what it takes to make a change. Greater effects outweigh lesser ones.
type Effect int

const (
	// None means that nothing changes.
	None Effect = iota
	// Update means that the server accepts the change.
	Update
	// Replace means that the server refuses the change, and creating the object afresh is the remedy.
	Replace
	// Forbidden means that the server refuses the change, and creating the object afresh is no remedy.
	Forbidden
)

func (e Effect) String() string {
	return [...]string{"none", "update", "replace", "forbidden"}[e]
}

// Type is one version of a kind.
type Type struct {
	// Schema drives the merge.
	Schema typed.ParseableType
	// Shape is the same schema, laid out for quick walks.
	Shape *shape.Node
	// SeparateStatus says that a write to the object leaves its status alone.
	SeparateStatus bool
	// Restate rewrites a manifest, in place, as it is best applied: without the nulls that mean "unset", say.
	Restate func(manifest object.Map)
	Strategy
}

// Strategy is what the server does with an object once the merge is done. No method changes its arguments.
type Strategy interface {
	// Store returns the object as the server would keep it. old is the stored object
	// that it replaces, or nil.
	Store(obj, old object.Map) (object.Map, error)
	// Validate returns what is wrong with a stored object, whatever came before it. isNew adds the rules
	// that bind only a create.
	Validate(obj object.Map, isNew bool) field.ErrorList
	// Locks returns what may not change on the way from one stored object to the next, on a server
	// of the given minor release.
	Locks(old, next object.Map, minor int) []Lock
}

// Lock makes the server refuse changes to a part of an object.
type Lock struct {
	// Paths selects the locked part, less Except.
	Paths, Except object.Patterns
	// Broken, used instead of Paths, is the field at which a rule is already known to fail,
	// as the server would spell it.
	Broken string
	Effect Effect
	Reason string
}
