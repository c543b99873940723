// Package request turns the parts of a Compose project into the engine's
// requests. They are those that Compose sends, so that both tools make the same things.
package request

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/compose-spec/compose-go/v2/types"
	"github.com/moby/moby/client/pkg/versions"

	"github.com/reconplan/reconplan/adapters/compose/internal/naming"
)

// A Builder makes the requests of one project, for one engine.
type Builder struct {
	Project    *types.Project
	Names      naming.Scheme
	APIVersion string

	// Environment has variables that every container gets, unless its service sets them.
	Environment map[string]string
}

// A RefusalError says that a setting cannot be carried out.
type RefusalError struct {
	Path, Reason string
}

func (r *RefusalError) Error() string { return r.Path + ": " + r.Reason }

// Unwrap returns [errors.ErrUnsupported].
func (r *RefusalError) Unwrap() error { return errors.ErrUnsupported }

// A draft is one request in the making. It gathers all faults, so that a user learns of them at once.
type draft struct {
	*Builder
	path   string // in the Compose file
	faults []error
}

func (b *Builder) draft(section, key string) *draft {
	return &draft{Builder: b, path: section + "." + key}
}

func (d *draft) err() error { return errors.Join(d.faults...) }

func (d *draft) refuse(attribute, reason string) {
	d.faults = append(d.faults, &RefusalError{d.path + "." + attribute, reason})
}

// require refuses an attribute that is set, if the engine is too old to know it: it would drop it in silence.
func (d *draft) require(version, attribute string, set bool) {
	if set && !d.speaks(version) {
		d.refuse(attribute, fmt.Sprintf("it needs version %s of the API, and the engine has %s", version, d.APIVersion))
	}
}

func (b *Builder) speaks(version string) bool {
	return versions.GreaterThanOrEqualTo(b.APIVersion, version)
}

// parsed returns what parse makes of an attribute's text, or the zero T if there is none.
func parsed[T any](d *draft, attribute, text string, parse func(string) (T, error)) (value T) {
	if text == "" {
		return value
	}
	value, err := parse(text)
	if err != nil {
		d.refuse(attribute, err.Error())
	}
	return value
}

func each[From, To any](list []From, convert func(From) To) (converted []To) {
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func unlessZero[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func merged[M ~map[string]V, V any](sets ...M) M {
	all := M{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

// Variables lists an environment for the engine. A name with no value unsets what the image has.
func Variables(environment types.MappingWithEquals) []string {
	return each(slices.Sorted(maps.Keys(environment)), func(name string) string {
		if value := environment[name]; value != nil {
			return name + "=" + *value
		}
		return name
	})
}
