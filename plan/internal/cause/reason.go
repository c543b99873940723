package cause

// A Reason is why work is done. 0 is no reason.
type Reason uint8

// Why an instance is made, changed or deleted.
const (
	Missing Reason = iota + 1
	Changed
	Drifted
	ContentChanged
	OutputChanged
	Rewritten
	Rebound
	Forced
	Pruned
	Destroyed
	ScaledDown
	Duplicate
	StaleRecord

	// Why there is any other step.
	Forgotten
	FormerKey
	Swapped
	Relinked
	ShouldRun
	ShouldStop
	Paused
	Task
	NeededReady
	WithinBudget
	LeaderIsNext
	Terminating
	Issued

	// Reasons is one more than the last reason.
	Reasons
)

// IsAccessory reports whether work for this reason mostly goes with other work on the same replica.
func (r Reason) IsAccessory() bool {
	return r == Swapped || r == ShouldRun || r == ShouldStop || r >= NeededReady
}
