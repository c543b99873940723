package dryrun

import (
	"slices"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// keptParentDepth is how deep an object may lie and still be made up to hold an ignored value.
// That covers spec and metadata.labels. Anything deeper, such as a probe, takes its ignored
// fields with it when it leaves the manifest.
const keptParentDepth = 2

// keepIgnored makes desired, in place, state the live value of each ignored path. A new list item has
// no live values, and keeps its own.
func keepIgnored(n *shape.Node, ignore object.Patterns, at object.Path, desired, live any) {
	switch d := desired.(type) {
	case object.Map:
		l, _ := live.(object.Map)
		for _, name := range fieldNames(d, l) {
			keepField(n.Child(name), ignore, at.Field(name), d, l)
		}
	case []any:
		l, _ := live.([]any)
		for i, j := range pairItems(n, d, l) {
			if path := at.Item(i); j >= 0 && ignore.Covers(path) {
				d[i] = l[j]
			} else if j >= 0 {
				keepIgnored(n.Items(), ignore, path, d[i], l[j])
			}
		}
	}
}

func keepField(n *shape.Node, ignore object.Patterns, at object.Path, desired, live object.Map) {
	name := at[len(at)-1].Field
	value, isLive := live[name]
	switch {
	case !ignore.Overlaps(at):
	case ignore.Covers(at) && isLive:
		desired[name] = value
	case ignore.Covers(at):
		delete(desired, name)
	case desired[name] != nil:
		keepIgnored(n, ignore, at, desired[name], value)
	case len(at) <= keptParentDepth:
		parent := object.Map{}
		if keepIgnored(n, ignore, at, parent, value); len(parent) > 0 {
			desired[name] = parent
		}
	}
}

func fieldNames(a, b object.Map) []string {
	names := make([]string, 0, len(a))
	for name := range a {
		names = append(names, name)
	}
	for name := range b {
		if _, ok := a[name]; !ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
