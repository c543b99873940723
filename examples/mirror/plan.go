package main

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// paths is the only kind, so that a file and a folder of one name have one key,
// and the one is replaced by the other.
var paths = plan.Kind{
	Name:       "path",
	Rules:      []diff.Rule{diff.Costs(diff.Replace, "type")},
	Record:     plan.NoRecord,
	SyncDelete: true,
}

var errSpecial = errors.New("a device, pipe or socket cannot be copied")

func keyOf(name string) desired.Key { return desired.Key{Kind: paths.Name, Name: name} }

// plan returns the plan, and why it cannot cover some paths.
func (t *trees) plan() (_ *plan.Plan, gaps []error, err error) {
	src := scan(t.src, func(string) bool { return true })
	for name, e := range src.entries {
		if e.Type == special {
			src.unreadable[name] = errSpecial
		}
	}
	dst := scan(t.dst, func(name string) bool { return src.entries[name].Type == file })

	spec, err := specOf(src)
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := snapshotOf(dst, src)
	if err != nil {
		return nil, nil, err
	}
	planner, err := plan.New(paths)
	if err != nil {
		return nil, nil, err
	}
	p, err := planner.Build(spec, snapshot, plan.Options{Prune: true, OwnsAll: true})
	return p, append(src.gaps("SRC"), dst.gaps("DST")...), err
}

// specOf binds each path to its folder, in which it lives.
func specOf(src listing) (*desired.Spec, error) {
	resources := make([]desired.Resource, 0, len(src.entries))
	for name, e := range src.entries {
		r := desired.Resource{Key: keyOf(name), Value: e}
		if name != "." {
			r.Needs = []desired.Need{{On: keyOf(path.Dir(name)), Link: desired.Bound}}
		}
		if src.unreadable[name] != nil {
			r.Leave = &desired.Leave{Reason: "it cannot be read in SRC"}
		}
		resources = append(resources, r)
	}
	return desired.New(resources...)
}

func snapshotOf(dst, src listing) (*observe.Snapshot, error) {
	var (
		instances  []observe.Instance
		unobserved []desired.Key
	)
	for name, e := range dst.entries {
		if src.hides(name) {
			continue // SRC may well have it, so it must not be pruned
		}
		in := observe.Instance{Key: keyOf(name), Value: e}
		if name != "." {
			in.Links = []observe.Link{{On: keyOf(path.Dir(name)), Link: desired.Bound}}
		}
		if instances = append(instances, in); dst.unreadable[name] != nil {
			unobserved = append(unobserved, in.Key)
		}
	}
	snapshot, err := observe.New(instances...)
	if err != nil {
		return nil, err
	}
	return snapshot.WithUnobserved(unobserved...), nil
}

// hides reports whether name lies beneath something unreadable.
func (l listing) hides(name string) bool {
	for name != "." {
		if name = path.Dir(name); l.unreadable[name] != nil {
			return true
		}
	}
	return false
}

func (l listing) gaps(tree string) (gaps []error) {
	for _, name := range slices.Sorted(maps.Keys(l.unreadable)) {
		gaps = append(gaps, fmt.Errorf("%s: %s is held: %w", tree, name, l.unreadable[name]))
	}
	return gaps
}
