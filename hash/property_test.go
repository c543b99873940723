package hash_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
)

// These tests cover package diff too: most are about the two packages agreeing.

var (
	// Rules that hide no change of a leaf.
	revealing = []string{"keyed", "unordered", "sensitive", "exact", "update", "restart", "replace"}
	allSorts  = append([]string{"keyed", "unordered", "skip", "default", "default", "normalize", "deferred", "applied"}, revealing...)
	exactly   = rule{sort: "exact"}
)

func (rules ruleSet) compile(t *testing.T, more ...rule) *diff.Rules {
	var all []diff.Rule
	for _, r := range slices.Concat(rules, more) {
		at := r.pattern.String()
		made, ok := map[string]diff.Rule{
			"skip": diff.Ignore(at), "unordered": diff.Unordered(at), "keyed": diff.Keyed(at, r.keys...),
			"default": diff.Default(at, r.fallback), "normalize": diff.Normalize(at, strings.ToLower),
			"exact": diff.Exact(at), "sensitive": diff.Sensitive(at), "applied": diff.AppliedOnly(at),
		}[r.sort]
		if !ok {
			made = diff.Costs(diff.Impact(slices.Index(impacts, r.sort)), at)
		}
		all = append(all, made)
	}
	return hasher(t, all...).Rules
}

// A story describes a case, if it fails.
type story struct {
	seed   uint64
	rules  ruleSet
	values []any
}

func (s *sample) story(rules ruleSet, values ...any) story { return story{s.seed, rules, values} }

func (s story) String() string {
	out := fmt.Sprintf("seed %d, %T", s.seed, s.values[0])
	for _, r := range s.rules {
		out += fmt.Sprintf("\n%s %v %v %v", r.sort, r.pattern, r.keys, r.fallback)
	}
	for _, v := range s.values {
		out += fmt.Sprintf("\n%v", roundTrip(v))
	}
	return out
}

func sum(t *testing.T, rules *diff.Rules, v any) hash.Digest {
	digest, err := hash.Hasher{Rules: rules}.Sum(v)
	require.NoError(t, err)
	return digest
}

func compare(t *testing.T, rules *diff.Rules, desired, live, applied any) diff.Changes {
	changes, err := rules.CompareApplied(desired, live, applied)
	require.NoError(t, err)
	return changes
}

func TestNoDiffAgainstRoundTrip(t *testing.T) {
	eachSample(func(s *sample) {
		v := s.make(filler{})
		decoded := roundTrip(v)
		for _, set := range []ruleSet{nil, s.rulesFor(v, allSorts...)} {
			for _, rules := range []*diff.Rules{set.compile(t), set.compile(t, exactly)} {
				for _, sides := range [][3]any{{v, decoded}, {decoded, v}, {v, decoded, v}, {v, v, decoded}} {
					require.Empty(t, compare(t, rules, sides[0], sides[1], sides[2]), s.story(set, v))
				}
			}
		}
	})
}

// Deferred items can make such a field appear, which a comparison prices as the list.
var omitsZeroArray = regexp.MustCompile(`\[\d\].*omitzero`)

func TestEqualDigestsIffEmptyExactDiff(t *testing.T) {
	outcomes := map[bool]uint64{}
	eachSample(func(s *sample) {
		a := s.make(filler{})
		for _, set := range []ruleSet{nil, s.rulesFor(a, allSorts...), s.rulesFor(a, allSorts...)} {
			defers := slices.ContainsFunc(set, func(r rule) bool { return r.sort == "deferred" })
			set = slices.DeleteFunc(set, func(r rule) bool {
				// A map in the place of a struct is another type. docs/divergence.md says
				// where keys and higher costs part a digest from deferred changes.
				return strings.Contains(marshal(t, r.fallback), `":`) ||
					defers && (r.sort == "keyed" || slices.Index(impacts, r.sort) > int(diff.Deferred))
			})
			if defers && omitsZeroArray.MatchString(s.typ.String()) {
				continue
			}
			rules := set.compile(t, exactly)
			for _, b := range []any{s.make(filler{changed: s.anyLeaf()}), s.make(filler{upset: s.Rand})} {
				if marshal(t, a) == marshal(t, b) {
					require.Equal(t, sum(t, rules, a), sum(t, rules, b), s.story(set, a, b))
					continue
				}
				same := sum(t, rules, a) == sum(t, rules, b)
				outcomes[same]++
				for _, sides := range [][2]any{{a, b}, {b, a}} {
					var applied any
					if !internals.Exhaustive(rules) {
						if applied = sides[1]; roundTrip(applied) == nil {
							continue // a null applied value is an unknown one
						}
					}
					changes := compare(t, rules, sides[0], sides[1], applied)
					require.Equal(t, same, changes.Impact() <= diff.Deferred, "%v\n%v", s.story(set, sides[:]...), changes)
				}
			}
		}
	})
	assert.Greater(t, min(outcomes[true], outcomes[false]), *seeds/10, "both outcomes must be common")
}

func TestEveryChangeOfALeafIsSeen(t *testing.T) {
	var tried uint64
	eachSample(func(s *sample) {
		a := s.make(filler{})
		b := s.make(filler{changed: s.anyLeaf()})
		if marshal(t, a) == marshal(t, b) {
			return // there is no leaf, or JSON does not show it
		}
		tried++
		for _, set := range []ruleSet{nil, s.rulesFor(a, revealing...)} {
			rules, story := set.compile(t), s.story(set, a, b)
			require.NotEqual(t, sum(t, rules, a), sum(t, rules, b), story)
			require.NotEmpty(t, compare(t, set.compile(t, exactly), a, b, nil), story)
			require.NotEmpty(t, compare(t, rules, a, b, b), story)
			require.NotEmpty(t, append(compare(t, rules, a, b, nil), compare(t, rules, b, a, nil)...), story)
		}
	})
	assert.Greater(t, tried, *seeds/2)
}

func TestShortCutsChangeNothing(t *testing.T) {
	eachSample(func(s *sample) {
		a, b := s.make(filler{}), s.make(filler{changed: s.anyLeaf(), upset: s.Rand})
		// A rule that could match anywhere, and does nowhere, shuts most of them.
		idle := rule{sort: "exact", pattern: path{"**", "nowhere"}}
		set := s.rulesFor(a, allSorts...)
		for _, sides := range [][2]any{{a, b}, {roundTrip(a), roundTrip(b)}} {
			require.Equal(t, compare(t, set.compile(t, idle), sides[0], sides[1], nil),
				compare(t, set.compile(t), sides[0], sides[1], nil), s.story(set, a, b))
		}
	})
}

func TestSensitiveValuesAreInNoChange(t *testing.T) {
	var hidden uint64
	eachSample(func(s *sample) {
		a := s.make(filler{unique: "text"})
		b := s.make(filler{unique: pick(s.Rand, "text", "other"), changed: s.anyLeaf(), upset: s.Rand})
		set := append(s.rulesFor(a, "sensitive"), s.rulesFor(a, "keyed", "unordered", "exact", "normalize", "applied")...)
		rules := set.compile(t)
		changes := slices.Concat(compare(t, rules, a, b, nil), compare(t, rules, b, a, a), compare(t, rules, a, nil, nil))
		output := changes.String()
		for _, c := range changes {
			output += fmt.Sprintf("%s %s %#v", c.From, c.To, c.Path)
		}
		visit(roundTrip([]any{a, b}), nil, func(at path, v any) {
			if text, _ := v.(string); strings.HasSuffix(text, "_") && (reference{rules: set}).inherits("sensitive", at[1:]) {
				hidden++
				require.NotContains(t, output, text, s.story(set, a, b))
			}
		})
	})
	assert.Greater(t, hidden, *seeds/4)
}

func TestDigestsFollowTheirSpecification(t *testing.T) {
	eachSample(func(s *sample) {
		v := s.make(filler{})
		for _, set := range []ruleSet{nil, s.rulesFor(v, allSorts...), s.rulesFor(v, allSorts...)} {
			want := reference{rules: set, floor: pick(s.Rand, 0, 0, 0, 3, 4), key: pick(s.Rand, nil, []byte("key"))}
			h := hash.Hasher{Rules: internals.AtLeast(set.compile(t), diff.Impact(want.floor)), Key: want.key}
			form, err := internals.AppendCanonical(h.Rules, nil, v)
			require.NoError(t, err)
			require.Equal(t, want.canonical(v), string(form), "floor %d, %v", want.floor, s.story(set, v))

			digest, err := h.Sum(v)
			require.NoError(t, err)
			require.EqualValues(t, want.digest(v), digest)
			require.Equal(t, want.id(), h.ID(), h.Rules)
		}
	})
}
