package repotest

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/plan"
)

var (
	fenced      = regexp.MustCompile("(?ms)^(<!-- file: \\S+ -->\n)?```(\\w*)\n(.*?)^```")
	link        = regexp.MustCompile(`\]\(([^)#:]*)(#[^)]*)?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\w -]`)
)

// words returns the lines of a text that are not blank, with their spacing evened out.
func words(text, dropPrefix string) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.TrimPrefix(strings.TrimSpace(line), dropPrefix)
		if line = strings.Join(strings.Fields(line), " "); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// quotes reports whether excerpt is in source. A line of "// ..." skips ahead.
func quotes(source, excerpt []string) bool {
	rest := "\n" + strings.Join(source, "\n") + "\n"
	for part := range strings.SplitSeq("\n"+strings.Join(excerpt, "\n")+"\n", "// ...") {
		i := strings.Index(rest, part)
		if i < 0 {
			return false
		}
		rest = rest[i+len(part)-1:]
	}
	return true
}

func pages(t *testing.T) []string {
	return files(t, func(name string) bool { return path.Ext(name) == ".md" && !strings.Contains(name, "testdata/") })
}

// A go block must quote code that is compiled, and a text block the output that
// an example or a golden file pins. Package plan tests the pictures, and the
// examples run the pages that have files and console sessions.
func TestManualQuotesTestedCodeAndOutput(t *testing.T) {
	sources := map[string][][]string{}
	for _, name := range files(t, func(name string) bool { return path.Ext(name) == ".go" || strings.Contains(name, "testdata/") }) {
		text := read(t, name)
		if path.Ext(name) == ".go" {
			sources["go"] = append(sources["go"], words(text, ""))
		}
		if isTest(name) {
			sources["text"] = append(sources["text"], words(text, "//"))
		}
	}
	blocks, runner := 0, read(t, "examples/internal/manual/tutorials_e2e_test.go")
	for _, page := range pages(t) {
		for _, block := range fenced.FindAllStringSubmatch(read(t, page), -1) {
			switch language := block[2]; {
			case block[1] != "" || language == "console":
				assert.Contains(t, runner, `follow(t, "`+page+`"`, "nothing runs that page")
			case sources[language] != nil:
				blocks++
				excerpt := words(block[3], "")
				found := slices.ContainsFunc(sources[language], func(source []string) bool { return quotes(source, excerpt) })
				assert.True(t, found, "%s has a block that nothing checks:\n%s", page, block[0])
			default:
				assert.Contains(t, []string{"sh", "yaml", "mermaid"}, language, "a block in %s", page)
			}
		}
	}
	assert.Greater(t, blocks, 10)
}

func TestManualLinks(t *testing.T) {
	var listed []string
	for _, found := range link.FindAllStringSubmatch(read(t, "README.md"), -1) {
		listed = append(listed, found[1])
	}
	for _, page := range pages(t) {
		for _, found := range link.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
			target := page
			if found[1] != "" {
				target = path.Join(path.Dir(page), found[1])
			}
			_, err := fs.Stat(repository, target)
			if assert.NoError(t, err, "a link in %s", page) && found[2] != "" {
				assert.True(t, slices.Contains(anchors(read(t, target)), found[2]), "%s links to %s%s", page, target, found[2])
			}
		}
		if page != "README.md" {
			assert.Contains(t, listed, page, "the README does not list it")
		}
	}
}

func anchors(page string) (all []string) {
	for _, found := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, "#"+strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-"))
	}
	return all
}

func TestTroubleshootingHasEveryCode(t *testing.T) {
	page := read(t, "docs/guide/troubleshooting.md")
	for code := plan.HoldNeedsApproval; code <= plan.HoldFaulty; code++ {
		assert.Contains(t, page, "\n| `"+code.String()+"` |")
	}
	for code := plan.WarnPostponed; code <= plan.WarnNoted; code++ {
		assert.Contains(t, page, "\n| `"+code.String()+"` |")
	}
}
