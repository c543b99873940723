// Package cmpcheck makes checks from go-cmp's options. It is a package apart,
// so that a program which does not use it links only the standard library.
package cmpcheck

import (
	"encoding"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

// New returns a check that compares desired and live values of type T with
// go-cmp, and gives each difference the impact. It passes if there is no live value.
func New[T any](name string, impact diff.Impact, options ...cmp.Option) plan.Check {
	return plan.NewCheck(name, func(p plan.Pair[T, T]) (_ plan.Finding, err error) {
		defer withoutPath(&err)
		r := reporter{impact: impact}
		if p.Instance.Value != nil {
			cmp.Equal(p.Live, p.Desired, cmp.Options(options), cmp.Reporter(&r))
		}
		return plan.Finding{Changes: r.changes}, nil
	})
}

// withoutPath turns a panic into an error. Where go-cmp gives advice, its first
// line has a path, whose map keys may be sensitive.
func withoutPath(err *error) {
	if cause := recover(); cause != nil {
		message := fmt.Sprint(cause)
		if _, advice, found := strings.Cut(message, "\n"); found {
			message = strings.Join(strings.Fields(advice), " ")
		}
		*err = fmt.Errorf("go-cmp cannot compare these: %s", message)
	}
}

// A reporter turns go-cmp's differences into changes under JSON names, so
// that sensitive rules apply to them.
type reporter struct {
	impact  diff.Impact
	path    cmp.Path
	changes diff.Changes
}

func (r *reporter) PushStep(step cmp.PathStep) { r.path = append(r.path, step) }
func (r *reporter) PopStep()                   { r.path = r.path[:len(r.path)-1] }

func (r *reporter) Report(result cmp.Result) {
	if result.Equal() {
		return
	}
	c := diff.Change{Impact: r.impact}
	last, visible := r.path[0], true
	for i, step := range r.path[1:] {
		if _, transformed := step.(cmp.Transform); transformed || writesItself(last.Type()) {
			break // JSON names mean nothing further down
		}
		switch step := step.(type) {
		case cmp.StructField:
			field := r.path[i].Type().Field(step.Index())
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			visible = visible && name != "-" && (field.IsExported() || field.Anonymous)
			if name != "" && name != "-" {
				c.Path = append(c.Path, diff.Step{Name: name})
			} else if !field.Anonymous || !isStruct(field.Type) {
				c.Path = append(c.Path, diff.Step{Name: field.Name})
			}
		case cmp.MapIndex:
			c.Path = append(c.Path, diff.Step{Name: keyName(step.Key())})
		case cmp.SliceIndex:
			index, other := step.SplitKeys()
			if index < 0 {
				index = other
			}
			c.Path = append(c.Path, diff.Step{Item: true, Index: index})
		}
		last = step
	}
	if from, to := last.Values(); visible {
		c.From, c.To = asJSON(from), asJSON(to)
	}
	if n := len(r.changes); n == 0 || !reflect.DeepEqual(r.changes[n-1], c) {
		r.changes = append(r.changes, c)
	}
}

func isStruct(t reflect.Type) bool {
	return t.Kind() == reflect.Struct || t.Kind() == reflect.Pointer && t.Elem().Kind() == reflect.Struct
}

// keyName returns the name that encoding/json gives a map key.
func keyName(key reflect.Value) string {
	if key.CanInterface() {
		entry := reflect.MakeMap(reflect.MapOf(key.Type(), reflect.TypeFor[bool]()))
		entry.SetMapIndex(key, reflect.ValueOf(true))
		var decoded map[string]bool
		_ = json.Unmarshal(asJSON(entry), &decoded) // a key with no JSON form has no rule either
		for name := range decoded {
			return name
		}
	}
	return fmt.Sprint(key)
}

func writesItself(t reflect.Type) bool {
	p := reflect.PointerTo(t)
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 ||
		p.Implements(reflect.TypeFor[json.Marshaler]()) || p.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

func asJSON(v reflect.Value) json.RawMessage {
	if !v.IsValid() || !v.CanInterface() {
		return nil
	}
	if v.CanAddr() {
		v = v.Addr() // as encoding/json would reach it, with its pointer's marshaler
	}
	document, err := json.Marshal(v.Interface())
	if err != nil || string(document) == "null" {
		return nil
	}
	return document
}
