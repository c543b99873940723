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

// The reasons.
const (
	noReason ReasonCode = iota

	Missing        // it does not exist
	Changed        // it differs from the desired value
	Drifted        // it has been changed since the desired value was written
	ContentChanged // a dependency whose content counts has changed
	Rebound        // it is not bound to the instances that it should be
	Forced         // by Options.Force
	Pruned         // it has left the spec
	Destroyed      // by Options.Destroy
	ScaledDown     // its set has too many replicas
	Duplicate      // another instance has taken its place
	Retained       // it is no longer desired, but must not be deleted
	Moved          // it has a former key
	Swapped        // it has a temporary name
	Relinked       // an attachment changes
	RunState       // it should be running, or stopped
	Paused         // a dependency with a restart link is replaced
	StaleRecord    // its record is missing or out of date
	Task           // tasks run in every plan
	Needed         // a dependent needs it ready
	WithinBudget   // a rollout goes on once it is ready
	LeaderLast     // the leader is about to be disrupted
	Terminating    // it has been deleted, and is not gone yet
	Issued         // a write to it is not seen yet
)

// reasons has the text of each code, and its sentence, in which @ is the cause.
var reasons = [...]struct{ code, message string }{
	Missing:        {"missing", "missing"},
	Changed:        {"changed", ""},
	Drifted:        {"drifted", ""},
	ContentChanged: {"content-changed", ""},
	Rebound:        {"rebound", "its binding to @ changes"},
	Forced:         {"forced", "forced"},
	Pruned:         {"pruned", "no longer desired"},
	Destroyed:      {"destroyed", "destroying"},
	ScaledDown:     {"scaled-down", "scaling down"},
	Duplicate:      {"duplicate", "another instance has taken its place"},
	Retained:       {"retained", "no longer desired, but retained"},
	Moved:          {"moved", "formerly @"},
	Swapped:        {"swapped", "it has a temporary name"},
	Relinked:       {"relinked", "its attachment to @ changes"},
	RunState:       {"run-state", "it should be running"},
	Paused:         {"paused", "@ is replaced"},
	StaleRecord:    {"stale-record", "its record is missing or out of date"},
	Task:           {"task", "a task"},
	Needed:         {"needed", "@ needs it ready"},
	WithinBudget:   {"within-budget", "the rollout goes on once it is ready"},
	LeaderLast:     {"leader-last", "the leader is next"},
	Terminating:    {"terminating", "it may take a while to go"},
	Issued:         {"issued", "a write to it is not seen yet"},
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
	case s.why == Moved:
		return newReason(Moved, &in.Key)
	case s.why == RunState && s.action == Stop:
		return Reason{Code: RunState, Message: "it should be stopped"}
	case s.why == LeaderLast:
		r := newReason(LeaderLast, nil)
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
	return newReason(Missing, nil)
}

// explain says why an instance is changed or deleted.
func (b *builder) explain(in *instance) Reason {
	switch v := in.verdict; {
	case in.outdated == Rebound:
		cause := b.staleBinding(in)
		if cause == nil {
			cause = &b.nowhere
		}
		return newReason(Rebound, cause.key)
	case in.outdated == noReason && v.impact() <= diff.Deferred:
		return newReason(StaleRecord, nil)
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
