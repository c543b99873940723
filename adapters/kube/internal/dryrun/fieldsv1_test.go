package dryrun

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
)

func FuzzFieldsAreReadAsJSON(f *testing.F) {
	for _, text := range []string{
		`{}`, `{"f:a":{},"f:b":{".":{},"k:{\"name\":\"web\",\"port\":80}":{"f:c":{}}}}`, `{"k:{\"a\":{\"b\":1}}":{}}`,
		`{ "f:a": {} }`, `{"v:\"a\\\\b\"":{}}`, `{"f:\u003c":{}}`, `{"f:a":1,"f:b":{}}`, `{"f:a":{}`, `{"f:a":{}}}`, `{"`, `{"a\":{}}`, ``,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want object.Map
		if json.Unmarshal([]byte(text), &want) == nil && text == string([]rune(text)) {
			assert.Equal(t, want, fieldsOf(object.Map{"fieldsV1": json.RawMessage(text)}))
		} else {
			assert.NotPanics(t, func() { fieldsOf(object.Map{"fieldsV1": json.RawMessage(text)}) })
		}
	})
}
