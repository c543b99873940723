package dryrun

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// recordedDeployments makes n requests out of the recorded Deployments with a verdict, each with its own copies.
func recordedDeployments(tb testing.TB, n int, verdict string) []Request {
	tb.Helper()
	cases, _ := recordedCases(tb)
	cases = slices.DeleteFunc(cases, func(c recordedCase) bool {
		return c.Verdict != verdict || object.GVK(c.Live).Kind != "Deployment"
	})
	requests := make([]Request, n)
	for i := range requests {
		desired, err := object.Clone(cases[i%len(cases)].Desired)
		require.NoError(tb, err)
		live, err := object.Clone(cases[i%len(cases)].Live)
		require.NoError(tb, err)
		requests[i] = Request{Desired: desired, Live: live, Manager: manager, Ignore: bookkeeping}
	}
	return requests
}

var bookkeeping = object.Patterns{
	{"metadata", "annotations", "example.com/record"},
	{"metadata", "labels", "example.com/owner"},
}

// BenchmarkApply judges 1,000 Deployments, and reports the time as a multiple of json.Marshal of both sides.
func BenchmarkApply(b *testing.B) {
	converged := recordedDeployments(b, 1000, "none")
	// Some recorded manifests have dropped a field that the server keeps. One apply would settle that.
	settled := slices.DeleteFunc(slices.Clone(converged), func(r Request) bool {
		return !provablyUnchanged(r, r.Catalog.Lookup(object.GVK(r.Desired)))
	})
	for len(settled) < len(converged) {
		settled = append(settled, settled[len(settled)/2])
	}
	for _, bench := range []struct {
		name     string
		requests []Request
	}{
		{"settled", settled},
		{"respelled", converged},
		{"changed", recordedDeployments(b, 1000, "update")},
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
