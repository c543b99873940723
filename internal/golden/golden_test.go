package golden

import (
	"crypto/sha256"
	"encoding/base64"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/plan"
)

var (
	update      = flag.Bool("update", false, "take today's plans for the corpus; only after correcting a wrong result")
	transcripts = flag.String("transcripts", "", "write all transcripts to this file, to compare with those of another commit")
)

const (
	cases  = 10_000
	corpus = "testdata/corpus.txt"
)

// TestPlansHaveNotMoved compares each case's transcript with the corpus, which
// has three bytes of its hash.
func TestPlansHaveNotMoved(t *testing.T) {
	var all strings.Builder
	got := make([]string, cases)
	for seed := range got {
		transcript := tell(uint64(seed))
		sum := sha256.Sum256([]byte(transcript))
		got[seed] = base64.RawURLEncoding.EncodeToString(sum[:3])
		fmt.Fprintf(&all, "== case %d\n%s", seed, transcript)
	}
	if *transcripts != "" {
		require.NoError(t, os.WriteFile(*transcripts, []byte(all.String()), 0o600))
	}
	if *update {
		var text strings.Builder
		for line := range slices.Chunk(got, 20) {
			text.WriteString(strings.Join(line, " ") + "\n")
		}
		require.NoError(t, os.WriteFile(corpus, []byte(text.String()), 0o600))
	}

	text, err := os.ReadFile(corpus)
	require.NoError(t, err)
	want := strings.Fields(string(text))
	require.Len(t, want, cases)
	var moved []int
	for seed := range want {
		if got[seed] != want[seed] {
			moved = append(moved, seed)
		}
	}
	assert.Zero(t, len(moved), "cases have moved, first %v; docs/architecture.md says how to see why", moved[:min(len(moved), 10)]) //nolint:testifylint // The list may be long.

	occurs := func(words string) bool { return strings.Contains(all.String(), " "+words) }
	for action := plan.Create; action <= plan.Join; action++ {
		assert.True(t, occurs(action.String()+" "), "no case has the action %v", action)
	}
	for code := plan.HoldNeedsApproval; code <= plan.HoldBlocked; code++ {
		assert.True(t, occurs(code.String()+" by ") || occurs(code.String()+", token"), "no case has the hold %v", code)
	}
}
