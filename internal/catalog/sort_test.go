package catalog_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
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

func TestIndexAndRepeats(t *testing.T) {
	const n = 200_000 // enough for 32-bit hashes to collide
	keys := make([]catalog.Key, n)
	for i := range keys {
		keys[i].Name = strconv.Itoa(i)
	}
	index := catalog.NewIndex(n, func(i int32) *catalog.Key { return &keys[i] })
	for i := range int32(n) {
		require.Equal(t, i, index.Find(&keys[i]))
	}
	require.EqualValues(t, -1, index.Find(&catalog.Key{Kind: "0"}))
	require.EqualValues(t, -1, new(catalog.Index).Find(&keys[0]))

	keys[5].Name, keys[70_000].Name, keys[8].Name, keys[9].Name = "3", "3", "", ""
	require.Equal(t, [][]int32{{3, 5, 70_000}}, catalog.Repeats(n, func(i int32) string { return keys[i].Name }))
}
