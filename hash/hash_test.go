package hash_test

import (
	"cmp"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/sealed"
)

var internals = sealed.Open(new(diff.Rules))

type (
	imageOnly struct {
		Image string `json:"image"`
	}
	withNewFields struct {
		CPU     quantity
		Data    []byte
		Nested  struct{ N int }
		Pointer *int
		Image   string `json:"image"`
	}
)

// These digests and IDs are stored on users' objects. Never change one.
func TestGolden(t *testing.T) {
	ports := map[string]any{"ports": []map[string]any{{"a": 2, "b": "TCP", "c": 1}, {"a": 1, "b": "UDP"}}, "note": "x"}
	rules := ruleSet{
		{sort: "keyed", pattern: path{"ports"}, keys: []string{"a", "b"}},
		{sort: "default", pattern: path{"**", "b"}, fallback: "udp"},
		{sort: "default", pattern: path{"ports", itemStep, "b"}, fallback: "tcp"},
		{sort: "normalize", pattern: path{"*", itemStep, "b"}},
		{sort: "deferred", pattern: path{"note"}},
		{sort: "replace", pattern: path{"ports", itemStep, "c"}},
		{sort: "skip", pattern: path{"é"}},
		{sort: "unordered", pattern: path{"zones"}},
	}
	for _, tc := range []struct {
		value      any
		how        reference
		digest, id string
	}{
		{nil, reference{}, "v1-dmlldx2troqs3q7zp3n3qxfkobini3auqe2csd7lvahyenwihw4q", ""},
		{map[string]any{"a": []any{1, 0.5, "x", true}}, reference{}, "v1-rqtz6xthytuynjx4trtlrcu2cbijq4whyeglqqgerq5aqsppjy2a", ""},
		{imageOnly{"shop:2"}, reference{}, "v1-ykpb4ml5oq7k2fqjdicrrzejyj3xyqj4jvjonhowgbaanancou2a", ""},
		{&withNewFields{Image: "shop:2"}, reference{}, "v1-ykpb4ml5oq7k2fqjdicrrzejyj3xyqj4jvjonhowgbaanancou2a", ""},
		{pools, reference{}, "v1-c7flflc4nmfvegmzi3as7k2u7fmjat3xysqgiwb2hmqmwikbylpq", ""},
		{imageOnly{"shop:2"}, reference{key: []byte("key")}, "k1-pzvjfutcidmpt35hkm4za3d7vlofgeroz5w7defdchzgkr4kccua", "7uyn3lb2"},
		{ports, reference{rules: rules}, "v1-w7hhv5wzf7cgi676xnfzcualtwjcrdqgt4u2d5qi4erk7vaaev6q", "ib5hlkbh"},
		{ports, reference{rules: rules, floor: int(diff.Replace)}, "v1-fkl4gwihxm5aw25wu4cuzxdb5hjok4ueolqslrgret4sa6o6khka", "odbpmqgi"},
	} {
		h := hash.Hasher{Rules: internals.AtLeast(tc.how.rules.compile(t), diff.Impact(tc.how.floor)), Key: tc.how.key}
		digest, err := h.Sum(tc.value)
		assert.NoError(t, err)
		assert.Equal(t, [2]string{tc.digest, tc.id}, [2]string{string(digest), h.ID()})
		assert.Equal(t, [2]string{tc.digest, tc.id}, [2]string{tc.how.digest(tc.value), tc.how.id()}, "by the specification")
	}
}

func TestDifferentValuesHaveDifferentDigests(t *testing.T) {
	for _, rules := range []*diff.Rules{nil, hasher(t, diff.Sensitive("**"), diff.Ignore("x")).Rules} {
		seen := map[hash.Digest]any{}
		for _, v := range []any{
			nil, false, 0, "", "0", "\xff", "\xfe", []int{}, []any{nil}, []string{"ab", "c"}, []string{"a", "bc"},
			map[string]int{"Data": 0}, withNewFields{}, withNewFields{Pointer: new(0)}, withNewFields{Data: []byte{}},
			withNewFields{CPU: quantity{250}}, withNewFields{CPU: quantity{500}},
		} {
			digest := sum(t, rules, v)
			assert.NotContains(t, seen, digest, "%#v and %#v", v, seen[digest])
			seen[digest] = v
		}
	}
}

func TestAZeroIsNotItsDefault(t *testing.T) {
	rules := hasher(t, diff.Default("Nested.N", 5)).Rules
	assert.NotEqual(t, sum(t, rules, withNewFields{}), sum(t, rules, withNewFields{Nested: struct{ N int }{5}}))
}

func TestOrderOfRulesMattersToTheIDOnlyWhereTheyOverlap(t *testing.T) {
	first, apart, over := diff.Default("a", 1), diff.Default("b", 2), diff.Default("*", 2)
	assert.Equal(t, hasher(t, first, apart).ID(), hasher(t, apart, first).ID())
	assert.NotEqual(t, hasher(t, first, over).ID(), hasher(t, over, first).ID())
}

func TestOneIDStandsForOneDigest(t *testing.T) {
	value, digests := map[string]int{"a": 1, "b": 2}, map[string]hash.Digest{}
	for _, whole := range []diff.Impact{diff.Deferred, diff.Update, diff.Replace} {
		for _, part := range []diff.Impact{diff.Deferred, diff.Update, diff.Replace} {
			for _, floor := range []diff.Impact{diff.None, diff.Replace} {
				for _, rules := range [][]diff.Rule{nil, {diff.Costs(whole, "**")}, {diff.Costs(whole, "**"), diff.Costs(part, "a")}} {
					h := hash.Hasher{Rules: internals.AtLeast(hasher(t, rules...).Rules, floor)}
					digest := sum(t, h.Rules, value)
					assert.Equal(t, cmp.Or(digests[h.ID()], digest), digest, internals.Text(h.Rules))
					digests[h.ID()] = digest
				}
			}
		}
	}
}

func TestUnreadableValue(t *testing.T) {
	digest, err := hash.Of(map[string]float64{"ratio": math.Inf(1)})
	assert.Empty(t, digest)
	assert.EqualError(t, err, "cannot read ratio: +Inf: it has no JSON form")
}
