//go:build e2e

package dryrun

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"

	"github.com/reconplan/reconplan/adapters/kube/internal/builtin"
	"github.com/reconplan/reconplan/adapters/kube/internal/health"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
	"github.com/reconplan/reconplan/adapters/kube/manifest"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the generated edits")
	rounds = flag.Int("rounds", 2, "live objects made from each manifest")
	edits  = flag.Int("edits", 10, "manifests tried against each live object")
)

// manifestsMinor is the first release that serves all of testdata/manifests.
const manifestsMinor = 34

func TestE2EAgreesWithTheServer(t *testing.T) {
	s := startServer(t)
	files, err := manifest.ReadPaths("testdata/manifests")
	require.NoError(t, err)
	families := map[string][]object.Map{}
	for _, file := range files {
		gvk := file.Object.GroupVersionKind()
		name := familyName(gvk)
		families[name] = append(families[name], file.Object.Object)
	}

	t.Run("kinds", func(t *testing.T) { assertKnowsKinds(t, s, families) })
	t.Run("versions", func(t *testing.T) { assertConvertsVersions(t, s) })

	total := score{}
	for i, name := range slices.Sorted(maps.Keys(families)) {
		t.Run(name, func(t *testing.T) {
			gvk := object.GVK(families[name][0])
			if _, err := s.mapper.RESTMapping(gvk.GroupKind(), gvk.Version); err != nil && s.minor < manifestsMinor {
				t.Skipf("1.%d does not serve it yet", s.minor)
			}
			kind := s.catalog.Lookup(gvk)
			tr := trial{t, s, editor{rand.New(rand.NewPCG(*seed, uint64(i))), kind}, score{}}
			for n := range *rounds * len(families[name]) {
				tr.round(numbered(t, families[name], n+1), n)
			}
			assert.GreaterOrEqual(t, tr.score.agreement(), 0.85)
			for outcome, n := range tr.score {
				total[outcome] += n
			}
		})
	}
	t.Logf("%.2f%% agree; by the server's verdict and agreement: %v", 100*total.agreement(), total)
	assert.GreaterOrEqual(t, total.agreement(), 0.985)
}

func familyName(gvk schema.GroupVersionKind) string {
	return gvk.GroupKind().String() + "." + gvk.Version
}

type outcome struct {
	verdict string
	agrees  bool
}

type score map[outcome]int

func (s score) agreement() float64 {
	var agreed, tried float64
	for outcome, n := range s {
		if tried += float64(n); outcome.agrees {
			agreed += float64(n)
		}
	}
	return agreed / tried
}

func numbered(t *testing.T, family []object.Map, n int) []object.Map {
	copies := make([]object.Map, len(family))
	for i, obj := range family {
		copies[i] = parse(t, strings.ReplaceAll(toJSON(t, obj), "$N", strconv.Itoa(n)))
	}
	return copies
}

type trial struct {
	*testing.T
	server *server
	editor
	score score
}

// round makes a live object with some history, and tries manifests against it.
func (tr trial) round(family []object.Map, n int) {
	applied := family[n%len(family)]
	var history []string
	var err error
	if n >= len(family) && tr.IntN(4) == 0 {
		history = append(history, "created by client-side apply")
		_, err = tr.server.create(tr.T, applied, "kubectl-client-side-apply")
	} else {
		_, err = tr.server.apply(tr.T, applied, manager)
	}
	require.NoError(tr, err)
	if applied["status"] != nil {
		tr.server.setStatus(tr.T, applied)
	}
	live := tr.settled(applied)
	// The first object made from each manifest has no further history. Edits that the server refuses leave none.
	for range min(n/len(family), 1) * 4 {
		var edited object.Map
		var what string
		switch tr.IntN(3) {
		case 0:
			edited, what = tr.edit(live, family...)
			_, err = tr.server.update(tr.T, edited, "editor")
			what = "another manager updated " + what
		case 1:
			edited, _ = tr.edit(pick(tr.editor, family), family...)
			_, err = tr.server.apply(tr.T, edited, "other")
			what = "another manager applied " + toJSON(tr, edited)
		default:
			edited, what = tr.edit(applied, append(family, live)...)
			if _, err = tr.server.apply(tr.T, edited, manager); err == nil {
				applied = edited
			}
			what = "we applied " + what
		}
		if err == nil {
			history, live = append(history, what), tr.settled(applied)
		}
	}

	tr.judge(applied, append(history, "the same manifest"))
	tr.judge(pick(tr.editor, family), append(history, "a whole other manifest"))
	for range *edits {
		desired, story := applied, slices.Clone(history)
		for range 1 + tr.IntN(3)/2 {
			var what string
			desired, what = tr.edit(desired, append(family, live)...)
			story = append(story, "now "+what)
		}
		tr.judge(desired, story)
	}
}

// settled reads an object back, once the server's own controller has taken up a CRD.
func (tr trial) settled(obj object.Map) object.Map {
	live := tr.server.get(tr.T, obj)
	for i := 0; object.GVK(obj).Kind == "CustomResourceDefinition" && health.Of(live).State != health.Ready && i < 100; i++ {
		time.Sleep(20 * time.Millisecond)
		live = tr.server.get(tr.T, obj)
	}
	return live
}

// immutability matches the server's ways of saying that a field may not change.
var immutability = regexp.MustCompile(`immutable|may not change|cannot change|may not be (changed|updated)|updates to .* are forbidden|` +
	`can not be modified|may not add or remove|only (additions|deletion)|previous value|must not update from|in tandem|no additions`)

var noRemedy = regexp.MustCompile(`cannot shrink|no attributes class`)

func (tr trial) judge(desired object.Map, story []string) {
	live := tr.server.get(tr.T, desired)
	req := Request{Desired: desired, Live: live, Manager: manager, Catalog: tr.server.catalog, Minor: tr.server.minor}
	// No dry run can show a patch and then an apply. The generated histories have those.
	if patch, _ := Prepare(req); len(patch) > 0 {
		return
	}
	desired, err := Manifest(req)
	require.NoError(tr, err)
	after, refusal := tr.server.apply(tr.T, desired, manager, metav1.DryRunAll)
	result, err := Apply(req)
	got := result.Effect()
	if errors.Is(err, ErrDesired) || errors.Is(err, ErrLive) {
		got = rule.Forbidden
	} else {
		require.NoError(tr, err, story)
		simulated, err := simulate(req, req.Catalog.Lookup(object.GVK(desired)), nil)
		require.NoError(tr, err, story)
		assert.Equal(tr, simulated.Changes, result.Changes, "the quick proof disagrees with the simulation: %q", story)
	}

	var want, detail string
	var agrees bool
	switch {
	case refusal == nil:
		detail = cmp.Diff(significant(tr, live), significant(tr, after))
		want = "update"
		if detail == "" {
			want = "none"
		}
		// The server keeps a Service headless, which a new one would not be.
		staysHeadless := object.String(after, "spec", "clusterIP") == "None" && object.String(desired, "spec", "clusterIP") == ""
		// It also takes some manifests as an update that it would not create, such as one with an emptied object.
		agrees = got.String() == want || got >= rule.Replace && staysHeadless || got == rule.Forbidden && !tr.server.canCreate(tr.T, desired)
	case immutability.MatchString(refusal.Error()) && tr.server.canCreate(tr.T, desired):
		want, detail = "replace", refusal.Error()
		// A manifest that also asks for something that recreating must not bring about is rightly held.
		agrees = got == rule.Replace || got == rule.Forbidden && noRemedy.MatchString(fmt.Sprint(result))
	default:
		// Sending a manifest that the server refuses does no harm, so not every fault has to be foreseen.
		want, detail = "refused", refusal.Error()
		agrees = got == rule.Update || got == rule.Forbidden
	}

	// Before 1.34 the server takes a StatefulSet whose Pods or claims it will refuse, and so cannot judge that hold.
	if !agrees && got == rule.Forbidden && want != "none" && object.GVK(desired).Kind == "StatefulSet" && tr.server.minor < 34 {
		return
	}
	tr.score[outcome{want, agrees}]++
	if agrees {
		return
	}
	// Some mistakes are beyond an offline answer, and only count against the score: a field that the server
	// drops or does not know yet, and a fault in a manifest that only one of us checks for.
	report := tr.Logf
	if want == "update" || want == "none" && got == rule.Forbidden || want == "replace" && got == rule.Update && !statesEmptyMap(desired) {
		report = tr.Errorf
	}
	report("the server says %s, we say %v\n  %s\n  server: %.900s\n  ours: %.500v %v",
		want, got, strings.Join(story, "\n  "), strings.Join(strings.Fields(detail), " "), fmt.Sprint(result), err)
}

// statesEmptyMap recognises parameters: {} and the like. Some releases refuse every update with such a field
// as a change to it, even that of a new object, so replacing the object would not help.
func statesEmptyMap(obj object.Map) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(obj)), func(value any) bool { return object.Equal(value, object.Map{}) })
}

// significant leaves out what every write changes. A dry run also skips storage, whose encoding does
// not tell an empty list from an absent one, so a built-in object is put through that here.
func significant(t testing.TB, obj object.Map) object.Map {
	obj, err := object.Clone(obj)
	require.NoError(t, err)
	if typed, err := builtin.Scheme().New(object.GVK(obj)); err == nil {
		require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(obj, typed))
		storage := protobuf.NewSerializer(builtin.Scheme(), builtin.Scheme())
		encoded, err := runtime.Encode(storage, typed)
		require.NoError(t, err)
		typed, err = runtime.Decode(storage, encoded)
		require.NoError(t, err)
		obj, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
		require.NoError(t, err)
	}
	delete(obj, "status")
	for _, name := range []string{"managedFields", "resourceVersion", "generation"} {
		delete(object.Child(obj, "metadata"), name)
	}
	return obj
}

// assertKnowsKinds holds the catalog, and the manifests' coverage, against the server's discovery.
func assertKnowsKinds(t *testing.T, s *server, families map[string][]object.Map) {
	for _, list := range s.resources {
		for _, resource := range list.APIResources {
			gvk := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			if !slices.Contains(resource.Verbs, "patch") {
				continue
			}
			namespaced, known := s.catalog.Namespaced(gvk.GroupKind())
			assert.True(t, known, gvk)
			assert.Equal(t, resource.Namespaced, namespaced, gvk)
			assert.NotNil(t, s.catalog.Lookup(gvk), gvk)
			if families[familyName(gvk)] == nil && gvk.Kind != "Widget" {
				t.Logf("no manifests of %v", gvk)
			}
		}
	}
}

// assertConvertsVersions applies in one version, reads in another, and asks about both.
func assertConvertsVersions(t *testing.T, s *server) {
	const hpa = `kind: HorizontalPodAutoscaler, metadata: {name: versions}, spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, maxReplicas: 3`
	const widget = `kind: Widget, metadata: {name: versions}, spec: {engine: one`
	for _, family := range [][]string{
		{
			`{apiVersion: autoscaling/v1, ` + hpa + `}}`,
			`{apiVersion: autoscaling/v1, ` + hpa + `, targetCPUUtilizationPercentage: 50}}`,
			`{apiVersion: autoscaling/v2, ` + hpa + `}}`,
			`{apiVersion: autoscaling/v2, ` + hpa + `, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]}}`,
		},
		{
			`{apiVersion: example.com/v1, ` + widget + `}}`,
			`{apiVersion: example.com/v1, ` + widget + `, replicas: 2}}`,
			`{apiVersion: example.com/v2, ` + widget + `}}`,
			`{apiVersion: example.com/v2, ` + widget + `, replicas: 2}}`,
		},
	} {
		for i, applied := range slices.Concat(family, family) {
			if i == len(family) {
				labelled := put(parse(t, family[len(family)-1]), object.Path{}.Field("spec"), absent{})
				_, err := s.apply(t, put(labelled, object.Path{}.Field("metadata").Field("labels").Field("a"), "b").(object.Map), "other")
				require.NoError(t, err)
			}
			live, err := s.apply(t, parse(t, applied), manager)
			require.NoError(t, err)
			for _, text := range family {
				desired := parse(t, text)
				after, err := s.apply(t, desired, manager, metav1.DryRunAll)
				require.NoError(t, err)
				req := Request{Desired: desired, Live: live, Manager: manager, Catalog: s.catalog}
				result, err := Apply(req)
				require.NoError(t, err)
				assert.Empty(t, result.Doubt)
				unchanged := object.Equal(significant(t, s.get(t, desired)), significant(t, after))
				if patch, _ := Prepare(req); unchanged && len(patch) > 0 {
					continue // The patch removes what an apply keeps.
				}
				assert.Equal(t, unchanged, result.Effect() == rule.None, "applied %s\ndesired %s\n%+v", applied, text, result)
			}
		}
	}
}
