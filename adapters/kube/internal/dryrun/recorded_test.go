package dryrun

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/kube/internal/kinds"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

const manager = "planner"

// recordedCase is a line of testdata/cases.jsonl: what a real API server said to a dry run.
type recordedCase struct {
	Name, Verdict          string
	ChangedPaths           []string `json:"changed_paths"`
	Applied, Live, Desired object.Map
}

func recordedCases(tb testing.TB) ([]recordedCase, kinds.Catalog) {
	tb.Helper()
	text, err := os.ReadFile("../../testdata/cache-crd.json")
	require.NoError(tb, err)
	var crd object.Map
	require.NoError(tb, json.Unmarshal(text, &crd))
	catalog, err := kinds.Catalog{}.With(crd)
	require.NoError(tb, err)

	text, err = os.ReadFile("../../testdata/cases.jsonl")
	require.NoError(tb, err)
	var cases []recordedCase
	for line := range bytes.Lines(text) {
		var c recordedCase
		require.NoError(tb, json.Unmarshal(line, &c))
		cases = append(cases, c)
	}
	return cases, catalog
}

func TestRecordedCasesGetTheServersVerdict(t *testing.T) {
	cases, catalog := recordedCases(t)
	require.NotEmpty(t, cases)
	text, err := os.ReadFile("../../testdata/worked-round.json")
	require.NoError(t, err)
	workedRound := parse(t, string(text))
	for _, c := range cases {
		if verdict := object.String(workedRound, c.Name); verdict != "" {
			c.Verdict = verdict
		}
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			req := Request{Desired: c.Desired, Live: c.Live, Manager: manager, Catalog: catalog}
			before := toJSON(t, c)
			result, err := Apply(req)
			require.NoError(t, err)

			assert.Equal(t, strings.Replace(c.Verdict, "refused", "forbidden", 1), result.Effect().String(), "%+v", result)
			assert.JSONEq(t, before, toJSON(t, c), "the input has changed")
			if object.Get(c.Live, "metadata", "managedFields") != nil {
				assert.Empty(t, result.Doubt)
			}
			if c.Verdict == "update" && workedRound[c.Name] == nil {
				assertSamePlaces(t, c.ChangedPaths, result.Changes)
			}

			if strings.HasPrefix(c.Name, "unchanged/") && object.GVK(c.Live).Kind == "Deployment" {
				assert.True(t, provablyUnchanged(req, catalog.Lookup(object.GVK(c.Desired))), "an unchanged Deployment needs no simulation")
			}
			simulated, err := simulate(req, catalog.Lookup(object.GVK(c.Desired)), nil)
			require.NoError(t, err)
			assert.Equal(t, simulated.Changes, result.Changes, "the quick proof disagrees with the simulation")
			assert.Equal(t, simulated.MovesOwnership, result.MovesOwnership, "the quick proof disagrees with the simulation")
		})
	}
}

// assertSamePlaces allows either side to be the more precise about a place.
func assertSamePlaces(t *testing.T, pointers []string, changes []Change) {
	t.Helper()
	var want object.Patterns
	for _, pointer := range pointers {
		pattern, err := object.ParsePointer(pointer)
		require.NoError(t, err)
		want = append(want, pattern)
		assert.True(t, slices.ContainsFunc(changes, func(c Change) bool { return pattern.Overlaps(c.Path) }), "%s is missed", pointer)
	}
	for _, change := range changes {
		assert.True(t, want.Overlaps(change.Path), "%v did not change", change.Path)
	}
}

func toJSON(tb testing.TB, value any) string {
	tb.Helper()
	text, err := json.Marshal(value)
	require.NoError(tb, err)
	return string(text)
}
