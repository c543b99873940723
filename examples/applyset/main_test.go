package main

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type output struct {
	code           int
	stdout, stderr string
}

func applyset(t *testing.T, args ...string) output {
	t.Helper()
	return applysetWithInput(t, "", args...)
}

func applysetWithInput(t *testing.T, stdin string, args ...string) output {
	t.Helper()
	var stdout, stderr strings.Builder
	code := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return output{code, stdout.String(), stderr.String()}
}

// file writes documents to a new app.yaml.
func file(t *testing.T, documents ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "app.yaml")
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(documents, "\n---\n")), 0o600))
	return path
}

const (
	settings = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {colour: red}}`
	web      = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: web, image: "shop:1", envFrom: [{configMapRef: {name: settings}}]}
`
)

func liveSettings(metadata string) string {
	return `{apiVersion: v1, kind: ConfigMap, data: {colour: blue}, metadata: {name: settings, namespace: default, uid: u1, ` + metadata + `
		managedFields: [{manager: applyset, operation: Apply, apiVersion: v1, fieldsType: FieldsV1, fieldsV1: {"f:data": {"f:colour": {}}}}]}}`
}

func TestPlanOffline(t *testing.T) {
	const (
		ours       = "labels: {reconplan/owner: applyset},"
		controlled = "ownerReferences: [{apiVersion: v1, kind: Pod, name: boss, uid: u9, controller: true}],"
		claim      = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default, uid: u2, labels: {reconplan/owner: shop}}}`
		gadget     = `{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g}, spec: {size: 2}}`
		liveGadget = `{apiVersion: example.com/v1, kind: Gadget, metadata: {name: g, namespace: default, uid: u3}, spec: {size: 1}}`
	)
	for _, tt := range []struct {
		name            string
		manifests, live []string
		flags           []string
		want            []string
	}{
		{"what is mounted comes first", []string{web, settings}, nil, nil,
			[]string{"1  create  ConfigMap/default/settings", "2  create  Deployment.apps/default/web  after 1", "2 to create"}},
		{"-n gives the namespace", []string{settings}, nil, []string{"-n", "shop"}, []string{"create  ConfigMap/shop/settings"}},
		{"a change shows its field", []string{settings}, []string{liveSettings(ours)}, nil, []string{`data.colour: "blue" → "red"`}},
		{"an object that is listed twice is one", []string{settings}, []string{liveSettings(ours), liveSettings(ours)}, nil, []string{"1 to update"}},
		{"a create-only path is left", []string{settings}, []string{liveSettings(ours)}, []string{"--create-only", "ConfigMap=data.colour"}, []string{"1  stamp"}},
		{"nobody's object needs --adopt", []string{settings}, []string{liveSettings("")}, nil, []string{"held", "For ConfigMap/default/settings, add --adopt"}},
		{"a controller's object is held", []string{settings}, []string{liveSettings(controlled)}, []string{"--adopt"}, []string{" is controlled by Pod/boss"}},
		{"unless the manifest names that controller", []string{strings.Replace(settings, "name:", controlled+" name:", 1)}, []string{liveSettings(controlled)},
			[]string{"--adopt"}, []string{"1  update"}},
		{"a claim needs approval", []string{settings}, []string{claim}, []string{"--prune", "--name", "shop"}, []string{"For PersistentVolumeClaim/default/data, add --approve "}},
		{"live objects show that an unknown kind has namespaces", []string{gadget}, []string{liveGadget}, []string{"--adopt"},
			[]string{"update  Gadget.example.com/default/g  spec.size: 1 → 2"}},
		{"mermaid", []string{web, settings}, nil, []string{"-o", "mermaid"}, []string{"flowchart", "-->"}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			out := applyset(t, append([]string{"plan", "-f", file(t, tt.manifests...), "--live", file(t, tt.live...)}, tt.flags...)...)
			require.Zero(t, out.code, out.stderr)
			for _, want := range tt.want {
				assert.Contains(t, out.stdout, want)
			}
		})
	}
}

func TestManifestsAsPeopleSaveThem(t *testing.T) {
	clean := settings + "\n---\n" + web
	wide := []byte{0xFF, 0xFE}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	args := []string{"plan", "-f", "-", "--live", file(t, liveSettings("")), "--adopt", "-o", "json"}
	want := applysetWithInput(t, clean, args...)
	require.Len(t, decode[planJSON](t, want.stdout).Operations, 2)

	for name, text := range map[string]string{
		"another order, empty documents and comments": "---\n# nothing\n---\n" + web + "---\n\n---\n" + settings + " # last\n---\n",
		"a byte-order mark and CRLF":                  "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":                                      string(wide),
		"anchors":                                     strings.NewReplacer("matchLabels: {app: web}", "matchLabels: &l {app: web}", "{labels: {app: web}}", "{labels: *l}").Replace(clean),
		"a List":                                      "apiVersion: v1\nkind: List\nitems:\n- " + settings + "\n-" + strings.ReplaceAll(web, "\n", "\n  "),
		"a stated namespace":                          strings.ReplaceAll(clean, "metadata: {name:", "metadata: {namespace: default, name:"),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, applysetWithInput(t, text, args...)) })
	}
}

func TestBadManifests(t *testing.T) {
	dependsOn := func(name, on string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + name + `, annotations: {config.kubernetes.io/depends-on: "` + on + `"}}}`
	}
	for _, tt := range []struct {
		name, second string
		flags        []string
		want         []string
	}{
		{"syntax", "a: [", nil, []string{"document 2", "invalid syntax"}},
		{"no kind", "{apiVersion: v1, metadata: {name: a}}", nil, []string{"document 2", "kind"}},
		{"twice", settings, nil, []string{"document 2: ConfigMap/default/settings is also in", "document 1"}},
		{"text for a number", strings.Replace(web, "replicas: 2", "replicas: two", 1), nil, []string{"document 2", "spec.replicas"}},
		{"a number for a label", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {version: 1}}}", nil, []string{"document 2", `labels["version"]`}},
		{"a misspelt kind", `{apiVersion: v1, kind: Configmap, metadata: {name: a}}`, nil, []string{"document 2", `"v1" has no kind "Configmap"`}},
		{"a space after a name", `{apiVersion: v1, kind: ConfigMap, metadata: {name: "a "}}`, nil, []string{"document 2", "its name: a lowercase RFC 1123 subdomain"}},
		{"a capital in a namespace", `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: Shop}}`, nil, []string{"document 2", "its namespace"}},
		{"a malformed dependency", dependsOn("a", "settings"), nil, []string{"document 2", `"settings" is neither`}},
		{"a cycle", dependsOn("a", "/namespaces/default/ConfigMap/b") + "\n---\n" + dependsOn("b", "/namespaces/default/ConfigMap/a"), nil, []string{"document 2", "cycle"}},
		{"a malformed CRD", "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, spec: {versions: 1}}", nil, []string{"document 2", "spec.versions"}},
		{"another namespace", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: b}}", []string{"-n", "shop"}, []string{"document 2", `not in the namespace "shop"`}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			out := applyset(t, append([]string{"plan", "-f", file(t, settings, tt.second), "--live", file(t)}, tt.flags...)...)
			assert.Equal(t, 1, out.code)
			assert.Empty(t, out.stdout)
			for _, want := range append(tt.want, "app.yaml") {
				assert.Contains(t, out.stderr, want)
			}
		})
	}
}

func TestAFieldThatIsUnknownOfflineIsAWarning(t *testing.T) {
	out := applyset(t, "plan", "-f", file(t, strings.Replace(web, "replicas", "replica", 1)), "--live", file(t, liveSettings("")))
	assert.Zero(t, out.code)
	assert.Regexp(t, `warning: .*app.yaml:2: document 1: .*spec.replica\b`, out.stderr)
	assert.Contains(t, out.stdout, "1 to create")
}

func TestWrongCommandLines(t *testing.T) {
	for line, want := range map[string]string{
		"":                                   "plan or apply",
		"plan":                               "-f is required",
		"plan -f a b":                        `unexpected argument "b"`,
		"plan -f a --colour":                 "unknown flag",
		"plan -f a -o yaml":                  "text, json and mermaid",
		"plan -f a --wait":                   "are for apply",
		"plan -f a --create-only a":          "KIND=PATH",
		"plan -f a --create-only a=[":        `--create-only "a=["`,
		"plan -f - --live -":                 "only once",
		"plan -f a --plan b":                 "--plan is for apply",
		"apply -f a --plan=":                 "needs a file",
		"apply -f a --out b":                 "--out is for plan",
		"apply -f a --plan b --watch":        "does not go with --watch",
		"why -f a":                           "needs a key",
		"why web -f a":                       `"web"`,
		"why Pod/a b -f a":                   `unexpected argument "b"`,
		"why Pod/a -f a -o json":             "only text",
		"apply -f a --live b":                "--live is for plan",
		"apply -f a --prune":                 "--prune needs --name",
		"apply -f a --name a --adopt-from a": "another set",
		"apply -f a --name a/b":              "cannot name a set",
		"apply -f a --former-manager=":       "must not be empty",
		"apply -f a --interval 0s":           "must be positive",
	} {
		t.Run(line, func(t *testing.T) {
			out := applyset(t, strings.Fields(line)...)
			assert.Equal(t, 2, out.code)
			assert.Contains(t, out.stderr, want)
		})
	}
}

func TestHelpListsTheFlagsOfTheManual(t *testing.T) {
	manual, err := os.ReadFile("doc.go")
	require.NoError(t, err)
	out := applyset(t, "--help")
	require.Zero(t, out.code)
	require.Contains(t, out.stdout, "--filename")
	for word := range strings.FieldsSeq(out.stdout) {
		if strings.HasPrefix(word, "--") {
			assert.Contains(t, string(manual), word)
		}
	}
}
