package peerbench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/plan"
)

// A fleet is Deployments that need no write: manifests, and what a real server made of them.
type fleet struct {
	adapter       *kube.Adapter
	planner       *plan.Planner
	desired, live []kube.Object
}

func newFleet(tb testing.TB, n int, empty func() kube.Object) fleet {
	tb.Helper()
	adapter, err := kube.New(kube.Config{FieldManager: "planner"})
	require.NoError(tb, err)
	planner, err := adapter.Planner()
	require.NoError(tb, err)
	f := fleet{adapter: adapter, planner: planner}

	pairs, byName := unchangedDeployments(tb), map[string]kube.Object{}
	for i := range n {
		name, desired, live := fmt.Sprint("app-", i), empty(), empty()
		require.NoError(tb, json.Unmarshal(pairs[i%len(pairs)].Desired, desired))
		require.NoError(tb, json.Unmarshal(pairs[i%len(pairs)].Live, live))
		desired.SetName(name)
		live.SetName(name)
		live.SetUID(types.UID(name))
		f.desired, f.live, byName[name] = append(f.desired, desired), append(f.live, live), live
	}

	stamps, err := f.plan()
	require.NoError(tb, err)
	for op := range stamps.Operations() {
		require.Equal(tb, plan.Stamp, op.Action, op.Reason.Message)
		live := byName[op.Key.Name]
		annotations := live.GetAnnotations()
		annotations[kube.RecordAnnotation] = op.Record
		live.SetAnnotations(annotations)
		live.SetLabels(labels.Merge(live.GetLabels(), labels.Set{f.adapter.Config().OwnerLabel: "bench"}))
	}
	return f
}

type recordedPair struct {
	Kind, Family  string
	Desired, Live json.RawMessage
}

// unchangedDeployments returns the recorded cases in which nobody has edited the manifest or the object.
func unchangedDeployments(tb testing.TB) (pairs []recordedPair) {
	tb.Helper()
	cases, err := os.ReadFile("../../adapters/kube/testdata/cases.jsonl")
	require.NoError(tb, err)
	for line := range bytes.Lines(cases) {
		var pair recordedPair
		var compact bytes.Buffer // as the server writes it: a typed object keeps the text of its managedFields
		require.NoError(tb, json.Compact(&compact, line))
		require.NoError(tb, json.Unmarshal(compact.Bytes(), &pair))
		if pair.Kind == "Deployment" && pair.Family == "unchanged" {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// plan is all that a controller pays between its list and its run.
func (f fleet) plan() (*plan.Plan, error) {
	resources, err := f.adapter.Resources(f.desired...)
	if err != nil {
		return nil, err
	}
	spec, err := f.adapter.Spec(resources...)
	if err != nil {
		return nil, err
	}
	snapshot, err := f.adapter.Snapshot(kube.Listing{Owner: kube.Owner{Name: "bench"}, Objects: f.live})
	if err != nil {
		return nil, err
	}
	return f.planner.Build(spec, snapshot, plan.Options{Owner: "bench", Adopt: true})
}

// DeepDerivative does far less, and is often wrong: it reports how many of these it would write.
func BenchmarkKube(b *testing.B) {
	for _, form := range []struct {
		name  string
		empty func() kube.Object
		spec  func(kube.Object) any
	}{
		{"typed", func() kube.Object { return &appsv1.Deployment{} }, func(obj kube.Object) any { return &obj.(*appsv1.Deployment).Spec }},
		{"unstructured", func() kube.Object { return &unstructured.Unstructured{} }, func(obj kube.Object) any { return obj.(*unstructured.Unstructured).Object["spec"] }},
	} {
		run := func(impl string, work func(*testing.B, fleet)) {
			b.Run("n=1000/value="+form.name+"/impl="+impl, func(b *testing.B) {
				f := newFleet(b, 1000, form.empty)
				b.ReportAllocs()
				for b.Loop() {
					work(b, f)
				}
			})
		}
		run("reconplan", func(b *testing.B, f fleet) {
			p, err := f.plan()
			require.NoError(b, err)
			require.Equal(b, plan.Converged, p.Status())
		})
		run("json", func(b *testing.B, f fleet) {
			for i := range f.desired {
				for _, obj := range []any{f.desired[i], f.live[i]} {
					if u, ok := obj.(*unstructured.Unstructured); ok {
						obj = u.Object // its own marshaler would encode it twice
					}
					if _, err := json.Marshal(obj); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
		run("deepderivative", func(b *testing.B, f fleet) {
			writes := 0
			for i := range f.desired {
				if !equality.Semantic.DeepDerivative(form.spec(f.desired[i]), form.spec(f.live[i])) {
					writes++
				}
			}
			b.ReportMetric(float64(writes), "needless-writes")
		})
	}
}
