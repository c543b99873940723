package dryrun

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
	"github.com/reconplan/reconplan/adapters/kube/internal/shape"
)

// Manifest returns what the writer applies. It has no nulls that mean "unset", and has the ignored paths as they
// are live. The request needs no live object, unless it ignores paths or has been written.
func Manifest(req Request) (_ object.Map, err error) {
	if req, err = req.sendable(); err != nil {
		return nil, err
	}
	manifest, err := req.restated()
	if err != nil {
		return nil, err
	}
	live, err := object.Clone(req.Live)
	if err != nil {
		return nil, req.fail(ErrLive, err)
	}
	var n *shape.Node
	if t := req.Catalog.Lookup(object.GVK(manifest)); t != nil {
		n = t.Shape
	}
	keepIgnored(n, req.Ignore, nil, manifest, live)
	return manifest, nil
}

// sendable has a written manifest state what admission made of it, where the server would otherwise refuse it.
// Elsewhere admission must see the original again. A second pass over its own result may not be harmless, and a
// field that it drops must stay ours to be known as dropped.
func (req Request) sendable() (_ Request, err error) {
	t := req.Catalog.Lookup(object.GVK(req.Desired))
	if !req.Written || t == nil {
		return req, nil
	}
	refused := req.refusedPaths(t)
	if len(refused) == 0 {
		return req, nil
	}
	sent := req
	sent.Desired, err = req.admitted(func(at object.Path) bool {
		return slices.ContainsFunc(refused, func(path object.Path) bool { return isPrefix(at, path) || isPrefix(path, at) })
	})
	if err == nil && len(sent.refusedPaths(t)) > 0 { // The rewritten fields are valid only together.
		sent.Desired, err = Admitted(req)
	}
	return sent, err
}

// refusedPaths returns where an apply would make changes that no update can.
func (req Request) refusedPaths(t *rule.Type) []object.Path {
	result, _ := simulate(req, t, nil)
	return pathsOf(slices.DeleteFunc(result.Changes, func(c Change) bool { return c.Effect < rule.Replace }))
}

// restated returns a copy of the manifest as it is best applied.
func (req Request) restated() (object.Map, error) {
	manifest, err := object.Clone(req.Desired)
	if err != nil {
		return nil, req.fail(ErrDesired, err)
	}
	if t := req.Catalog.Lookup(object.GVK(manifest)); t != nil {
		t.Restate(manifest)
	} else {
		dropAllNulls(manifest)
	}
	return manifest, nil
}

func dropAllNulls(value any) {
	maps.DeleteFunc(object.Child(value), func(_ string, child any) bool {
		dropAllNulls(child)
		return child == nil
	})
	for _, item := range object.List(value) {
		dropAllNulls(item)
	}
}

// Prepare returns the JSON patch that has to go before the apply, for that to end as Apply predicts; or nil.
// Mostly it changes only managedFields. Where no apply can make a change, the patch makes all of them.
func Prepare(req Request) (patch []jsonpatch.Operation, err error) {
	t, err := req.lookup()
	if err != nil {
		return nil, err
	}
	if req, err = req.sendable(); err != nil {
		return nil, err
	}
	l, from, to, err := prepared(req, t)
	if err != nil {
		return nil, err
	}
	if to != nil {
		before, _ := json.Marshal(from) // Clones always marshal.
		after, _ := json.Marshal(to)
		if patch, err = jsonpatch.CreatePatch(before, after); err != nil {
			return nil, req.fail(ErrDesired, err)
		}
	}
	// Without managedFields, the object may come from a cache that drops them.
	if l.edited && len(req.entries()) > 0 {
		entries, err := l.managedFields(req.Manager, object.String(req.Desired, "apiVersion"))
		if err != nil {
			return nil, req.fail(ErrLive, err)
		}
		patch = append(patch, jsonpatch.NewOperation("replace", "/metadata/managedFields", entries))
	}
	return patch, nil
}

// prepared returns the ledger to apply under and, if the content has to be patched, its two states.
func prepared(req Request, t *rule.Type) (l ledger, from, to object.Map, err error) {
	if t != nil {
		s := &simulation{req: req, t: t}
		a, err := s.run()
		switch {
		case errors.Is(err, errOtherVersion):
		case err != nil:
			return l, nil, nil, err
		case a.effect() <= rule.Update && (a.needsPatch || a.ledger.edited && len(req.entries()) == 0):
			return a.ledger.releaseUnstated(s.stated, s.live), s.live, a.merged, nil
		default:
			return a.ledger, nil, nil, nil
		}
	}
	if l, err = req.ledger(); err != nil {
		return l, nil, nil, err
	}
	if from, err = object.Clone(req.Live); err != nil {
		return l, nil, nil, req.fail(ErrLive, err)
	}
	// Without a schema, all that can be foreseen is that the apply would leave null for an emptied object.
	var removed []object.Path
	for _, c := range Withdrawn(req) {
		removed = append(removed, c.Path)
	}
	to = withoutPaths(from, removed)
	if !slices.ContainsFunc(removed, func(at object.Path) bool { return at[0].Field != "metadata" && isEmpty(valueOn(to, at[:len(at)-1])) }) {
		return l, nil, nil, nil
	}
	return l.release(absentIn(to, l.ours.fields)), from, to, nil
}

// releaseUnstated leaves the apply nothing live to prune, for when a patch has done that. The server puts back a
// default that the patch removes, and pruning that could empty its object again.
func (l ledger) releaseUnstated(stated *fieldpath.Set, live object.Map) ledger {
	unstated := l.ours.fields.Difference(stated)
	return l.release(members(unstated.Difference(fieldpath.NewSet(absentIn(live, unstated)...))))
}

func absentIn(obj object.Map, paths *fieldpath.Set) []fieldpath.Path {
	return slices.DeleteFunc(members(paths), func(path fieldpath.Path) bool {
		_, _, found := locate(obj, path)
		return found
	})
}

// valueOn follows a path by its keys, since removals may have moved its indexes.
func valueOn(value any, path object.Path) any {
	for _, step := range path {
		if !step.IsItem {
			value = object.Get(value, step.Field)
			continue
		}
		key := object.Map{}
		for _, field := range step.Key {
			key[field.Name] = field.Value
		}
		_, value = itemWith(value, key)
	}
	return value
}
