package catalog

import (
	"encoding/json"
	"reflect"
)

// Known returns an instance's live and applied values, with nil for what a failed
// lookup leaves in a variable. A live map or slice that is nil is only empty.
func Known(live, applied any) (_, _ any) {
	if document, ok := live.(json.RawMessage); ok && len(document) == 0 {
		live = nil
	} else if v := reflect.ValueOf(live); v.Kind() == reflect.Pointer && v.IsNil() {
		live = nil
	}
	switch v := reflect.ValueOf(applied); v.Kind() {
	case reflect.Pointer, reflect.Map, reflect.Slice:
		if v.IsNil() {
			applied = nil
		}
	}
	return live, applied
}
