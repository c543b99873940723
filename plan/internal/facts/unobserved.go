package facts

import (
	"maps"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// What could not be observed may still exist. If it is in the spec, it enters
// the plan as a presumed instance, which has all the links that the spec names.

// An UnobservedPeer is what an instance is attached to, though the spec no longer says so.
type UnobservedPeer struct {
	Instance *Instance
	Key      desired.Key
}

// Unobserved reports whether a key could not be observed.
func (w *World) Unobserved(key desired.Key) bool { return w.unobserved.Cover(key) }

func (w *World) isHidden(r *desired.Resource) bool {
	return r.Mode != desired.Task && (w.Unobserved(r.Key) || slices.ContainsFunc(r.Formerly, w.Unobserved))
}

// addUnobserved adds a presumed instance for each resource, or member, that could not be observed.
func (w *World) addUnobserved() {
	if w.unobserved = catalog.NewBlindSpots(w.Snapshot.Unobserved.Slice()); w.unobserved == nil {
		return
	}
	for r := range flat.Each(w.Spec.Resources) {
		if !w.isHidden(r) {
			continue
		}
		members := []desired.Member{{}}
		if r.Replicas != nil && len(r.Replicas.Members) > 0 {
			members = r.Replicas.Members
		}
		for _, m := range members {
			w.Instances = append(w.Instances, Instance{Seen: &observe.Instance{Key: r.Key, Ordinal: m.Ordinal}, Presumed: true})
		}
	}
}

func (w *World) barUnobserved() {
	if w.unobserved == nil {
		return
	}
	for g := range flat.Each(w.Groups) {
		if w.Unobserved(*g.Key) || g.Resource != nil && w.isHidden(g.Resource) {
			g.Barrier = cause.NotObserved
		}
	}
	if !w.Options.Prune && !w.Options.Destroy {
		return
	}
	// There may be things to delete that neither the spec nor the snapshot names.
	unnamed := maps.Keys(w.unobserved)
	if len(w.Options.Targets) > 0 {
		unnamed = slices.Values(w.Options.Targets)
	}
	for _, key := range slices.SortedFunc(unnamed, desired.Key.Compare) {
		if w.Unobserved(key) && w.GroupOf(&key) == &w.nowhere {
			w.UnobservedKinds = append(w.UnobservedKinds, key)
		}
	}
}

// noteUnobservedLinks looks at an instance's links to what could not be
// observed. They may well stand, and cannot be undone for now.
func (w *World) noteUnobservedLinks(in *Instance, record *observe.Record) {
	in.LinksToUnobserved = slices.ContainsFunc(record.Links, func(link observe.Link) bool { return w.Unobserved(link.On) })
	if !in.Judged || in.Barred() || in.Group.Policy == Keep {
		return
	}
	attachments := in.Seen.Links
	if in.linkSources()[desired.Attached] == fromRecord {
		attachments = record.Links
	}
	for _, link := range attachments {
		if link.Link == desired.Attached && w.Unobserved(link.On) && w.resourceOf(&link.On) == notInSpec {
			w.UnobservedPeers = append(w.UnobservedPeers, UnobservedPeer{in, link.On})
		}
	}
}
