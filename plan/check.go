package plan

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/value"
	"github.com/reconplan/reconplan/observe"
)

// A Subject is a resource and one instance of it, as a kind's functions see them.
type Subject struct {
	// Resource has the Value, Data and Claims of the member, in a set of members.
	Resource desired.Resource
	Instance observe.Instance

	// Record is the instance's record, or the zero Record.
	Record observe.Record

	// Digest is that of the desired value, to set beside Record.Digest.
	Digest hash.Digest

	// Links are the instances that it is bound to.
	Links []observe.Link
}

// A Pair is a Subject with its values typed: D is desired, and L is live. A
// value that is not known is the zero value.
type Pair[D, L any] struct {
	Subject
	Desired D
	Live    L
	Applied D
}

// A Finding is what a check found. The zero Finding is "nothing".
type Finding struct {
	Check   string // the name of the check; filled in by the planner
	Impact  diff.Impact
	Message string // printed as it is, so it must hold no secret
	Changes diff.Changes

	// Repair marks a finding about the instance's condition, not its value: it
	// is dead, say. [Options.Keep] does not ignore it.
	Repair bool
}

// A Check finds what path rules cannot. If it fails or panics, the other checks
// still run; if none of them finds anything, the resource is held.
type Check struct {
	name string
	run  func(Subject) (Finding, error)
}

// NewCheck returns a named check. It fails on values of other types than D and L.
// The impact of its finding is at least that of the finding's changes.
func NewCheck[D, L any](name string, f func(Pair[D, L]) (Finding, error)) Check {
	if f == nil {
		return Check{name: name}
	}
	return Check{name, func(s Subject) (_ Finding, err error) {
		defer value.Recover(&err)
		p := Pair[D, L]{Subject: s}
		if p.Desired, err = as[D]("desired", s.Resource.Value); err != nil {
			return Finding{}, err
		}
		if p.Live, err = as[L]("live", s.Instance.Value); err != nil {
			return Finding{}, err
		}
		if p.Applied, err = as[D]("applied", s.Instance.Applied); err != nil {
			return Finding{}, err
		}
		return f(p)
	}}
}

func as[T any](what string, v any) (T, error) {
	t, ok := v.(T)
	if !ok && v != nil {
		return t, fmt.Errorf("%w: the %s value is a %T, not a %v", ErrWrongType, what, v, reflect.TypeFor[T]())
	}
	return t, nil
}

// CmpCheck returns a check that compares desired and live values of type T with
// go-cmp, and gives each difference the impact. It passes if there is no live value.
func CmpCheck[T any](name string, impact diff.Impact, options ...cmp.Option) Check {
	return NewCheck(name, func(p Pair[T, T]) (Finding, error) {
		r := cmpReporter{impact: impact}
		if p.Instance.Value != nil {
			cmp.Equal(p.Live, p.Desired, cmp.Options(options), cmp.Reporter(&r))
		}
		return Finding{Changes: r.changes}, nil
	})
}

// A cmpReporter turns go-cmp's differences into changes under JSON names, so
// that sensitive rules apply to them.
type cmpReporter struct {
	impact  diff.Impact
	path    cmp.Path
	changes diff.Changes
}

func (r *cmpReporter) PushStep(step cmp.PathStep) { r.path = append(r.path, step) }
func (r *cmpReporter) PopStep()                   { r.path = r.path[:len(r.path)-1] }

func (r *cmpReporter) Report(result cmp.Result) {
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
			if name == "" || name == "-" {
				name = field.Name
			}
			if !field.Anonymous || name != field.Name {
				c.Path = append(c.Path, diff.Step{Name: name})
			}
		case cmp.MapIndex:
			c.Path = append(c.Path, diff.Step{Name: fmt.Sprint(step.Key())})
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

func writesItself(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8 ||
		reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]())
}

func asJSON(v reflect.Value) json.RawMessage {
	if !v.IsValid() || !v.CanInterface() {
		return nil
	}
	document, err := json.Marshal(v.Interface())
	if err != nil || string(document) == "null" {
		return nil
	}
	return document
}
