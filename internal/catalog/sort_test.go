package catalog_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/internal/catalog"
)

func TestSortedIsAStableSortByKey(t *testing.T) {
	type item struct {
		catalog.Key
		given int
	}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		word := func(longest int) string { // with long shared prefixes, and bytes that look like padding
			s := strings.Repeat("prefix-", random.IntN(3))
			for range random.IntN(longest + 1) {
				s += []string{"\x00", "a", "b", "\xff"}[random.IntN(4)]
			}
			return s
		}
		items := make([]item, random.IntN(1+int(seed)*20))
		for i := range items {
			items[i] = item{catalog.Key{Kind: word(0), Scope: word(1), Name: word(9)}, i}
		}
		want := slices.Clone(items)
		slices.SortStableFunc(want, func(a, b item) int {
			return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Scope, b.Scope), cmp.Compare(a.Name, b.Name))
		})

		sorted, places := catalog.Sorted(items, func(i *item) *catalog.Key { return &i.Key })
		require.True(t, slices.Equal(want, sorted), "seed %d", seed)
		for i, place := range places {
			require.Equal(t, i, sorted[place].given, "seed %d", seed)
		}
	}
}
