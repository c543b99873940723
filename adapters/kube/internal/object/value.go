// Package object reads Kubernetes objects held as decoded JSON, and names places inside them.
package object

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Map is a JSON object: a whole Kubernetes object, or a part of one.
type Map = map[string]any

// MaxDepth bounds every walk, so that a value that contains itself is an error.
const MaxDepth = 1000

// ErrTooDeep reports a value nested beyond MaxDepth.
var ErrTooDeep = errors.New("value is nested too deeply, or contains itself")

// Get returns the value under a chain of field names, or nil.
func Get(value any, fields ...string) any {
	for _, name := range fields {
		parent, _ := value.(Map)
		value = parent[name]
	}
	return value
}

// String returns the string under a chain of field names, or "".
func String(value any, fields ...string) string {
	s, _ := Get(value, fields...).(string)
	return s
}

// List returns the list under a chain of field names, or nil.
func List(value any, fields ...string) []any {
	list, _ := Get(value, fields...).([]any)
	return list
}

// Child returns the object under a chain of field names, or nil.
func Child(value any, fields ...string) Map {
	child, _ := Get(value, fields...).(Map)
	return child
}

// Int returns a whole number, however it was decoded.
func Int(value any) (int64, bool) {
	switch n := value.(type) {
	case int64:
		return n, true
	case int:
		return int64(n), true
	case float64:
		return int64(n), n == math.Trunc(n) && math.Abs(n) < math.MaxInt64
	case json.Number:
		i, err := n.Int64()
		return i, err == nil
	}
	return 0, false
}

// Clone returns a deep copy as the API server would decode it: whole numbers are int64, other
// numbers float64, and any other Go value is what its JSON says. Errors never quote a value.
func Clone(obj Map) (Map, error) {
	copied, err := clone(obj, 0)
	if err != nil {
		return nil, err
	}
	if copied == nil {
		return Map{}, nil
	}
	return copied.(Map), nil
}

func clone(value any, depth int) (_ any, err error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	switch v := value.(type) {
	case nil, string, bool, int64:
		return value, nil
	case Map:
		if v == nil {
			return nil, nil
		}
		copied := make(Map, len(v))
		for name, child := range v {
			if copied[name], err = clone(child, depth+1); err != nil {
				return nil, err
			}
		}
		return copied, nil
	case []any:
		if v == nil {
			return nil, nil
		}
		copied := make([]any, len(v))
		for i, item := range v {
			if copied[i], err = clone(item, depth+1); err != nil {
				return nil, err
			}
		}
		return copied, nil
	}
	if n, ok := Int(value); ok {
		return n, nil
	}
	if f, ok := value.(float64); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return f, nil
	}
	var decoded any
	if text, err := json.Marshal(value); err != nil || utiljson.Unmarshal(text, &decoded) != nil {
		return nil, fmt.Errorf("a value of type %T cannot be written as JSON", value)
	}
	return clone(decoded, depth)
}

// Equal reports whether two decoded values are the same JSON. Values of other Go types are unequal.
func Equal(a, b any) bool { return equal(a, b, 0) }

func equal(a, b any, depth int) bool {
	if depth > MaxDepth {
		return false
	}
	switch x := a.(type) {
	case nil, string, bool:
		return a == b
	case Map:
		y, ok := b.(Map)
		if !ok || len(x) != len(y) {
			return false
		}
		for name, child := range x {
			if other, ok := y[name]; !ok || !equal(child, other, depth+1) {
				return false
			}
		}
		return true
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, func(p, q any) bool { return equal(p, q, depth+1) })
	}
	if x, ok := Int(a); ok {
		y, ok := Int(b)
		return ok && x == y
	}
	_, isFloat := a.(float64)
	return isFloat && a == b
}
