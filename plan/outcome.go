package plan

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/text"
)

// Outcome is what a plan does to a resource, all in all. A held resource has
// the outcome that it would have had. Its text is stable.
type Outcome uint8

// The outcomes. A set has the last in this list that any of its replicas has,
// and is updated if it only grows or shrinks.
const (
	OutcomeNone Outcome = iota // at most its record is rewritten or removed, or it is a task
	OutcomeCreate
	OutcomeDelete
	OutcomeUpdate // also: renamed, attached, detached, started or stopped
	OutcomeRestart
	OutcomeReplace
)

// String returns "none", "create", "delete", "update", "restart" or "replace".
func (o Outcome) String() string {
	return text.Enum(o, "none", "create", "delete", "update", "restart", "replace")
}

// An Effect is the outcome of one resource.
type Effect struct {
	Key     desired.Key
	Outcome Outcome
	Held    bool // some or all of it
}

func (b *builder) slotOutcome(s *slot) Outcome {
	w := s.work
	if w != nil && w.old != nil && w.old.verdict.impact() == diff.Forbidden {
		return OutcomeUpdate // replacing it is no remedy
	}
	for in := range each(s.instances) {
		if in.deleted() || s.arrives() {
			return OutcomeReplace
		}
	}
	switch {
	case w == nil || w.run:
		return OutcomeNone
	case w.create:
		return OutcomeCreate
	case w.write == Restart, w.stop && w.start:
		return OutcomeRestart
	case w.recordOnly && !w.rename && !w.start && !s.unsettled():
		return OutcomeNone
	}
	return OutcomeUpdate
}

func (b *builder) effect(g *group) Effect {
	var (
		e                   Effect
		standing, dwindling bool
	)
	for s := range each(g.slots) {
		outcome := max(s.outcome, b.slotOutcome(s))
		e.Outcome, standing = max(e.Outcome, outcome), standing || outcome != OutcomeCreate
		e.Held = e.Held || s.held != nil && s.held.listed
	}
	for in := range each(g.instances) {
		held := in.pinned != nil && in.pinned.listed
		e.Held = e.Held || held
		switch {
		case in.slot != nil && held && !in.is(untouchable) && in.slot.held == nil:
			e.Outcome = OutcomeReplace
		case in.slot != nil, in.outdated == noReason, in.is(retained):
		case in.is(terminating) && in.trail != nil, in.deleted(), held && !in.is(untouchable):
			dwindling = true
		}
	}
	switch {
	case dwindling && len(g.slots) == 0:
		e.Outcome = OutcomeDelete
	case dwindling, e.Outcome == OutcomeCreate && standing:
		e.Outcome = max(e.Outcome, OutcomeUpdate)
	}
	if e.Outcome != OutcomeNone {
		e.Key = *g.key
	}
	return e
}
