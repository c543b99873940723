package repotest

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

var (
	fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	link   = regexp.MustCompile(`\]\(([^)#:]+)(#[^)]*)?\)`)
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
// an example or a golden file pins. Package plan tests the pictures.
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
	blocks := 0
	for _, page := range pages(t) {
		for _, block := range fenced.FindAllStringSubmatch(read(t, page), -1) {
			if from := sources[block[1]]; from != nil {
				blocks++
				excerpt := words(block[2], "")
				found := slices.ContainsFunc(from, func(source []string) bool { return quotes(source, excerpt) })
				assert.True(t, found, "%s has a block that nothing checks:\n%s", page, block[0])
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
			_, err := fs.Stat(repository, path.Join(path.Dir(page), found[1]))
			assert.NoError(t, err, "a link in %s", page)
		}
		if page != "README.md" {
			assert.Contains(t, listed, page, "the README does not list it")
		}
	}
}
