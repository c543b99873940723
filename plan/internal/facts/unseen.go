package facts

import (
	"slices"

	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
)

// Unseen is the sort of write to an instance that the snapshot does not show yet.
type Unseen uint8

// The sorts of unseen write.
const (
	AllSeen      Unseen = iota
	UnseenWrite         // a create or a change
	UnseenDelete        // it counts as terminating
)

// addIssued marks the instances that a write is on its way to, and adds a
// presumed one for each create that is not seen.
func (w *World) addIssued() {
	issued := w.Snapshot.Issued.Slice()
	if len(issued) == 0 {
		return
	}
	w.issued = make(map[catalog.Address][]*observe.Issued, len(issued))
	for write := range flat.Each(issued) {
		w.issued[addressOf(write)] = append(w.issued[addressOf(write)], write)
	}
	seen := map[catalog.Address]bool{}
	for in := range flat.Each(w.Instances) {
		for _, write := range w.issuedTo(in.Seen) {
			switch {
			case write.Write == observe.WriteDelete:
				in.Unseen = UnseenDelete
			case write.Write == observe.WriteUpdate:
				in.Unseen = max(in.Unseen, UnseenWrite)
			case write.Write == observe.WriteCreate && write.ID != "":
				seen[addressOf(write)] = true
			}
		}
	}
	for write := range flat.Each(issued) {
		if write.Write == observe.WriteCreate && !seen[addressOf(write)] {
			seen[addressOf(write)] = true
			created := &observe.Instance{Key: write.Key, Ordinal: min(max(write.Ordinal, 0), catalog.MaxOrdinal), ID: write.ID}
			w.Instances = append(w.Instances, Instance{Seen: created, Unseen: UnseenWrite, Presumed: true})
		}
	}
}

func addressOf(write *observe.Issued) catalog.Address {
	return catalog.AddressOf(write.Key, write.Ordinal, write.ID)
}

// issuedTo returns the unseen writes that may have gone to an instance.
func (w *World) issuedTo(in *observe.Instance) []*observe.Issued {
	writes := w.issued[catalog.AddressOf(in.Key, in.Ordinal, "")]
	if in.ID == "" {
		return writes
	}
	return slices.Concat(writes, w.issued[catalog.AddressOf(in.Key, in.Ordinal, in.ID)])
}

// upcoming returns the links and claims that an instance will have once its writes are seen.
func (w *World) upcoming(in *Instance) (links []observe.Link, claims []string) {
	if in.Unseen == UnseenWrite {
		for _, write := range w.issuedTo(in.Seen) {
			links, claims = append(links, write.Links...), append(claims, write.Claims...)
		}
	}
	return links, claims
}
