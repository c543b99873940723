package kube_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// planned is the plan of the owner, which prunes and does not adopt.
func planned(t *testing.T, a *kube.Adapter, want, live []kube.Object) *plan.Plan {
	t.Helper()
	p, err := tryPlan(t, a, want, live, plan.Options{Owner: owner, Prune: true, AllowEmpty: true})
	require.NoError(t, err)
	return p
}

func tryPlan(t *testing.T, a *kube.Adapter, want, live []kube.Object, options plan.Options) (*plan.Plan, error) {
	t.Helper()
	snapshot, err := a.Snapshot(kube.Listing{Owner: kube.Owner{Name: owner, UID: "boss"}, Objects: live})
	require.NoError(t, err)
	planner, err := a.Planner()
	require.NoError(t, err)
	return planner.Build(newSpec(t, a, want...), snapshot, options)
}

func compact(p *plan.Plan) string { return strings.TrimSpace(p.Compact()) }

// asWritten returns each manifest as a plan would write it, with a UID. They may need each other.
func asWritten(t *testing.T, a *kube.Adapter, manifests ...string) (live []kube.Object) {
	t.Helper()
	for op := range planned(t, a, parseAll(t, manifests...), nil).Operations() {
		if op.Action == plan.Create {
			obj, err := a.Manifest(op)
			require.NoError(t, err)
			obj.Object["metadata"].(map[string]any)["uid"] = op.Key.String()
			live = append(live, obj)
		}
	}
	return live
}

// inBothForms runs a test on a built-in object as unstructured, and as its Go type.
func inBothForms(t *testing.T, text string, test func(obj kube.Object)) {
	t.Helper()
	loose := parse(t, text)
	typed, err := scheme.Scheme.New(loose.GroupVersionKind())
	require.NoError(t, err)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(loose.Object, typed))
	test(loose)
	test(typed.(kube.Object))
}

func TestWhoseObjectItIs(t *testing.T) {
	a := newAdapter(t)
	const manifest = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}`
	var (
		label    = `labels: {owner.reconplan/planner: shop}, `
		inSet    = `labels: {owner.reconplan/planner: shop, applyset.kubernetes.io/part-of: theirs}, `
		record   = `reconplan/record: '` + asWritten(t, a, manifest)[0].GetAnnotations()[kube.RecordAnnotation] + `'`
		recorded = `annotations: {` + record + `}, `
		marked   = func(key string) string { return `annotations: {` + record + `, reconplan/object: ` + key + `}, ` }
		by       = func(manager, operation, fields string) string {
			return `managedFields: [{manager: ` + manager + `, operation: ` + operation + `, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {` + fields + `}}], `
		}
		marks      = `"f:metadata": {"f:annotations": {"f:reconplan/record": {}}}`
		setLabel   = `"f:metadata": {"f:labels": {"f:applyset.kubernetes.io/part-of": {}}}`
		controlled = `ownerReferences: [{apiVersion: v1, kind: Pod, name: b, controller: true, uid: boss}], `
	)
	// What becomes of it once it is not desired, and whether it is the owner's to write while it is.
	type fate struct {
		undesired string
		writable  bool
	}
	ours, strangers := fate{"1 delete ConfigMap/ns/c: pruned", true}, fate{"", false}
	doubtful := fate{"held ConfigMap/ns/c: needs-approval", true}
	for name, tt := range map[string]struct {
		metadata string
		want     fate
	}{
		"the mark names it":                       {label + marked("ConfigMap/ns/c"), ours},
		"restored from a backup":                  {label + marked("ConfigMap/ns/c") + by("velero", "Update", marks), ours},
		"a copy under another name":               {label + marked("ConfigMap/ns/d"), strangers},
		"a copy in another namespace":             {label + marked("ConfigMap/other/c"), strangers},
		"a copy of another kind":                  {label + marked("Secret/ns/c"), strangers},
		"a copy with our managedFields too":       {label + marked("ConfigMap/ns/d") + by("planner", "Apply", marks), strangers},
		"a copy that we control":                  {label + marked("ConfigMap/ns/d") + controlled, ours},
		"the mark without the label":              {marked("ConfigMap/ns/c"), strangers},
		"applied by the first release":            {label + recorded + by("planner", "Apply", marks), ours},
		"stamped by the first release":            {label + recorded + by("planner", "Update", marks), ours},
		"applied under another field manager":     {label + recorded + by("former", "Apply", marks), doubtful},
		"applied under our name by other code":    {label + by("planner", "Apply", `"f:data": {}`), fate{"held ConfigMap/ns/c: protected", true}},
		"a copy that has kept some of our fields": {label + recorded + strings.Replace(by("replicator", "Update", marks), "[", "[{manager: planner, operation: Apply}, ", 1), strangers},
		"without a mark or managedFields":         {label + recorded, doubtful},
		"a copy of what the first release made":   {label + recorded + by("replicator", "Update", marks), strangers},
		"a copy that our own program created":     {label + recorded + by("planner", "Update", marks+`, "f:data": {}`), strangers},
		"a label that kubectl expose copied":      {label + by("kubectl-expose", "Update", `"f:data": {}`), strangers},
		"we have only applied its status":         {label + by("planner, subresource: status", "Apply", `"f:status": {}`), strangers},
		"kubectl has taken it into an ApplySet":   {inSet + marked("ConfigMap/ns/c") + by("kubectl", "Apply", setLabel), strangers},
		"we have stated the ApplySet's label":     {inSet + marked("ConfigMap/ns/c") + by("planner", "Apply", setLabel), ours},
		"we control a member of an ApplySet":      {inSet + controlled + by("kubectl", "Apply", setLabel), ours},
	} {
		t.Run(name, func(t *testing.T) {
			inBothForms(t, `{apiVersion: v1, kind: ConfigMap, metadata: {`+tt.metadata+`name: c, namespace: ns, uid: u}}`, func(live kube.Object) {
				got := fate{
					undesired: compact(planned(t, a, nil, []kube.Object{live})),
					writable:  len(planned(t, a, parseAll(t, manifest), []kube.Object{live}).Held()) == 0,
				}
				assert.Equal(t, tt.want, got, "as a %T", live)
			})
		})
	}
}

func TestApprovalLiftsADoubt(t *testing.T) {
	a, live := newAdapter(t), parseAll(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: c, uid: u, labels: {owner.reconplan/planner: shop}}}`)
	held := planned(t, a, nil, live).Held()
	require.Len(t, held, 1)
	assert.Contains(t, held[0].Message, "its owner label may have been copied")
	p, err := tryPlan(t, a, nil, live, plan.Options{Owner: owner, Prune: true, AllowEmpty: true, Approve: []plan.Approval{held[0].Approval}})
	require.NoError(t, err)
	assert.Equal(t, "1 delete ConfigMap/ns/c: pruned", compact(p))
}

func TestAMemberOfAnApplySetIsNotAdopted(t *testing.T) {
	const member = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c, labels: {applyset.kubernetes.io/part-of: applyset-x-v1}}}`
	held := build(t, newAdapter(t), parseAll(t, `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}`), parseAll(t, member)).Held()
	require.Len(t, held, 1)
	assert.Equal(t, "ConfigMap/ns/c: foreign: ConfigMap/ns/c belongs to the ApplySet in its label applyset.kubernetes.io/part-of=applyset-x-v1", held[0].String())
}

func TestABareLabelDoesNotLetAnObjectBeReplaced(t *testing.T) {
	p := planned(t, newAdapter(t),
		parseAll(t, `{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {clusterIP: None}}`),
		parseAll(t, `{apiVersion: v1, kind: Service, metadata: {name: s, uid: u, labels: {owner.reconplan/planner: shop}}, spec: {clusterIP: 10.0.0.1}}`))
	assert.Equal(t, "held Service/ns/s: protected", compact(p))
}

func TestAStrangerUnderADesiredKeyDoesNotBlockDestroy(t *testing.T) {
	a := newAdapter(t)
	const (
		settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}`
		pod      = `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {volumes: [{name: v, configMap: {name: c}}]}}`
	)
	live := append(asWritten(t, a, settings), parse(t, `{apiVersion: v1, kind: Pod, metadata: {name: p, uid: theirs}}`))
	p, err := tryPlan(t, a, parseAll(t, settings, pod), live, plan.Options{Owner: owner, Destroy: true})
	require.NoError(t, err)
	assert.Equal(t, "1 delete ConfigMap/ns/c: destroyed", compact(p))
}

func TestTheMarkNamesAMemberOfASetAndNotTheSet(t *testing.T) {
	a := newAdapter(t)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "db-1"}}
	resources, err := a.Resources(pod)
	require.NoError(t, err)
	spec, err := a.Spec(kube.Set{Key: desired.Key{Kind: "Pod", Scope: "ns", Name: "db"}}.Gather(resources)...)
	require.NoError(t, err)
	snapshot, err := a.Snapshot(kube.Listing{})
	require.NoError(t, err)
	p, err := plan.Build(spec, snapshot)
	require.NoError(t, err)
	written, err := a.Manifest(firstOperation(t, p))
	require.NoError(t, err)
	assert.Equal(t, "Pod/ns/db-1", written.GetAnnotations()[kube.ObjectAnnotation])
}

func TestAManifestThatWasSavedFromACluster(t *testing.T) {
	a := newAdapter(t)
	for _, text := range []string{
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: c, annotations: {a: b MARK}}}`,
		`{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g, namespace: ns, annotations: {a: b MARK}}}`,
	} {
		saved := strings.Replace(text, " MARK", ", reconplan/object: Gadget.example.com/ns/first", 1)
		given, live := parseAll(t, saved), asWritten(t, a, strings.Replace(text, " MARK", "", 1))
		assert.Empty(t, compact(planned(t, a, given, live)))
		assert.Equal(t, parseAll(t, saved), given, "the input has changed")
	}
}

func TestForgettingRemovesEveryMark(t *testing.T) {
	a := newAdapter(t)
	live := asWritten(t, a, `{apiVersion: v1, kind: Secret, metadata: {name: s, annotations: {helm.sh/resource-policy: keep}}}`)
	patch, err := a.MetadataPatch(firstOperation(t, planned(t, a, nil, live)))
	require.NoError(t, err)
	assert.JSONEq(t, `{"metadata": {"uid": "Secret/ns/s", "labels": {"owner.reconplan/planner": null},
		"annotations": {"reconplan/record": null, "reconplan/object": null}}}`, string(patch))
}

func TestWishesAboutDeletion(t *testing.T) {
	const kept, approved, pruned = "1 forget Secret/ns/s: retained", "held Secret/ns/s: protected", "1 delete Secret/ns/s: pruned"
	a := newAdapter(t)
	for entry, want := range map[string]string{
		`annotations: {cli-utils.sigs.k8s.io/on-remove: keep}`:                           kept,
		`annotations: {client.lifecycle.config.k8s.io/deletion: detach}`:                 kept,
		`annotations: {helm.sh/resource-policy: keep}`:                                   kept,
		`annotations: {helm.sh/resource-policy: " Keep"}`:                                kept,
		`annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}`:                     kept,
		`annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}`:                 kept,
		`labels: {kustomize.toolkit.fluxcd.io/prune: disabled}`:                          kept,
		`annotations: {argocd.argoproj.io/sync-options: Prune=false}`:                    kept,
		`annotations: {argocd.argoproj.io/sync-options: "Validate=false, Delete=false"}`: kept,
		`annotations: {argocd.argoproj.io/sync-options: Prune=confirm}`:                  approved,
		`annotations: {argocd.argoproj.io/sync-options: Delete=confirm}`:                 approved,
		`annotations: {argocd.argoproj.io/sync-options: "PruneLast=false,Prune=true"}`:   pruned,
		`annotations: {kustomize.toolkit.fluxcd.io/prune: enabled}`:                      pruned,
		`annotations: {cli-utils.sigs.k8s.io/on-remove: delete}`:                         pruned,
	} {
		t.Run(entry, func(t *testing.T) {
			stating := `{apiVersion: v1, kind: Secret, metadata: {name: s, ` + entry + `}}`
			assert.Equal(t, want, compact(planned(t, a, nil, asWritten(t, a, stating))), "in the manifest")

			live, added := asWritten(t, a, `{apiVersion: v1, kind: Secret, metadata: {name: s}}`)[0], parse(t, stating)
			live.SetLabels(labels.Merge(live.GetLabels(), added.GetLabels()))
			live.SetAnnotations(labels.Merge(live.GetAnnotations(), added.GetAnnotations()))
			assert.Equal(t, want, compact(planned(t, a, nil, []kube.Object{live})), "on the live object alone")
		})
	}
}

func TestTheDefaultAccountOfOurNamespace(t *testing.T) {
	const (
		namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: ns}}`
		wanted    = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}, imagePullSecrets: [{name: pull}]}`
		blank     = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, uid: u}}`
		foreign   = "held ServiceAccount/ns/default: foreign"
	)
	a := newAdapter(t)
	created, adopted := asWritten(t, a, namespace)[0], asWritten(t, a, namespace)[0]
	var entries []metav1.ManagedFieldsEntry
	require.NoError(t, json.Unmarshal([]byte(`[{"manager": "kubectl-create", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1",
		"fieldsV1": {"f:metadata": {"f:labels": {"f:kubernetes.io/metadata.name": {}}}}}]`), &entries))
	adopted.SetManagedFields(entries)
	for name, tt := range map[string]struct {
		namespace kube.Object
		account   string
		want      string
	}{
		"is ours to take":               {created, blank, "1 update ServiceAccount/ns/default: changed"},
		"unless someone has changed it": {created, strings.Replace(blank, "}}", "}, automountServiceAccountToken: false}", 1), foreign},
		"or annotated it":               {created, strings.Replace(blank, "}}", ", annotations: {role: admin}}}", 1), foreign},
		"or made the Namespace":         {adopted, blank, foreign},
		"or has the Namespace":          {parse(t, namespace), blank, foreign},
	} {
		t.Run(name, func(t *testing.T) {
			inBothForms(t, tt.account, func(account kube.Object) {
				assert.Contains(t, compact(planned(t, a, parseAll(t, namespace, wanted), []kube.Object{tt.namespace, account})), tt.want)
			})
		})
	}
	assert.Empty(t, compact(planned(t, a, parseAll(t, namespace), []kube.Object{created, parse(t, blank)})), "it is not pruned if it was never written")
}
