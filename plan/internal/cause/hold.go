// Package cause names why work is done, and why it is held. The stages record
// a cause where they decide something, and package plan has its code and its sentence.
package cause

// A Hold is why work is held. 0 is no cause.
type Hold uint8

// The barriers: facts that keep a plan off a key or an instance altogether.
const (
	NotObserved Hold = iota + 1
	NotTargeted
	Faulty
	LeftInSpec
	External
	TwoLeaders
	UnseenWrite
	ListedTwice
	Controlled
	OwnedByAnother
	UnreadableRecord
	NoOwner
	NoOwnerNorRecord  // its kind stores no record
	NoOwnerNorDesired // its key is not in the spec
	KeyOfTask
	NotListed // a record names its id, and its kind's listing lags

	// What cannot be observed.
	UnobservedKind // there may be something of it to delete
	UnobservedPeer // an instance is to be detached from it
	NamesUnlisted  // its link is all that tells of an instance
	UnknownOutput  // its value takes that

	// Work that is not allowed for its own sake.
	StaleSpec
	ExternalMissing
	LeftByOptions
	Fenced
	Namesakes
	NamesakeGoes
	SeveralToAdopt
	DigestFailed
	ForbiddenChange
	CheckFailed
	DisposeFailed
	FillFailed
	EmptySpec
	DamagedRecord
	SharedID
	UnseenRival

	// Guards: deletions that wait for approval.
	Protected
	Retained
	HoldsData
	Doubted
	DoubtedAndProtected
	OneTooMany
	UntracedChange
	OutputMayMove

	// The holds of the ordering rules, in the manual's order.
	NeedIsHeld
	NeedHasNoInstance
	NeedHasNoReplica
	NeedStaysStopped
	DependentStays
	DependentIsHeld
	BoundInCircle
	CannotStop
	CannotStopWhileHeld
	TrackerIsHeld
	ClaimTaken
	ClaimantIsHeld
	ClaimsInCircle
	PutIsHeld
	EarlierWaveIsHeld
	OverBudget
	BudgetUnknown
	IsLeader
	FollowerIsHeld
	NoSuccessor
	LeaderUnknown
	UserIsHeld
	UserIsKept

	// Holds is one more than the last cause.
	Holds
)

// IsForeign reports whether a barrier says that the instance is not ours.
func (h Hold) IsForeign() bool {
	switch h {
	case External, Controlled, OwnedByAnother, NoOwner, NoOwnerNorRecord, NoOwnerNorDesired, KeyOfTask:
		return true
	}
	return false
}

// IsLeft reports whether the caller has asked for the work to be left.
func (h Hold) IsLeft() bool {
	return h == NotTargeted || h == LeftInSpec || h == LeftByOptions || h == Fenced
}

// IsProtection reports whether a guard is for the instance itself, and not only for its data.
func (h Hold) IsProtection() bool { return h == Protected || h == Retained || h == DoubtedAndProtected }
