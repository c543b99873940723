package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const recorded = "../../adapters/kube/testdata/"

// planJSON is the part of the JSON plan that the tests read.
type planJSON struct {
	Operations []struct{ Action, Key string }
	Outcomes   []struct {
		Key, Outcome string
		Held         bool
	}
	Held []struct{ Key, Code, Approval string }
}

func decode[T any](t *testing.T, text string) (v T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &v), text)
	return v
}

func TestRecordedCasesGetTheServersVerdict(t *testing.T) {
	cases, err := os.ReadFile(recorded + "cases.jsonl")
	require.NoError(t, err)
	crd, err := os.ReadFile(recorded + "cache-crd.json")
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	exceptions, err := os.ReadFile(recorded + "worked-round.json")
	require.NoError(t, err)
	workedRound := decode[map[string]string](t, string(exceptions))

	for line := range bytes.Lines(cases) {
		c := decode[struct {
			Name, Verdict string
			Live, Desired json.RawMessage
		}](t, string(line))
		c.Verdict = cmp.Or(workedRound[c.Name], c.Verdict)
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			live := `{"apiVersion": "v1", "kind": "List", "items": [` + string(crd) + "," + string(c.Live) + "]}"
			out := applyset(t, "plan", "-f", file(t, string(c.Desired)), "--live", file(t, live), "--field-manager", "planner", "--adopt", "-o", "json")
			require.Zero(t, out.code, out.stderr)
			p := decode[planJSON](t, out.stdout)

			if c.Verdict == "refused" {
				assert.Empty(t, p.Operations)
				require.Len(t, p.Held, 1)
				assert.Equal(t, "forbidden", p.Held[0].Code)
				return
			}
			outcome := "none"
			if len(p.Outcomes) > 0 {
				require.Len(t, p.Outcomes, 1)
				outcome = p.Outcomes[0].Outcome
			}
			assert.Equal(t, c.Verdict, outcome, out.stdout)
		})
	}
}
