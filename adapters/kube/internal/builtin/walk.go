package builtin

import (
	"reflect"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// walk visits an API object and every addressable value inside it, parents first, so that a rule
// about a type holds wherever that type is used.
func walk(value reflect.Value, at *field.Path, visit func(reflect.Value, *field.Path)) {
	if value.Kind() == reflect.Pointer {
		if !value.IsNil() {
			walk(value.Elem(), at, visit)
		}
		return
	}
	visit(value, at)
	switch value.Kind() {
	case reflect.Struct:
		for f, child := range value.Fields() {
			switch name := shape.JSONName(f); {
			case !f.IsExported() || name == "-":
			case name == "":
				walk(child, at, visit)
			default:
				walk(child, at.Child(name), visit)
			}
		}
	case reflect.Slice:
		if value.Type().Elem().Kind() == reflect.Uint8 {
			return
		}
		for i := range value.Len() {
			walk(value.Index(i), at.Index(i), visit)
		}
	}
}
