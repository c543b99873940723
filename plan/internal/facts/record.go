package facts

import (
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
)

// RecordState is what is known of an instance's record.
type RecordState struct {
	Found   bool // it has one that can be read
	Stale   bool // a write would record something else
	Damaged bool // it parses, but is not as it was written
}

// ReadRecord returns the instance's record, for the stages that seldom need it.
func (in *Instance) ReadRecord() (r observe.Record) {
	_, _ = in.Group.Kind.ReadRecord(in.Seen, &r) // an unreadable one is a barrier, and counts as none
	return r
}

// WantedRecord returns what a write of a replica's desired value records, but
// for its links and its content.
func (w *World) WantedRecord(g *Group, member Member, ordinal int, digest hash.Digest) observe.Record {
	return observe.Record{
		Owner: w.Options.Owner, Digest: digest, RulesID: g.Kind.RecordedID,
		Protect: g.Resource.Protect, Retain: g.Resource.Retain, Claims: g.Claims(member, ordinal), Generation: w.Options.Generation,
	}
}

// isStale reports whether a record differs from the wanted one. Bindings never
// change, and attachments are left to the operations that change them. The generation does not count.
func (w *World) isStale(in *Instance, had *observe.Record, digest hash.Digest) bool {
	if !in.Record.Found || in.Ownership != Marked || in.Seen.Doubt != "" {
		return true
	}
	g := in.Group
	want := w.WantedRecord(g, in.Member, int(in.Ordinal), digest)
	if want.Owner != "" && had.Owner != want.Owner || had.Protect != want.Protect || had.Retain != want.Retain ||
		!g.ChecksOnly() && (had.Digest != want.Digest || had.RulesID != want.RulesID) || !slices.Equal(had.Claims, want.Claims) {
		return true
	}
	needs := w.Needs(g, in.Member)
	nextUsed := func() *Need {
		for len(needs) > 0 {
			n := &needs[0]
			if needs = needs[1:]; LinkOf(*n) == desired.Uses {
				return n
			}
		}
		return nil
	}
	for link := range flat.Each(had.Links) {
		if link.Link == desired.Uses {
			if n := nextUsed(); n == nil || w.Spec.Resources[n.To].Key != link.On || n.Is(catalog.Takes) && !hasID(&w.Groups[n.To], link.ID) {
				return true
			}
		} else if _, renamed := w.Spec.Formerly[link.On]; renamed {
			return true
		}
	}
	return nextUsed() != nil
}

// hasID reports whether an id is that of one of a group's instances, or is empty and there are none.
func hasID(g *Group, id string) bool {
	return id == "" && len(g.Instances) == 0 || flat.Any(g.Instances, func(in *Instance) bool { return in.Seen.ID == id })
}

func (w *World) isFromLaterSpec(r *observe.Record) bool {
	own := w.Options.Generation
	return own.Number > 0 && r.Generation.Number > own.Number && r.Generation.ID == own.ID && r.Owner == w.Options.Owner
}
