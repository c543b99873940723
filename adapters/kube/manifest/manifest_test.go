package manifest_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/kube/manifest"
)

const (
	firstYAML  = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: |\n    café 🙂\n    ---\n    # kept\n"
	secondYAML = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: b\n  generation: 9007199254740993\n"
	bothYAML   = firstYAML + "---\n" + secondYAML
	firstJSON  = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"text": "caf\u00e9 \ud83d\ude42\n---\n# kept\n"}}`
	secondJSON = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b", "generation": 9007199254740993}}`
)

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func item(text string) string {
	return "- " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}

func TestEveryWayOfSavingGivesTheSameObjects(t *testing.T) {
	want := []map[string]any{
		{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "a"}, "data": map[string]any{"text": "café 🙂\n---\n# kept\n"}},
		{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "b", "generation": int64(9007199254740993)}},
	}
	crlf := strings.ReplaceAll(bothYAML, "\n", "\r\n")
	untyped := strings.NewReplacer(`"apiVersion": "v1", "kind": "ConfigMap", `, "")
	for name, text := range map[string]string{
		"clean":                 bothYAML,
		"no final newline":      strings.TrimSuffix(bothYAML, "\n"),
		"empty documents":       "---\n---\n# Source: a\n" + firstYAML + "--- # next\n\n---\nnull\n---\n{}\n---\t\n" + secondYAML + "---",
		"comment on a marker":   "---# first\n" + firstYAML + "---# next\n" + secondYAML,
		"directive, end marker": "%YAML 1.2\n---\n" + firstYAML + "...\n" + secondYAML + "...\n",
		"byte-order marks":      "\ufeff" + firstYAML + "\ufeff---\n\ufeff" + secondYAML,
		"CRLF":                  crlf,
		"CR":                    strings.ReplaceAll(bothYAML, "\n", "\r"),
		"PowerShell":            inUTF16("\ufeff"+crlf, binary.LittleEndian),
		"UTF-16 big-endian":     inUTF16("\ufeff"+bothYAML, binary.BigEndian),
		"UTF-16 without a mark": inUTF16(bothYAML, binary.LittleEndian),
		"List":                  "apiVersion: v1\nitems:\n" + item(firstYAML) + item(secondYAML) + "kind: List\nmetadata:\n  resourceVersion: \"\"\n",
		"empty Lists":           "{apiVersion: v1, kind: List, items: []}\n---\n{apiVersion: v1, kind: PodList, items: null}\n---\n" + bothYAML,
		"anchors and merges": "kind: List\nitems:\n- &first\n  " + item(firstYAML)[2:] +
			"- {<<: &base {apiVersion: v1, kind: Secret}, kind: ConfigMap, metadata: {name: b, generation: 9007199254740993}}\n",
		"JSON stream":          firstJSON + secondJSON,
		"JSON lines":           "\n" + firstJSON + "\r\n# next\n" + secondJSON + "\n# done",
		"JSON between markers": "--- " + firstJSON + "\n---\n" + secondJSON,
		"JSON array":           "[\n\t" + firstJSON + ",\n\t" + secondJSON + "\n]",
		"typed list":           `{"apiVersion": "v1", "kind": "ConfigMapList", "items": [` + untyped.Replace(firstJSON+","+secondJSON) + `]}`,
		"nested List":          `{"kind": "List", "items": [` + firstJSON + `, {"kind": "List", "items": [` + secondJSON + `]}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			manifests, err := manifest.Read("in", strings.NewReader(text))
			require.NoError(t, err)
			var got []map[string]any
			for _, m := range manifests {
				got = append(got, m.Object.Object)
			}
			assert.Empty(t, cmp.Diff(want, got))
		})
	}
}

func TestAliasesAreSeparateCopies(t *testing.T) {
	manifests, err := manifest.Read("in", strings.NewReader("{apiVersion: v1, kind: Service, metadata: {name: a, labels: &l {app: a}}, spec: {selector: *l}}"))
	require.NoError(t, err)
	obj := manifests[0].Object.Object
	obj["metadata"].(map[string]any)["labels"].(map[string]any)["app"] = "b"
	assert.Equal(t, map[string]any{"selector": map[string]any{"app": "a"}}, obj["spec"])
}

func TestANamedKindThatEndsInListIsAnObject(t *testing.T) {
	manifests, err := manifest.Read("in", strings.NewReader("{apiVersion: example.com/v1, kind: AllowList, metadata: {name: a}, items: [x]}"))
	require.NoError(t, err)
	require.Len(t, manifests, 1)
	assert.Equal(t, "AllowList", manifests[0].Object.GetKind())
}

func TestFaultsAreNamed(t *testing.T) {
	const head = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	for _, tt := range []struct {
		name, text string
		cause      error
		want       string
	}{
		{"Latin-1", head + "# caf\xe9\n", manifest.ErrEncoding, "in:4: not UTF-8 or UTF-16 text: save the file as UTF-8"},
		{"cut UTF-16", inUTF16(head, binary.LittleEndian)[:21], manifest.ErrEncoding, "cut short"},
		{"tab", head + "---\n" + head + "data:\n\ta: hunter2\n", manifest.ErrSyntax, "in:9: document 2: invalid syntax"},
		{"missing marker", head + head, manifest.ErrSyntax, `in:4: document 1: invalid syntax: the key "apiVersion" is repeated; put --- between documents`},
		{"repeated JSON key", `{"kind": "A", "kind": "B"}`, manifest.ErrSyntax, `duplicate field "kind"`},
		{"text after the end", "  a: b\nc: hunter2\n", manifest.ErrSyntax, "more text follows"},
		{"cut JSON", secondJSON + "\n" + `{"data": "hunter2`, manifest.ErrSyntax, "in:2: document 2: invalid syntax"},
		{"template", head + "data: {{ .Values.hunter2 }}\n", manifest.ErrSyntax, "is this a template"},
		{"Markdown", "```yaml\n" + head + "```\n", manifest.ErrSyntax, "remove the Markdown fence"},
		{"no-break space", "apiVersion:\u00a0v1\nkind: Pod\n", manifest.ErrSyntax, "no-break spaces"},
		{"comment in JSON", "// The shop.\n{\n\"kind\": \"Pod\"\n}", manifest.ErrSyntax, "comments start with #"},
		{"unquoted star", head + "stringData: {a: *hunter2}\n", manifest.ErrSyntax, "unknown anchor"},
		{"wrong tag", head + "stringData: {a: !!int hunter2}\n", manifest.ErrSyntax, "cannot decode"},
		{"null key", head + "stringData: {null: hunter2}\n", manifest.ErrSyntax, "map key"},
		{"text", "hunter2\n", manifest.ErrNotObject, "it is text"},
		{"no kind", "apiVersion: v1\n", manifest.ErrNotObject, "in:1: document 1: not a Kubernetes object: kind is missing"},
		{"generated name", "{apiVersion: v1, kind: Pod, metadata: {generateName: a}}", manifest.ErrNotObject, "generateName cannot be applied"},
		{"number for a name", "{apiVersion: v1, kind: Pod, metadata: {name: 123}}", manifest.ErrNotObject, "metadata.name is a number; put it in quotes"},
		{"boolean for a label", "{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {live: yes}}}", manifest.ErrNotObject, `metadata.labels["live"] is a boolean`},
		{"misspelt List", "{apiVersion: v1, kind: list, items: []}", manifest.ErrNotObject, `its kind must be List, not "list"`},
		{"bad apiVersion", "{apiVersion: a/b/c, kind: Pod, metadata: {name: a}}", manifest.ErrNotObject, "group/version"},
		{"bad item", "[" + secondJSON + ", null]", manifest.ErrNotObject, "document 1, item 2: not a Kubernetes object: it is null"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			manifests, err := manifest.Read("in", strings.NewReader(tt.text))
			assert.Nil(t, manifests)
			require.ErrorIs(t, err, tt.cause)
			var fault *manifest.Error
			require.ErrorAs(t, err, &fault)
			assert.Equal(t, "in", fault.Source.File)
			assert.Contains(t, err.Error(), tt.want)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestReadFailureIsKept(t *testing.T) {
	broken := errors.New("broken pipe")
	_, err := manifest.Read("stdin", iotest.ErrReader(broken))
	assert.ErrorIs(t, err, broken)
	assert.EqualError(t, err, "stdin: broken pipe")
}

func TestReadPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"app/b.YML": secondYAML, "app/a.json": firstJSON, "app/empty.yaml": "", "app/README.md": "# App", "app/._a.json": "\x00\x05",
		"app/more/c.yaml": "# Two\n" + bothYAML, "named.txt": secondYAML, "bad/a.yaml": "a\n---\nb\n", "bad/b.yaml": bothYAML,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
	}
	sources := func(manifests []manifest.Manifest, err error) (list []string) {
		require.NoError(t, err)
		for _, m := range manifests {
			list = append(list, filepath.ToSlash(m.Source.String()))
		}
		return list
	}
	assert.Equal(t, []string{"named.txt:1: document 1", "app/a.json:1: document 1", "app/b.YML:1: document 1"},
		sources(manifest.ReadPaths("named.txt", "app")))
	assert.Equal(t,
		[]string{"app/a.json:1: document 1", "app/b.YML:1: document 1", "app/more/c.yaml:2: document 1", "app/more/c.yaml:12: document 2", "stdin:1: document 1"},
		sources(manifest.Options{Recursive: true, Stdin: strings.NewReader(firstYAML)}.ReadPaths("app", "-")))

	manifests, err := manifest.ReadPaths("app", "bad", "absent.yaml")
	assert.Nil(t, manifests)
	require.ErrorIs(t, err, fs.ErrNotExist)
	assert.Len(t, strings.Split(err.Error(), "\n"), 3, "every fault is reported")
}

func FuzzRead(f *testing.F) {
	for _, text := range []string{bothYAML, firstJSON + secondJSON, inUTF16(bothYAML, binary.BigEndian), "&a [*a]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		manifests, err := manifest.Read("in", strings.NewReader(text))
		if err != nil {
			var fault *manifest.Error
			require.ErrorAs(t, err, &fault)
		}
		for _, m := range manifests {
			assert.NotEmpty(t, m.Object.DeepCopy().GetName())
		}
	})
}

// repeating is a ConfigMap in which an anchor's value is followed by aliases of it.
func repeating(value string, aliases int) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\nfirst: &a " + value + "\nrest: [" + strings.Repeat("*a, ", aliases) + "]\n"
}

func TestAliasesAreLimited(t *testing.T) {
	mebibyte := strings.Repeat("x", 1<<20-32)
	nested := "a0: &a0 [x, x, x, x]\n"
	for i := range 60 {
		nested += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for name, tt := range map[string]struct {
		files []string
		want  string
	}{
		"at the limit":       {[]string{repeating(mebibyte, 16)}, ""},
		"one byte more":      {[]string{repeating(mebibyte+"x", 16)}, "0.yaml:5: document 1: too large: aliases may add at most 16 MiB"},
		"gigabytes of text":  {[]string{repeating(mebibyte, 5000)}, "0.yaml:5: document 1"},
		"aliases of aliases": {[]string{nested}, "0.yaml:10: document 1"},
		"over two documents": {[]string{repeating(mebibyte, 1) + "---\n" + repeating(mebibyte, 16)}, "0.yaml:11: document 2"},
		"over two files":     {[]string{repeating(mebibyte, 1), repeating(mebibyte, 16)}, "1.yaml:5: document 1"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			for i, text := range tt.files {
				require.NoError(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".yaml")), []byte(text), 0o600))
			}
			manifests, err := manifest.ReadPaths(folder)
			if tt.want == "" {
				require.NoError(t, err)
				assert.Len(t, manifests[0].Object.Object["rest"], 16)
				return
			}
			assert.ErrorIs(t, err, manifest.ErrTooLarge)
			assert.ErrorContains(t, err, tt.want)
		})
	}
}
