// Ratios reads the output of this module's benchmarks, and prints what they
// measure as ratios, beside the targets. Of several runs of one benchmark it
// takes the fastest, as noise only ever adds time.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"strconv"
)

// A ratio is the time of one benchmark over that of another.
type ratio struct {
	what, over, under string
	atLeast, atMost   float64 // 0 if there is no such target
}

func ratios() (all []ratio) {
	add := func(what, over, under string, atLeast, atMost float64) {
		all = append(all, ratio{what, over, under, atLeast, atMost})
	}
	for _, v := range []struct {
		form   string
		target float64
	}{{"typed", 2.5}, {"map", 3.5}} {
		hash, diff := "Hash/value="+v.form+"/impl=", "Diff/value="+v.form+"/case="
		add("Hash, "+v.form+": json+sha256 ÷ ours", hash+"json+sha256", hash+"reconplan", v.target, 0)
		add("Hash, "+v.form+": hashstructure ÷ ours", hash+"hashstructure", hash+"reconplan", 0, 0)
		add("Hash, "+v.form+": dump+fnv ÷ ours", hash+"dump+fnv", hash+"reconplan", 0, 0)
		add("Diff, "+v.form+", equal: go-cmp ÷ ours", diff+"equal/impl=cmp", diff+"equal/impl=reconplan", 25, 0)
		add("Diff, "+v.form+", equal: DeepEqual ÷ ours", diff+"equal/impl=deepequal", diff+"equal/impl=reconplan", 1, 0)
		add("Diff, "+v.form+", changed: go-cmp ÷ ours", diff+"changed/impl=cmp", diff+"changed/impl=reconplan", 0, 0)
	}
	plan := func(n int, state, impl string) string {
		return fmt.Sprintf("Plan/n=%d/case=%s/impl=%s", n, state, impl)
	}
	cold := func(n int) string { return plan(n, "steady", "cold") }
	for _, c := range []struct {
		n      int
		state  string
		target float64
	}{
		{10, "steady", 2}, {1000, "steady", 0}, {10_000, "steady", 1.5}, {100_000, "steady", 0}, {1_000_000, "steady", 0},
		{10_000, "1pct", 0}, {10_000, "new", 2.5},
	} {
		add(fmt.Sprintf("Plan %d, %s: cold ÷ json+sha256", c.n, c.state), plan(c.n, c.state, "cold"), plan(c.n, c.state, "json+sha256"), 0, c.target)
	}
	add("Plan 10000, steady: cli-utils ÷ cold", plan(10_000, "steady", "cli-utils"), cold(10_000), 100, 0)
	add("Plan 10000, steady: cold ÷ warm", cold(10_000), plan(10_000, "steady", "warm"), 3, 0)
	add("Run 10000, empty function ÷ json+sha256", "Run/n=10000/concurrency=1", plan(10_000, "new", "json+sha256"), 0, 0)
	add("Growth, steady: 100000 ÷ 10000", cold(100_000), cold(10_000), 0, 15)
	add("Growth, steady: 1000000 ÷ 100000", cold(1_000_000), cold(100_000), 0, 20)
	for _, shape := range []string{"chain", "fan", "diamonds", "drift", "cascade", "held", "teardown", "sets"} {
		add("Growth, "+shape+": 100000 ÷ 10000", "Shape/shape="+shape+"/n=100000", "Shape/shape="+shape+"/n=10000", 0, 15)
	}
	for _, c := range []struct {
		edit         string
		cold, ofPeer float64
	}{{"value", 50_000, 2}, {"drift", 50_000, 0}, {"add", 10_000, 0}, {"remove", 10_000, 0}, {"relink", 10_000, 0}} {
		ours := replan(1_000_000, c.edit, "reconplan")
		add("Replan 1000000, "+c.edit+": cold ÷ ours", replan(1_000_000, c.edit, "cold"), ours, c.cold, 0)
		add("Replan 1000000, "+c.edit+": ours ÷ statedb", ours, replan(1_000_000, c.edit, "statedb"), 0, c.ofPeer)
	}
	add("Replan 10000, value: ours ÷ statedb", replan(10_000, "value", "reconplan"), replan(10_000, "value", "statedb"), 0, 2)
	add("Replan, value: 1000000 ÷ 10000", replan(1_000_000, "value", "reconplan"), replan(10_000, "value", "reconplan"), 0, 3)
	for _, form := range []string{"typed", "unstructured"} {
		kube := "Kube/n=1000/value=" + form + "/impl="
		add("1000 Deployments, "+form+": ours ÷ json.Marshal", kube+"reconplan", kube+"json", 0, 3)
		add("1000 Deployments, "+form+": ours ÷ DeepDerivative", kube+"reconplan", kube+"deepderivative", 0, 0)
	}
	return all
}

func replan(n int, edit, impl string) string {
	return fmt.Sprintf("Replan/n=%d/case=%s/impl=%s", n, edit, impl)
}

type result struct{ nanoseconds, kept, bytes, allocations float64 }

var line = regexp.MustCompile(`^Benchmark(\S+)\s+\d+\s+([\d.]+) ns/op(?:\s+([\d.]+) B/resource)?(?:.*\s(\d+) B/op\s+(\d+) allocs/op)?`)

func read(r io.Reader) (map[string]result, error) {
	results := map[string]result{}
	lines := bufio.NewScanner(r)
	for lines.Scan() {
		m := line.FindStringSubmatch(lines.Text())
		if m == nil {
			continue
		}
		number := func(s string) float64 {
			n, _ := strconv.ParseFloat(s, 64) // the pattern lets through only numbers, and nothing
			return n
		}
		if best, seen := results[m[1]]; !seen || number(m[2]) < best.nanoseconds {
			results[m[1]] = result{number(m[2]), number(m[3]), number(m[4]), number(m[5])}
		}
	}
	if len(results) == 0 {
		return nil, errors.Join(errors.New("the input has no benchmark results"), lines.Err())
	}
	return results, lines.Err()
}

func write(w io.Writer, results map[string]result) {
	fmt.Fprint(w, "| | Measured | Target |\n|---|--:|---|\n")
	row := func(what string, value, atLeast, atMost float64) {
		var target string
		switch {
		case atLeast > 0:
			target = fmt.Sprint("≥ ", atLeast)
		case atMost > 0:
			target = fmt.Sprint("≤ ", atMost)
		}
		if value < atLeast || atMost > 0 && value > atMost {
			target += ", **missed**"
		}
		digits := 2
		if value >= 10 {
			digits = 0
		}
		fmt.Fprintf(w, "| %s | %.*f | %s |\n", what, digits, value, target)
	}
	for _, r := range ratios() {
		if over, under := results[r.over].nanoseconds, results[r.under].nanoseconds; over > 0 && under > 0 {
			row(r.what, over/under, r.atLeast, r.atMost)
		}
	}
	if r, ok := results["Hash/value=map/impl=reconplan"]; ok {
		row("Hash, map: allocations", r.allocations, 0, 1)
	}
	if r, ok := results["Plan/n=10000/case=steady/impl=cold"]; ok {
		row("Plan 10000, steady, cold: bytes for each resource", r.bytes/10_000, 0, 1000)
	}
	if r, ok := results[replan(1_000_000, "value", "reconplan")]; ok {
		row("Replan 1000000: bytes kept for each resource", r.kept, 0, 800)
	}
	if r, ok := results[replan(1_000_000, "value", "statedb")]; ok {
		row("Replan 1000000: bytes that statedb keeps", r.kept, 0, 0)
	}
}

func main() {
	results, err := read(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	write(os.Stdout, results)
}
