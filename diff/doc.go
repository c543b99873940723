// Package diff answers "did it change, and what does that cost?" for Go values.
//
// Values are read as encoding/json would write them, so a struct compares with
// a decoded map[string]any. The comparison is one-sided, as a controller needs
// it: a field is stated if encoding/json would write it and it is not null, and
// a live field that the desired value does not state is not ours.
//
//	changes, err := diff.Compare(desired, live)
//
// [Rules] attach to paths, and say what to ignore, how lists match, what the
// server defaults or rewrites, what is secret, and what a change costs. Package
// hash obeys the same rules.
//
//	rules, err := diff.Compile(
//		diff.Keyed("spec.containers", "name"),
//		diff.Costs(diff.Replace, "spec.selector"),
//	)
//	changes, err := rules.CompareApplied(desired, live, lastApplied)
//
// # Patterns
//
//	spec.replicas                       a field
//	labels["app.kubernetes.io/name"]    any key, as a Go string literal
//	data.*                              every member of an object
//	containers[*].image                 every item of a list
//	**.password                         at any depth
//	**                                  the whole value
//
// A rule holds for everything beneath its path, except for [Unordered],
// [Keyed], [Default] and [Normalize], which hold for the path itself.
//
// # Odd values
//
// Numbers compare by their exact decimal value. Strings compare byte for byte,
// even where they are not UTF-8. NaN, infinities, funcs, channels, cycles,
// nesting deeper than 1,000, types with only unexported fields, and marshalers
// that fail or panic give a [*ValueError] when they are met.
package diff
