package kube_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

const asTheFirstReleaseWroteIt = `labels: {owner.reconplan/planner: shop}, managedFields: [{manager: planner, operation: Apply}],
	annotations: {reconplan/record: 'r1{o=shop;d=v1-a76nwt2xqqdprqlmikwltwu47cjba5t7z4v6uptiyjkf5rbrbzfa;h=rimd5ufg}'}`

func TestPlans(t *testing.T) {
	const (
		ours      = asTheFirstReleaseWroteIt
		namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: ns, ` + ours + `}}`
		crd       = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.com, ` + ours + `},
			spec: {group: example.com, names: {kind: Gadget}, scope: Namespaced}}`
		gadget = `{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g, namespace: ns}}`
		pod    = `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {serviceAccountName: elsewhere, volumes: [{name: v, configMap: {name: c}}]}}`
		other  = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: other}}`
		create = "1 create ConfigMap/other/c: missing\n"
	)
	service := func(metadata string) string {
		return `{apiVersion: v1, kind: Service, metadata: {name: s, namespace: ns, ` + metadata + `}}`
	}
	controlledBy := func(uid string) string {
		return `ownerReferences: [{apiVersion: v1, kind: Pod, name: b, controller: true, uid: ` + uid + `}]`
	}
	ourGadget := strings.Replace(gadget, "name: g,", "name: g, uid: g, "+ours+",", 1)
	ownedBy := func(uid, kind, name string) string {
		return `{apiVersion: v1, kind: ` + kind + `, metadata: {name: ` + name + `, uid: ` + name + `, ownerReferences: [{uid: ` + uid + `}]}}`
	}
	record := firstOperation(t, build(t, newAdapter(t), parseAll(t, service("")), nil)).Record
	for _, tt := range []struct {
		name          string
		desired, live []string
		want          string
	}{
		{"needs are only between desired objects", []string{pod, `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}`}, nil,
			"1 create ConfigMap/ns/c: missing\n2 create Pod/ns/p after 1: missing"},
		{"a CRD is established first", []string{gadget, crd}, nil, `1 create CustomResourceDefinition.apiextensions.k8s.io/gadgets.example.com: missing
2 await CustomResourceDefinition.apiextensions.k8s.io/gadgets.example.com ready after 1: needed
3 create Gadget.example.com/ns/g after 2: missing`},
		{"a namespace that desired objects live in is not pruned", []string{service("")}, []string{namespace}, "1 create Service/ns/s: missing"},
		{"the label and our apply make it ours", []string{other}, []string{service(ours)}, create + "2 delete Service/ns/s after 1: pruned"},
		{"so does our controller reference", []string{other}, []string{service(controlledBy("boss"))}, create + "2 delete Service/ns/s after 1: pruned"},
		{"another controller outranks the label", []string{other}, []string{service(ours + ", " + controlledBy("rival"))}, create},
		{"a record alone does not", []string{other}, []string{service(`annotations: {reconplan/record: '` + record + `'}`)}, create},
		{"Endpoints only echo a Service's label", []string{other}, []string{strings.Replace(service(`labels: {owner.reconplan/planner: shop}`), "Service", "Endpoints", 1)}, create},
		{"a terminating object is awaited", []string{service("")}, []string{service(ours + `, deletionTimestamp: "2025-01-01T00:00:00Z"`)},
			"1 await Service/ns/s gone: terminating\n2 create Service/ns/s after 1: missing"},
		{"a StatefulSet that takes its claims along is protected", []string{other}, []string{`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, ` + ours + `},
			spec: {volumeClaimTemplates: [{}], persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}}}`}, create + "held StatefulSet.apps/ns/db: protected"},
		{"so is whatever owns a claim", []string{other}, []string{ourGadget, ownedBy("g", "ConfigMap", "between"), ownedBy("between", "PersistentVolumeClaim", "data")},
			create + "held Gadget.example.com/ns/g: protected"},
		{"or a Namespace", []string{other}, []string{ourGadget, ownedBy("g", "Namespace", "tenant")}, create + "held Gadget.example.com/ns/g: protected"},
		{"or a volume", []string{other}, []string{ourGadget, ownedBy("g", "PersistentVolume", "disk")}, create + "held Gadget.example.com/ns/g: protected"},
		{"but not through a Pod", []string{other}, []string{ourGadget, ownedBy("g", "Pod", "between"), ownedBy("between", "PersistentVolumeClaim", "data")},
			create + "2 delete Gadget.example.com/ns/g after 1: pruned"},
		{"another program's label is not ours", []string{other}, []string{service(`labels: {owner.reconplan/rival: shop}`)}, create},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got := build(t, newAdapter(t), parseAll(t, tt.desired...), parseAll(t, tt.live...)).Compact()
			assert.Equal(t, strings.TrimSpace(tt.want), strings.TrimSpace(got))
		})
	}
}

func TestManifestHasOurMarksAndKeepsCreateOnlyPaths(t *testing.T) {
	a := newAdapter(t)
	want := parse(t, `{apiVersion: v1, kind: Service, status: {}, spec: {type: NodePort, externalName: a},
		metadata: {name: s, uid: saved, resourceVersion: "7", annotations: {reconplan/record: saved, reconplan/object: Service/other/s}}}`)
	live := parse(t, `{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: ClusterIP, externalName: b}}`)
	op := firstOperation(t, build(t, a, []kube.Object{want}, []kube.Object{live}, a.Kind("Service", diff.CreateOnly("spec.externalName"))))
	got, err := a.Manifest(op)
	require.NoError(t, err)
	assert.Equal(t, parse(t, `{apiVersion: v1, kind: Service, spec: {type: NodePort, externalName: b},
		metadata: {name: s, namespace: ns, labels: {owner.reconplan/planner: shop}, annotations: {reconplan/record: '`+op.Record+`', reconplan/object: Service/ns/s}}}`), got)

	_, err = a.Manifest(plan.Operation{Value: "text"})
	assert.ErrorIs(t, err, kube.ErrInvalidObject)
	_, err = a.MetadataPatch(plan.Operation{})
	assert.ErrorIs(t, err, kube.ErrInvalidObject)
}

func TestApprovalDoesNotDeleteWhatIsLivedIn(t *testing.T) {
	const ours = asTheFirstReleaseWroteIt
	a := newAdapter(t)
	planner, err := a.Planner()
	require.NoError(t, err)
	snapshot, err := a.Snapshot(kube.Listing{Objects: parseAll(t,
		`{apiVersion: v1, kind: Namespace, metadata: {name: ns, `+ours+`}}`,
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.com, `+ours+`}, spec: {group: example.com, names: {kind: Gadget}}}`,
		`{apiVersion: example.com/v1, kind: Gadget, metadata: {name: strangers, namespace: ns, ownerReferences: [{uid: node}]}}`,
		`{apiVersion: v1, kind: Node, metadata: {name: outside, uid: node}}`,
	)})
	require.NoError(t, err)
	options := plan.Options{Owner: owner, Destroy: true}
	for _, want := range []plan.HoldCode{plan.HoldNeedsApproval, plan.HoldBystander} {
		p, err := planner.Build(newSpec(t, a), snapshot, options)
		require.NoError(t, err)
		assert.Zero(t, p.Len())
		require.Len(t, p.Held(), 2)
		for _, h := range p.Held() {
			assert.Equal(t, want, h.Code)
			options.Approve = append(options.Approve, h.Approval)
		}
	}
}

func TestCustomObjectsAreGoneBeforeTheirOperator(t *testing.T) {
	const (
		gadget   = `{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g, namespace: ns}}`
		operator = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}}`
		role     = `{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: operator}}`
		settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated}}`
	)
	a := newAdapter(t)
	// goesAtOnce returns what a plan deletes while all that it awaits is still there.
	goesAtOnce := func(want, live []kube.Object) (kinds []string) {
		result := planned(t, a, want, live).Run(t.Context(), func(_ context.Context, op plan.Operation) (plan.Done, error) {
			if op.Action == plan.Await {
				return plan.Done{}, plan.NotYet(time.Second)
			}
			kinds = append(kinds, op.Observed.Value.(kube.Object).GetObjectKind().GroupVersionKind().Kind)
			return plan.Done{}, nil
		})
		require.NoError(t, result.Err)
		return kinds
	}
	live := asWritten(t, a, gadget, operator, role, settings)
	assert.ElementsMatch(t, []string{"Gadget", "ConfigMap"}, goesAtOnce(nil, live))
	assert.ElementsMatch(t, []string{"Deployment", "Role", "ConfigMap"}, goesAtOnce(parseAll(t, gadget), live), "one that stays holds nothing")

	going := asWritten(t, a, gadget)
	going[0].SetDeletionTimestamp(&metav1.Time{Time: time.Unix(1, 0)})
	assert.Empty(t, goesAtOnce(nil, append(going, asWritten(t, a, operator)...)), "nor does the next plan go ahead")
}

func TestMetadataAlone(t *testing.T) {
	const (
		settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, immutable: true, data: {a: b}}`
		database = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}}`
	)
	a := newAdapter(t)
	metadataOf := func(manifest string) []kube.Object {
		partial := &metav1.PartialObjectMetadata{}
		require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(asWritten(t, a, manifest)[0].(*unstructured.Unstructured).Object, partial))
		return []kube.Object{partial}
	}
	_, err := tryPlan(t, a, parseAll(t, settings), metadataOf(settings), plan.Options{Owner: owner})
	assert.ErrorIs(t, err, kube.ErrInvalidObject)
	assert.ErrorContains(t, err, "ConfigMap/ns/c")
	assert.ErrorContains(t, err, "PartialObjectMetadata")

	assert.Equal(t, "1 delete ConfigMap/ns/c: pruned", compact(planned(t, a, nil, metadataOf(settings))))
	assert.Equal(t, "held StatefulSet.apps/ns/db: protected", compact(planned(t, a, nil, metadataOf(database))), "it may take its claims along")
	assert.Equal(t, observe.HealthUnknown, a.Status(metadataOf(database)[0]).Health)

	_, err = a.Snapshot(kube.Listing{Objects: parseAll(t, `{apiVersion: meta.k8s.io/v1, kind: PartialObjectMetadata, metadata: {name: c}}`)})
	assert.ErrorIs(t, err, kube.ErrInvalidObject)
}

func TestWhatTheFirstReleaseWroteIsMarkedIfNothingElseProvesIt(t *testing.T) {
	const settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}`
	a := newAdapter(t)
	live := asWritten(t, a, settings)
	live[0].SetAnnotations(map[string]string{kube.RecordAnnotation: live[0].GetAnnotations()[kube.RecordAnnotation]})
	p := planned(t, a, parseAll(t, settings), live)
	require.Equal(t, "1 stamp ConfigMap/ns/c: stale-record", compact(p))
	patch, err := a.MetadataPatch(firstOperation(t, p))
	require.NoError(t, err)
	assert.Contains(t, string(patch), `"reconplan/object":"ConfigMap/ns/c"`)
}
