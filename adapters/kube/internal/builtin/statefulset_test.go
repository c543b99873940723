package builtin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

func TestTakesOverPods(t *testing.T) {
	const (
		selector = "selector: {matchLabels: {app: db}}, "
		claims   = "volumeClaimTemplates: [{metadata: {name: data}}], "
		settled  = "observedGeneration: 2, currentRevision: a, updateRevision: a"
	)
	set := func(spec, status string) (obj object.Map) {
		require.NoError(t, yaml.Unmarshal([]byte(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {generation: 2}, status: {`+status+`},
			spec: {`+spec+` template: {metadata: {labels: {app: db, tier: data}}}}}`), &obj))
		return obj
	}
	for _, tt := range []struct {
		name, spec, status string
		want               bool
	}{
		{"another policy", selector + claims + "podManagementPolicy: Parallel,", settled, true},
		{"a claim less", selector, settled, true},
		{"a selector that the Pods match", "selector: {matchLabels: {tier: data}}, " + claims, settled, true},
		{"the same in a rollout", "selector: {matchLabels: {tier: data}}, " + claims, "observedGeneration: 2, currentRevision: a, updateRevision: b", false},
		{"a selector that they do not match", "selector: {matchLabels: {app: web}}, " + claims, settled, false},
		{"another claim", selector + "volumeClaimTemplates: [{metadata: {name: logs}}],", settled, false},
		{"another subdomain", selector + claims + "serviceName: db,", settled, false},
		{"no controller", selector + claims, "", false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.want, TakesOverPods(set(selector+claims, tt.status), set(tt.spec, "")))
		})
	}
}
