package dryrun

import (
	"encoding/json"
	"strings"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

// fieldsOf returns the fieldsV1 of an entry of managedFields, which may still be text. It is nil if there are none.
func fieldsOf(entry any) object.Map {
	value := object.Get(entry, "fieldsV1")
	text, isText := value.(json.RawMessage)
	if !isText {
		return object.Child(value)
	}
	fields, rest := cutFields(string(text), 0)
	if fields == nil || rest != "" {
		fields = nil
		_ = json.Unmarshal(text, &fields) // what cannot be read proves nothing
	}
	return fields
}

// noFields is shared by all leaves, and never changed.
var noFields = object.Map{}

// cutFields reads fieldsV1 as the server writes them: only objects, no white space, and no escape but that of
// a quote. That is several times faster than a JSON decoder. For any other text it returns nil.
func cutFields(text string, depth int) (_ object.Map, rest string) {
	if rest, ok := strings.CutPrefix(text, "{}"); ok {
		return noFields, rest
	}
	fields := object.Map{}
	for opening := `{"`; depth < object.MaxDepth && strings.HasPrefix(text, opening); opening = `,"` {
		name, after, _ := strings.Cut(text[len(opening):], `":{`)
		value := text[len(text)-len(after)-1:]
		if strings.Count(name, `"`) != strings.Count(name, `\"`) {
			break
		}
		if name = strings.ReplaceAll(name, `\"`, `"`); strings.Contains(name, `\`) {
			break
		}
		var below object.Map
		if below, text = cutFields(value, depth+1); below == nil {
			break
		}
		fields[name] = below
		if rest, ok := strings.CutPrefix(text, "}"); ok {
			return fields, rest
		}
	}
	return nil, ""
}
