package kube

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// Errors wrap one of these.
var (
	ErrInvalidConfig = errors.New("invalid configuration")
	ErrInvalidObject = errors.New("invalid object")
)

// Config says who writes, and what is known of the cluster. Only FieldManager is required.
type Config struct {
	// FieldManager is the name under which objects are applied.
	FieldManager string

	// FormerManagers wrote the objects before FieldManager did: [ClientSideApply], "helm", or a controller that
	// used updates, which may have had the same name. Their fields are taken over, and so removed unless the
	// manifest states them or another manager owns them too. A plan warns of such fields of a manager that is not named.
	FormerManagers []string

	// OwnerLabel is the label that holds the name of an object's owner; by default, "owner.reconplan/" and the
	// FieldManager. Two programs that share it prune each other's objects if their owners have one name.
	OwnerLabel string

	// Namespace is given to objects of namespaced kinds that state none.
	Namespace string

	// Scheme names the Go types of custom kinds. The built-in kinds are always known.
	Scheme *runtime.Scheme

	// CRDs supply the schemas of custom kinds. Of two for one kind, the later counts.
	CRDs []Object

	// ServerMinor is the server's minor release: 36 for 1.36. Later releases let a few more fields change
	// in place. Zero stands for 1.34 and before.
	ServerMinor int

	// DigestKey makes the digests in the records of Secrets HMACs, so that someone who can read only
	// their metadata cannot guess a short one.
	DigestKey []byte

	// Readiness has your own rules for when the objects of some kinds are ready.
	Readiness []Readiness
}

// An Adapter translates between Kubernetes objects and plans. It is immutable, safe for concurrent use, and
// worth keeping: it remembers the schemas that it has compiled.
type Adapter struct {
	config    Config
	catalog   kinds.Catalog
	readiness map[string]Readiness // by kind
}

// New returns an Adapter. The error wraps [ErrInvalidConfig].
func New(config Config) (*Adapter, error) {
	config.OwnerLabel = cmp.Or(config.OwnerLabel, ownerLabelPrefix+config.FieldManager)
	config.Scheme = cmp.Or(config.Scheme, builtin.Scheme())
	config.CRDs, config.DigestKey = slices.Clone(config.CRDs), slices.Clone(config.DigestKey)
	config.Readiness, config.FormerManagers = slices.Clone(config.Readiness), slices.Clone(config.FormerManagers)
	if config.FieldManager == "" {
		return nil, fmt.Errorf("%w: a field manager is required", ErrInvalidConfig)
	}
	if faults := validation.IsQualifiedName(config.OwnerLabel); len(faults) > 0 {
		return nil, fmt.Errorf("%w: owner label %q will not do, so set another OwnerLabel: %s", ErrInvalidConfig, config.OwnerLabel, strings.Join(faults, "; "))
	}
	a := &Adapter{config: config}
	var err error
	if a.catalog, err = a.catalogWith(config.CRDs); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidConfig, err)
	}
	if a.readiness, err = indexReadiness(config.Readiness); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalidConfig, err)
	}
	return a, nil
}

// Config returns the adapter's configuration, with its defaults. What it points to must not be changed.
func (a *Adapter) Config() Config { return a.config }

func (a *Adapter) catalogWith(crds []Object) (kinds.Catalog, error) {
	definitions := make([]object.Map, len(crds))
	for i, crd := range crds {
		var err error
		if definitions[i], err = a.content(crd, nil); err != nil {
			return kinds.Catalog{}, err
		}
		if !kinds.IsDefinition(definitions[i]) {
			return kinds.Catalog{}, fmt.Errorf("%v is not a CustomResourceDefinition", object.IDOf(definitions[i]))
		}
	}
	return a.catalog.With(definitions...)
}
