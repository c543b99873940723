//go:build e2e

package main

import (
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

var fieldHistories = []history{
	{"a Deployment goes from the default strategy to Recreate", func(s *story) { reachesRecreate(s, "") }},
	{"or from a stated one", func(s *story) {
		reachesRecreate(s, "\n  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}")
	}},
	{"a key that leaves stringData leaves the Secret", dropsSecretKey},
	{"what kubectl applied goes when it leaves the manifest", takesOverFromKubectl},
	{"also under kubectl's own field manager", appliesAsKubectl},
	{"any other former manager must be named", takesOverFromNamed},
	{"as must kubectl's server-side apply, and apply says so", warnsOfServerSideApply},
	{"kubectl's copy of an old Secret goes, also after its move to server-side apply", dropsLastApplied},
	{"what a rollback has brought back gets a warning, and a restart gets none", warnsOfRollback},
	{"an edit that is in the way of an unchanged manifest is a hold, with its remedy", holdsForEdit},
	{"a service account leaves the template before it is pruned", dropsServiceAccount},
	{"a StatefulSet's Pods outlive its claim template", keepsStatefulPods},
	{"a custom object moves to a version that then is the only one", movesVersion},
	{"an aggregated role keeps its rules", keepsAggregatedRules},
	{"a field of a custom object becomes empty, or null", emptiesField},
	{"a bound claim with a null class grows, and does not shrink", growsClaim},
	{"a rule against a step back is no call for a replacement", holdsStepBack},
	{"a rule for creates does not bind an update", passesCreateRule},
	{"what the server does not have stops everything", refusesUnknown},
}

func reachesRecreate(s *story, between string) {
	s.apply([]string{web})
	uid := s.uid(web)
	s.apply([]string{with(web, "replicas: 2", "replicas: 2"+between)})
	s.settles([]string{with(web, "replicas: 2", "replicas: 2\n  strategy: {type: Recreate}")})
	assert.Equal(s, map[string]any{"type": "Recreate"}, s.field(web, "spec", "strategy"))
	assert.Equal(s, uid, s.uid(web))
}

func dropsSecretKey(s *story) {
	s.apply([]string{with(password, "hunter2", "hunter2, token: abc")})
	assert.Contains(s, s.plan([]string{password}).stdout, "it loses data.token")
	s.settles([]string{password})
	assert.Equal(s, map[string]any{"password": "aHVudGVyMg=="}, s.field(password, "data"))
}

func takesOverFromKubectl(s *story) {
	verbose := with(web, "envFrom:", "env: [{name: LOG, value: all}], envFrom:")
	twoKeys := with(settings, "colour: red", "colour: red, debug: 'on'")
	s.kubectl("apply -f -", verbose, twoKeys)
	template := s.field(web, "spec", "template")

	assert.Contains(s, s.plan([]string{verbose, settings}, "--adopt").stdout, "data.debug")
	s.settles([]string{verbose, settings}, "--adopt")
	assert.Equal(s, template, s.field(web, "spec", "template"), "the takeover restarts nothing")
	assert.Equal(s, map[string]any{"colour": "red"}, s.field(settings, "data"))

	s.settles([]string{web, settings})
	assert.NotContains(s, s.field(web, "spec", "template", "spec", "containers").([]any)[0], "env")
}

func appliesAsKubectl(s *story) {
	s.kubectl("apply -f -", settings)
	s.settles([]string{settings}, "--field-manager", "kubectl", "--adopt")
}

func takesOverFromNamed(s *story) {
	s.create(with(settings, "colour: red", "colour: red, debug: 'on'"))
	s.apply([]string{settings}, "--adopt")
	assert.Len(s, s.field(settings, "data"), 2)
	s.settles([]string{settings}, "--former-manager", string(stranger))
	assert.Equal(s, map[string]any{"colour": "red"}, s.field(settings, "data"))
}

func warnsOfServerSideApply(s *story) {
	s.kubectl("apply --server-side -f -", with(settings, "colour: red", "colour: red, debug: 'on'"))
	out := s.apply([]string{settings}, "--adopt")
	assert.Equal(s, s.text(`warning: ConfigMap/$NS/settings keeps data.debug, which the manifest does not state; to remove that, name "kubectl" as a former manager`)+"\n", out.stderr)
	s.settles([]string{settings}, "--former-manager", "kubectl")
	assert.Equal(s, map[string]any{"colour": "red"}, s.field(settings, "data"))
}

func dropsLastApplied(s *story) {
	old := with(password, "hunter2", "hunter2, token: abc")
	s.kubectl("apply -f -", old)
	s.kubectl("apply --server-side -f -", old)
	require.Contains(s, s.live(password).GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	s.settles([]string{password}, "--adopt", "--former-manager", "kubectl")
	assert.NotContains(s, s.live(password).GetAnnotations(), corev1.LastAppliedConfigAnnotation)
	assert.Equal(s, map[string]any{"password": "aHVudGVyMg=="}, s.field(password, "data"))
}

func warnsOfRollback(s *story) {
	rollsOut := func(revision string) {
		s.until("it has revision "+revision, func() bool { return s.live(web).GetAnnotations()["deployment.kubernetes.io/revision"] == revision })
	}
	s.apply([]string{with(web, "envFrom:", "args: [old], envFrom:")})
	rollsOut("1")
	next := []string{with(web, "shop:1", "shop:2")}
	s.apply(next)
	rollsOut("2")
	s.kubectl("rollout undo deployment/web")
	rollsOut("3")

	assert.Regexp(s, `keeps \S+args, .* name "kubectl" as a former manager`, s.apply(next).stderr)
	s.settles(next, "--former-manager", "kubectl")
	assert.NotContains(s, s.field(web, "spec", "template", "spec", "containers").([]any)[0], "args")

	s.kubectl("rollout restart deployment/web")
	s.settles(next)
}

func holdsForEdit(s *story) {
	const (
		named  = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: http, port: 80}]}}`
		remedy = `remove that field, or name "stranger" as a former manager`
	)
	s.apply([]string{named})
	ports := s.field(named, "spec", "ports")
	s.patch(named, `{"spec": {"ports": [{"name": "http", "port": 81}]}}`)

	out := s.try([]string{named})
	assert.Equal(s, 1, out.code)
	assert.Contains(s, out.stdout, "to go ahead, "+remedy)
	held := decode[report](s.T, s.try([]string{named}, "-o", "json").stdout).Held
	require.Len(s, held, 1)
	assert.Equal(s, remedy, held[0].Remedy)

	s.settles([]string{named}, "--former-manager", string(stranger))
	assert.Equal(s, ports, s.field(named, "spec", "ports"))
}

func dropsServiceAccount(s *story) {
	account := with(defaultAccount, "default", "shop")
	s.apply([]string{account, with(web, "      containers:", "      serviceAccountName: shop\n      containers:")})
	s.settles([]string{web}, "--prune")
	assert.Nil(s, s.field(web, "spec", "template", "spec", "serviceAccountName"))
	assert.Nil(s, s.live(account))
}

func keepsStatefulPods(s *story) {
	small := with(database, "      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]\n", `  replicas: 2
  podManagementPolicy: Parallel
  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
`)
	large := with(small, "1Gi", "5Gi")
	uids := func() (uids []types.UID) {
		for _, pod := range s.pods(2) {
			uids = append(uids, pod.UID)
		}
		return uids
	}
	s.settles([]string{small})
	s.until("the controller has seen to it", func() bool { return s.field(small, "status", "replicas") == int64(2) })
	before, first := uids(), s.uid(small)

	assert.Contains(s, s.plan([]string{large}).stdout, "existing claims keep their size")
	assert.Contains(s, s.apply([]string{large}).stderr, "existing claims keep their size")
	s.settles([]string{large})
	require.NotEqual(s, first, s.uid(large))
	s.until("the new one has the Pods", func() bool { return s.field(large, "status", "replicas") == int64(2) })
	assert.Equal(s, before, uids())
}

// definition is the CRD of Cache, whose spec has some properties in each version. The last version is stored.
func definition(properties string, versions ...string) string {
	entries := make([]string, len(versions))
	for i, version := range versions {
		entries[i] = `{name: ` + version + `, served: true, storage: ` + strconv.FormatBool(i == len(versions)-1) +
			`, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {` + properties + `}}}}}}`
	}
	head, _, _ := strings.Cut(crd, "  versions:")
	return head + "  versions: [" + strings.Join(entries, ", ") + "]"
}

func cacheWith(spec string) string { return with(cache, "engine: redis", spec) }

func movesVersion(s *story) {
	const properties = `engine: {type: string}, size: {type: integer}`
	both, full := definition(properties, "v1beta1", "v1"), cacheWith("engine: redis, size: 1")
	s.apply([]string{both, with(full, "/v1,", "/v1beta1,")})
	s.settles([]string{both, full})
	s.settles([]string{definition(properties, "v1"), full})
	s.settles([]string{definition(properties, "v1"), cacheWith("size: 2")})
	assert.Equal(s, map[string]any{"size": int64(2)}, s.field(cache, "spec"))
}

func keepsAggregatedRules(s *story) {
	const (
		whole = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}, rules: [],
			aggregationRule: {clusterRoleSelectors: [{matchLabels: {into: $NS}}]}}`
		part = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS-reader, labels: {into: $NS}},
			rules: [{apiGroups: [""], resources: [services], verbs: [list]}]}`
	)
	s.apply([]string{whole, part})
	s.until("the rules are aggregated", func() bool { rules, _ := s.field(whole, "rules").([]any); return len(rules) == 1 })
	s.settles([]string{whole, part})
	assert.Empty(s, s.takeWrites())
}

func emptiesField(s *story) {
	schema := definition(`engine: {type: string}, limits: {type: object, properties: {keys: {type: integer}}}`, "v1")
	s.settles([]string{schema, cacheWith("engine: redis, limits: null")})
	s.settles([]string{schema, cacheWith("engine: redis, limits: {keys: 9}")})
	s.settles([]string{schema, cacheWith("engine: redis, limits: {}")})
	assert.Equal(s, map[string]any{}, s.field(cache, "spec", "limits"))
	s.settles([]string{schema, cacheWith("engine: redis, limits: null")})
	assert.Equal(s, map[string]any{"engine": "redis"}, s.field(cache, "spec"))
}

func growsClaim(s *story) {
	s.create(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/none, allowVolumeExpansion: true,
		metadata: {name: $NS, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`)
	s.create(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: $NS}, spec: {storageClassName: $NS, capacity: {storage: 1Gi},
		accessModes: [ReadWriteOnce], csi: {driver: example.com, volumeHandle: disk}}}`)
	small := with(claim, "spec: {", "spec: {storageClassName: null, ")
	s.apply([]string{small}, "--wait")
	uid := s.uid(claim)
	s.settles([]string{small})
	s.settles([]string{with(small, "1024Mi", "3Gi")})
	assert.Equal(s, "3Gi", s.field(claim, "spec", "resources", "requests", "storage"))
	assert.Empty(s, s.approvals([]string{small}), "it is held, and no approval lifts that")
	assert.Equal(s, uid, s.uid(claim))
}

func holdsStepBack(s *story) {
	schema := definition(`engine: {type: string, x-kubernetes-validations: [{rule: "self == oldSelf || oldSelf == 'redis'"}]}`, "v1")
	s.apply([]string{schema, cache})
	s.settles([]string{schema, cacheWith("engine: valkey")})
	assert.Empty(s, s.approvals([]string{schema, cache}))
	assert.Empty(s, s.takeWrites())
}

func passesCreateRule(s *story) {
	schema := definition(`size: {type: integer, x-kubernetes-validations: [{rule: "oldSelf.hasValue() || self < 5", optionalOldSelf: true}]}`, "v1")
	s.apply([]string{schema, cacheWith("size: 1")})
	uid := s.uid(cache)
	s.settles([]string{schema, cacheWith("size: 8")})
	assert.Equal(s, uid, s.uid(cache))
}

func refusesUnknown(s *story) {
	s.apply([]string{crd, web})
	for says, document := range map[string]string{
		"selecter":            with(service, "selector", "selecter"),
		"replica":             with(web, "replicas", "replica"),
		"engin":               with(cache, "engine", "engin"),
		"v2":                  with(cache, "/v1,", "/v2,"),
		"batch/v1beta1":       `{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: report}}`,
		"nowhere.example.com": with(cache, "$NS", "nowhere"),
	} {
		set := []string{settings, document}
		planned := s.plan(set)
		assert.Contains(s, planned.stdout+planned.stderr, says)
		out := s.try(set)
		assert.Equal(s, 1, out.code, says)
		assert.Contains(s, out.stderr, "app.yaml:")
		assert.Contains(s, out.stderr, says)
		assert.Empty(s, s.takeWrites(), says)
	}
}
