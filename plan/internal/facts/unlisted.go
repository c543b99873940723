package facts

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// Where a listing lags, an instance that is not in it may well exist. One whose
// id a link still names enters the plan as a presumed instance, until the
// snapshot has it or says that it is gone.

// addUnlisted adds a presumed instance for each such id.
func (w *World) addUnlisted() {
	if !w.Kinds.AnyListingLags() {
		return
	}
	known := map[string]bool{"": true}
	for _, id := range w.Snapshot.Gone.Slice() {
		known[id] = true
	}
	for in := range flat.Each(w.Instances) {
		known[in.Seen.ID] = true
	}
	for write := range flat.Each(w.Snapshot.Issued.Slice()) {
		known[write.ID] = true
	}
	var (
		record   observe.Record
		unlisted []observe.Link
	)
	for seen := range flat.Each(w.Snapshot.Instances) {
		if w.AtRest[seen.Key] {
			continue
		}
		_, _ = w.Kinds.Of(seen.Key.Kind).ReadRecord(seen, &record) // an unreadable one is held anyway
		for _, link := range slices.Concat(seen.Links, record.Links) {
			if !known[link.ID] && link.On.Name != "" && w.Kinds.Of(link.On.Kind).ListingLags && !w.Unobserved(link.On) {
				unlisted = append(unlisted, link)
			}
		}
	}
	slices.SortFunc(unlisted, func(x, y observe.Link) int { // links may disagree on the rest
		return cmp.Or(cmp.Compare(x.ID, y.ID), x.On.Compare(y.On), cmp.Compare(y.Ordinal, x.Ordinal))
	})
	for _, link := range slices.CompactFunc(unlisted, func(x, y observe.Link) bool { return x.ID == y.ID }) {
		w.hasUnlisted = true
		named := &observe.Instance{Key: link.On, ID: link.ID, Ordinal: min(max(link.Ordinal, 0), catalog.MaxOrdinal)}
		w.Instances = append(w.Instances, Instance{Seen: named, Presumed: true, Barrier: cause.NotListed})
	}
}

// Unlisted returns an instance that is not listed, and that a link of in names.
func (w *World) Unlisted(in *Instance) *Instance {
	if !w.hasUnlisted || in.Presumed || in.Group == nil {
		return nil
	}
	for _, link := range slices.Concat(in.Seen.Links, in.ReadRecord().Links) {
		if named := flat.Find(w.GroupOf(&link.On).Instances, func(c *Instance) bool { return c.Barrier == cause.NotListed && c.Seen.ID == link.ID }); named != nil {
			return named
		}
	}
	return nil
}
