package plan

import (
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/text"
)

// A Reason says why an operation is in a plan.
type Reason struct {
	Code    ReasonCode
	Message string // for people: it may change between releases
	Changes diff.Changes
	Cause   desired.Key // the other resource that calls for it, if any
}

// ReasonCode is the sort of a [Reason]. Its text is stable, and there may be more.
type ReasonCode uint8

const noReason ReasonCode = 0

// The reasons.
const (
	ReasonMissing        ReasonCode = iota + 1 // it does not exist
	ReasonChanged                              // it differs from the desired value
	ReasonDrifted                              // it has been changed since the desired value was written
	ReasonContentChanged                       // a dependency whose content counts has changed
	ReasonRebound                              // it is not bound to the instances that it should be
	ReasonForced                               // by Options.Force
	ReasonPruned                               // it has left the spec
	ReasonDestroyed                            // by Options.Destroy
	ReasonScaledDown                           // its set has too many replicas
	ReasonDuplicate                            // another instance has taken its place
	ReasonRetained                             // it is no longer desired, but must not be deleted
	ReasonFormerKey                            // it has a former key
	ReasonSwapped                              // it has a temporary name
	ReasonRelinked                             // an attachment changes
	ReasonRunState                             // it should be running, or stopped
	ReasonPaused                               // a dependency with a restart link is replaced
	ReasonStaleRecord                          // its record is missing or out of date
	ReasonTask                                 // tasks run in every plan
	ReasonNeeded                               // a dependent needs it ready
	ReasonWithinBudget                         // a rollout goes on once it is ready
	ReasonLeaderLast                           // the leader is about to be disrupted
	ReasonTerminating                          // it has been deleted, and is not gone yet
	ReasonIssued                               // a write to it is not seen yet
)

// reasons has the text of each code, and its sentence, in which @ is the cause.
var reasons = [...]struct{ code, message string }{
	ReasonMissing:        {"missing", "missing"},
	ReasonChanged:        {"changed", ""},
	ReasonDrifted:        {"drifted", ""},
	ReasonContentChanged: {"content-changed", ""},
	ReasonRebound:        {"rebound", "its binding to @ changes"},
	ReasonForced:         {"forced", "forced"},
	ReasonPruned:         {"pruned", "no longer desired"},
	ReasonDestroyed:      {"destroyed", "destroying"},
	ReasonScaledDown:     {"scaled-down", "scaling down"},
	ReasonDuplicate:      {"duplicate", "another instance has taken its place"},
	ReasonRetained:       {"retained", "no longer desired, but retained"},
	ReasonFormerKey:      {"former-key", "formerly @"},
	ReasonSwapped:        {"swapped", "it has a temporary name"},
	ReasonRelinked:       {"relinked", "its attachment to @ changes"},
	ReasonRunState:       {"run-state", "it should be running"},
	ReasonPaused:         {"paused", "@ is replaced"},
	ReasonStaleRecord:    {"stale-record", "its record is missing or out of date"},
	ReasonTask:           {"task", "a task"},
	ReasonNeeded:         {"needed", "@ needs it ready"},
	ReasonWithinBudget:   {"within-budget", "the rollout goes on once it is ready"},
	ReasonLeaderLast:     {"leader-last", "the leader is next"},
	ReasonTerminating:    {"terminating", "it may take a while to go"},
	ReasonIssued:         {"issued", "a write to it is not seen yet"},
}

// String returns the code as in "content-changed".
func (c ReasonCode) String() string {
	if int(c) < len(reasons) {
		return reasons[c].code
	}
	return text.Enum(c)
}

func newReason(code ReasonCode, cause *desired.Key) Reason {
	r := Reason{Code: code, Message: reasons[code].message}
	if cause != nil {
		name := "a resource that is gone"
		if r.Cause = *cause; r.Cause != (desired.Key{}) {
			name = cause.String()
		}
		r.Message = strings.Replace(r.Message, "@", name, 1)
	}
	return r
}

func (b *builder) reason(s *step) Reason {
	switch in := s.on; {
	case s.action == Join:
		return Reason{}
	case s.why == ReasonFormerKey:
		return newReason(ReasonFormerKey, &in.Key)
	case s.why == ReasonRunState && s.action == Stop:
		return Reason{Code: ReasonRunState, Message: "it should be stopped"}
	case s.why == ReasonStaleRecord && in.verdict != nil && in.verdict.rewrite:
		return Reason{Code: ReasonStaleRecord, Message: in.verdict.String()}
	case s.why == ReasonLeaderLast:
		r := newReason(ReasonLeaderLast, nil)
		if in.deleted() || in.impact() > diff.Deferred {
			r.Message += ": " + b.explain(in).Message
		}
		return r
	case s.why != noReason && s.cause != nil:
		return newReason(s.why, s.cause.key)
	case s.why != noReason:
		return newReason(s.why, nil)
	case !in.is(fresh):
		return b.explain(in)
	case in.slot.work.old != nil:
		return b.explain(in.slot.work.old)
	}
	return newReason(ReasonMissing, nil)
}

// explain says why an instance is changed or deleted.
func (b *builder) explain(in *instance) Reason {
	switch v := in.verdict; {
	case in.outdated == ReasonRebound:
		cause := b.staleBinding(in)
		if cause == nil {
			cause = &b.nowhere
		}
		return newReason(ReasonRebound, cause.key)
	case in.outdated == noReason && v.impact() == diff.None:
		return newReason(ReasonStaleRecord, nil)
	case in.outdated != noReason && (v == nil || in.outdated != v.code):
		return newReason(in.outdated, nil)
	}
	v := in.verdict
	r := Reason{Code: v.code, Message: v.String(), Changes: v.Changes()}
	if v.cause != nil {
		r.Cause = *v.cause.key
	}
	return r
}
