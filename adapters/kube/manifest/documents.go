package manifest

import (
	"bytes"
	"encoding/json"
)

// document is the text of one YAML document or JSON value.
type document struct {
	text []byte
	// line is the line of the file on which the text starts.
	line   int
	isJSON bool
}

// splitDocuments cuts text at YAML's markers, which no value can contain at the start of a line, so a
// fault in one document does not hide the rest. Documents without content are left out.
func splitDocuments(text []byte) []document {
	var documents []document
	var current document
	hasContent := false
	finish := func() {
		if hasContent {
			documents = append(documents, splitJSON(current)...)
		}
		current, hasContent = document{}, false
	}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if isMarker(line) {
			finish()
			line = bytes.TrimLeft(line[len("---"):], " \t")
		}
		if !hasContent {
			trimmed := bytes.TrimSpace(line)
			if len(trimmed) == 0 || trimmed[0] == '#' || bytes.HasPrefix(line, []byte("%YAML")) {
				continue
			}
			current.line, hasContent = number, true
		}
		current.text = append(current.text, line...)
	}
	finish()
	return documents
}

func isMarker(line []byte) bool {
	if !bytes.HasPrefix(line, []byte("---")) && !bytes.HasPrefix(line, []byte("...")) {
		return false
	}
	// To kubectl, though not to YAML, a comment may follow the three dashes at once.
	return len(line) == 3 || bytes.IndexByte([]byte(" \t\n"), line[3]) >= 0 || bytes.HasPrefix(line, []byte("---#"))
}

// splitJSON gives each value of a JSON stream as a document. From the first thing that is not JSON, the
// rest is one YAML document: JSON with comments or a trailing comma is still YAML.
func splitJSON(whole document) []document {
	var documents []document
	for rest := whole; ; {
		trimmed := bytes.TrimLeft(rest.text, " \t\n")
		if len(trimmed) == 0 {
			return documents
		}
		if len(documents) == 0 && trimmed[0] != '{' && trimmed[0] != '[' {
			return []document{whole}
		}
		rest.line += bytes.Count(rest.text[:len(rest.text)-len(trimmed)], newline)
		if trimmed[0] == '#' {
			_, after, _ := bytes.Cut(trimmed, newline)
			rest = document{text: after, line: rest.line + 1}
			continue
		}
		var value json.RawMessage
		if json.NewDecoder(bytes.NewReader(trimmed)).Decode(&value) != nil {
			return append(documents, document{text: trimmed, line: rest.line})
		}
		documents = append(documents, document{text: value, line: rest.line, isJSON: true})
		rest = document{text: trimmed[len(value):], line: rest.line + bytes.Count(value, newline)}
	}
}
