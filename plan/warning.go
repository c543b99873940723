package plan

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// A Warning is something that a person should know, though no work is held for it.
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
	WarnPostponed      WarningCode = iota + 1 // a change is deferred or kept, and goes with the next one
	WarnCheckError                            // a check failed, but another found a change
	WarnUnknownKey                            // the options name a key that is nowhere
	WarnUnusedApproval                        // a token lifts no hold
	WarnSameID                                // an instance is listed under two keys
	WarnUnrecorded                            // Protect or Retain is not in its record, so it ends when the key leaves the spec
	WarnNoted                                 // a check has something to say: see [Finding.Warning]
)

// String returns the code as in "unused-approval".
func (c WarningCode) String() string {
	return text.Enum(c, "", "postponed", "check-error", "unknown-key", "unused-approval", "same-id", "unrecorded", "noted")
}

// warningsOf returns a plan's warnings, by key.
func warningsOf(d *decide.Decisions) (all []Warning) {
	warn := func(target Target, code WarningCode, message string, changes ...diff.Change) {
		all = append(all, Warning{target, code, message, changes})
	}
	for _, alias := range d.World.Aliases {
		warn(Target{Key: alias.Key}, WarnSameID, "has the id of "+alias.Of.String()+", and so counts as that instance")
	}
	for _, key := range d.World.UnknownKeys {
		warn(Target{Key: key}, WarnUnknownKey, "is named in the options, but is neither desired nor observed")
	}
	for token := range d.Holds.UnusedApprovals() {
		warn(Target{}, WarnUnusedApproval, "approval "+token+" lifts no hold")
	}
	for s := range flat.Each(d.Slots) {
		if in := s.Incumbent(); in != nil && in.Verdict != nil {
			warnOfVerdict(in, d.Holds.OfSlot(s), warn)
		}
		if s.Current != nil && s.Current.Record.Stale && d.Holds.OfSlot(s) == nil && isUnrecorded(s) {
			warn(targetOf(s.Current.Target()), WarnUnrecorded, "has no record of its protection, which therefore ends when its key leaves the spec")
		}
	}
	order := func(x, y Warning) int {
		return cmp.Or(x.Key.Compare(y.Key), cmp.Compare(x.Ordinal, y.Ordinal), cmp.Compare(x.Code, y.Code), cmp.Compare(x.Message, y.Message))
	}
	slices.SortStableFunc(all, order)
	return slices.CompactFunc(all, func(x, y Warning) bool { return order(x, y) == 0 })
}

// warnOfVerdict reports what was found in a slot's instance and is not acted on.
func warnOfVerdict(in *decide.Instance, held *decide.Hold, warn func(Target, WarningCode, string, ...diff.Change)) {
	v, w, target := in.Verdict, in.Slot.Work, targetOf(in.Target())
	if v.Err != nil && (held == nil || holdTexts[held.Cause].code != HoldCheckFailed) {
		warn(target, WarnCheckError, "could not be fully checked: "+failureOf(v))
	}
	for _, f := range v.Findings {
		if f.Warning != "" {
			warn(target, WarnNoted, f.Warning)
		}
	}
	if written := w != nil && (w.Create || w.Writes() && w.Write != decide.Stamp); v.Impact > diff.None && !written && held == nil {
		pending := verdictOf(v)
		warn(target, WarnPostponed, "has a change pending: "+pending.String(), pending.Changes()...)
	}
}

// isUnrecorded reports whether a slot's Protect or Retain will not outlive its declaration.
func isUnrecorded(s *decide.Slot) bool {
	r := s.Group.Resource
	if !r.Protect && !r.Retain || s.Work.Writes() && s.Group.Kind.Rewritable() {
		return false
	}
	record := s.Current.ReadRecord()
	return r.Protect && !record.Protect && !s.Current.Seen.Protected || r.Retain && !record.Retain
}
