package facts

import (
	"cmp"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
)

// An instance with no record, or with one from other rules, cannot compare the
// content that it tracks. It changes whenever a plan changes that content
// instead. So that a crash between the two writes loses nothing, the first leaves
// a mark in its own record, Unfollowed, which stays until the dependent has the new content.

// noteUnrecordedContent marks the groups whose content an instance cannot
// compare, though a write to the instance would mend that.
func (w *World) noteUnrecordedContent(in *Instance, record *observe.Record) {
	if g := in.Group; !g.Is(desired.Managed) || !g.Kind.HasRecords() || in.Terminating {
		return
	}
	for _, n := range w.Needs(in.Group, in.Member) {
		if n.Is(catalog.Content) && w.Groups[n.To].Kind.Rewritable() && !w.tracking(in, record, n).comparable {
			w.contents.unrecorded[n.To] = true
		}
	}
}

func (w *World) isUnrecorded(g *Group) bool {
	return w.TracksContent() && w.contents.unrecorded[g.Index]
}

// keepUnfollowed notes the marks in some instances' records, and has those
// rewritten once nothing is left to follow.
func (w *World) keepUnfollowed(marked []*Instance) {
	if marked != nil {
		w.contents.unfollowed = map[int32]string{}
	}
	for _, in := range marked {
		if w.isUnrecorded(in.Group) {
			w.contents.unfollowed[in.Group.Index] = in.ReadRecord().Unfollowed
		} else {
			in.Record.Stale = true
		}
	}
}

// Unfollowed returns the mark that a write to g records, given whether the plan changes its content.
func (w *World) Unfollowed(g *Group, changes bool) string {
	if changes && w.isUnrecorded(g) {
		return cmp.Or(w.Content(g.Index), unknownContent)[:contentRulesSize]
	}
	return w.contents.unfollowed[g.Index]
}

// MissedChange reports whether an earlier plan changed the content of a need, and an instance has not followed.
func (w *World) MissedChange(in *Instance, n Need) bool {
	mark := w.contents.unfollowed[n.To]
	return mark != "" && in.Group.Kind.HasRecords() && !strings.HasPrefix(w.tracking(in, new(in.ReadRecord()), n).had, mark)
}
