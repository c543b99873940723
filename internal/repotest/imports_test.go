package repotest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/reconplan/reconplan/"

var repository = os.DirFS("../..")

// files returns the paths in the repository that pass a test.
func files(t *testing.T, keep func(name string) bool) (found []string) {
	t.Helper()
	require.NoError(t, fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case !entry.IsDir() && keep(name):
			found = append(found, name)
		}
		return nil
	}))
	return found
}

func read(t *testing.T, name string) string {
	t.Helper()
	data, err := fs.ReadFile(repository, name)
	require.NoError(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func isTest(name string) bool {
	return strings.HasSuffix(name, "_test.go") || strings.Contains(name, "testdata/")
}

func sources(t *testing.T) map[string]*ast.File {
	parsed := map[string]*ast.File{}
	for _, name := range files(t, func(name string) bool { return path.Ext(name) == ".go" && !isTest(name) }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, read(t, name), 0)
		require.NoError(t, err)
		parsed[name] = file
	}
	return parsed
}

func imports(file *ast.File) (paths []string) {
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		paths = append(paths, imported)
	}
	return paths
}

var public = []string{"diff", "hash", "desired", "observe", "plan"}

// mayImport has every package of the root module, and all that it may import
// beside the standard library. docs/architecture.md has the same table.
var mayImport = map[string][]string{
	"internal/text":     nil,
	"internal/sealed":   nil,
	"internal/value":    nil,
	"internal/faults":   nil,
	"internal/flat":     nil,
	"internal/repotest": nil,
	"internal/golden":   nil,
	"internal/manual":   nil,
	"internal/graph":    {"internal/flat"},
	"internal/catalog":  {"internal/graph"},
	"diff":              {"internal/value", "internal/sealed", "internal/text"},
	"hash":              {"diff", "internal/sealed"},
	"desired":           {"internal/value", "internal/graph", "internal/catalog", "internal/faults", "internal/sealed", "internal/text"},
	"observe":           {"desired", "hash", "internal/catalog", "internal/faults", "internal/sealed", "internal/text"},

	// Each of the planner's packages may import only those before it.
	"plan/internal/cause":    nil,
	"plan/internal/kinds":    planners(0),
	"plan/internal/facts":    planners(2),
	"plan/internal/decide":   planners(3),
	"plan/internal/schedule": planners(4),
	"plan":                   append(planners(5), "plan/internal/standing", "internal/text"),
	"plan/internal/standing": planners(5),

	"loop":                   append(public, "internal/faults"),
	"plan/saved":             append(planners(5), "plan", "internal/text"),
	"plan/cmpcheck":          {"diff", "plan", "github.com/google/go-cmp/cmp"},
	"plan/plantest":          append(public, "github.com/google/go-cmp/cmp"),
	"plan/internal/scenario": append(public, "plan/plantest", "internal/flat", "internal/sealed"),
}

var stages = []string{"plan/internal/cause", "plan/internal/kinds", "plan/internal/facts", "plan/internal/decide", "plan/internal/schedule"}

// planners returns the first n of the planner's packages, and what all of them may import.
func planners(n int) []string {
	return slices.Concat(public[:4], stages[:n],
		[]string{"internal/value", "internal/flat", "internal/graph", "internal/catalog", "internal/faults", "internal/sealed"})
}

// moduleOf returns the folder of the nested module that has a path, if any.
func moduleOf(name string) string {
	for dir := name; dir != "."; dir = path.Dir(dir) {
		if _, err := fs.Stat(repository, dir+"/go.mod"); err == nil {
			return dir
		}
	}
	return ""
}

func TestImports(t *testing.T) {
	for name, file := range sources(t) {
		nested := moduleOf(name)
		allowed, known := mayImport[path.Dir(name)]
		assert.True(t, known || nested != "", "%s: add its package to the table", name)
		for _, imported := range imports(file) {
			local, ours := strings.CutPrefix(imported, module)
			switch first, _, _ := strings.Cut(imported, "/"); {
			case imported == "unsafe":
				assert.Equal(t, "internal/value", path.Dir(name), "%s imports unsafe", name)
			case !strings.Contains(first, "."):
			case nested == "":
				assert.Contains(t, allowed, local, "%s may not import that", name)
			case ours && moduleOf(local) != nested:
				assert.NotContains(t, strings.Split(local, "/"), "internal", "%s may import only the public API", name)
			}
		}
	}
}

// The core can do no I/O with these, and reads no clock or random source.
var pure = strings.Fields(`bytes cmp context crypto/hmac crypto/sha256 encoding encoding/base32 encoding/base64 encoding/binary
	encoding/hex encoding/json errors fmt hash/maphash iter maps math math/bits reflect runtime runtime/debug slices strconv strings
	sync sync/atomic time unicode unicode/utf16 unicode/utf8 unsafe`)

// Of some of them, it may use only a part.
var pureParts = map[string][]string{
	"fmt":     {"Appendf", "Errorf", "Fprintf", "Sprint", "Sprintf", "State", "Stringer"},
	"time":    {"Duration", "Millisecond", "Minute", "Time"},
	"runtime": {"KeepAlive"},
	"debug":   {"Stack"},
}

func TestCoreIsPure(t *testing.T) {
	checked := 0
	for name, file := range sources(t) {
		if moduleOf(name) != "" || path.Dir(name) == "plan/plantest" || path.Dir(name) == "plan/internal/scenario" {
			continue
		}
		checked++
		for _, imported := range imports(file) {
			assert.True(t, strings.Contains(imported, ".") || slices.Contains(pure, imported), "%s imports %s", name, imported)
		}
		ast.Inspect(file, func(n ast.Node) bool {
			if selector, ok := n.(*ast.SelectorExpr); ok {
				if pkg, ok := selector.X.(*ast.Ident); ok && pureParts[pkg.Name] != nil {
					assert.Contains(t, pureParts[pkg.Name], selector.Sel.Name, "%s uses package %s", name, pkg.Name)
				}
			}
			return true
		})
	}
	assert.Greater(t, checked, 40)
}
