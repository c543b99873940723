package diff_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/sealed"
)

var internals = sealed.Open(new(diff.Rules))

type object = map[string]any

func compile(tb testing.TB, rules ...diff.Rule) *diff.Rules {
	tb.Helper()
	compiled, err := diff.Compile(rules...)
	require.NoError(tb, err)
	return compiled
}

func with(rules ...diff.Rule) []diff.Rule { return rules }

// decoded reads a JSON document, of which "" is null.
func decoded(t *testing.T, document string) (v any) {
	if document != "" {
		decoder := json.NewDecoder(strings.NewReader(document))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&v))
	}
	return v
}

func TestCompare(t *testing.T) {
	var (
		exact     = diff.Exact("**")
		keyed     = diff.Keyed("l", "k")
		unordered = diff.Unordered("l")
		cores     = diff.Normalize("cpu", func(s string) string { return strings.TrimSuffix(s, "000m") })
	)
	for _, tc := range []struct {
		name                   string
		rules                  []diff.Rule
		desired, live, applied string
		want                   string // each change, after its impact
	}{
		{"an extra live field is not ours", nil, `{"image":"a"}`, `{"image":"a","pull":"IfAbsent"}`, ``, ``},
		{"null states nothing", nil, `{"a":null}`, `{"a":1}`, ``, ``},
		{"stated emptiness is a value", nil, `{"l":[],"o":{},"s":""}`, `{"l":[1]}`, ``, `update l[0]: removed 1; update o: added {}; update s: added ""`},
		{"numbers compare by value", nil, `[1.0,1e2,0.10,-0]`, `[1,100,1e-1,0]`, ``, ``},
		{"no loss at 2^53", nil, `9007199254740993`, `9007199254740992`, ``, `update 9007199254740992 → 9007199254740993`},
		{"another type", nil, `{"a":"1","b":[]}`, `{"a":1,"b":{}}`, ``, `update a: 1 → "1"; update b: {} → []`},
		{"only what we applied is removed", nil, `{"labels":{"a":1}}`, `{"labels":{"a":1,"b":2,"sys":3}}`, `{"labels":{"a":1,"b":2}}`, `update labels.b: removed 2`},
		{"a dropped object keeps the rest", nil, `{}`, `{"o":{"b":2,"sys":3}}`, `{"o":{"b":2}}`, `update o.b: removed 2`},
		{"a dropped empty object", nil, `{}`, `{"o":{}}`, `{"o":{}}`, `update o: removed {}`},
		{"already removed", nil, `{}`, `{}`, `{"a":1}`, ``},

		{"ignore", with(diff.Ignore("**.t")), `{"t":1,"o":{"t":1}}`, `{"t":2}`, ``, ``},
		{"any key can be named", with(diff.Ignore(`["a.b/c"]`)), `{"a.b/c":1,"a.b":1}`, `{}`, ``, `update ["a.b"]: added 1`},
		{"create only", with(diff.CreateOnly("replicas")), `{"image":"b","replicas":2}`, `{"image":"a","replicas":9}`, ``, `update image: "a" → "b"`},
		{"exact clears an extra field", with(diff.Exact("s")), `{"s":{"cron":1}}`, `{"s":{"cron":1,"paused":true},"x":1}`, ``, `update s.paused: removed true`},
		{"exact under an unstated parent", with(diff.Exact("o.a")), `{}`, `{"o":{"a":1,"b":1}}`, ``, `update o.a: removed 1`},
		{"a rewritten field", with(diff.AppliedOnly("image")), `{"image":"hub/pg:1"}`, `{"image":"mirror/pg:1"}`, `{"image":"hub/pg:1"}`, ``},
		{"a rewritten field changes", with(diff.AppliedOnly("image")), `{"image":"pg:2"}`, `{"image":"mirror/pg:1"}`, `{"image":"hub/pg:1"}`, `update image: "hub/pg:1" → "pg:2"`},
		{"an applied value has defaults too", with(diff.AppliedOnly("o.a"), diff.Default("o", object{"a": 1})), `{"o":{"a":1}}`, `{}`, `{}`, ``},
		{"write only, nothing applied", with(diff.WriteOnly("o.pw")), `{"o":{"pw":"a"}}`, `{}`, ``, ``},
		{"an empty parent is still stated", with(diff.WriteOnly("o.pw")), `{"o":{}}`, `{}`, ``, `update o: added {}`},
		{"write only changes", with(diff.WriteOnly("o.pw")), `{"o":{"pw":"a"}}`, `{}`, `{"o":{"pw":"b"}}`, `update o.pw: changed (sensitive)`},
		{"a default is as good as absent", with(diff.Default("flag", false)), `{"flag":false}`, `{}`, ``, ``},
		{"not the default", with(diff.Default("flag", false)), `{"flag":false}`, `{"flag":true}`, ``, `update flag: true → false`},
		{"back to the default", with(diff.Default("n", 1), exact), `{}`, `{"n":2}`, ``, `update n: 2 → 1`},
		{"normalised at its path only", with(cores), `{"cpu":"2000m","tag":"1.0"}`, `{"cpu":"2","tag":"1"}`, ``, `update tag: "1" → "1.0"`},
		{"what does not decode is kept", with(cores), `{"cpu":2}`, `{"cpu":3}`, ``, `update cpu: 3 → 2`},

		{"unordered at its path only", with(unordered), `{"l":["cpu","mem"],"args":["x","y"]}`, `{"l":["mem","cpu"],"args":["y","x"]}`, ``, `update args[0]: "y" → "x"; update args[1]: "x" → "y"`},
		{"repeats count", with(unordered), `{"l":[1,1,2]}`, `{"l":[2,2,1]}`, ``, `update l[1]: removed 2; update l[1]: added 1`},
		{"partial items find the best pairing", with(unordered), `{"l":[{"a":1},{"a":1,"b":[1]}]}`, `{"l":[{"a":1,"b":[1],"x":1},{"a":1,"x":2}]}`, ``, ``},
		{"unordered and deferred", with(unordered, diff.Costs(diff.Deferred, "l")), `{"l":[1,2,3]}`, `{"l":[2,1,4]}`, ``, `deferred l[2]: 4 → 3`},
		{"keyed", with(keyed), `{"l":[{"k":1,"v":1},{"k":2}]}`, `{"l":[{"k":3},{"k":1,"v":2}]}`, ``, `update l[k=1].v: 2 → 1; update l[k=2]: added {"k":2}`},
		{"an applied item is removed", with(keyed), `{"l":[]}`, `{"l":[{"k":1},{"k":2}]}`, `{"l":[{"k":2}]}`, `update l[k=2]: removed {"k":2}`},
		{"keyed and exact", with(keyed, exact), `{"l":[]}`, `{"l":[{"k":1}]}`, ``, `update l[k=1]: removed {"k":1}`},
		{"keyed and deferred", with(keyed, diff.Costs(diff.Deferred, "l")), `{"l":[{"k":1},{"k":2}]}`, `{"l":[{"k":2},{"k":1}]}`, ``, ``},
		{"duplicate keys pair in order", with(keyed), `{"l":[{"k":1,"v":1},{"k":1,"v":2}]}`, `{"l":[{"k":1,"v":1},{"k":1,"v":3}]}`, ``, `update l[k=1].v: 3 → 2`},
		{"a missing key is zero", with(keyed), `{"l":[{"v":1}]}`, `{"l":[{"k":1},{"k":0,"v":1}]}`, ``, ``},
		{"a missing key is its default", with(keyed, diff.Default("l[*].k", 7)), `{"l":[{"v":1}]}`, `{"l":[{"k":0},{"k":7,"v":1}]}`, ``, ``},

		{"a deeper cost overrides", with(diff.Costs(diff.Forbidden, "o"), diff.Costs(diff.Deferred, "o.a")), `{"o":{"a":1,"b":1}}`, `{"o":{}}`, ``, `deferred o.a: added 1; forbidden o.b: added 1`},
		{"the highest cost on a path wins", with(diff.Costs(diff.Restart, "*"), diff.Costs(diff.Update, "a")), `{"a":1}`, `{}`, ``, `restart a: added 1`},
		{"a parent costs what it holds", with(diff.Costs(diff.Replace, "o.a")), `{"o":{"a":1}}`, `{}`, ``, `replace o: added {"a":1}`},

		{"a secret of another type", with(diff.Sensitive("data.pw")), `{"data":{"pw":1234}}`, `{"data":{"pw":"abcd"}}`, ``, `update data.pw: changed (sensitive)`},
		{"a secret in a parent", with(diff.Sensitive("o.pw")), `{"o":{"pw":"a","u":1}}`, `{}`, ``, `update o: added {"pw":"(sensitive)","u":1}`},
		{"secret names", with(diff.Sensitive("o")), `{"o":{"a":1,"b":1}}`, `{"o":{}}`, ``, `update o: changed (sensitive)`},
		{"a secret key", with(keyed, diff.Sensitive("l[*].k")), `{"l":[{"k":"a","v":1}]}`, `{"l":[{"k":"a"}]}`, ``, `update l[0].v: added 1`},
		{"text stays text", nil, `{"a\nb":"\u001b[2J\u202e"}`, `{}`, ``, `update ["a\nb"]: added "\u001b[2J\u202e"`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			changes, err := compile(t, tc.rules...).CompareApplied(decoded(t, tc.desired), decoded(t, tc.live), decoded(t, tc.applied))
			require.NoError(t, err)
			var got []string
			for _, c := range changes {
				got = append(got, c.Impact.String()+" "+c.String())
			}
			assert.Equal(t, tc.want, strings.Join(got, "; "))
		})
	}
}

type quantity struct{ text string }

func (q quantity) MarshalText() ([]byte, error) { return []byte(q.text), nil }

func TestTypedValues(t *testing.T) {
	type spec struct {
		CPU    quantity `json:"cpu"`
		Paused bool     `json:"paused"`
	}
	changes, err := diff.Compare(spec{CPU: quantity{"500m"}}, spec{quantity{"250m"}, true})
	require.NoError(t, err)
	assert.Equal(t, "cpu: \"250m\" → \"500m\"\npaused: true → false", changes.String())

	// A server may leave out the zero fields of a key, or echo them.
	for _, key := range []object{{"cpu": "1"}, {"cpu": "1", "paused": false}} {
		changes, err = compile(t, diff.Keyed("**", "k")).Compare([]object{{"k": spec{CPU: quantity{"1"}}}}, []object{{"k": key}})
		require.NoError(t, err)
		assert.Empty(t, changes)
	}
}

func TestCreateOnlyPaths(t *testing.T) {
	paths, err := compile(t, diff.CreateOnly("replicas", "l[*].n")).CreateOnlyPaths(
		object{"replicas": 2}, object{"replicas": 9, "l": []object{{}, {"n": 1}}})
	require.NoError(t, err)
	assert.Equal(t, []diff.Path{{{Name: "l"}, {Item: true, Index: 1}, {Name: "n"}}, {{Name: "replicas"}}}, paths)
}

func TestRedact(t *testing.T) {
	rules := compile(t, diff.Sensitive("o.pw"))
	inside := diff.Change{Path: diff.Path{{Name: "o"}, {Name: "pw"}, {Name: "x"}}, To: json.RawMessage(`1`)}
	assert.Equal(t, diff.Change{Path: inside.Path[:2], Sensitive: true}, internals.Redact(rules, inside))
	above := diff.Change{Path: inside.Path[:1], To: json.RawMessage(`{"pw":1}`)}
	assert.Equal(t, `o: added {"pw":"(sensitive)"}`, internals.Redact(rules, above).String())
}

func TestPrinting(t *testing.T) {
	assert.Equal(t, "/a~1b~0/2/", diff.Path{{Name: "a/b~"}, {Item: true, Index: 2}, {}}.Pointer())

	long := strings.Repeat("é", 100)
	changes, err := diff.Compare(long+"new"+long, long+"old"+long)
	require.NoError(t, err)
	assert.Regexp(t, `^…é+oldé+… → …é+newé+…$`, changes.String())
}
