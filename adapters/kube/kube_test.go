package kube_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

const owner = "shop"

func newAdapter(t *testing.T, crds ...kube.Object) *kube.Adapter {
	t.Helper()
	a, err := kube.New(kube.Config{FieldManager: "planner", Namespace: "ns", CRDs: crds})
	require.NoError(t, err)
	return a
}

func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte(text), &obj.Object))
	return obj
}

func parseAll(t *testing.T, texts ...string) (objects []kube.Object) {
	t.Helper()
	for _, text := range texts {
		objects = append(objects, parse(t, text))
	}
	return objects
}

func newSpec(t *testing.T, a *kube.Adapter, objects ...kube.Object) *desired.Spec {
	t.Helper()
	resources, err := a.Resources(objects...)
	require.NoError(t, err)
	spec, err := a.Spec(resources...)
	require.NoError(t, err)
	return spec
}

// build adopts and prunes.
func build(t *testing.T, a *kube.Adapter, want, live []kube.Object, kinds ...plan.Kind) *plan.Plan {
	t.Helper()
	snapshot, err := a.Snapshot(kube.Listing{Owner: kube.Owner{Name: owner, UID: "boss"}, Objects: live})
	require.NoError(t, err)
	planner, err := a.Planner(kinds...)
	require.NoError(t, err)
	p, err := planner.Build(newSpec(t, a, want...), snapshot, plan.Options{Owner: owner, Adopt: true, Prune: true})
	require.NoError(t, err)
	return p
}

func firstOperation(t *testing.T, p *plan.Plan) plan.Operation {
	t.Helper()
	op, ok := p.Walk().Next()
	require.True(t, ok, p.String())
	return op
}

// markAs gives a live object the record and the label that applying a manifest would.
func markAs(t *testing.T, a *kube.Adapter, live, applied kube.Object, kinds ...plan.Kind) {
	t.Helper()
	op := firstOperation(t, build(t, a, []kube.Object{applied}, nil, kinds...))
	live.SetAnnotations(map[string]string{kube.RecordAnnotation: op.Record, kube.ObjectAnnotation: op.Key.String()})
	live.SetLabels(map[string]string{a.Config().OwnerLabel: owner})
}

// verdict is the outcome for a plan's one object, or "refused".
func verdict(p *plan.Plan) string {
	for _, h := range p.Held() {
		if h.Code == plan.HoldForbidden {
			return "refused"
		}
	}
	for _, o := range p.Outcomes() {
		return o.Outcome.String()
	}
	return "none"
}

func TestRecordedCasesGetTheServersVerdict(t *testing.T) {
	crd, err := os.ReadFile("testdata/cache-crd.json")
	require.NoError(t, err)
	cases, err := os.ReadFile("testdata/cases.jsonl")
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	exceptions, err := os.ReadFile("testdata/worked-round.json")
	require.NoError(t, err)
	var workedRound map[string]string
	require.NoError(t, json.Unmarshal(exceptions, &workedRound))
	a := newAdapter(t, parse(t, string(crd)))
	for line := range bytes.Lines(cases) {
		var c struct {
			Name, Verdict string
			Live, Desired json.RawMessage
		}
		require.NoError(t, json.Unmarshal(line, &c))
		c.Verdict = cmp.Or(workedRound[c.Name], c.Verdict)
		t.Run(c.Name, func(t *testing.T) {
			want, live := parse(t, string(c.Desired)), parse(t, string(c.Live))
			assert.Equal(t, c.Verdict, verdict(build(t, a, []kube.Object{want}, []kube.Object{live})))
			given := []kube.Object{want, live}
			assert.Equal(t, parseAll(t, string(c.Desired), string(c.Live)), given, "the input has changed")

			if typed, err := scheme.Scheme.New(live.GroupVersionKind()); err == nil {
				require.NoError(t, json.Unmarshal(c.Live, typed))
				typed.GetObjectKind().SetGroupVersionKind(new(metav1.TypeMeta).GroupVersionKind())
				assert.Equal(t, c.Verdict, verdict(build(t, a, []kube.Object{want}, []kube.Object{typed.(kube.Object)})), "with a typed live object")
			}
		})
	}
}

func TestInvalidConfig(t *testing.T) {
	for want, config := range map[string]kube.Config{
		"field manager":                     {},
		"owner label":                       {FieldManager: "m", OwnerLabel: "a b"},
		"set another OwnerLabel":            {FieldManager: "example.com/m"},
		"is not a CustomResourceDefinition": {FieldManager: "m", CRDs: []kube.Object{&corev1.Pod{}}},
		"nil":                               {FieldManager: "m", CRDs: []kube.Object{nil}},
	} {
		_, err := kube.New(config)
		assert.ErrorIs(t, err, kube.ErrInvalidConfig)
		assert.ErrorContains(t, err, want)
	}
}

type unregistered struct {
	metav1.TypeMeta
	metav1.ObjectMeta
}

func (u *unregistered) DeepCopyObject() runtime.Object { return u }

func TestInvalidObjects(t *testing.T) {
	a, err := kube.New(kube.Config{FieldManager: "m"})
	require.NoError(t, err)
	for want, obj := range map[string]kube.Object{
		"it is nil":                (*corev1.Pod)(nil),
		"a Pod has no name":        &corev1.Pod{},
		"it has no namespace":      &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}},
		"an apiVersion and a kind": parse(t, `{metadata: {name: a}}`),
		"Config.Scheme":            &unregistered{},
	} {
		_, resourcesErr := a.Resources(obj)
		_, snapshotErr := a.Snapshot(kube.Listing{Objects: []kube.Object{obj}})
		for _, err := range []error{resourcesErr, snapshotErr, a.Validate(obj)} {
			assert.ErrorIs(t, err, kube.ErrInvalidObject)
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestResourcesSettleTheNamespaceInACopy(t *testing.T) {
	objects := []kube.Object{
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}},
		&unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Service", "metadata": map[string]any{"name": "b", "generation": 1}}},
		parse(t, `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: c, namespace: stray}}`),
	}
	resources, err := newAdapter(t).Resources(objects...)
	require.NoError(t, err)
	var keys []string
	for i, r := range resources {
		keys = append(keys, r.Key.String())
		assert.Equal(t, r.Key.Scope, r.Value.(kube.Object).GetNamespace())
		assert.NotEqual(t, r.Key.Scope, objects[i].GetNamespace())
	}
	assert.Equal(t, "Pod/ns/a Service/ns/b ClusterRole.rbac.authorization.k8s.io/c", strings.Join(keys, " "))
}
