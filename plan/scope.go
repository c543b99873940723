package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
)

// scope applies the options to the groups, and bars those that this plan must
// not touch at all.
func (b *builder) scope(policies map[desired.Key]policy) {
	if len(policies) > 0 {
		for _, key := range slices.SortedFunc(maps.Keys(policies), desired.Key.Compare) {
			g := b.named(key)
			g.policy = cmp.Or(g.policy, policies[key])
		}
	}
	if len(b.options.Approve) > 0 {
		b.approved = map[Approval]bool{}
		for _, token := range b.options.Approve {
			b.approved[token] = false
		}
	}
	targeted := b.targeted()
	for g := range each(b.groups) {
		r := g.resource
		bar := func(code HoldCode, message, remedy string, quiet bool) {
			g.barrier = newHold(Target{Key: *g.key}, code, message, remedy)
			g.barrier.quiet = quiet
		}
		switch {
		case targeted != nil && !targeted[g.index]:
			bar(HoldLeft, "it is not targeted", "add it to Options.Targets", true)
		case r == nil:
		case r.Leave != nil && g.barrier == nil:
			bar(HoldLeft, cmp.Or(r.Leave.Reason, "it is left alone"), "", !r.Leave.Blocks && !b.options.Destroy)
		case r.Mode == desired.External && (g.barrier == nil || b.options.Destroy):
			bar(HoldForeign, "it is external", "", true)
		case g.barrier == nil && g.set != nil && b.wanted(g) && g.hasTwoLeaders():
			bar(HoldAmbiguous, "more than one replica is observed as the leader", "plan again once there is one", false)
		}
	}
}

// named returns the group of a key in the options, and warns if there is none.
func (b *builder) named(key desired.Key) *group {
	g := b.groupOf(&key)
	if g == &b.nowhere {
		b.warn(key, WarnUnknownKey, "is named in the options, but is neither desired nor observed")
	}
	return g
}

// targeted marks the targets and all that they need, or returns nil for "all".
func (b *builder) targeted() []bool {
	if len(b.options.Targets) == 0 {
		return nil
	}
	marked := make([]bool, len(b.groups)+1) // the last is nowhere
	for _, key := range b.options.Targets {
		marked[b.named(key).index] = true
	}
	for _, i := range slices.Backward(b.spec.Order) {
		if g := &b.groups[i]; marked[i] && b.wanted(g) {
			for member := range g.distinctMembers() {
				for _, n := range b.needs(g, member) {
					marked[n.To] = true
				}
			}
		}
	}
	return marked
}

// own decides whether the plan may touch an instance, given its record or the
// error of reading that.
func (b *builder) own(in *instance, record *observe.Record, unreadable error) {
	o, g := &b.options, in.group
	owner := cmp.Or(record.Owner, in.Owner)
	bar := func(code HoldCode, message, remedy string) {
		in.pinned = newHold(in.target(), code, message, remedy)
		in.traits |= untouchable
	}
	switch {
	case g.barrier != nil:
		in.pinned, in.traits = g.barrier, in.traits|untouchable
	case in.is(inFlight):
		if in.pinned, in.traits = unseenWrite(in), in.traits|untouchable; g.set != nil && g.set.unseen == nil {
			g.set.unseen = in
		}
	case in.hasTwin():
		bar(HoldAmbiguous, "it is listed more than once", "list each instance once, with its own id")
	case in.Controller != "" && in.Controller != o.Owner:
		bar(HoldForeign, "it is controlled by "+in.Controller, "")
	case owner != "" && owner != o.Owner && !o.OwnsAll:
		bar(HoldForeign, "it belongs to "+owner, "")
	case unreadable != nil:
		bar(HoldBadRecord, unreadable.Error(), "remove its record, or use the release that wrote it")
	case owner == o.Owner || o.Owner == "":
	case o.OwnsAll:
		in.traits |= adopted
	case o.Adopt && g.resource != nil:
		in.traits |= adopted | unowned
	case g.kind.Record == NoRecord:
		bar(HoldForeign, "it has no owner", "its kind stores no record, so set Instance.Owner, or Options.OwnsAll")
	case g.resource == nil:
		bar(HoldForeign, "it has no owner", "remove it by hand, or put its key in the spec and set Options.Adopt")
	default:
		bar(HoldForeign, "it has no owner", "set Options.Adopt")
	}
	if !in.is(untouchable) && g.resource != nil && g.resource.Mode == desired.Task {
		bar(HoldForeign, "it has the key of a task", "")
	}

	// While a key is in the spec, the spec can lift what the record says. It
	// cannot lift what guarded another key.
	protect, retain := record.Protect, record.Retain
	if r := g.resource; in.is(moved) {
		protect = protect || r.Protect || b.digests.planner.kind(in.Key.Kind).HoldsData && !g.kind.HoldsData
		retain = retain || r.Retain
	} else if r != nil {
		protect, retain = r.Protect, r.Retain
	}
	if protect || in.Protected {
		in.traits |= protected
	}
	if retain || in.Retained {
		in.traits |= retained
	}
}

// hasTwin reports whether another instance of its key cannot be told from in.
func (in *instance) hasTwin() bool {
	siblings := in.group.instances
	for _, j := range [...]int{in.place() - 1, in.place() + 1} {
		if j < 0 || j == len(siblings) || siblings[j].is(phantom) || siblings[j].ordinal != in.ordinal || siblings[j].ID != in.ID {
			continue
		}
		if in.ID != "" || siblings[j].Key == in.Key && siblings[j].Temporary == in.Temporary {
			return true
		}
	}
	return false
}
