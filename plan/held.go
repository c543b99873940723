package plan

import "github.com/reconplan/reconplan/internal/text"

// A Hold is work that is not safe now. Puts that need a held resource are held
// too, and so are deletes of what it is linked to. Nothing is stopped, detached or
// deleted for the sake of held work.
type Hold struct {
	Target
	Code    HoldCode
	Message string

	// Cause is the hold that this one follows from, if any.
	Cause *Hold

	// Change is the work that is held, if any is known. For [HoldForeign] that is
	// what taking the instance over would do.
	Change *Change

	// Remedy says what would lift the hold, if the caller can do anything.
	Remedy string

	// Approval is the token that lifts it, if one does: see [Options.Approve].
	Approval Approval

	// Transient says that it only waits for a write to be seen, be it to the spec's
	// owner, and so passes by itself. Nobody need be told of it.
	Transient bool
}

// Root follows the chain of causes, and returns the hold at its end.
func (h Hold) Root() Hold {
	for h.Cause != nil {
		h = *h.Cause
	}
	return h
}

// String returns one line with the target, the code and the message.
func (h Hold) String() string {
	return h.Target.String() + ": " + h.Code.String() + ": " + text.Line(h.Message)
}

// HoldCode is the sort of a [Hold]. Its text is stable, and there may be more.
type HoldCode uint8

// The causes of holds.
const (
	HoldNeedsApproval HoldCode = iota + 1 // it stores data, or is a leader that waits for approval
	HoldProtected                         // it is protected or retained
	HoldForbidden                         // the change is forbidden, and no approval lifts that
	HoldForeign                           // it is someone else's, or nobody's
	HoldUnavailable                       // something that must exist does not, and the plan cannot create it
	HoldNotObserved                       // it could not be observed
	HoldLeft                              // it is left alone, fenced, or not targeted
	HoldBystander                         // something that stays is linked to what would be deleted
	HoldOverBudget                        // no order keeps the rollout's budget
	HoldNoSuccessor                       // the leader has nobody to hand over to
	HoldClaimConflict                     // a claim is taken, or claims cannot be ordered
	HoldEmptySpec                         // it would be pruned against an empty spec
	HoldCheckFailed                       // a check failed, and no other found a change
	HoldBadRecord                         // its record is unreadable, or from a newer release
	HoldAmbiguous                         // the snapshot contradicts itself about it
	HoldInFlight                          // a write is not seen yet; only ever a Cause
	HoldBlocked                           // it waits for its Cause
	HoldNotListed                         // its kind's listing lags: ask for its InstanceID, and see [observe.Snapshot.WithGone]
	HoldStaleSpec                         // a later generation of the spec has been applied: see [Options.Generation]
	HoldFaulty                            // its declaration is at fault: see [desired.NewLenient]
)

// String returns the code as in "needs-approval".
func (c HoldCode) String() string {
	return text.Enum(c, "", "needs-approval", "protected", "forbidden", "foreign", "unavailable", "not-observed", "left",
		"bystander", "over-budget", "no-successor", "claim-conflict", "empty-spec", "check-failed", "bad-record",
		"ambiguous", "in-flight", "blocked", "not-listed", "stale-spec", "faulty")
}
