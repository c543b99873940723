package facts

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// Ownership says why an instance that is not barred counts as ours.
type Ownership uint8

// The grounds.
const (
	Marked  Ownership = iota // its record or its Owner says so
	Claimed                  // only Options.OwnsAll does, or its Controller beside a former name
	Adopted                  // only Options.Adopt, AdoptKeys or FormerOwners does
)

// findOwner decides whether the plan may touch an instance, given its record.
func (w *World) findOwner(in *Instance, record *observe.Record, unreadable bool) {
	o, g := &w.Options, in.Group
	switch owner := cmp.Or(record.Owner, in.Seen.Owner); {
	case g.Barrier != 0:
		in.Barrier = g.Barrier
	case in.Barrier == cause.NotListed:
	case in.Unseen == UnseenWrite:
		if in.Barrier = cause.UnseenWrite; g.Set != nil && g.Set.Unseen == nil {
			g.Set.Unseen = in
		}
	case in.isListedTwice():
		in.Barrier = cause.ListedTwice
	case in.Seen.Controller != "" && in.Seen.Controller != o.Owner:
		in.Barrier = cause.Controlled
	case owner != "" && owner != o.Owner && !o.OwnsAll && !w.wasOurs(in, owner):
		in.Barrier = cause.OwnedByAnother
	case unreadable:
		in.Barrier = cause.UnreadableRecord
	case owner == o.Owner || o.Owner == "":
	case o.OwnsAll, owner != "" && in.Seen.Controller != "":
		in.Ownership = Claimed
	case (o.Adopt || g.Adopts) && g.Resource != nil, owner != "":
		in.Ownership = Adopted
	case !g.Kind.HasRecords():
		in.Barrier = cause.NoOwnerNorRecord
	case g.Resource == nil:
		in.Barrier = cause.NoOwnerNorDesired
	default:
		in.Barrier = cause.NoOwner
	}
	if !in.Barred() && g.Is(desired.Task) {
		in.Barrier = cause.KeyOfTask
	}
}

// wasOurs reports whether an instance that has a former name of the owner is taken over.
func (w *World) wasOurs(in *Instance, owner string) bool {
	return (in.Group.Wanted || in.Seen.Controller != "") && slices.Contains(w.Options.FormerOwners, owner)
}

// BarrierDetail returns the name or the fault behind an instance's own barrier, if there is one.
func (in *Instance) BarrierDetail() string {
	switch in.Barrier {
	case cause.Controlled:
		return in.Seen.Controller
	case cause.OwnedByAnother:
		return cmp.Or(in.ReadRecord().Owner, in.Seen.Owner)
	case cause.UnreadableRecord:
		return new(observe.Record).Parse(in.Seen.Record).Error()
	}
	return ""
}

// isListedTwice reports whether another instance of its key cannot be told from in.
func (in *Instance) isListedTwice() bool {
	for other := range in.Neighbours() {
		if !other.Presumed && other.Seen.ID == in.Seen.ID && (in.Seen.ID != "" || other.Seen.Key == in.Seen.Key && other.Temporary == in.Temporary) {
			return true
		}
	}
	return false
}

// findProtection works out whether an instance is protected or retained. While a
// key is in the spec, the spec can lift what the record says. It cannot lift
// what guarded a former key.
func (w *World) findProtection(in *Instance, record *observe.Record) {
	protect, retain := record.Protect, record.Retain
	if g, r := in.Group, in.Group.Resource; in.HasFormerKey {
		protect = protect || r.Protect || w.Kinds.Of(in.Seen.Key.Kind).HoldsData && !g.Kind.HoldsData
		retain = retain || r.Retain
	} else if r != nil {
		protect, retain = r.Protect, r.Retain
	}
	in.Protected, in.Retained = in.Protected || protect || in.Seen.Protected, retain || in.Seen.Retained
}
