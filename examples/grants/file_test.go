package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func describe(t *testing.T, text string) (lines []string) {
	d, err := parseDeclaration([]byte(text))
	require.NoError(t, err)
	for r := range d.spec.All() {
		value, err := json.Marshal(r.Value)
		require.NoError(t, err)
		lines = append(lines, fmt.Sprintf("%v %s", r.Key, value))
	}
	return lines
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	t.Setenv("APP_PASSWORD", "hunter2")
	data, err := os.ReadFile("testdata/shop.yaml")
	require.NoError(t, err)
	clean := string(data)
	manual, err := os.ReadFile("../../docs/grants.md")
	require.NoError(t, err)
	assert.Contains(t, string(manual), clean)

	want := describe(t, clean)
	assert.Len(t, want, 11)
	assert.Contains(t, want, `schema/shop/orders {"owner":"owner","public":""}`)
	assert.Contains(t, want, `schema-grant/shop/orders.app {"privileges":"create, usage"}`)

	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"from Windows":        "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":              utf16,
		"with markers":        "# shop\n---\n" + clean + "---\n",
		"all, in capitals":    strings.Replace(clean, "[usage, create]", "[ALL, usage]", 1),
		"a group twice":       strings.Replace(clean, "[readers,", "[readers, readers,", 1),
		"no privileges":       strings.Replace(clean, "readers: [connect]", "readers: [connect]\n      app: []\n      public:", 1),
		"an anchor":           strings.NewReplacer("  owner:\n", "  &boss owner:\n", "owner: owner", "owner: *boss").Replace(clean),
		"a password as it is": strings.Replace(clean, "passwordEnv: APP_PASSWORD", "password: hunter2", 1),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, describe(t, text)) })
	}
}

func TestWhatLooksLikeANumberStaysText(t *testing.T) {
	lines := describe(t, "{name: 1, roles: {007: {password: 0x10}, no: {password: 1.50}}}")
	assert.Regexp(t, `^role/007 .*"password":"0x10"`, lines[0])
	assert.Regexp(t, `^role/no .*"password":"1.50"`, lines[1])
}

func TestBadFiles(t *testing.T) {
	const head = "name: shop\nroles: {a: {}, b: {}}\n"
	for text, want := range map[string]string{
		"":                                     "needs a name",
		"name: shop\nrole: {}":                 "line 2: field role not found",
		head + "---\n" + head:                  "line 3: the file must be one YAML document",
		head + "roles: {}":                     `"roles" already defined`,
		"name: x\nroles:\n  null: {}":          `line 3: YAML reads "null" as nothing`,
		"name: x\nroles: {a: {memberOf: [~]}}": `YAML reads "~" as nothing`,
		"name: x\nroles: {" + strings.Repeat("é", 32) + ": {}}":       "line 2: \"éé",
		"name: x\nroles: {\"a\\0\": {}}":                              "no NUL",
		"name: x\nroles: {public: {}}":                                "reserved",
		"name: x\nroles: {pg_monitor: {}}":                            "reserved",
		"name: x\nroles: {a: {external: true, login: true}}":          "takes no other field",
		"name: x\nroles: {a: {connectionLimit: -2}}":                  "connectionLimit must be",
		"name: x\nroles: {a: {memberOf: [a]}}":                        "member of itself",
		"name: x\nroles: {a: {memberOf: [b]}}":                        `role/a: "b" is not among the roles`,
		"name: x\nroles: {a: {memberOf: [b]}, b: {memberOf: [a]}}":    "membership of",
		"name: x\nroles: {a: {formerly: b}, b: {}}":                   "role/b",
		"name: x\nroles: {a: {password: }}":                           "line 2: the password must be text",
		"name: x\nroles: {a: {password: [hunter2]}}":                  "the password must be text",
		"name: x\nroles: {a: {passwordEnv: hunter2}}":                 "must name a variable that is set",
		"name: x\nroles: {a: {password: hunter2, passwordEnv: P}}":    "not both",
		head + "databases: {d: }":                                     "database/d: it needs an owner",
		head + "databases: {d: {owner: a, grants: {a: [connect]}}}":   "is the owner",
		head + "databases: {d: {owner: a, grants: {b: [usage]}}}":     `"usage" is no privilege here`,
		head + "databases: {d: {owner: a, grants: {b: ['all; --']}}}": "is no privilege here",
		head + "databases: {d: {owner: a, schemas: {pg_temp: {}}}}":   "reserved",
		head + strings.Repeat("#", maxFileSize):                       "more than 1048576 bytes",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := parseDeclaration([]byte(text))
			require.ErrorContains(t, err, want)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}
