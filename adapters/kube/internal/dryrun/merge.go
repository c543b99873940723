package dryrun

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/merge"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// merge applies the manifest to the live object, with the library that the server uses.
func (s *simulation) merge() (object.Map, error) {
	managers, err := s.managers()
	if err != nil {
		return nil, err
	}
	live, err := s.t.Schema.FromUnstructured(s.live, typed.AllowDuplicates)
	if err != nil {
		return nil, s.fail(ErrLive, err)
	}
	desired, err := s.t.Schema.FromUnstructured(s.desired)
	if err != nil {
		return nil, s.fail(ErrDesired, err)
	}
	updater := (&merge.UpdaterBuilder{Converter: oneVersion{}, ReturnInputOnNoop: true}).BuildUpdater()
	result, _, err := updater.Apply(live, desired, theVersion, managers, ourManager, true)
	if err != nil {
		return nil, s.fail(ErrDesired, err)
	}
	merged, err := object.Clone(object.Child(result.AsValue().Unstructured()))
	if err != nil {
		return nil, s.fail(ErrDesired, err)
	}
	if rewritesLastApplied(s.req) {
		s.rewriteLastApplied(merged)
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

// isOurs reports whether an entry of managedFields records the manager's applies. What the same manager
// wrote in any other way, client-side apply included, counts as someone else's and is never pruned.
func isOurs(entry any, manager string) bool {
	return object.String(entry, "manager") == manager && object.String(entry, "operation") == "Apply" &&
		object.String(entry, "subresource") == ""
}

func (s *simulation) managers() (fieldpath.ManagedFields, error) {
	managers := fieldpath.ManagedFields{}
	add := func(name string, fields object.Map) error {
		set := fieldpath.NewSet()
		text, _ := json.Marshal(fields) // A clone always marshals.
		if err := set.FromJSON(bytes.NewReader(text)); err != nil {
			return s.fail(ErrLive, fmt.Errorf("metadata.managedFields: %w", err))
		}
		managers[name] = fieldpath.NewVersionedSet(set, theVersion, name == ourManager)
		return nil
	}
	kind, mixesVersions := object.GVK(s.desired).GroupKind(), false
	for i, entry := range s.entries {
		name := strconv.Itoa(i)
		if isOurs(entry, s.req.Manager) {
			name = ourManager
		}
		if object.String(entry, "apiVersion") != object.String(s.desired, "apiVersion") {
			if mixesVersions = true; name == ourManager && s.req.Catalog.ConvertsByWebhook(kind) {
				return nil, errOtherVersion
			}
		}
		if err := add(name, object.Child(entry, "fieldsV1")); err != nil {
			return nil, err
		}
	}
	if kept := builtin.KeptAcrossVersions(kind); mixesVersions && kept != nil {
		return managers, add("conversion", kept)
	}
	return managers, nil
}

// rewritesLastApplied reports whether the server keeps the annotation of client-side apply up to date.
// It does so for kubectl alone, so that users can go back.
func rewritesLastApplied(req Request) bool {
	return req.Manager == "kubectl" &&
		object.String(req.Live, "metadata", "annotations", corev1.LastAppliedConfigAnnotation) != ""
}

func (s *simulation) rewriteLastApplied(merged object.Map) {
	annotations := object.Child(merged, "metadata", "annotations")
	if annotations[corev1.LastAppliedConfigAnnotation] == nil {
		return
	}
	applied, _ := object.Clone(s.req.Desired) // It has been cloned once already.
	keepIgnored(s.t.Shape, s.req.Ignore, nil, applied, s.live)
	delete(object.Child(applied, "metadata", "annotations"), corev1.LastAppliedConfigAnnotation)
	text, _ := json.Marshal(applied)
	annotations[corev1.LastAppliedConfigAnnotation] = string(text) + "\n"
}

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
