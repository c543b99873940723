package dryrun

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
)

func pod(metadata, spec, container string) string {
	return `{apiVersion: v1, kind: Pod, metadata: {name: a, ` + metadata + `}, spec: {` + spec +
		` containers: [{name: web, image: "web:1", ` + container + `}]}}`
}

func service(spec string) string {
	return `{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 80}], ` + spec + `}}`
}

// storedAs returns what an apply of the manifest leaves on a server that stores something else for it.
func storedAs(t *testing.T, catalog kinds.Catalog, applied, stored string) object.Map {
	t.Helper()
	live := afterApply(t, catalog, stored)
	object.Child(live, "metadata")["managedFields"] = object.Get(afterApply(t, catalog, applied), "metadata", "managedFields")
	return live
}

func TestFieldsBehindFeatureGates(t *testing.T) {
	plain, named := pod("", "", ""), pod("", "hostnameOverride: a,", "")
	image := pod("", "volumes: [{name: v, image: {reference: v}}],", "volumeMounts: [{name: v, mountPath: /v}]")
	images := pod("", "volumes: [{name: e}, {name: v, image: {reference: v}}],", "volumeMounts: [{name: e, mountPath: /e}, {name: v, mountPath: /v}]")
	signal := pod("", "", "lifecycle: {stopSignal: SIGINT}")
	for _, tt := range []struct {
		name, applied, stored, desired string
		minor                          int
		want                           rule.Effect
		doubt                          Doubt
	}{
		{"dropped once, dropped again", named, plain, named, 34, rule.None, DisabledFields},
		{"with the object around it", signal, plain, signal, 34, rule.None, DisabledFields},
		{"an image volume with its mount", image, plain, image, 34, rule.None, DisabledFields},
		{"beside another volume", images, pod("", "volumes: [{name: e}],", "volumeMounts: [{name: e, mountPath: /e}]"), images, 34, rule.None, DisabledFields},
		{"other changes still count", named, plain, pod("labels: {a: b}", "hostnameOverride: a,", ""), 34, rule.Update, DisabledFields},
		{"never applied, so worth an update but no replacement", plain, plain, named, 34, rule.Update, ""},
		{"owning its parent proves nothing", pod("", "", "lifecycle: {}"), plain, signal, 34, rule.Update, ""},
		{"a later release", named, plain, named, 35, rule.Replace, ""},
		{"a gate that is still off there", signal, plain, signal, 36, rule.None, DisabledFields},
		{"a gate that is off only in an earlier release", plain, plain, pod("", "hostUsers: false,", ""), 32, rule.Update, ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			live := storedAs(t, kinds.Catalog{}, tt.applied, tt.stored)
			result, err := Apply(Request{Desired: parse(t, tt.desired), Live: live, Manager: manager, Minor: tt.minor})
			require.NoError(t, err)
			assert.Equal(t, tt.want, result.Effect(), lines(result))
			assert.Equal(t, tt.doubt, result.Doubt)
		})
	}
}

func TestWhatTheServerKeepsAndRefuses(t *testing.T) {
	const (
		address  = "clusterIP: 10.0.0.1, clusterIPs: [10.0.0.1], ipFamilies: [IPv4]"
		indexed  = "completionMode: Indexed, completions: 2, "
		slice    = `{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: a}, addressType: IPv4, endpoints: [{addresses: [10.0.0.1], `
		appArmor = "annotations: {container.apparmor.security.beta.kubernetes.io/web: unconfined}"
	)
	worker := func(spec string) string { return job(spec, "containers: ["+web+"]") }
	suspended := func(spec, metadata string) string {
		return `{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {suspend: true, ` + spec +
			` template: {` + metadata + ` spec: {restartPolicy: Never, containers: [` + web + `]}}}}`
	}
	for _, tt := range []struct {
		name, applied, stored, desired string
		want                           rule.Effect
	}{
		{"a headless Service gets node ports", service("clusterIP: None"), "", service("type: NodePort"), rule.Replace},
		{"and stays headless", service("clusterIP: None"), "", service("type: NodePort, clusterIP: None"), rule.Forbidden},
		{"clusterIPs without clusterIP", service(""), service(address), service("clusterIPs: [10.0.0.2]"), rule.Forbidden},
		{"a family that the cluster may lack", service(""), service(address), service("ipFamilies: [IPv6]"), rule.Forbidden},
		{"an AppArmor annotation comes", pod("", "", ""), "", pod(appArmor, "", ""), rule.Replace},
		{"an AppArmor annotation goes", pod(appArmor, "", ""), "", pod("", "", ""), rule.Replace},
		{"a probe without a command", pod("", "", ""), "", pod("", "", "readinessProbe: {exec: {}}"), rule.Forbidden},
		{"a claim that is not declared", pod("", "", ""), "", pod("", "", "resources: {claims: [{name: gpu}]}"), rule.Forbidden},
		{"a resource claim without a source", pod("", "", ""), "", pod("", "resourceClaims: [{name: gpu}],", ""), rule.Forbidden},
		{"a profile without a type", pod("", "", ""), "", pod("", "securityContext: {seccompProfile: {}},", ""), rule.Forbidden},
		{"a probed init container", pod("", "", ""), "", pod("", "initContainers: [{name: i, image: i, startupProbe: {grpc: {port: 1}}}],", ""), rule.Forbidden},
		{"a probed sidecar", pod("", "", ""), "", pod("", "initContainers: [{name: i, image: i, restartPolicy: Always, startupProbe: {grpc: {port: 1}}}],", ""), rule.Replace},
		{"a success policy without rules", worker(indexed), "", worker(indexed + "successPolicy: {},"), rule.Forbidden},
		{"an empty success rule", worker(indexed), "", worker(indexed + "successPolicy: {rules: [{}]},"), rule.Forbidden},
		{"more failed indexes than there are", worker(indexed), "", worker(indexed + "backoffLimitPerIndex: 1, maxFailedIndexes: 3,"), rule.Forbidden},
		{
			"a Job's generated labels go with the last stated one", suspended("", "metadata: {labels: {a: b}},"),
			suspended("selector: {matchLabels: {controller-uid: u}},", "metadata: {labels: {a: b, controller-uid: u}},"), suspended("", ""), rule.Replace,
		},
		{"topology cannot be written", slice + "}]}", "", slice + "deprecatedTopology: {a: b}}]}", rule.None},
	} {
		t.Run(tt.name, func(t *testing.T) {
			live := storedAs(t, kinds.Catalog{}, tt.applied, cmp.Or(tt.stored, tt.applied))
			result, err := Apply(Request{Desired: parse(t, tt.desired), Live: live, Manager: manager})
			require.NoError(t, err)
			assert.Equal(t, tt.want, result.Effect(), lines(result))
		})
	}
}

func TestTheStorageVersionDecidesWhatIsKept(t *testing.T) {
	catalog, err := kinds.Catalog{}.With(parse(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		spec: {group: example.com, names: {kind: Queue}, versions: [
			{name: v1, storage: true, schema: {openAPIV3Schema: {type: object, properties: {both: {type: string, default: a}}}}},
			{name: v2, schema: {openAPIV3Schema: {type: object, properties: {both: {type: string}, newer: {type: string}}}}}]}}`))
	require.NoError(t, err)
	const queue = `{apiVersion: example.com/v2, kind: Queue, metadata: {name: a}, `
	for fields, want := range map[string]rule.Effect{"both: a, newer: b": rule.None, "": rule.None, "both: b": rule.Update} {
		t.Run(fields, func(t *testing.T) {
			live := afterApply(t, catalog, queue+"both: a}")
			result, err := Apply(Request{Desired: parse(t, queue+fields+"}"), Live: live, Manager: manager, Catalog: catalog})
			require.NoError(t, err)
			assert.Equal(t, want, result.Effect(), lines(result))
		})
	}
}

func TestARuleForCreatesBindsOnlyAReplacement(t *testing.T) {
	catalog, err := kinds.Catalog{}.With(parse(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		spec: {group: example.com, names: {kind: Queue}, versions: [{name: v1, storage: true, schema: {openAPIV3Schema: {type: object, properties: {
			engine: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]},
			revision: {type: integer, x-kubernetes-validations: [{rule: "oldSelf.hasValue() || self == 1", optionalOldSelf: true}]}}}}}]}}`))
	require.NoError(t, err)
	const queue = `{apiVersion: example.com/v1, kind: Queue, metadata: {name: a}, `
	for fields, want := range map[string]rule.Effect{
		"engine: a, revision: 2": rule.Update, "engine: b, revision: 1": rule.Replace, "engine: b, revision: 2": rule.Forbidden,
	} {
		t.Run(fields, func(t *testing.T) {
			live := afterApply(t, catalog, queue+"engine: a, revision: 1}")
			result, err := Apply(Request{Desired: parse(t, queue+fields+"}"), Live: live, Manager: manager, Catalog: catalog})
			require.NoError(t, err)
			assert.Equal(t, want, result.Effect(), lines(result))
		})
	}
}

func TestAnInjectedFieldYieldsToOneThatExcludesIt(t *testing.T) {
	probed := func(handlers string) string {
		return deployment("", "", `{name: web, image: "web:1", args: [injected], readinessProbe: {`+handlers+`}}`)
	}
	live := storedAs(t, kinds.Catalog{}, deployment("", "", web), probed("grpc: {port: 1}, periodSeconds: 3"))
	result, err := Apply(Request{Desired: parse(t, deployment("", "", `{name: web, image: "web:1", readinessProbe: {exec: {command: [a]}}}`)), Live: live, Manager: manager})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"update added spec.template.spec.containers[name=web].readinessProbe.exec: <nil> > map[command:[a]]",
		"update removed spec.template.spec.containers[name=web].readinessProbe.grpc: map[port:1 service:] > <nil>",
	}, lines(result))
}

func TestAMalformedQuantityIsNamed(t *testing.T) {
	live := afterApply(t, kinds.Catalog{}, pod("", "", ""))
	_, err := Apply(Request{Desired: parse(t, pod("", "", "resources: {limits: {memory: 1GB}}")), Live: live, Manager: manager})
	require.ErrorIs(t, err, ErrDesired)
	assert.ErrorContains(t, err, "spec.containers[name=web].resources.limits.memory: expected a quantity")
}
