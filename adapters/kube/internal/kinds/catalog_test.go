package kinds_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

const crd = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: pools.example.com},
	spec: {group: example.com, scope: Cluster, names: {kind: Pool}, versions: [
		{name: v1, schema: {openAPIV3Schema: {type: object}}},
		{name: v2, schema: {openAPIV3Schema: {type: object, properties: {untyped: {}}}}},
		{name: v3}]}}`

func parse(t *testing.T, text string) object.Map {
	t.Helper()
	var obj object.Map
	require.NoError(t, yaml.Unmarshal([]byte(text), &obj))
	return obj
}

func TestCatalog(t *testing.T) {
	catalog, err := kinds.Catalog{}.With(parse(t, crd))
	require.NoError(t, err)
	for _, tt := range []struct {
		apiVersion, kind             string
		known, namespaced, hasSchema bool
	}{
		{"apps/v1", "Deployment", true, true, true},
		{"apps/v9", "Deployment", true, true, false},
		{"v1", "Namespace", true, false, true},
		{"v1", "PodList", false, false, false},
		{"apiextensions.k8s.io/v1", "CustomResourceDefinition", true, false, true},
		{"apiregistration.k8s.io/v1", "APIService", true, false, true},
		{"example.com/v1", "Pool", true, false, true},
		{"example.com/v2", "Pool", true, false, false},
		{"example.com/v3", "Pool", true, false, false},
		{"example.com/v1", "Other", false, false, false},
	} {
		gvk := schema.FromAPIVersionAndKind(tt.apiVersion, tt.kind)
		namespaced, known := catalog.Namespaced(gvk.GroupKind())
		assert.Equal(t, []bool{tt.known, tt.namespaced, tt.hasSchema}, []bool{known, namespaced, catalog.Lookup(gvk) != nil}, gvk)
	}
}

func TestWithLeavesTheOldCatalogAlone(t *testing.T) {
	first, err := kinds.Catalog{}.With(parse(t, crd))
	require.NoError(t, err)
	second, err := first.With(parse(t, strings.Replace(crd, "Cluster", "Namespaced", 1)))
	require.NoError(t, err)
	pool := schema.GroupKind{Group: "example.com", Kind: "Pool"}
	before, _ := first.Namespaced(pool)
	after, _ := second.Namespaced(pool)
	assert.Equal(t, []bool{false, true}, []bool{before, after})
}

func TestUnreadableDefinitionIsNamed(t *testing.T) {
	for old, replacement := range map[string]string{"k8s.io/v1": "k8s.io/v1beta1", "{kind: Pool}": "{}", "scope: Cluster": "scope: [1]"} {
		_, err := kinds.Catalog{}.With(parse(t, strings.Replace(crd, old, replacement, 1)))
		var unreadable *kinds.DefinitionError
		require.ErrorAs(t, err, &unreadable, replacement)
		assert.Equal(t, "pools.example.com", unreadable.Name)
	}
}

func TestObjectHoldsData(t *testing.T) {
	const set = `{apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: `
	for text, want := range map[string]bool{
		`{apiVersion: v1, kind: PersistentVolumeClaim}`: true,
		`{apiVersion: v1, kind: Namespace}`:             true,
		`{apiVersion: v1, kind: ConfigMap}`:             false,
		crd:                                             true,
		set + `{whenDeleted: Delete}}}`:                 true,
		set + `{whenDeleted: Retain}}}`:                 false,
	} {
		assert.Equal(t, want, kinds.ObjectHoldsData(parse(t, text)), text)
	}
}
