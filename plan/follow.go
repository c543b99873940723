package plan

import (
	"cmp"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
)

// An instance with no record, or one from other rules, tracks content blindly:
// it cannot compare that, and follows the writes to it instead.

// markBlindlyTracked marks the groups whose content an instance cannot compare,
// though a write to it would mend that. A write to such a group says so in its
// own record, or a crash just after it would leave no sign of the change.
func (b *builder) markBlindlyTracked(in *instance, record *observe.Record) {
	if g := in.group; g.resource == nil || g.resource.Mode != desired.Managed || g.kind.Record == NoRecord || in.is(terminating) {
		return
	}
	for _, n := range b.needs(in.group, in.member) {
		if to := &b.groups[n.To]; n.Is(catalog.Content) && to.kind.Record == Rewritable {
			had, _ := recordedContent(record, to)
			to.blindlyTracked = to.blindlyTracked || !in.canCompare(had, b.comparableContent(to, had))
		}
	}
}

// keepUnfollowed notes what some records say of changes that are yet to be
// followed, and has them rewritten once nothing is left to follow.
func (b *builder) keepUnfollowed(marked []*instance) {
	if marked != nil {
		b.unfollowed = map[*group]string{}
	}
	for _, in := range marked {
		if in.group.blindlyTracked {
			b.unfollowed[in.group] = in.record().Unfollowed
		} else {
			in.traits |= staleRecord
		}
	}
}

// unfollowedRecord returns what a write to g records of that.
func (b *builder) unfollowedRecord(g *group) string {
	if g.blindlyTracked && g.changes {
		return cmp.Or(b.contents[g.index], unknownContent)[:contentRulesSize]
	}
	return b.unfollowed[g]
}

// missedChange reports whether an earlier plan changed g, and an instance has not followed.
func (b *builder) missedChange(in *instance, g *group) bool {
	mark := b.unfollowed[g]
	if mark == "" || in.group.kind.Record == NoRecord {
		return false
	}
	had, _ := recordedContent(new(in.record()), g)
	return !strings.HasPrefix(had, mark)
}

// followContent judges an instance whose record cannot tell: its content changes
// if this round writes to what it tracks, or an earlier plan has.
func (b *builder) followContent(in *instance) {
	if in.verdict != nil && in.verdict.before != nil {
		in.verdict = in.verdict.before
	}
	own := cmp.Or(in.verdict, new(verdict))
	for _, n := range b.needs(in.group, in.member) {
		if to := &b.groups[n.To]; n.Is(catalog.Content) && (to.changes || b.missedChange(in, to)) {
			in.verdict = in.verdict.withContent(in.group.kind, to, n)
		}
	}
	if in.verdict != nil && in.verdict != own {
		in.verdict.before = own
	}
}
