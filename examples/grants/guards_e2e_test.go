//go:build e2e

package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestE2ENamesStayText(t *testing.T) {
	s := startShop(t)
	s.byHand("CREATE ROLE canary")
	quote := func(text string) []byte {
		quoted, err := json.Marshal(text)
		require.NoError(t, err)
		return quoted
	}
	for _, text := range []string{`x"; DROP ROLE canary; --`, `it's \ $1 %s /* dbname=a.b`, "Zoë/名前\n\x1b[2J", "CURRENT_USER", strings.Repeat("é", 31)} {
		write := func(suffix, formerly string) {
			s.write("grants.yaml", fmt.Sprintf(`{name: %[1]s,
				roles: {%[1]s: {%[4]s}, %[2]s: {login: true, password: %[3]s, memberOf: [%[1]s]}},
				databases: {%[1]s: {owner: %[1]s, grants: {%[2]s: [all]}, %[4]s schemas: {%[1]s: {grants: {%[2]s: [all]}, %[4]s}}}}}`,
				quote(text+suffix), quote("u"+text), quote("p"+text), formerly))
			s.edit(string(quote(text+suffix)), "shop")
		}
		write("", "")
		assert.NotContains(t, s.grants(0, "apply"), "\x1b")
		require.NoError(t, s.logIn("u"+text, "p"+text, text))
		assert.Contains(t, s.lines(s.conn, "SELECT rolname FROM pg_roles"), text)

		write("2", fmt.Sprintf("formerly: %s,", quote(text)))
		assert.Equal(t, 3, strings.Count(s.grants(0, "apply"), "rename "))
		require.NoError(t, s.logIn("u"+text, "p"+text, text+"2"))

		s.write("grants.yaml", "name: shop")
		assert.Contains(t, s.grants(1, "apply"), "add --allow-empty")
		s.grants(0, "apply", "--allow-empty", s.approval("--allow-empty"))
		require.Equal(t, []string{"role canary"}, s.dump())
	}
}

func TestE2EWhatWasNotReviewedIsRefused(t *testing.T) {
	s := startShop(t)
	s.grants(0, "apply")
	s.edit("  readers:\n", "  readers: {connectionLimit: 3}\n  intern:\n", "passwordEnv: APP_PASSWORD", "password: reviewed")
	s.grants(0, "plan", "--out", s.path("plan.json"))
	file, reviewed := s.read("grants.yaml"), s.read("plan.json")

	for _, c := range []struct {
		edits            []string
		byHand, undo     string
		savedPlan, error string
	}{
		{edits: []string{"reviewed", "other"}, error: "update role/app: the desired value has changed"},
		{edits: []string{"intern:", "intern: {superuser: true}"}, error: "create role/intern: the desired value has changed"},
		{edits: []string{"readers: [connect]", "readers: [all]"}, error: "update database-grant/shop/readers"},
		{byHand: "ALTER ROLE readers CONNECTION LIMIT 9", undo: "ALTER ROLE readers CONNECTION LIMIT -1", error: "update role/readers: the live value has changed"},
		{byHand: "CREATE ROLE intern", undo: "DROP ROLE intern", error: "create role/intern"},
		{savedPlan: strings.Replace(reviewed, `"flags": {}`, `"flags": {"rewrite": ["role/owner"]}`, 1), error: "update role/owner"},
		{savedPlan: strings.Replace(reviewed, "→ 3", "→ 4", 1), error: "damaged"},
		{savedPlan: reviewed[:len(reviewed)/2], error: "damaged"},
		{savedPlan: "{}", error: "damaged"},
	} {
		s.write("grants.yaml", file)
		s.edit(c.edits...)
		s.byHand(c.byHand)
		if s.write("plan.json", reviewed); c.savedPlan != "" {
			s.write("plan.json", c.savedPlan)
		}
		atRest := s.nextTransaction()
		assert.Contains(t, s.grants(1, "apply", s.path("plan.json")), c.error)
		require.Equal(t, atRest, s.nextTransaction())
		s.byHand(c.undo)
	}
	s.write("plan.json", "\ufeff"+strings.ReplaceAll(reviewed, "\n", "\r\n"))
	s.grants(0, "apply", s.path("plan.json"))
	assert.NoError(t, s.logIn("app", "reviewed", "shop"))
}

func TestE2EWhatIsNotOursStays(t *testing.T) {
	s := startShop(t)
	s.byHand("CREATE ROLE app", "COMMENT ON ROLE app IS 'Ask the shop''s team'")
	s.grants(0, "apply", "--adopt", "role/app")
	require.NoError(t, s.logIn("app", firstPassword, "shop"), "adopting writes the password")
	assert.Regexp(t, `^Ask the shop's team\nreconplan: r1\{.*\}$`, s.lines(s.conn, "SELECT shobj_description('app'::regrole, 'pg_authid')")[0])
	s.byHand("shop> CREATE TABLE orders.lines (n int); ALTER TABLE orders.lines OWNER TO app")
	file, before := s.read("grants.yaml"), s.dump()

	for name, c := range map[string]struct {
		edits, flags []string
		approve      bool
		byHand, undo string
		want         string
	}{
		"another file's objects": {
			edits: []string{"name: shop", "name: other", "readers: [connect]", "app: [connect]"}, flags: []string{"--adopt=database/shop"}, want: "foreign",
		},
		"a role that owns a table": {
			edits:  []string{"  app:\n    login: true\n    passwordEnv: APP_PASSWORD\n    memberOf: [readers, pg_monitor]\n", "", "          app: [usage, create]\n", ""},
			byHand: "shop> REVOKE ALL ON SCHEMA orders FROM app", undo: "shop> GRANT ALL ON SCHEMA orders TO app", want: "objects/shop/app stays",
		},
		"a schema that is not empty": {
			edits: []string{"", strings.Split(file, "    schemas:")[0]}, approve: true, want: "table orders.lines depends on schema orders",
		},
		"a database that cannot be entered": {
			byHand: "ALTER DATABASE shop ALLOW_CONNECTIONS false", undo: "ALTER DATABASE shop ALLOW_CONNECTIONS true", want: "not-observed",
		},
		"a database whose new name is taken": {
			edits: []string{"  shop:\n", "  store:\n    formerly: shop\n"}, byHand: "CREATE DATABASE store", undo: "DROP DATABASE store", want: "held",
		},
		"a role whose new name is taken": {
			edits:  []string{"  readers:\n", "  staff: {formerly: readers}\n", "readers,", "staff,", "readers: [c", "staff: [c", "readers: [u", "staff: [u"},
			byHand: "CREATE ROLE staff", undo: "DROP ROLE staff", want: "held",
		},
		"a missing external role": {
			edits: []string{"roles:\n", "roles:\n  sso: {external: true}\n", "pg_monitor]", "pg_monitor, sso]"}, want: "unavailable",
		},
	} {
		s.write("grants.yaml", file)
		s.edit(c.edits...)
		s.byHand(c.byHand)
		if c.approve {
			c.flags = append(c.flags, s.approval())
		}
		out := s.grants(1, append(c.flags, "apply")...)
		assert.Contains(t, out, c.want, name)
		s.byHand(c.undo)
		require.Empty(t, changes(before, s.dump()), name)
	}
}

func TestE2EWhy(t *testing.T) {
	s := startShop(t)
	s.byHand("CREATE DATABASE shop")
	assert.Contains(t, s.grants(0, "why", "schema/shop/orders"), `
held schema/shop/orders: blocked: schema/shop/orders needs database/shop, which must wait
  because database/shop: foreign: database/shop has no owner
`[1:])
	assert.Contains(t, s.grants(0, "why", "schema/shop/orders", "--adopt", "database/shop"), "schema/shop/orders needs database/shop (needs-first)")
	assert.Contains(t, s.grants(1, "why", "role/ap"), "role/ap is neither in")
	assert.Contains(t, s.grants(0, "why", "role/admin"), "nothing is planned")
}
