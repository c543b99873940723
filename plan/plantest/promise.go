package plantest

import (
	"fmt"
	"strings"
)

// A Promise is what a plan must keep in every run.
type Promise uint8

// The promises.
const (
	NotRefused Promise = iota + 1
	Permitted
	InOrder
	WithinBudget
	Converges
	InvariantHolds

	// An [Exploration] also compares each story with a run of the same inputs without mishaps.
	SameEnd
	NothingLost
)

// String returns the promise as a sentence.
func (p Promise) String() string {
	return map[Promise]string{
		NotRefused:     "no operation is refused",
		Permitted:      "nothing is touched or destroyed without permission",
		InOrder:        "what a resource needs comes first",
		WithinBudget:   "budgets are kept",
		Converges:      "it converges",
		InvariantHolds: "your invariant holds",
		SameEnd:        "it ends as it does without mishaps",
		NothingLost:    "nothing is deleted that a run without mishaps keeps",
	}[p]
}

// A BrokenPromiseError says how a run went wrong.
type BrokenPromiseError struct {
	Promise Promise
	Err     error
	Seed    uint64
	Run     int

	// History has the plans of a simulated run, and the operations in the order in
	// which they ran. For an [Exploration] it has a sentence for each step of the story.
	History []string

	// Replay is the value of [Case.Replay] that runs an exploration's story again.
	// It is good for as long as the case and this package's release stay the same.
	Replay string
}

// Error gives the promise, the history, and what it takes to run that again.
func (e *BrokenPromiseError) Error() string {
	if e.Replay != "" {
		var b strings.Builder
		fmt.Fprintf(&b, "broken promise: %s: %v\n", e.Promise, e.Err)
		for i, sentence := range e.History {
			fmt.Fprintf(&b, "%3d. %s\n", i+1, sentence)
		}
		fmt.Fprintf(&b, "To run this story alone, set Replay: %q", e.Replay)
		return b.String()
	}
	return fmt.Sprintf("broken promise: %s: %v\nseed %d, run %d:\n%s", e.Promise, e.Err, e.Seed, e.Run, strings.Join(e.History, "\n"))
}

// Unwrap returns Err.
func (e *BrokenPromiseError) Unwrap() error { return e.Err }
