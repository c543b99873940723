package dryrun

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

func TestWithoutManagedFieldsTheLastAppliedAnnotationTells(t *testing.T) {
	of := func(kind, fields string) string {
		return `{apiVersion: v1, kind: ` + kind + `, metadata: {name: a}, ` + fields + `}`
	}
	for _, tt := range []struct {
		name, applied, live, desired, annotation, left string
	}{
		{name: "a key", applied: of("ConfigMap", "data: {a: a, b: b}"), desired: of("ConfigMap", "data: {a: a}"), left: "data.b"},
		{name: "a key of a Secret", applied: of("Secret", "stringData: {a: a, b: b}"), desired: of("Secret", "stringData: {a: a}"), left: "data.b"},
		{name: "a default", applied: service("sessionAffinity: None"), desired: service("")},
		{name: "another writer's key", applied: of("ConfigMap", "data: {a: a}"), live: of("ConfigMap", "data: {a: a, b: b}"), desired: of("ConfigMap", "data: {a: a}")},
		{name: "a broken annotation", applied: of("ConfigMap", "data: {a: a, b: b}"), annotation: "{", desired: of("ConfigMap", "data: {a: a}")},
	} {
		t.Run(tt.name, func(t *testing.T) {
			live := afterApply(t, kinds.Catalog{}, cmp.Or(tt.live, tt.applied))
			metadata := object.Child(live, "metadata")
			delete(metadata, "managedFields")
			metadata["annotations"] = object.Map{corev1.LastAppliedConfigAnnotation: cmp.Or(tt.annotation, toJSON(t, parse(t, tt.applied)))}
			req := Request{Desired: parse(t, tt.desired), Live: live, Manager: manager}
			warned, err := Apply(req)
			require.NoError(t, err)
			req.Former = []string{ClientSideApply}
			takenOver, err := Apply(req)
			require.NoError(t, err)

			assert.Empty(t, warned.Changes)
			assert.Empty(t, takenOver.Warnings)
			assert.Equal(t, tt.left, listPaths(pathsOf(takenOver.Changes)))
			if tt.left == "" {
				assert.Empty(t, warned.Warnings)
			} else {
				assert.Equal(t, []string{"keeps " + tt.left + `, which the manifest does not state; to remove that, name "kubectl-client-side-apply" as a former manager`}, warned.Warnings)
			}
			assert.NotContains(t, metadata, "managedFields", "the input has changed")
		})
	}
}
