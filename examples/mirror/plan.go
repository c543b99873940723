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

var options = plan.Options{Prune: true, OwnsAll: true}

var errSpecial = errors.New("a device, pipe or socket cannot be copied")

func keyOf(name string) desired.Key { return desired.Key{Kind: paths.Name, Name: name} }

// listings are those of both trees.
type listings struct{ src, dst listing }

// scanSrc and scanDst list a path, with all that lies beneath it. SRC goes first, as
// a file of DST is read only if SRC has one of that name.
func (l listings) scanSrc(t *trees, name string, meet func(string, entry)) {
	scanner{l.src, t.src, func(string) bool { return true }, func(name string, e entry) {
		if meet(name, e); e.Type == special {
			l.src.unreadable[name] = errSpecial
		}
	}}.scan(name)
}

func (l listings) scanDst(t *trees, name string, meet func(string, entry)) {
	scanner{l.dst, t.dst, func(name string) bool { return l.src.entries[name].Type == file }, meet}.scan(name)
}

// plan returns the plan, and why it cannot cover some paths.
func (t *trees) plan() (_ *plan.Plan, gaps []error, _ error) {
	l := listings{newListing(), newListing()}
	l.scanSrc(t, ".", func(string, entry) {})
	l.scanDst(t, ".", func(string, entry) {})
	var (
		resources []desired.Resource
		instances []observe.Instance
	)
	for name := range l.src.entries {
		resources = append(resources, l.resource(name))
	}
	for name := range l.dst.entries {
		if l.observes(name) {
			instances = append(instances, l.instance(name))
		}
	}
	planner, plannerErr := plan.New(paths)
	spec, specErr := desired.New(resources...)
	snapshot, snapshotErr := observe.New(instances...)
	if err := errors.Join(plannerErr, specErr, snapshotErr); err != nil {
		return nil, nil, err
	}
	p, err := planner.Build(spec, snapshot.WithUnobserved(l.unobserved()...), options)
	return p, l.gaps(), err
}

// resource binds a path to its folder, in which it lives.
func (l listings) resource(name string) desired.Resource {
	r := desired.Resource{Key: keyOf(name), Value: l.src.entries[name]}
	if name != "." {
		r.Needs = []desired.Need{{On: keyOf(path.Dir(name)), Link: desired.Bound}}
	}
	if l.src.unreadable[name] != nil {
		r.Leave = &desired.Leave{Reason: "it cannot be read in SRC"}
	}
	return r
}

func (l listings) instance(name string) observe.Instance {
	in := observe.Instance{Key: keyOf(name), Value: l.dst.entries[name]}
	if name != "." {
		in.Links = []observe.Link{{On: keyOf(path.Dir(name)), Link: desired.Bound}}
	}
	return in
}

// observes reports whether the snapshot has a path. It leaves out what lies beneath something
// that cannot be read in SRC: SRC may well have that, so it must not be pruned.
func (l listings) observes(name string) bool {
	_, exists := l.dst.entries[name]
	for exists && name != "." {
		name = path.Dir(name)
		exists = l.src.unreadable[name] == nil
	}
	return exists
}

func (l listings) unobserved() (keys []desired.Key) {
	for name := range l.dst.unreadable {
		if l.observes(name) {
			keys = append(keys, keyOf(name))
		}
	}
	return keys
}

func (l listings) gaps() []error { return append(l.src.gaps("SRC"), l.dst.gaps("DST")...) }

func (l listing) gaps(tree string) (gaps []error) {
	for _, name := range slices.Sorted(maps.Keys(l.unreadable)) {
		gaps = append(gaps, fmt.Errorf("%s: %s is held: %w", tree, name, l.unreadable[name]))
	}
	return gaps
}
