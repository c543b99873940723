package health_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/reconplan/reconplan/adapters/kube/internal/health"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

func TestOf(t *testing.T) {
	const (
		deployment = `apiVersion: apps/v1, kind: Deployment, spec: {replicas: 2}, `
		rolledOut  = `replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, conditions: [{type: Available, status: "True"}]`
		custom     = `apiVersion: example.com/v1, kind: Cache, `
		crd        = `apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, `
		job        = `apiVersion: batch/v1, kind: Job, `
		apiService = `apiVersion: apiregistration.k8s.io/v1, kind: APIService, `
	)
	for _, tt := range []struct {
		name, fields string
		want         health.State
	}{
		{"no status to wait for", `apiVersion: v1, kind: ConfigMap`, health.Ready},
		{"rolled out", deployment + `status: {observedGeneration: 2, ` + rolledOut + `}`, health.Ready},
		{"status of an earlier generation", deployment + `status: {observedGeneration: 1, ` + rolledOut + `}`, health.Progressing},
		{"not taken up yet", deployment, health.Progressing},
		{"current condition", custom + `status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`, health.Ready},
		{"outdated condition", custom + `status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}`, health.Progressing},
		{"stalled", custom + `status: {conditions: [{type: Stalled, status: "True"}]}`, health.Failed},
		{"stalled on an earlier generation", custom + `status: {conditions: [{type: Stalled, status: "True", observedGeneration: 1}]}`, health.Progressing},
		{"generation as text", custom + `status: {observedGeneration: "2"}`, health.Ready},
		{"earlier generation as text", custom + `status: {observedGeneration: "1"}`, health.Progressing},
		{"earlier generation of a condition as text", custom + `status: {conditions: [{type: Ready, status: "True", observedGeneration: "1"}]}`, health.Progressing},
		{"a hash for a generation", custom + `status: {observedGeneration: 7c9f5b}`, health.Ready},
		{"a hash of digits", custom + `status: {observedGeneration: "6758949"}`, health.Ready},
		{"a hash, and not ready", custom + `status: {observedGeneration: 7c9f5b, conditions: [{type: Ready, status: "False"}]}`, health.Progressing},
		{"suspended Job", job + `spec: {suspend: true}`, health.Progressing},
		{"Job that is suspended after its end", job + `spec: {suspend: true}, status: {conditions: [{type: Complete, status: "True"}]}`, health.Ready},
		{"new CRD", crd + `status: {conditions: null}`, health.Progressing},
		{"established CRD", crd + `status: {conditions: [{type: Established, status: "True"}]}`, health.Ready},
		{"running Job", job + `status: {startTime: "2025-01-01T00:00:00Z", active: 1}`, health.Progressing},
		{"complete Job", job + `status: {conditions: [{type: Complete, status: "True"}]}`, health.Ready},
		{"failed Job", job + `status: {conditions: [{type: Failed, status: "True"}]}`, health.Failed},
		{"unavailable APIService", apiService + `status: {conditions: [{type: Available, status: "False"}]}`, health.Progressing},
		{"unschedulable Pod", `apiVersion: v1, kind: Pod, status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`, health.Progressing},
		{"OnDelete StatefulSet without Pods", `apiVersion: apps/v1, kind: StatefulSet, spec: {updateStrategy: {type: OnDelete}}`, health.Progressing},
		{"and with them", `apiVersion: apps/v1, kind: StatefulSet, spec: {updateStrategy: {type: OnDelete}}, status: {readyReplicas: 1}`, health.Ready},
		{"evicted Pod", `apiVersion: v1, kind: Pod, status: {phase: Failed, reason: Evicted}`, health.Failed},
		{"unreadable status", custom + `status: {conditions: fine}`, health.Unknown},
		{"unreadable Pod status", `apiVersion: v1, kind: Pod, status: {phase: Running, containerStatuses: [1]}`, health.Unknown},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var live object.Map // This decoder gives float64 for every number.
			require.NoError(t, yaml.Unmarshal([]byte(`{metadata: {generation: 2}, `+tt.fields+`}`), &live))
			got := health.Of(live)
			assert.Equal(t, tt.want, got.State, got.Message)
			assert.EqualValues(t, 2, got.Generation)
		})
	}
}

func TestDeletedObjectIsTerminating(t *testing.T) {
	live := object.Map{"apiVersion": "v1", "kind": "Namespace", "metadata": object.Map{"deletionTimestamp": "2025-01-01T00:00:00Z"}}
	assert.Equal(t, health.Terminating, health.Of(live).State)
}
