package dryrun

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

// An object may be older than managedFields, or come from a cache that drops them. The annotation of client-side
// apply then still tells what that manager wrote.

// withUntracked adds to a result what client-side apply has left in an object without managedFields: as changes
// if that manager is a former one, and otherwise as a warning.
func (req Request) withUntracked(t *rule.Type, result Result) Result {
	entry := req.entryFromLastApplied(t)
	if entry == nil {
		return result
	}
	metadata := maps.Clone(object.Child(req.Live, "metadata"))
	req.Live = maps.Clone(req.Live)
	req.Live["metadata"], metadata["managedFields"] = metadata, []any{entry}
	left := req.leftBy([]string{ClientSideApply}, t, result.Changes)
	switch {
	case len(left) == 0:
	case req.isFormer(entry):
		result.Changes = append(result.Changes, left...)
		slices.SortStableFunc(result.Changes, func(a, b Change) int { return comparePaths(a.Path, b.Path) })
	case result.Effect() < rule.Replace:
		result.Warnings = append(result.Warnings, keepsFieldsOf([]string{ClientSideApply}, left))
	}
	return result
}

// entryFromLastApplied returns the entry of managedFields that the annotation stands for, or nil if there is no
// annotation, or none that can be read in the manifest's version.
func (req Request) entryFromLastApplied(t *rule.Type) object.Map {
	text := object.String(req.Live, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	var applied, fields object.Map
	if text == "" || utiljson.Unmarshal([]byte(text), &applied) != nil || object.GVK(applied) != object.GVK(req.Desired) {
		return nil
	}
	t.Restate(applied)
	for name := range serverMetadata {
		delete(object.Child(applied, "metadata"), name)
	}
	value, err := t.Schema.FromUnstructured(applied, typed.AllowDuplicates)
	if err != nil {
		return nil
	}
	set, err := value.ToFieldSet()
	if err != nil {
		return nil
	}
	if encoded, err := set.ToJSON(); err != nil || utiljson.Unmarshal(encoded, &fields) != nil {
		return nil
	}
	delete(fields, "f:apiVersion")
	delete(fields, "f:kind")
	return object.Map{"manager": ClientSideApply, "operation": "Update", "apiVersion": applied["apiVersion"], "fieldsV1": fields}
}
