package dryrun

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// recordedDeployments makes n requests out of some of the recorded Deployments, each with its own copies.
func recordedDeployments(tb testing.TB, n int, keep func(recordedCase) bool) []Request {
	tb.Helper()
	cases, _ := recordedCases(tb)
	cases = slices.DeleteFunc(cases, func(c recordedCase) bool {
		return !keep(c) || object.GVK(c.Live).Kind != "Deployment"
	})
	requests := make([]Request, n)
	for i := range requests {
		desired, err := object.Clone(cases[i%len(cases)].Desired)
		require.NoError(tb, err)
		live, err := object.Clone(cases[i%len(cases)].Live)
		require.NoError(tb, err)
		requests[i] = Request{Desired: desired, Live: live, Manager: manager, Ignore: bookkeepingPaths}
	}
	return requests
}

// BenchmarkApply judges 1,000 Deployments, and reports the time as a multiple of json.Marshal of both sides.
func BenchmarkApply(b *testing.B) {
	// In the steady state the manifest is the one that was last applied, whatever others have added since.
	steady := func(c recordedCase) bool { return c.Verdict == "none" && object.Equal(c.Applied, c.Desired) }
	for _, bench := range []struct {
		name     string
		requests []Request
	}{
		{"unchanged", recordedDeployments(b, 1000, steady)},
		{"edited to no effect", recordedDeployments(b, 1000, func(c recordedCase) bool { return c.Verdict == "none" && !steady(c) })},
		{"changed", recordedDeployments(b, 1000, func(c recordedCase) bool { return c.Verdict == "update" })},
	} {
		b.Run(bench.name, func(b *testing.B) {
			b.ReportAllocs()
			var marshal time.Duration
			for b.Loop() {
				for _, req := range bench.requests {
					if _, err := Apply(req); err != nil {
						b.Fatal(err)
					}
				}
				b.StopTimer()
				marshal += timeMarshal(b, bench.requests)
				b.StartTimer()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(marshal), "x-marshal")
		})
	}
}

func timeMarshal(b *testing.B, requests []Request) time.Duration {
	start := time.Now()
	for _, req := range requests {
		for _, side := range []object.Map{req.Desired, req.Live} {
			if _, err := json.Marshal(side); err != nil {
				b.Fatal(err)
			}
		}
	}
	return time.Since(start)
}
