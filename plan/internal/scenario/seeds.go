package scenario

import (
	"cmp"
	"os"
	"strconv"
	"testing"
)

// Seeds returns how many cases a test runs and the first seed: RECONPLAN_CASES
// and RECONPLAN_SEED, or else the given number from seed 1.
func Seeds(t testing.TB, quick uint64) (cases, first uint64) {
	read := func(name string, fallback uint64) uint64 {
		n, err := strconv.ParseUint(cmp.Or(os.Getenv(name), strconv.FormatUint(fallback, 10)), 10, 64)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		return n
	}
	return read("RECONPLAN_CASES", quick), read("RECONPLAN_SEED", 1)
}
