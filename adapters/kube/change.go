package kube

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/reconplan/reconplan/adapters/kube/internal/dryrun"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/diff"
)

// changeOf puts a predicted change in the terms of package diff.
func changeOf(c dryrun.Change, impact diff.Impact) diff.Change {
	path := make(diff.Path, len(c.Path))
	for i, step := range c.Path {
		key := make([]string, len(step.Key))
		for j, field := range step.Key {
			key[j] = field.Name + "=" + string(jsonOf(field.Value))
		}
		path[i] = diff.Step{Name: step.Field, Item: step.IsItem, Index: step.Index, Key: strings.Join(key, ",")}
	}
	return diff.Change{Path: path, From: jsonOf(c.Old), To: jsonOf(c.New), Impact: impact, Sensitive: c.Sensitive}
}

func jsonOf(value any) json.RawMessage {
	if value == nil {
		return nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it is decoded JSON
	return json.RawMessage(strings.TrimSuffix(text.String(), "\n"))
}

// nested returns an object that has nothing but a value at a path.
func nested(path object.Path, value any) any {
	for _, step := range slices.Backward(path) {
		switch {
		case !step.IsItem && value == nil:
			value = object.Map{}
		case !step.IsItem:
			value = object.Map{step.Field: value}
		case value == nil:
			value = []any{}
		default:
			value = []any{value}
		}
	}
	return value
}

func patternOf(path diff.Path) object.Pattern {
	pattern := make(object.Pattern, len(path))
	for i, step := range path {
		if pattern[i] = step.Name; step.Item {
			pattern[i] = strconv.Itoa(step.Index)
		}
	}
	return pattern
}

func patternsOf(paths []diff.Path) object.Patterns {
	patterns := make(object.Patterns, len(paths))
	for i, path := range paths {
		patterns[i] = patternOf(path)
	}
	return patterns
}
