package plan_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

var update = flag.Bool("update", false, "rewrite the golden files that may change")

// shop has something of everything that an output can show.
func shop(t *testing.T) *plan.Plan {
	web := func(v int) object { return object{"image": v, "replicas": 2, "password": v, "note": v} }
	spec := func(v int) resources {
		return resources{
			res("data/vol", v), res("df/backup", 1, needs("bound data/vol")),
			res("slow/net", v), res("web/shop", web(v), needs("attached slow/net ready")),
			res("swap/db", v, count(2, oneByOne)), res("web/docs", object{"note": v}),
		}
	}
	return mustPlan(t, plantest.Case{
		Kinds: append([]plan.Kind{{Name: "web", Rules: []diff.Rule{
			diff.CreateOnly("replicas"), diff.Sensitive("password"), diff.Costs(diff.Deferred, "note"),
		}}}, kinds...),
		Previous: spec(1), Disturb: on("swap/db[1]", leads), Desired: spec(2), Options: owned,
	})
}

func TestGoldenOutputs(t *testing.T) {
	p := shop(t)
	for name, got := range map[string]string{
		"shop.txt": p.String() + p.Summary() + "\n", "shop.mmd": p.Mermaid(), "shop.dot": p.DOT(), "shop.compact": p.Compact(),
	} {
		path := filepath.Join("testdata", name)
		if *update && name != "shop.compact" {
			require.NoError(t, os.WriteFile(path, []byte(got), 0o600))
		}
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, strings.ReplaceAll(string(want), "\r\n", "\n"), got, name)
	}
}

// Programs read this form, so every field in the golden file must keep its
// value. Fields may be added, and sentences may change.
func TestJSONOfVersion1(t *testing.T) {
	golden, err := os.ReadFile("testdata/shop.v1.json")
	require.NoError(t, err)
	document, err := json.Marshal(shop(t))
	require.NoError(t, err)
	var want, got object
	require.NoError(t, json.Unmarshal(golden, &want))
	require.NoError(t, json.Unmarshal(document, &got))
	sentences, err := diff.Compile(diff.Ignore("**.message", "**.remedy"))
	require.NoError(t, err)
	changes, err := sentences.Compare(want, got)
	require.NoError(t, err)
	assert.Empty(t, changes.String())

	document, err = json.Marshal(new(plan.Plan))
	require.NoError(t, err)
	assert.JSONEq(t, `{"version":1,"status":"converged","operations":[],"outcomes":[],"held":[],"warnings":[]}`, string(document))
}

func TestKeptPathsNameNothingSensitive(t *testing.T) {
	value := func(n int) object { return object{"n": n, "tokens": object{"hunter2": object{"issued": 1}}} }
	document, err := json.Marshal(mustPlan(t, plantest.Case{
		Kinds:    []plan.Kind{{Rules: []diff.Rule{diff.Sensitive("tokens"), diff.CreateOnly("tokens.*.issued")}}},
		Observed: instances{{Key: key("x/a"), Value: value(1)}}, Desired: resources{res("x/a", value(2))},
	}))
	require.NoError(t, err)
	assert.Contains(t, string(document), `"keepPaths":["/tokens"]`)
}

func TestNamesStayText(t *testing.T) {
	const nasty = "a\"];x-->y\n\x1b[2J<b>&lt;`c`\\n|{}%%\u202e\u009b\xff"
	k := func(name string) desired.Key { return desired.Key{Kind: nasty, Scope: nasty, Name: name + nasty} }
	p := mustPlan(t, plantest.Case{
		Observed: instances{
			{Key: k("a"), ID: nasty, Version: nasty, Value: object{nasty: "old" + nasty}}, {Key: k("a"), ID: "z" + nasty, Value: 0},
			{Key: k("b"), ID: "b", Controller: nasty},
		},
		Desired: resources{
			{Key: k("a"), Value: object{nasty: nasty}}, {Key: k("b")}, {Key: k("c"), Leave: &desired.Leave{Reason: nasty, Blocks: true}},
			{Key: k("d"), Needs: []desired.Need{{On: k("c")}}},
		},
		Options: plan.Options{Force: []desired.Key{k("nowhere")}, Approve: []plan.Approval{nasty}},
	})
	document, err := p.MarshalJSON()
	require.NoError(t, err)
	for _, c := range []struct {
		name, output, line string
		lines              int
	}{
		{"text", p.String(), `^(\d|-|warning:) `, 7},
		{"compact", p.Compact(), `^(\d|held) `, 5},
		{"Mermaid", p.Mermaid(), `^(flowchart TD|  \w+ --> \w+|  \w+[\[({]+"([\pL\d /.:\[\]-]|#\d+;)*"[\])}]+)$`, 8},
		{"DOT", p.DOT(), `^(digraph plan \{|\}|  node .*|  \w+ -> \w+;|  \w+ \[label="([^"\\&]|\\["\\]|&amp;)*"(, \w+=\w+)?\];)$`, 10},
		{"JSON", string(document), `^\{`, 1},
	} {
		lines := strings.Split(strings.TrimSuffix(c.output, "\n"), "\n")
		assert.Len(t, lines, c.lines, "%s:\n%s", c.name, c.output)
		for _, line := range lines {
			assert.Regexp(t, c.line, line, c.name)
			assert.False(t, strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }), "%s: %q", c.name, line)
		}
	}

	var decoded struct{ Operations []struct{ Key desired.Key } }
	require.NoError(t, json.NewDecoder(bytes.NewReader(document)).Decode(&decoded))
	assert.Equal(t, k("a"), decoded.Operations[0].Key)
}

func TestSecretsAreInNoOutput(t *testing.T) {
	secret := func(password string) object { return object{"data": object{"pw": password}} }
	p := mustPlan(t, plantest.Case{
		Kinds:    []plan.Kind{{HoldsData: true, Rules: []diff.Rule{diff.Sensitive("data.pw"), diff.Costs(diff.Replace, "size")}}},
		Observed: instances{{Key: key("x/changed"), Value: secret("hunter1")}, {Key: key("x/added"), Value: object{}}, {Key: key("x/held"), Value: object{"size": 1}}},
		Desired: resources{
			res("x/changed", object{"data": object{"pw": 31337}}), res("x/added", secret("hunter2")), res("x/new", secret("hunter3")),
			res("x/held", object{"size": 2, "data": object{"pw": "hunter4"}}),
		},
	})
	output := everyOutput(t, p)
	for op := range p.Operations() {
		output += op.Record
	}
	assert.Contains(t, output, "data.pw: changed (sensitive)")
	assert.NotContains(t, output, "hunter")
	assert.NotContains(t, output, "31337")
}

func TestFingerprintCoversWhatWillRun(t *testing.T) {
	base := func() plantest.Case {
		return plantest.Case{
			Kinds:    []plan.Kind{{Rules: []diff.Rule{diff.Ignore("ignored"), diff.Sensitive("pw")}}},
			Observed: instances{{Key: key("x/a"), ID: "1", Version: "1", Value: object{"pw": 0}}},
			Desired:  resources{res("x/a", object{"pw": 1, "ignored": 1}), res("x/b", 1)},
		}
	}
	seen := map[string]string{mustPlan(t, base()).Fingerprint(): "nothing"}
	assert.Contains(t, seen, mustPlan(t, base()).Fingerprint())
	for name, change := range map[string]func(*plantest.Case){
		"a secret":         func(c *plantest.Case) { c.Desired[0].Value = object{"pw": 2, "ignored": 1} },
		"an ignored value": func(c *plantest.Case) { c.Desired[0].Value = object{"pw": 1, "ignored": 2} },
		"an edge":          func(c *plantest.Case) { needs("uses x/a")(&c.Desired[1]) },
		"a record":         func(c *plantest.Case) { protect(&c.Desired[1]) },
		"a precondition":   func(c *plantest.Case) { c.Observed[0].Version = "2" },
		"a hold":           func(c *plantest.Case) { c.Desired = append(c.Desired, res("x/c", 1, external)) },
	} {
		c := base()
		change(&c)
		fingerprint := mustPlan(t, c).Fingerprint()
		assert.NotContains(t, seen, fingerprint, name)
		seen[fingerprint] = name
	}
}

func TestOutcomes(t *testing.T) {
	a := func(name string, v int, options ...option) resources { return resources{res(name, v, options...)} }
	for _, c := range []struct {
		was, now resources
		disturb  func(*observe.Instance)
		outcome  plan.Outcome
		status   plan.Status
		summary  string
	}{
		{a("df/a", 1), a("df/a", 1), nil, plan.OutcomeNone, plan.Converged, "nothing to do"},
		{nil, a("df/a", 1, task), nil, plan.OutcomeNone, plan.Converged, "1 to run"},
		{a("df/a", 1), a("df/a", 1, protect), nil, plan.OutcomeNone, plan.HasWork, "1 to stamp"},
		{a("plain/a", 1), a("plain/a", 1, protect), nil, plan.OutcomeNone, plan.HasWork, "1 to stamp"},
		{nil, a("df/a", 1, count(2, nil)), nil, plan.OutcomeCreate, plan.HasWork, "1 to create"},
		{a("soft/a", 1), a("soft/a", 2), nil, plan.OutcomeUpdate, plan.HasWork, "1 to update"},
		{a("run/a", 1), a("run/a", 1), stopped, plan.OutcomeUpdate, plan.HasWork, "1 to update"},
		{a("df/a", 1, count(1, nil)), a("df/a", 1, count(2, nil)), nil, plan.OutcomeUpdate, plan.HasWork, "1 to update"},
		{a("df/a", 1, count(2, nil)), a("df/a", 1, count(1, nil)), nil, plan.OutcomeUpdate, plan.HasWork, "1 to update"},
		{a("df/a", 1), a("df/a", 2), nil, plan.OutcomeReplace, plan.HasWork, "1 to replace"},
		{a("data/a", 1), a("data/a", 2), nil, plan.OutcomeReplace, plan.Waiting, "1 held"},
		{a("df/a", 1), nil, nil, plan.OutcomeDelete, plan.HasWork, "1 to delete"},
		{a("data/a", 1), nil, nil, plan.OutcomeDelete, plan.Waiting, "1 held"},
		{a("df/a", 1, retain), nil, nil, plan.OutcomeNone, plan.HasWork, "1 to forget"},
	} {
		p := mustPlan(t, plantest.Case{Previous: c.was, Desired: c.now, Disturb: c.disturb, Options: plan.Options{Owner: "us", Prune: true, AllowEmpty: true}})
		assert.Equal(t, c.outcome, p.Outcome(append(c.was, c.now...)[0].Key), p.Compact())
		assert.Equal(t, c.status, p.Status(), p.Compact())
		assert.Equal(t, c.summary, p.Summary(), p.Compact())
	}
}
