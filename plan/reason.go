package plan

import (
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// A Reason says why an operation is in a plan.
type Reason struct {
	Code    ReasonCode
	Message string // for people: it may change between releases
	Changes diff.Changes
	Cause   desired.Key // the other resource that calls for it, if any
}

// String returns the message, on one line.
func (r Reason) String() string { return text.Line(r.Message) }

// ReasonCode is the sort of a [Reason]. Its text is stable, and there may be more.
type ReasonCode uint8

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
	ReasonOutputChanged                        // an output that it takes has moved, or is known only after apply
	ReasonRewritten                            // by Options.Rewrite
)

// String returns the code as in "content-changed".
func (c ReasonCode) String() string {
	return text.Enum(c, "", "missing", "changed", "drifted", "content-changed", "rebound", "forced", "pruned", "destroyed",
		"scaled-down", "duplicate", "retained", "former-key", "swapped", "relinked", "run-state", "paused", "stale-record",
		"task", "needed", "within-budget", "leader-last", "terminating", "issued", "output-changed", "rewritten")
}

// reasons has the code of each reason, and its sentence, in which @ is the other
// resource. Where there is no sentence, the verdict is that.
var reasons = [cause.Reasons]struct {
	code    ReasonCode
	message string
}{
	cause.Missing:        {ReasonMissing, "missing"},
	cause.Changed:        {ReasonChanged, ""},
	cause.Drifted:        {ReasonDrifted, ""},
	cause.ContentChanged: {ReasonContentChanged, ""},
	cause.OutputChanged:  {ReasonOutputChanged, ""},
	cause.Rewritten:      {ReasonRewritten, "written again on request"},
	cause.Rebound:        {ReasonRebound, "the binding to @ changes"},
	cause.Forced:         {ReasonForced, "forced"},
	cause.Pruned:         {ReasonPruned, "no longer desired"},
	cause.Destroyed:      {ReasonDestroyed, "destroying"},
	cause.ScaledDown:     {ReasonScaledDown, "scaling down"},
	cause.Duplicate:      {ReasonDuplicate, "a duplicate of another instance"},
	cause.StaleRecord:    {ReasonStaleRecord, "the record is missing or out of date"},
	cause.Forgotten:      {ReasonRetained, "no longer desired, but retained"},
	cause.FormerKey:      {ReasonFormerKey, "formerly @"},
	cause.Swapped:        {ReasonSwapped, "still under a temporary name"},
	cause.Relinked:       {ReasonRelinked, "the attachment to @ changes"},
	cause.ShouldRun:      {ReasonRunState, "should be running"},
	cause.ShouldStop:     {ReasonRunState, "should be stopped"},
	cause.Paused:         {ReasonPaused, "@ is replaced"},
	cause.Task:           {ReasonTask, "a task"},
	cause.NeededReady:    {ReasonNeeded, "until ready, for @"},
	cause.WithinBudget:   {ReasonWithinBudget, "until ready, to keep the budget"},
	cause.LeaderIsNext:   {ReasonLeaderLast, "the leader is next"},
	cause.Terminating:    {ReasonTerminating, "being deleted"},
	cause.Issued:         {ReasonIssued, "until the last write is seen"},
}

func newReason(why cause.Reason, other *desired.Key) Reason {
	r := Reason{Code: reasons[why].code, Message: reasons[why].message}
	if other != nil {
		name := "a resource that is gone"
		if r.Cause = *other; r.Cause != (desired.Key{}) {
			name = other.String()
		}
		r.Message = strings.Replace(r.Message, "@", name, 1)
	}
	return r
}

// reasonFor says why an instance is made, changed or deleted.
func reasonFor(why decide.Why) Reason {
	r := newReason(why.Reason, why.Other)
	if why.Verdict != nil {
		v := verdictOf(why.Verdict)
		r.Message, r.Changes = v.String(), v.Changes()
	}
	if why.Reason == cause.OutputChanged && !slices.ContainsFunc(r.Changes, func(c diff.Change) bool { return c.Unknown }) {
		r.Message += " (an output of " + r.Cause.String() + ")"
	}
	return r
}

func (p *Plan) reason(s *schedule.Step) Reason {
	switch in := s.On; {
	case in == nil:
		return Reason{}
	case s.Reason == cause.StaleRecord && in.Verdict != nil && in.Verdict.Rewrite:
		return Reason{Code: ReasonStaleRecord, Message: verdictOf(in.Verdict).String()}
	case s.Reason == cause.LeaderIsNext && (in.Deleted() || in.Impact() > diff.Deferred):
		r := newReason(s.Reason, nil)
		r.Message += ": " + reasonFor(p.decisions.Why(in)).Message
		return r
	}
	return reasonFor(s.Why(p.decisions))
}
