package desired_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
)

func key(name string) desired.Key { return desired.Key{Kind: "k", Name: name} }

func needing(name string, on ...string) desired.Resource {
	r := desired.Resource{Key: key(name)}
	for _, other := range on {
		r.Needs = append(r.Needs, desired.Need{On: key(other)})
	}
	return r
}

func set(replicas desired.Replicas, claims ...string) []desired.Resource {
	return []desired.Resource{{Key: key("a"), Replicas: &replicas, Claims: claims}}
}

func rollout(r desired.Rollout) []desired.Resource {
	return set(desired.Replicas{Count: 3, Rollout: &r})
}

func TestNewRefuses(t *testing.T) {
	type (
		resources = []desired.Resource
		members   = []desired.Member
	)
	for _, c := range []struct {
		name      string
		resources resources
		cause     error
		says      string
	}{
		{"an empty key", resources{{}}, desired.ErrInvalidKey, `""/"": invalid key: give it a kind and a name`},
		{"a key without a name", resources{{Key: desired.Key{Kind: "k"}}}, desired.ErrInvalidKey, `k/""`},
		{"a key three times", resources{needing("a"), needing("a"), needing("a")}, desired.ErrDuplicateKey, "k/a: duplicate key"},
		{"an unknown dependency", resources{needing("a", "b")}, desired.ErrUnknownDependency, "k/a: unknown dependency: k/b is not in the spec; add it"},
		{"a need of itself", resources{needing("a", "a")}, desired.ErrCycle, "k/a → k/a"},
		{"a cycle, as its shortest path", resources{needing("c", "a"), needing("b", "c"), needing("a", "b", "c")}, desired.ErrCycle, ": k/a → k/c → k/a;"},
		{"a cycle through a member", append(set(desired.Replicas{Members: members{{Needs: []desired.Need{{On: key("b")}}}}}), needing("b", "a")), desired.ErrCycle, "k/a → k/b → k/a"},
		{"a shared claim", resources{{Key: key("a"), Claims: []string{"80"}}, {Key: key("b"), Claims: []string{"80"}}}, desired.ErrDuplicateClaim, `k/a claims "80" too`},
		{"an empty claim", resources{{Key: key("a"), Claims: []string{""}}}, desired.ErrInvalidField, "claims is empty"},
		{"a former key that is in use", resources{needing("a"), {Key: key("b"), Formerly: []desired.Key{key("a")}}}, desired.ErrDuplicateKey, "still in the spec"},
		{"two heirs", resources{{Key: key("a"), Formerly: []desired.Key{key("x")}}, {Key: key("b"), Formerly: []desired.Key{key("x")}}}, desired.ErrDuplicateKey, "formerly k/x too"},
		{"an unknown mode", resources{{Key: key("a"), Mode: 9}}, desired.ErrInvalidField, "mode"},
		{"an unknown link", resources{{Key: key("a"), Needs: []desired.Need{{Link: 9}}}}, desired.ErrInvalidField, "link"},
		{"a negative count", set(desired.Replicas{Count: -1}), desired.ErrInvalidReplicas, "the count is -1"},
		{"a count over the limit", set(desired.Replicas{Count: math.MaxInt}), desired.ErrTooLarge, "10,000,000"},
		{"counts that add up to too many", append(set(desired.Replicas{Count: 10_000_000}), needing("b")), desired.ErrTooLarge, "k/b"},
		{"a count and members", set(desired.Replicas{Count: 1, Members: members{{}}}), desired.ErrInvalidReplicas, "Members"},
		{"a repeated ordinal", set(desired.Replicas{Members: members{{Ordinal: 2}, {Ordinal: 2}}}), desired.ErrInvalidReplicas, "ordinal 2 is repeated"},
		{"a claim of all replicas", set(desired.Replicas{Count: 2}, "80"), desired.ErrDuplicateClaim, `2 replicas would share "80"`},
		{"a claim of two members", set(desired.Replicas{Members: members{{Ordinal: 1, Claims: []string{"x"}}, {Ordinal: 2, Claims: []string{"x"}}}}), desired.ErrDuplicateClaim, "several members"},
		{"a policy that cannot move", rollout(desired.Rollout{MaxUnavailable: desired.Number(0)}), desired.ErrInvalidReplicas, "can never move"},
		{"a negative surge", rollout(desired.Rollout{MaxSurge: desired.Percent(-1)}), desired.ErrInvalidReplicas, "negative"},
		{"more than all unavailable", rollout(desired.Rollout{MaxUnavailable: desired.Percent(101)}), desired.ErrInvalidReplicas, "100%"},
	} {
		t.Run(c.name, func(t *testing.T) {
			spec, err := desired.New(c.resources...)
			assert.Nil(t, spec)
			require.ErrorIs(t, err, c.cause)
			assert.ErrorContains(t, err, c.says)
			assert.Len(t, faults(err), 1)

			slices.Reverse(c.resources)
			_, reversed := desired.New(c.resources...)
			assert.EqualError(t, reversed, err.Error())
		})
	}
}

func faults(err error) (all []*desired.Error) {
	for _, fault := range err.(interface{ Unwrap() []error }).Unwrap() {
		typed, _ := errors.AsType[*desired.Error](fault)
		all = append(all, typed)
	}
	return all
}

func TestNewReportsAllFaultsAtOnce(t *testing.T) {
	_, err := desired.New(needing("d", "nowhere"), needing("c"), needing("c"), needing("a", "b"), needing("b", "a"))
	all := faults(err)
	require.Len(t, all, 3)
	assert.Equal(t, []desired.Key{key("a"), key("b")}, all[0].Related)
	assert.Equal(t, key("c"), all[1].Key)
	assert.Equal(t, []desired.Key{key("nowhere")}, all[2].Related)
}

func TestALongCycleIsToldShort(t *testing.T) {
	const n = 100_000
	ring := make([]desired.Resource, n)
	for i := range ring {
		ring[i] = needing(fmt.Sprint(i), fmt.Sprint((i+1)%n))
	}
	_, err := desired.New(ring...)
	require.ErrorIs(t, err, desired.ErrCycle)
	assert.Less(t, len(err.Error()), 200)
	assert.Len(t, faults(err)[0].Related, n)
}

func TestSpecIsItsOwnCopy(t *testing.T) {
	resources := []desired.Resource{needing("b"), needing("a")}
	spec, err := desired.New(resources...)
	require.NoError(t, err)
	resources[0].Key = key("z")

	assert.Equal(t, []desired.Resource{needing("a"), needing("b")}, slices.Collect(spec.All()))
	_, found := spec.Get(key("b"))
	assert.True(t, found)
	_, found = spec.Get(key("z"))
	assert.False(t, found)
	_, found = new(desired.Spec).Get(key("a"))
	assert.False(t, found)
}

func TestRolloutLimits(t *testing.T) {
	for _, c := range []struct {
		rollout            desired.Rollout
		unavailable, surge int
	}{
		{desired.Rollout{}, 1, 0},
		{desired.Rollout{MaxSurge: desired.Number(2)}, 0, 2},
		{desired.Rollout{MaxUnavailable: desired.Percent(25), MaxSurge: desired.Percent(25)}, 2, 3},
		{desired.Rollout{MaxUnavailable: desired.Percent(5)}, 1, 0},
		{desired.Rollout{MaxSurge: desired.Percent(math.MaxInt)}, 0, 10_000_000},
	} {
		unavailable, surge := c.rollout.Limits(10)
		assert.Equal(t, [2]int{c.unavailable, c.surge}, [2]int{unavailable, surge}, "%+v", c.rollout)
	}
}

func TestKeyText(t *testing.T) {
	for text, key := range map[string]desired.Key{
		`pod/web`:                    {Kind: "pod", Name: "web"},
		`Deployment.apps/shop/größe`: {Kind: "Deployment.apps", Scope: "shop", Name: "größe"},
		`file/"a/b"`:                 {Kind: "file", Name: "a/b"},
		`file/"a b"/"x[1]"`:          {Kind: "file", Scope: "a b", Name: "x[1]"},
		`file/"\x1b[2J\n\xff\u202e"`: {Kind: "file", Name: "\x1b[2J\n\xff\u202e"},
		`file/'a'`:                   {Kind: "file", Name: "'a'"},
		`pod/""`:                     {Kind: "pod"},
	} {
		assert.Equal(t, text, key.String())
		parsed, err := desired.ParseKey(text)
		require.NoError(t, err)
		assert.Equal(t, key, parsed)
	}
	for _, text := range []string{"", "pod", "a/b/c/d", `a/"b"c`} {
		_, err := desired.ParseKey(text)
		assert.ErrorIs(t, err, desired.ErrInvalidKey, text)
	}
}
