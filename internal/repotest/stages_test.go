package repotest

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A checked package has its syntax and its types.
type checked struct {
	positions *token.FileSet
	files     []*ast.File
	info      types.Info
	self      *types.Package
}

// compiled returns an importer of the planner's packages, and of all that they import.
func compiled(t *testing.T) types.Importer {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}}={{.Export}}", module+"plan").Output()
	require.NoError(t, err)
	return importer.ForCompiler(token.NewFileSet(), "gc", func(name string) (io.ReadCloser, error) {
		for line := range strings.Lines(string(listing)) {
			if file, ok := strings.CutPrefix(strings.TrimSpace(line), name+"="); ok {
				return os.Open(file)
			}
		}
		return nil, errors.New("not compiled")
	})
}

func check(t *testing.T, from types.Importer, dir string, extra string) *checked {
	c := &checked{positions: token.NewFileSet(), info: types.Info{Selections: map[*ast.SelectorExpr]*types.Selection{}, Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}}
	texts := map[string]string{}
	for _, name := range files(t, func(name string) bool { return path.Dir(name) == dir && path.Ext(name) == ".go" && !isTest(name) }) {
		texts[name] = read(t, name)
	}
	if extra != "" {
		texts["extra.go"] = "package " + path.Base(dir) + "\n" + extra
	}
	for name, text := range texts {
		file, err := parser.ParseFile(c.positions, name, text, 0)
		require.NoError(t, err)
		c.files = append(c.files, file)
	}
	var err error
	c.self, err = (&types.Config{Importer: from}).Check(module+dir, c.positions, c.files, &c.info)
	require.NoError(t, err)
	return c
}

// trespasses returns the assignments to something that an earlier stage has made.
func (c *checked) trespasses() (found []string) {
	for _, file := range c.files {
		ast.Inspect(file, func(n ast.Node) bool {
			var targets []ast.Expr
			switch n := n.(type) {
			case *ast.AssignStmt:
				targets = n.Lhs
			case *ast.IncDecStmt:
				targets = []ast.Expr{n.X}
			}
			for _, target := range targets {
				if owner, shared := c.writes(target); shared && owner != c.self && owner != nil && slices.Contains(stages, strings.TrimPrefix(owner.Path(), module)) {
					found = append(found, fmt.Sprint(c.positions.Position(target.Pos()), ": ", types.ExprString(target)))
				}
			}
			return true
		})
	}
	return found
}

// writes returns the package whose struct an assignment to e changes, and
// whether that is shared memory and not a local copy.
func (c *checked) writes(e ast.Expr) (owner *types.Package, shared bool) {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		field := c.info.Selections[e]
		if field == nil {
			return nil, false
		}
		if field.Indirect() {
			return field.Obj().Pkg(), true
		}
		owner, shared = c.writes(e.X)
		if _, isField := ast.Unparen(e.X).(*ast.SelectorExpr); !isField || owner == nil {
			owner = field.Obj().Pkg()
		}
		return owner, shared
	case *ast.IndexExpr:
		owner, _ = c.writes(e.X)
		return owner, true
	case *ast.StarExpr:
		if named, ok := c.info.TypeOf(e).(*types.Named); ok {
			return named.Obj().Pkg(), true
		}
	}
	return nil, false
}

// The stages export their fields to be read. This is what keeps them from being written.
func TestEachStageWritesOnlyItsOwnResult(t *testing.T) {
	from := compiled(t)
	for _, dir := range append(stages[2:], "plan") {
		assert.Empty(t, check(t, from, dir, "").trespasses(), dir)
	}
	for _, trespass := range []string{"s.Slots[0].Ordinal++", "s.World.Instances[0].Record.Stale = true", "*s.Slots[0].Work = *s.Slots[1].Work", "s.Groups[0] = s.Groups[1]"} {
		assert.Len(t, check(t, from, "plan/internal/schedule", "func (s *scheduler) trespass() {"+trespass+"}").trespasses(), 1, trespass)
	}
}

// A rule's edges and its holds are in files that have its name in the manual.
func TestEachRuleHasItsFiles(t *testing.T) {
	rules := regexp.MustCompile(`(?m)^### (\d+)\. (.+)$`).FindAllStringSubmatch(read(t, "docs/ordering.md"), -1)
	require.NotEmpty(t, rules)
	for _, rule := range rules {
		homes := 0
		for _, stage := range []string{"decide", "schedule"} {
			name := "plan/internal/" + stage + "/" + strings.ToLower(strings.ReplaceAll(rule[2], " ", "")) + ".go"
			if _, err := fs.Stat(repository, name); err == nil {
				homes++
				assert.Contains(t, read(t, name), "// Rule "+rule[1]+", "+rule[2]+":", name)
			}
		}
		assert.NotZero(t, homes, "rule %s has no file", rule[2])
	}
}
