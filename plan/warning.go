package plan

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/text"
)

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

func (b *builder) warn(key desired.Key, code WarningCode, message string) {
	b.warnings = append(b.warnings, Warning{Target: Target{Key: key}, Code: code, Message: message})
}

// warnOfRecord reports a guard that will not outlive its declaration.
func (b *builder) warnOfRecord(s *slot) {
	in, r := s.current, s.group.resource
	if in == nil || !in.is(staleRecord) || !r.Protect && !r.Retain || s.held != nil ||
		s.work != nil && s.work.write != noAction && s.group.kind.Record == Rewritable {
		return
	}
	if record := in.record(); r.Protect && !record.Protect && !in.Protected || r.Retain && !record.Retain {
		b.warnings = append(b.warnings, Warning{in.target(), WarnUnrecorded, "is protected or retained only while it is in the spec, as its record does not say so", nil})
	}
}

// warnOfVerdict reports what was found in a slot and is not acted on.
func (b *builder) warnOfVerdict(s *slot) {
	in := s.incumbent()
	if in == nil || in.verdict == nil {
		return
	}
	v, target := in.verdict, in.target()
	if v.err != nil && (s.held == nil || s.held.Code != HoldCheckFailed) {
		b.warnings = append(b.warnings, Warning{target, WarnCheckError, "could not be fully checked: " + v.err.Error(), nil})
	}
	for _, f := range v.Findings {
		if f.Warning != "" {
			b.warnings = append(b.warnings, Warning{target, WarnNoted, f.Warning, nil})
		}
	}
	written := s.work != nil && (s.work.create || s.work.write != noAction && s.work.write != Stamp)
	if v.Impact > diff.None && !written && s.held == nil {
		b.warnings = append(b.warnings, Warning{target, WarnPostponed, "has a change pending: " + v.String(), v.Changes()})
	}
}
