package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTable(t *testing.T) {
	results, err := read(strings.NewReader(`goos: linux
BenchmarkHash/value=map/impl=reconplan     	 100	  900 ns/op	  64 B/op	  1 allocs/op
BenchmarkHash/value=map/impl=reconplan     	 100	  500.0 ns/op	  64 B/op	  1 allocs/op
BenchmarkHash/value=map/impl=json+sha256   	 100	 1500 ns/op
BenchmarkHash/value=map/impl=hashstructure 	 100	 9000 ns/op
BenchmarkReplan/n=1000000/case=value/impl=reconplan 	 100	 9000 ns/op	 801.5 B/resource	 64 B/op	 1 allocs/op
`))
	require.NoError(t, err)
	var table strings.Builder
	write(&table, results)
	assert.Equal(t, `| | Measured | Target |
|---|--:|---|
| Hash, map: json+sha256 ÷ ours | 3.00 | ≥ 3.5, **missed** |
| Hash, map: hashstructure ÷ ours | 18 |  |
| Hash, map: allocations | 1.00 | ≤ 1 |
| Replan 1000000: bytes kept for each resource | 802 | ≤ 800, **missed** |
`, table.String())

	_, err = read(strings.NewReader("FAIL\n"))
	assert.ErrorContains(t, err, "no benchmark results")
}
