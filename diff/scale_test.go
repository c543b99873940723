package diff_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/diff"
)

// A counted value tallies how often it is read, as a measure of work.
type counted struct {
	n     int
	reads *int
}

func (c counted) MarshalJSON() ([]byte, error) {
	*c.reads++
	return strconv.AppendInt(nil, int64(c.n), 10), nil
}

type item struct {
	K     counted `json:"k"`
	Extra int     `json:"extra,omitempty"`
}

var longLists = []struct {
	name         string
	rule         diff.Rule
	extra, shift int // of the live items
	changes      int // for each item
}{
	{"keyed", diff.Keyed("**", "k"), 1, 0, 0},
	{"unordered", diff.Unordered("**"), 0, 0, 0},
	{"unordered,partial", diff.Unordered("**"), 1, 0, 0},
	{"unordered,disjoint", diff.Unordered("**"), 0, 1 << 20, 2},
}

func shuffledLists(size, extra, shift int, reads *int) (desired, live []item) {
	for i, j := range rand.New(rand.NewPCG(1, 2)).Perm(size) {
		desired, live = append(desired, item{K: counted{i, reads}}), append(live, item{counted{j + shift, reads}, extra})
	}
	return desired, live
}

func TestLongListsAreNotQuadratic(t *testing.T) {
	const size = 100_000
	for _, tc := range longLists {
		t.Run(tc.name, func(t *testing.T) {
			var reads int
			changes, err := compile(t, tc.rule).Compare(shuffledLists(size, tc.extra, tc.shift, &reads))
			require.NoError(t, err)
			assert.Equal(t, tc.changes*size, len(changes)) //nolint:testifylint // Len would print them all.
			assert.Less(t, reads, 20*size)
		})
	}
}

func TestNestedUnorderedListsAreNotExponential(t *testing.T) {
	const depth = 20
	var reads int
	leaf := item{K: counted{1, &reads}}
	changes, err := compile(t, diff.Unordered("**", "**[*]")).Compare(nested(depth, leaf), nested(depth, item{leaf.K, 1}))
	require.NoError(t, err)
	assert.Empty(t, changes)
	assert.Less(t, reads, 10*depth*depth)
}

func BenchmarkLongLists(b *testing.B) {
	for _, tc := range longLists {
		for _, size := range []int{10_000, 100_000} {
			b.Run("list="+tc.name+"/items="+strconv.Itoa(size), func(b *testing.B) {
				rules := compile(b, tc.rule)
				desired, live := shuffledLists(size, tc.extra, tc.shift, new(int))
				for b.Loop() {
					_, err := rules.Compare(desired, live)
					require.NoError(b, err)
				}
			})
		}
	}
}
