package object

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Step leads from an object to one of its fields, or from a list to one of its items.
type Step struct {
	// Field is the name of the field, unless IsItem is set.
	Field string
	// IsItem says that the step leads into a list.
	IsItem bool
	// Index is the item's position after the change; for a removed item, its position before.
	Index int
	// Key holds the fields that identify an item of a keyed list.
	Key []KeyField
}

// KeyField is one of the fields that identify a list item.
type KeyField struct {
	Name  string
	Value any
}

// Token returns the step as a JSON Pointer spells it, before escaping.
func (s Step) Token() string {
	if s.IsItem {
		return strconv.Itoa(s.Index)
	}
	return s.Field
}

// Path leads from the root of an object to a value.
type Path []Step

// Fields returns the path that leads through some fields.
func Fields(names ...string) Path {
	path := make(Path, len(names))
	for i, name := range names {
		path[i].Field = name
	}
	return path
}

// Field returns a new path that goes on to a field.
func (p Path) Field(name string) Path { return append(slices.Clip(p), Step{Field: name}) }

// Item returns a new path that goes on to a list item.
func (p Path) Item(index int, key ...KeyField) Path {
	return append(slices.Clip(p), Step{IsItem: true, Index: index, Key: key})
}

var (
	escapeToken   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")
)

// Pointer returns the path as a JSON Pointer (RFC 6901).
func (p Path) Pointer() string {
	var b strings.Builder
	for _, step := range p {
		b.WriteString("/" + escapeToken.Replace(step.Token()))
	}
	return b.String()
}

// String gives "spec.containers[name=web].args[0]".
func (p Path) String() string {
	var b strings.Builder
	for _, step := range p {
		switch {
		case len(step.Key) > 0:
			fields := make([]string, len(step.Key))
			for i, field := range step.Key {
				fields[i] = fmt.Sprintf("%s=%v", field.Name, field.Value)
			}
			b.WriteString("[" + strings.Join(fields, ",") + "]")
		case step.IsItem:
			b.WriteString("[" + step.Token() + "]")
		default:
			b.WriteString("." + step.Field)
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

// Wildcard stands for any field or list item in a Pattern.
const Wildcard = "*"

// Pattern selects paths, and everything below them. Each token is a field name, a list index or Wildcard.
type Pattern []string

// Dotted splits "spec.containers.*.image" into a Pattern.
func Dotted(path string) Pattern { return strings.Split(path, ".") }

// ParsePointer reads a JSON Pointer as a Pattern.
func ParsePointer(pointer string) (Pattern, error) {
	if !strings.HasPrefix(pointer, "/") {
		return nil, fmt.Errorf("JSON Pointer %q must start with a slash", pointer)
	}
	tokens := strings.Split(pointer[1:], "/")
	for i, token := range tokens {
		tokens[i] = unescapeToken.Replace(token)
	}
	return tokens, nil
}

// Covers reports whether the path is at or below a place that the pattern selects.
func (p Pattern) Covers(path Path) bool { return len(p) <= len(path) && p.Overlaps(path) }

// Overlaps reports whether the path is at, above or below a place that the pattern selects.
func (p Pattern) Overlaps(path Path) bool {
	for i := range min(len(p), len(path)) {
		if p[i] != Wildcard && p[i] != path[i].Token() {
			return false
		}
	}
	return true
}

// Patterns selects what any of its members selects.
type Patterns []Pattern

// Covers reports whether any pattern covers the path.
func (ps Patterns) Covers(path Path) bool {
	return slices.ContainsFunc(ps, func(p Pattern) bool { return p.Covers(path) })
}

// Overlaps reports whether any pattern overlaps the path.
func (ps Patterns) Overlaps(path Path) bool {
	return slices.ContainsFunc(ps, func(p Pattern) bool { return p.Overlaps(path) })
}
