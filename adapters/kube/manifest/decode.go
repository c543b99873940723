package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

// decode returns the value of a document, in the types that unstructured objects use.
func (d document) decode(at Source, aliases *aliasBudget) (any, error) {
	text := d.text
	if !d.isJSON {
		if err := d.checkYAML(at, aliases); err != nil {
			return nil, err
		}
		var err error
		if text, err = yaml.YAMLToJSON(d.text); err != nil {
			return nil, d.yamlFault(at, err)
		}
	}
	var value any
	repeats, err := kjson.UnmarshalStrict(text, &value, kjson.DisallowDuplicateFields)
	if err != nil {
		return nil, at.fault(ErrSyntax, "a number is out of range, or values are nested too deeply")
	}
	if len(repeats) > 0 {
		return nil, at.fault(ErrSyntax, "%v", repeats[0])
	}
	return value, nil
}

// checkYAML finds what kubectl's parser would silently drop: anything after the first value, and all but
// the last of a repeated key. That parser's strict mode cannot serve, as it refuses to override a merged key.
// It also measures the aliases, before that parser expands them.
func (d document) checkYAML(at Source, aliases *aliasBudget) error {
	decoder := yamlnode.NewDecoder(bytes.NewReader(d.text))
	var root yamlnode.Node
	if err := decoder.Decode(&root); err != nil {
		return d.yamlFault(at, err)
	}
	if err := decoder.Decode(new(yamlnode.Node)); !errors.Is(err, io.EOF) {
		return at.fault(ErrSyntax, "more text follows the end of the document; check its indentation, or put --- between documents")
	}
	if key := repeatedKey(&root); key != nil {
		at.Line = d.line + key.Line - 1
		if key.Value == "apiVersion" || key.Value == "kind" {
			return at.fault(ErrSyntax, "the key %q is repeated; put --- between documents", key.Value)
		}
		return at.fault(ErrSyntax, "the key %q is repeated", key.Value)
	}
	if alias := aliases.spend(&root); alias != nil {
		at.Line = d.line + alias.Line - 1
		return at.fault(ErrTooLarge, "aliases may add at most %d MiB to the input", aliasLimit>>20)
	}
	return nil
}

func repeatedKey(node *yamlnode.Node) *yamlnode.Node {
	seen := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yamlnode.MappingNode && i%2 == 0 && child.Kind == yamlnode.ScalarNode && child.Value != "<<" {
			if seen[child.Value] {
				return child
			}
			seen[child.Value] = true
		}
		if key := repeatedKey(child); key != nil {
			return key
		}
	}
	return nil
}

var (
	yamlLine = regexp.MustCompile(`^line (\d+): `)
	// quotedValue matches the parts of the parsers' messages that repeat the input.
	quotedValue = regexp.MustCompile("(?s) `.*`| '[^']{2,}'|(?:, key|: map\\[|: \\[\\]|, value).*")
)

// yamlFault moves the parser's line number into the source, where it counts from the top of the file.
func (d document) yamlFault(at Source, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if match := yamlLine.FindStringSubmatch(message); match != nil {
		line, _ := strconv.Atoi(match[1])
		at.Line, message = d.line+line-1, message[len(match[0]):]
	}
	message = quotedValue.ReplaceAllString(message, "")
	for _, suspect := range usualSuspects {
		if suspect.sign.Match(d.text) {
			return at.fault(ErrSyntax, "%s; %s", message, suspect.hint)
		}
	}
	return at.fault(ErrSyntax, "%s", message)
}

// usualSuspects explain a document that does not parse better than the parser does.
var usualSuspects = []struct {
	sign *regexp.Regexp
	hint string
}{
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence"},
	{regexp.MustCompile(`(?m)(^|: |- ) *\{\{`), "is this a template that has not been rendered?"},
	{regexp.MustCompile(`(?m)^\s*(//|/\*)`), "comments start with #"},
	{regexp.MustCompile(`(?m)(^ *|:|-)\x{a0}`), "replace the no-break spaces with plain ones"},
	{regexp.MustCompile(`(?m)^ *\t+[^\s"{}\[\]]`), "indent with spaces, not tabs"},
}
