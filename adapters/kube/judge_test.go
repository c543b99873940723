package kube_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// document returns an object called a, whose managedFields are the given entries.
func document(kind, entries, body string) string {
	versions := map[string]string{"Gadget": "example.com/v1", "GadgetV2": "example.com/v2", "StorageClass": "storage.k8s.io/v1"}
	version, ok := versions[kind]
	if !ok {
		version = "v1"
	} else if kind == "GadgetV2" {
		kind = "Gadget"
	}
	return `{apiVersion: ` + version + `, kind: ` + kind + `, metadata: {name: a, namespace: ns, managedFields: [` + entries + `]}, ` + body + `}`
}

func entry(manager, version, fields string) string {
	return `{manager: ` + manager + `, operation: Apply, apiVersion: ` + version + `, fieldsType: FieldsV1, fieldsV1: {` + fields + `}},`
}

func serviceWithPort(port string) string {
	return `spec: {selector: {app: a}, ports: [{name: http, port: ` + port + `, protocol: TCP}]}`
}

func TestJudge(t *testing.T) {
	var (
		ownsData     = entry("planner", "v1", `"f:data": {"f:a": {}}`)
		ownsClass    = entry("planner", "storage.k8s.io/v1", `"f:provisioner": {}`)
		gadgetFields = `"f:spec": {"f:size": {}, "f:parts": {'k:{"id":1}': {".": {}, "f:id": {}}, 'k:{"id":2}': {".": {}, "f:id": {}}}}`
		ownsGadget   = entry("planner", "example.com/v1", gadgetFields)
	)
	const gadget = `spec: {size: 1, parts: [{id: 1}, {id: 2}]}`
	for _, tt := range []struct {
		name, kind string
		// applied, if set, is the manifest of which the live object has a record.
		desired, applied, live, entries string
		rules                           []diff.Rule
		want                            string
	}{
		{name: "an edit without effect needs no write, whatever the digest", kind: "ConfigMap", entries: ownsData,
			desired: `data: {a: x}, binaryData: {}`, applied: `data: {a: x}`, live: `data: {a: x}`, want: "none"},
		{name: "a manifest that does not fit", kind: "ConfigMap", entries: ownsData, desired: `data: {a: 1}`, live: `data: {a: x}`, want: "refused"},

		{name: "no managedFields: others' fields", kind: "ConfigMap", desired: `data: {a: x}`, applied: `data: {a: x}`, live: `data: {a: x, b: x}`, want: "none"},
		{name: "no managedFields: drift", kind: "ConfigMap", desired: `data: {a: x}`, applied: `data: {a: x}`, live: `data: {a: z}`, want: "update"},
		{name: "no managedFields: the record shows a removal", kind: "ConfigMap", desired: `data: {a: x}`, applied: `data: {a: x, b: x}`, live: `data: {a: x, b: x}`, want: "update"},

		{name: "no schema: unchanged", kind: "Gadget", entries: ownsGadget, desired: gadget, live: gadget + `, status: {ok: true}`, want: "none"},
		{name: "no schema: changed", kind: "Gadget", desired: `spec: {size: 2}`, live: gadget, want: "update"},
		{name: "no schema: managedFields show a removal", kind: "Gadget", entries: ownsGadget, desired: `spec: {parts: [{id: 1}, {id: 2}]}`, live: gadget, want: "update"},
		{name: "no schema: another manager keeps the field", kind: "Gadget", entries: ownsGadget + entry("other", "example.com/v1", `"f:spec": {"f:size": {}}`),
			desired: `spec: {parts: [{id: 1}, {id: 2}]}`, live: gadget, want: "none"},
		{name: "no schema: the record shows a removal", kind: "Gadget", desired: `spec: {size: 1}`, applied: gadget, live: gadget, want: "update"},

		{name: "admission rewrote an immutable field", kind: "StorageClass", entries: ownsClass,
			desired: `provisioner: a`, applied: `provisioner: a`, live: `provisioner: mirror/a`, want: "none"},
		{name: "someone recreated it with our record", kind: "StorageClass", entries: entry("other", "storage.k8s.io/v1", `"f:provisioner": {}`),
			desired: `provisioner: a`, applied: `provisioner: a`, live: `provisioner: b`, want: "replace"},
		{name: "admission dropped an immutable field", kind: "StorageClass", entries: entry("planner", "storage.k8s.io/v1", `"f:provisioner": {}, "f:parameters": {"f:a": {}}`),
			desired: `provisioner: a, parameters: {a: b}`, applied: `provisioner: a, parameters: {a: b}`, live: `provisioner: a`, want: "none"},
		{name: "someone recreated it without an immutable field", kind: "StorageClass", entries: entry("other", "storage.k8s.io/v1", `"f:provisioner": {}`),
			desired: `provisioner: a, parameters: {a: b}`, applied: `provisioner: a, parameters: {a: b}`, live: `provisioner: a`, want: "replace"},
		{name: "someone gave a port another number", kind: "Service",
			entries: entry("planner", "v1", `"f:spec": {"f:selector": {}}`) + entry("other", "v1", `"f:spec": {"f:ports": {'k:{"port":81,"protocol":"TCP"}': {".": {}, "f:name": {}, "f:port": {}}}}`),
			desired: serviceWithPort("80"), applied: serviceWithPort("80"), live: serviceWithPort("81"), want: "refused"},
		{name: "an immutable field changed", kind: "StorageClass", entries: ownsClass,
			desired: `provisioner: b`, applied: `provisioner: a`, live: `provisioner: a`, want: "replace"},

		{name: "create only", kind: "ConfigMap", entries: ownsData, rules: []diff.Rule{diff.CreateOnly("data.a")}, desired: `data: {a: x}`, live: `data: {a: z}`, want: "none"},
		{name: "applied only: rewritten", kind: "ConfigMap", entries: ownsData, rules: []diff.Rule{diff.AppliedOnly("data.a")},
			desired: `data: {a: x}`, applied: `data: {a: x}`, live: `data: {a: z}`, want: "none"},
		{name: "applied only: edited", kind: "ConfigMap", entries: ownsData, rules: []diff.Rule{diff.AppliedOnly("data.a")},
			desired: `data: {a: w}`, applied: `data: {a: x}`, live: `data: {a: z}`, want: "update"},
		{name: "a rule on another path", kind: "ConfigMap", entries: ownsData, rules: []diff.Rule{diff.Ignore("data.b")}, desired: `data: {}`, live: `data: {a: z}`, want: "update"},
		{name: "a higher cost", kind: "ConfigMap", entries: ownsData, rules: []diff.Rule{diff.Costs(diff.Replace, "data.a")}, desired: `data: {a: x}`, live: `data: {a: z}`, want: "replace"},
		{name: "a higher cost of a removal", kind: "ConfigMap", entries: ownsData, rules: []diff.Rule{diff.Costs(diff.Replace, "data.a")}, desired: `data: {}`, live: `data: {a: z}`, want: "replace"},
		{name: "no cost below the server's", kind: "StorageClass", entries: ownsClass, rules: []diff.Rule{diff.Costs(diff.Update, "provisioner")},
			desired: `provisioner: b`, live: `provisioner: a`, want: "replace"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			a := newAdapter(t)
			want, live := parse(t, document(tt.kind, "", tt.desired)), parse(t, document(tt.kind, tt.entries, tt.live))
			kind := a.Kind(want.GroupVersionKind().GroupKind().String(), tt.rules...)
			if tt.applied != "" {
				markAs(t, a, live, parse(t, document(tt.kind, "", tt.applied)), kind)
			}
			p := build(t, a, []kube.Object{want}, []kube.Object{live}, kind)
			assert.Equal(t, tt.want, verdict(p), p.String())
			if tt.want != "refused" {
				assert.Empty(t, p.Held())
			}
		})
	}
}

func TestAnotherVersionIsJudgedByTheRecord(t *testing.T) {
	a := newAdapter(t)
	want, live := parse(t, document("GadgetV2", "", `spec: {bytes: 1024}`)), parse(t, document("Gadget", "", `spec: {size: 1}`))
	assert.Equal(t, "update", verdict(build(t, a, []kube.Object{want}, []kube.Object{live})))
	markAs(t, a, live, want)
	assert.Equal(t, plan.Converged, build(t, a, []kube.Object{want}, []kube.Object{live}).Status())
}

func TestAppliedValueShowsThatAnImmutableFieldIsRemoved(t *testing.T) {
	a := newAdapter(t)
	live := parse(t, document("StorageClass", "", `provisioner: a, parameters: {type: ssd}`))
	snapshot, err := a.Snapshot(kube.Listing{Objects: []kube.Object{live}}, func(in *observe.Instance) { in.Applied = live })
	require.NoError(t, err)
	planner, err := a.Planner()
	require.NoError(t, err)
	p, err := planner.Build(newSpec(t, a, parse(t, document("StorageClass", "", `provisioner: a`))), snapshot, plan.Options{})
	require.NoError(t, err)
	assert.Equal(t, "replace", verdict(p))
}

func TestSecretsAreNeverPrinted(t *testing.T) {
	for _, entries := range []string{"", entry("planner", "v1", `"f:data": {"f:old": {}}`)} {
		for _, body := range []string{`stringData: {old: hunter3}`, `data: {new: aHVudGVyMw==}`, `data: {old: "hunter3!"}`, `type: other, stringData: {old: hunter3}`} {
			p := build(t, newAdapter(t), parseAll(t, document("Secret", "", body)), parseAll(t, document("Secret", entries, `data: {old: aHVudGVyMg==}`)))
			text, err := p.MarshalJSON()
			require.NoError(t, err)
			assert.NotEqual(t, "none", verdict(p), body)
			assert.NotRegexp(t, "hunter|aHVudGVy", p.String()+p.Mermaid()+string(text))
		}
	}
}
