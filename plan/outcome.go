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

// A KeyOutcome is the outcome of one resource.
type KeyOutcome struct {
	Key     desired.Key
	Outcome Outcome
	Held    bool // some or all of it
}

// An effect is a KeyOutcome that shares its key.
type effect struct {
	key     *desired.Key
	outcome Outcome
	held    bool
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

func (b *builder) effectOn(g *group) effect {
	e := effect{key: g.key}
	var standing, dwindling bool
	for s := range each(g.slots) {
		outcome := max(s.outcome, b.slotOutcome(s))
		e.outcome, standing = max(e.outcome, outcome), standing || outcome != OutcomeCreate
		e.held = e.held || s.held != nil && s.held.listed
	}
	for in := range each(g.instances) {
		held := in.pinned != nil && in.pinned.listed
		e.held = e.held || held
		switch {
		case in.slot != nil && held && !in.is(untouchable) && in.slot.held == nil:
			e.outcome = OutcomeReplace
		case in.slot != nil, in.outdated == noReason, in.is(retained):
		case in.is(terminating) && in.trail != nil, in.deleted(), held && !in.is(untouchable):
			dwindling = true
		}
	}
	switch {
	case dwindling && len(g.slots) == 0:
		e.outcome = OutcomeDelete
	case dwindling, e.outcome == OutcomeCreate && standing:
		e.outcome = max(e.outcome, OutcomeUpdate)
	}
	return e
}
