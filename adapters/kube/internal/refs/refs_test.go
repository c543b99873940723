package refs_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/refs"
)

func parse(t *testing.T, text string) object.Map {
	t.Helper()
	var obj object.Map
	require.NoError(t, yaml.Unmarshal([]byte(text), &obj))
	return obj
}

func describe(ref refs.Ref) string {
	text := ref.To.String()
	for _, flag := range []struct {
		set  bool
		word string
	}{{ref.Ready, " ready"}, {ref.Optional, " optional"}, {ref.Contains, " contains"}, {ref.Declared, " declared"}} {
		if flag.set {
			text += flag.word
		}
	}
	return text
}

func TestOf(t *testing.T) {
	catalog, err := kinds.Catalog{}.With(parse(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: caches.example.com}, spec: {group: example.com, scope: Namespaced, names: {kind: Cache}}}`))
	require.NoError(t, err)
	const namespace = "Namespace shop contains"
	for _, tt := range []struct {
		name, manifest string
		want           []string
	}{
		{"a namespace needs nothing", `{apiVersion: v1, kind: Namespace, metadata: {name: shop, namespace: stray}}`, nil},
		{
			"a custom object needs its CRD established",
			`{apiVersion: example.com/v1, kind: Cache, metadata: {name: a, namespace: shop}}`,
			[]string{namespace, "CustomResourceDefinition.apiextensions.k8s.io caches.example.com ready contains"},
		},
		{
			"a pod template",
			`{apiVersion: batch/v1, kind: CronJob, metadata: {name: a, namespace: shop}, spec: {jobTemplate: {spec: {template: {spec: {
				serviceAccountName: runner, priorityClassName: low, imagePullSecrets: [{name: pull}],
				initContainers: [{envFrom: [{configMapRef: {name: env, optional: true}}, {secretRef: {name: both, optional: true}}]}],
				containers: [{env: [{name: A, value: b}, {valueFrom: {secretKeyRef: {name: both}}}]}],
				volumes: [{persistentVolumeClaim: {claimName: data}}, {projected: {sources: [{configMap: {name: files}}]}}]}}}}}}`,
			[]string{
				"ConfigMap shop/env optional", "ConfigMap shop/files", namespace, "PersistentVolumeClaim shop/data",
				"Secret shop/both", "Secret shop/pull optional", "ServiceAccount shop/runner", "PriorityClass.scheduling.k8s.io low",
			},
		},
		{
			"a binding",
			`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: a, namespace: shop}, roleRef: {kind: ClusterRole, name: view},
				subjects: [{kind: User, name: ann}, {kind: ServiceAccount, name: web}, {kind: ServiceAccount, name: ci, namespace: tools}]}`,
			[]string{namespace, "ServiceAccount shop/web optional", "ServiceAccount tools/ci optional", "ClusterRole.rbac.authorization.k8s.io view"},
		},
		{
			"a claim",
			`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, namespace: shop},
				spec: {storageClassName: fast, volumeName: disk, dataSource: {kind: PersistentVolumeClaim, name: seed}}}`,
			[]string{namespace, "PersistentVolume disk", "PersistentVolumeClaim shop/seed", "StorageClass.storage.k8s.io fast"},
		},
		{"a volume does not need its claim", `{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {claimRef: {namespace: shop, name: a}}}`, nil},
		{
			"a token needs its account",
			`{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: shop, annotations: {kubernetes.io/service-account.name: web}}}`,
			[]string{namespace, "ServiceAccount shop/web"},
		},
		{
			"an autoscaler",
			`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: a, namespace: shop}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`,
			[]string{namespace, "Deployment.apps shop/web"},
		},
		{
			"declared needs",
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop, annotations: {config.kubernetes.io/depends-on:
				"apps/namespaces/db/StatefulSet/pg,\n /Namespace/shop, /Secret/key, other.io/Thing/t,"}}}`,
			[]string{"Namespace shop ready contains declared", "Secret shop/key ready declared", "StatefulSet.apps db/pg ready declared", "Thing.other.io t ready declared"},
		},
		{
			"fields of the wrong type name nothing",
			`{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {serviceAccountName: 1, volumes: [null, 2, [3], {secret: x}], containers: x}}`,
			nil,
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			found, err := refs.Of(parse(t, tt.manifest), catalog)
			require.NoError(t, err)
			var got []string
			for _, ref := range found {
				got = append(got, describe(ref))
			}
			assert.Equal(t, tt.want, got)
		})
	}
}

func TestMalformedDependsOnIsAnError(t *testing.T) {
	for _, entry := range []string{"web", "Deployment/web", "apps//web", "apps/shop/Deployment/web", "apps/ns/shop/Deployment/web", "apps/namespaces//Deployment/web"} {
		obj := object.Map{"metadata": object.Map{"annotations": object.Map{refs.DependsOnAnnotation: "/Namespace/a," + entry}}}
		_, err := refs.Of(obj, kinds.Catalog{})
		var malformed *refs.AnnotationError
		require.ErrorAs(t, err, &malformed, entry)
		assert.Equal(t, entry, malformed.Entry)
	}
}
