package dryrun

import (
	"maps"
	"slices"
	"strconv"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// merge applies the manifest to the live object, with the library that the server uses.
func (s *simulation) merge(l ledger) (object.Map, error) {
	managers := fieldpath.ManagedFields{ourManager: fieldpath.NewVersionedSet(l.ours.fields, theVersion, true)}
	for i, h := range l.others {
		managers[strconv.Itoa(i)] = fieldpath.NewVersionedSet(h.fields, theVersion, false)
	}
	updater := (&merge.UpdaterBuilder{Converter: oneVersion{}, ReturnInputOnNoop: true}).BuildUpdater()
	result, _, err := updater.Apply(s.typedLive, s.typedDesired, theVersion, managers, ourManager, true)
	if err != nil {
		return nil, s.fail(ErrDesired, err)
	}
	merged, err := object.Clone(object.Child(result.AsValue().Unstructured()))
	if err != nil {
		return nil, s.fail(ErrDesired, err)
	}
	return merged, nil
}

// Everything is converted to the manifest's version before the merge, and only our own entry has to be
// told from the others, so neither needs its real name.
const (
	theVersion = fieldpath.APIVersion("desired")
	ourManager = "ours"
)

type oneVersion struct{}

func (oneVersion) Convert(v *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return v, nil
}
func (oneVersion) IsMissingVersionError(error) bool { return false }

// withoutUnstated returns value less what is at path, unless desired has something there too.
func withoutUnstated(value, desired any, path object.Pattern) any {
	switch v := value.(type) {
	case object.Map:
		child, ok := v[path[0]]
		if !ok {
			return v
		}
		v = maps.Clone(v)
		if stated := object.Get(desired, path[0]); len(path) > 1 {
			v[path[0]] = withoutUnstated(child, stated, path[1:])
		} else if stated == nil {
			delete(v, path[0])
		}
		return v
	case []any:
		i, err := strconv.Atoi(path[0])
		if err != nil || i < 0 || i >= len(v) {
			return v
		}
		var stated any
		items := object.List(desired)
		if i < len(items) {
			stated = items[i]
		}
		v = slices.Clone(v)
		if len(path) > 1 {
			v[i] = withoutUnstated(v[i], stated, path[1:])
		} else if len(items) < len(v) {
			return slices.Delete(v, i, i+1)
		}
		return v
	}
	return value
}
