//go:build e2e

package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const firstPassword, secondPassword = "hunter2-first", "hunter2-second"

// A chapter is one review and one apply. Each starts where the one before has ended.
type chapter struct {
	name    string
	edits   []string // of the file: old, new, old, new
	byHand  []string
	flags   []string
	approve bool

	held     []string // in the plan, which is then not converged after the apply
	changes  []string // to the dump
	password string   // with which app can log in afterwards
}

var story = []chapter{{
	name: "from nothing",
	changes: []string{
		"+app in pg_monitor", "+app in readers", "+database shop of owner owner=CTc readers=c",
		"+role app login", "+role owner", "+role readers", "+schema shop orders of owner app=UC owner=UC readers=U",
	},
	password: firstPassword,
}, {
	name:     "a new password, a limit and fewer privileges",
	edits:    []string{"passwordEnv: APP_PASSWORD", "password: " + secondPassword + "\n    connectionLimit: 5", "[usage, create]", "[usage]", ", pg_monitor]", "]"},
	byHand:   []string{"shop> CREATE TABLE orders.lines (n int)"},
	changes:  []string{"-app in pg_monitor", "-role app login", "-schema shop orders of owner app=UC owner=UC readers=U", "+role app login 5", "+schema shop orders of owner app=U owner=UC readers=U"},
	password: secondPassword,
}, {
	name: "drift",
	byHand: []string{
		"CREATE ROLE guest", "ALTER ROLE readers SUPERUSER", "GRANT readers TO app WITH ADMIN OPTION", "GRANT owner TO app",
		"GRANT CONNECT ON DATABASE shop TO PUBLIC, guest", "shop> REVOKE ALL ON SCHEMA orders FROM readers",
		"shop> GRANT USAGE ON SCHEMA orders TO app WITH GRANT OPTION; SET ROLE app; GRANT USAGE ON SCHEMA orders TO guest",
	},
	changes: []string{
		"-app in owner", "-app in readers admin", "-database shop of owner =c guest=c owner=CTc readers=c", "-role readers superuser", "-schema shop orders of owner app=U* guest=U owner=UC",
		"+app in readers", "+database shop of owner owner=CTc readers=c", "+role readers", "+schema shop orders of owner app=U owner=UC readers=U",
	},
}, {
	name:     "a password that was changed by hand",
	byHand:   []string{"ALTER ROLE app PASSWORD 'forgotten'"},
	flags:    []string{"--rewrite", "role/app"},
	password: secondPassword,
}, {
	name:   "strangers are held",
	edits:  []string{"roles:\n", "roles:\n  guest: {createdb: true}\n  intern: {}\n"},
	byHand: []string{"CREATE ROLE intern"},
	held:   []string{"createdb: false → true", "add --adopt role/guest", "add --adopt role/intern"},
}, {
	name:    "one of them is adopted",
	flags:   []string{"--adopt", "role/guest"},
	held:    []string{"add --adopt role/intern"},
	changes: []string{"-role guest", "+role guest createdb"},
}, {
	name: "renames, with a revocation and a new schema",
	edits: []string{
		"  intern: {}\n", "", "  shop:\n", "  store:\n    formerly: shop\n", "      orders:\n", "      public:\n        grants: {public: [usage]}\n      sales:\n        formerly: orders\n",
		"  readers:\n", "  staff: {formerly: readers}\n", "[readers]", "[staff]", "readers: [connect]", "staff: [connect]", "          readers: [usage]\n", "",
		"  owner:\n", "  boss: {formerly: owner}\n", "owner: owner", "owner: boss",
	},
	changes: []string{
		"-app in readers", "-database shop of owner owner=CTc readers=c", "-role owner", "-role readers", "-schema shop orders of owner app=U owner=UC readers=U", "-table shop orders.lines",
		"+app in staff", "+database store of boss boss=CTc staff=c", "+role boss", "+role staff",
		"+schema store public of boss =U boss=UC", "+schema store sales of boss app=U boss=UC", "+table store sales.lines",
	},
}, {
	name:  "an owner and a grantee change places, and a membership turns round",
	edits: []string{"owner: boss", "owner: staff", "staff: [connect]", "boss: [connect]", "    memberOf: [staff]\n", "", "{formerly: readers}", "{memberOf: [app]}"},
	changes: []string{
		"-app in staff", "-database store of boss boss=CTc staff=c", "-schema store public of boss =U boss=UC", "-schema store sales of boss app=U boss=UC",
		"+database store of staff boss=c staff=CTc", "+schema store public of staff =U staff=UC", "+schema store sales of staff app=U staff=UC", "+staff in app",
	},
}, {
	name:  "a schema whose deletion is held keeps its grants",
	edits: []string{"      sales:\n        formerly: orders\n        grants:\n          app: [usage]\n", ""},
	held:  []string{"For schema/store/sales, add --approve"},
}, {
	name:    "a database whose deletion is held keeps its grants, and the roles that it names",
	edits:   []string{"", "name: shop\nroles: {last: {}}\n"},
	held:    []string{"For database/store, add --approve"},
	changes: []string{"-role guest createdb", "+role last"},
}, {
	name:    "the approval",
	approve: true,
	changes: []string{
		"-database store of staff boss=c staff=CTc", "-role app login 5", "-role boss", "-role staff",
		"-schema store public of staff =U staff=UC", "-schema store sales of staff app=U staff=UC", "-staff in app", "-table store sales.lines",
	},
}}

func startShop(t *testing.T) *testServer {
	t.Parallel()
	s := startServer(t)
	text, err := os.ReadFile("testdata/shop.yaml")
	require.NoError(t, err)
	s.write("grants.yaml", string(text))
	return s
}

// edit takes pairs of old and new text. An empty old one stands for the whole file.
func (s *testServer) edit(edits ...string) {
	for pair := range slices.Chunk(edits, 2) {
		text := s.read("grants.yaml")
		require.Contains(s.t, text, pair[0])
		if s.write("grants.yaml", strings.Replace(text, pair[0], pair[1], 1)); pair[0] == "" {
			s.write("grants.yaml", pair[1])
		}
	}
}

func (s *testServer) approval(flags ...string) string {
	flag := regexp.MustCompile(`--approve \S+`).FindString(s.grants(0, append(flags, "plan")...))
	require.NotEmpty(s.t, flag)
	return strings.Replace(flag, " ", "=", 1)
}

func changes(before, after []string) (lines []string) {
	add := func(sign string, from, but []string) {
		for _, line := range from {
			if !slices.Contains(but, line) {
				lines = append(lines, sign+line)
			}
		}
	}
	add("-", before, after)
	add("+", after, before)
	return lines
}

// tell goes through the story. Apply must carry out the saved plan, and end with the exit code.
func (s *testServer) tell(apply func(code int)) {
	t := s.t
	for _, c := range story {
		t.Log(c.name)
		s.edit(c.edits...)
		s.byHand(c.byHand...)
		before, flags, code := s.dump(), append([]string{"plan", "--out", s.path("plan.json")}, c.flags...), min(1, len(c.held))
		if c.approve {
			flags = append(flags, s.approval())
		}
		atRest := s.nextTransaction()
		text := s.grants(0, flags...)
		require.Equal(t, atRest, s.nextTransaction(), "plan has written")
		for _, hold := range c.held {
			require.Contains(t, text, hold)
		}
		require.NotContains(t, text+s.read("plan.json"), "hunter2")

		apply(code)
		require.Equal(t, c.changes, changes(before, s.dump()))
		if c.password != "" {
			require.NoError(t, s.logIn("app", c.password, "shop"))
			require.ErrorContains(t, s.logIn("app", "forgotten", "shop"), "password authentication failed")
		}

		atRest = s.nextTransaction()
		s.grants(code, "apply")
		require.Equal(t, atRest, s.nextTransaction(), "a second apply has written")
	}
	assert.Contains(t, s.read("log"), "PASSWORD 'SCRAM-SHA-256")
	assert.NotContains(t, s.read("log"), "hunter2")
}

func TestE2EStory(t *testing.T) {
	s := startShop(t)
	s.tell(func(code int) { s.grants(code, "apply", s.path("plan.json")) })
}

// Each process is killed one statement later than the one before, until an operation is through. The next then
// resumes the same saved plan, and is killed after its first statement. So no statement is left out.
func TestE2EStoryKilledAfterEachStatement(t *testing.T) {
	s := startShop(t)
	kills, gaps := 0, 0
	s.tell(func(want int) {
		remaining := s.grants(0, "plan")
		for n := 1; ; n++ {
			code, out := s.killedAfter(n, "apply", s.path("plan.json"))
			if code == 1 && strings.Contains(out, "create database/shop") && strings.Contains(out, "stale") {
				gaps++
				require.Contains(t, s.grants(0, "plan"), "For database/shop, add --adopt database/shop")
				s.grants(0, "plan", "--out", s.path("plan.json"), "--adopt", "database/shop")
				n = 0
				continue
			}
			if code != -1 {
				require.Equal(t, want, code, out)
				require.NotContains(t, out, "stale")
				return
			}
			kills++
			if now := s.grants(0, "plan"); now != remaining {
				remaining, n = now, 0
			}
		}
	})
	t.Log(kills, "kills")
	assert.Greater(t, kills, 150)
	assert.Equal(t, 1, gaps, "only CREATE DATABASE is apart from its record")
}
