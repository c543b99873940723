package main

import (
	"errors"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/plan"
)

func TestCommandLine(t *testing.T) {
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"--help"}, 0, "--adopt KEY"},
		{nil, 2, "must be plan, apply or why"},
		{[]string{"plan", "plan.json"}, 2, `unexpected argument "plan.json"`},
		{[]string{"plan", "--adopt", "app"}, 2, `"app"`},
		{[]string{"plan", "--out="}, 2, "needs a file"},
		{[]string{"apply", "--out", "plan.json"}, 2, "--out is for plan"},
		{[]string{"apply", ""}, 2, "is empty"},
		{[]string{"apply", "plan.json", "--approve", "delete-x"}, 2, "give them to plan"},
		{[]string{"why"}, 2, "needs a key"},
		{[]string{"why", "app"}, 2, `"app"`},
		{[]string{"plan", "-f", "testdata/missing.yaml"}, 1, "missing.yaml"},
	} {
		t.Run(strings.Join(c.args, " "), func(t *testing.T) {
			var out strings.Builder
			assert.Equal(t, c.code, (&command{stdout: &out, stderr: &out}).run(t.Context(), c.args))
			assert.Contains(t, out.String(), c.want)
		})
	}
}

func TestCommentsKeepWhatPeopleWrote(t *testing.T) {
	for comment, want := range map[string]string{
		"":                               "reconplan: new",
		"reconplan: old":                 "reconplan: new",
		"above\n\nreconplan: old\nbelow": "above\n\nbelow\nreconplan: new",
		"see reconplan: old":             "see reconplan: old\nreconplan: new",
	} {
		assert.Equal(t, want, withRecord(comment, "new"))
		_, record := splitComment(want + "\r\n")
		assert.Equal(t, "new", record)
	}
}

func TestDotsInNamesDoNotMergeKeys(t *testing.T) {
	assert.NotEqual(t, place{database: "d", schema: "a.b", role: "c"}.key(), place{database: "d", schema: "a", role: "b.c"}.key())
}

// planRole plans for a server on which the role app has a comment, or else does not exist.
func planRole(t *testing.T, key, password, comment string) (ops []plan.Operation) {
	d, err := parseDeclaration([]byte("{name: shop, roles: {app: {password: " + password + "}}}"))
	require.NoError(t, err)
	var c catalog
	if comment != "" {
		c.roles = []roleRow{{object: object{16384, "app", comment}, ConnectionLimit: -1}}
	}
	snapshot, warning, err := d.snapshot(c, nil, nil)
	require.NoError(t, errors.Join(warning, err))
	planner, err := newPlanner([]byte(key))
	require.NoError(t, err)
	p, err := planner.Build(d.spec, snapshot, plan.Options{Owner: d.owner})
	require.NoError(t, err)
	require.Empty(t, p.Held())
	for op := range p.Operations() {
		ops = append(ops, op)
	}
	return ops
}

func TestPasswordsAreKnownByAKeyedDigest(t *testing.T) {
	const key, otherKey = "0123456789abcdef", "fedcba9876543210"
	created := planRole(t, key, "a", "")[0]
	comment := withRecord("", created.Record)
	assert.Empty(t, planRole(t, key, "a", comment))
	assert.Equal(t, plan.Update, planRole(t, key, "b", comment)[0].Action)

	rekeyed := planRole(t, otherKey, "a", comment)[0]
	assert.Equal(t, plan.Update, rekeyed.Action)
	assert.NotEqual(t, created.Digest, rekeyed.Digest)
}
