package diff

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/reconplan/reconplan/internal/value"
)

// A Rule says how to treat the paths that match its patterns. See [Compile].
type Rule struct {
	patterns  []string
	trait     trait
	impact    Impact
	keys      []string
	fallback  value.Value
	normalize func(value.Value) value.Value
}

// A trait is a set of the things that rules can say about a path.
type trait uint16

const (
	ignored trait = 1 << iota
	createOnly
	appliedOnly
	exact
	sensitive
	costed
	unordered
	keyed
	defaulted
	normalized
	deferred  // the impact is Deferred
	immediate // the impact is higher

	skipped   = ignored | createOnly
	shaping   = skipped | unordered | keyed | defaulted | normalized | deferred // the canonical form
	inherited = skipped | appliedOnly | exact | sensitive
)

// Ignore leaves paths out of comparisons and digests.
func Ignore(patterns ...string) Rule { return Rule{patterns: patterns, trait: ignored} }

// CreateOnly marks paths that are set on creation and then belong to another
// writer, such as a replica count under an autoscaler. They are neither
// compared nor hashed, and [Rules.CreateOnlyPaths] lists them for an update to keep.
func CreateOnly(patterns ...string) Rule { return Rule{patterns: patterns, trait: createOnly} }

// AppliedOnly marks paths that something rewrites on the way in, such as an
// admission hook. They are hashed and compared with the last applied value,
// never with the live one. With no applied value only the digest shows a change,
// which a plan may then have to price as it would a removed field.
func AppliedOnly(patterns ...string) Rule { return Rule{patterns: patterns, trait: appliedOnly} }

// WriteOnly marks paths that can be written but are never read back, such as a
// password. They are both [AppliedOnly] and [Sensitive].
func WriteOnly(patterns ...string) Rule {
	return Rule{patterns: patterns, trait: appliedOnly | sensitive}
}

// Exact makes paths wholly ours: a live field that is not stated is drift.
func Exact(patterns ...string) Rule { return Rule{patterns: patterns, trait: exact} }

// Sensitive keeps the values at paths out of every change and error. The keys
// inside a sensitive object count as its value: "data" hides them, "data.*" does not.
func Sensitive(patterns ...string) Rule { return Rule{patterns: patterns, trait: sensitive} }

// Costs sets the impact of changes at paths. A rule on a deeper path overrides
// one above it; of several on one path, the highest wins.
func Costs(impact Impact, patterns ...string) Rule {
	return Rule{patterns: patterns, trait: costed, impact: impact}
}

// Unordered marks lists whose order means nothing. Repeated items count, and so
// do extra live ones.
func Unordered(patterns ...string) Rule { return Rule{patterns: patterns, trait: unordered} }

// Keyed marks a list whose items are objects, identified by the named fields.
// The list then behaves as an object does: order means nothing, and an extra
// live item is not ours unless it is exact or was applied.
//
// A missing key field counts as its [Default], or else as zero. Items with the
// same key are paired in the order in which they appear.
func Keyed(pattern string, fields ...string) Rule {
	return Rule{patterns: []string{pattern}, trait: keyed, keys: append([]string(nil), fields...)}
}

// Default says that an absent field, or a null item, means v.
func Default[T any](pattern string, v T) Rule {
	return Rule{patterns: []string{pattern}, trait: defaulted, fallback: value.Of(v)}
}

// Normalize compares and hashes f(v) in place of each value v at a path, which
// reaches f as encoding/json would decode it into a T. A value that does not
// decode is taken as it is. f must be pure, and safe for concurrent use.
func Normalize[T any](pattern string, f func(T) T) Rule {
	rule := Rule{patterns: []string{pattern}, trait: normalized}
	if f == nil {
		return rule
	}
	apply := func(v value.Value) (_ value.Value, err error) {
		defer value.Recover(&err)
		var in T
		if s, ok := any(&in).(*string); ok && v.Kind() == value.String {
			*s = strings.Clone(v.Text()) // f may keep it
		} else if !decode(v, &in) {
			return v, nil
		}
		out := f(in)
		return value.Of(&out), nil
	}
	rule.normalize = func(v value.Value) value.Value {
		v, err := apply(v)
		if err != nil {
			return value.Fail(fmt.Errorf("Normalize: %w: %w", ErrMarshal, err))
		}
		return v
	}
	return rule
}

func decode[T any](v value.Value, into *T) bool {
	w := newWalker()
	defer w.release()
	document, _, f := w.render(v, nil)
	return f == nil && json.Unmarshal(document, into) == nil
}
