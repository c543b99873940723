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
	Unchanged Outcome = iota // at most its record is rewritten or removed, or it is a task
	Created
	Deleted
	Updated // also: renamed, attached, detached, started or stopped
	Restarted
	Replaced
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
	if w != nil && w.old != nil && w.old.impact() == diff.Forbidden {
		return Updated // replacing it is no remedy
	}
	for in := range each(s.instances) {
		if in.deleted() || s.arrives() {
			return Replaced
		}
	}
	switch {
	case w == nil || w.run:
		return Unchanged
	case w.create:
		return Created
	case w.write == Restart, w.stop && w.start:
		return Restarted
	case w.recordOnly && !w.rename && !w.start && !s.unsettled():
		return Unchanged
	}
	return Updated
}

func (b *builder) effect(g *group) Effect {
	var (
		e                   Effect
		standing, dwindling bool
	)
	for s := range each(g.slots) {
		outcome := max(s.outcome, b.slotOutcome(s))
		e.Outcome, standing = max(e.Outcome, outcome), standing || outcome != Created
		e.Held = e.Held || s.held != nil && s.held.listed
	}
	for in := range each(g.instances) {
		held := in.pinned != nil && in.pinned.listed
		e.Held = e.Held || held
		switch {
		case in.slot != nil && held && !in.is(untouchable) && in.slot.held == nil:
			e.Outcome = Replaced
		case in.slot != nil, in.outdated == noReason, in.is(retained):
		case in.is(terminating) && in.trail != nil, in.deleted(), held && !in.is(untouchable):
			dwindling = true
		}
	}
	switch {
	case dwindling && len(g.slots) == 0:
		e.Outcome = Deleted
	case dwindling, e.Outcome == Created && standing:
		e.Outcome = max(e.Outcome, Updated)
	}
	if e.Outcome != Unchanged {
		e.Key = *g.key
	}
	return e
}

// A Warning is something that a person should know, though it holds nothing.
type Warning struct {
	Target  // may be empty
	Code    WarningCode
	Message string
	Changes diff.Changes
}

// String returns one line with the target and the message.
func (w Warning) String() string {
	if w.Key == (desired.Key{}) {
		return text.Line(w.Message)
	}
	return w.Target.String() + " " + text.Line(w.Message)
}

// WarningCode is the sort of a [Warning]. Its text is stable, and there may be more.
type WarningCode uint8

// The sorts of warning.
const (
	Postponed      WarningCode = iota + 1 // a change is deferred or kept, and goes with the next one
	CheckError                            // a check failed, but another found a change
	UnknownKey                            // the options name a key that is nowhere
	UnusedApproval                        // a token lifts no hold
	SameID                                // an instance is listed under two keys
)

// String returns the code as in "unused-approval".
func (c WarningCode) String() string {
	return text.Enum(c, "", "postponed", "check-error", "unknown-key", "unused-approval", "same-id")
}

func (b *builder) warn(key desired.Key, code WarningCode, message string) {
	b.warnings = append(b.warnings, Warning{Target: Target{Key: key}, Code: code, Message: message})
}

// warnOfVerdict reports what was found in a slot and is not acted on.
func (b *builder) warnOfVerdict(s *slot) {
	in := s.incumbent()
	if in == nil || in.verdict == nil {
		return
	}
	v, target := in.verdict, in.target()
	if v.err != nil && (s.held == nil || s.held.Code != CheckFailed) {
		b.warnings = append(b.warnings, Warning{target, CheckError, "could not be fully checked: " + v.err.Error(), nil})
	}
	written := s.work != nil && (s.work.create || s.work.write != noAction && s.work.write != Stamp)
	if v.Impact > diff.None && !written && s.held == nil {
		b.warnings = append(b.warnings, Warning{target, Postponed, "has a change pending: " + v.String(), v.Changes()})
	}
}
