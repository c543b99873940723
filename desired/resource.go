package desired

import "github.com/reconplan/reconplan/internal/text"

// A Resource is one thing that should exist. Only Key is required.
type Resource struct {
	Key Key

	// Value is what it should hold, as package diff reads it. If the resource
	// takes outputs of others, it is the template that they fill: see [Take].
	Value any

	Needs []Need

	// Replicas makes the resource a set.
	Replicas *Replicas

	// Leave, if set, has the resource neither changed nor pruned for now.
	Leave *Leave

	// Formerly lists earlier keys. What is observed under one of them is the
	// same object: it is renamed, not deleted and created.
	Formerly []Key

	// Claims are the unique names that it occupies, such as a port. Whoever
	// gives one up goes first.
	Claims []string

	// Data is the caller's own. It is handed to checks and operations, and is
	// never compared or hashed.
	Data any

	Mode  Mode
	State State

	// Protect has every deletion and replacement wait for approval.
	Protect bool

	// Retain has the object forgotten, not deleted, when it is no longer
	// desired. A replacement waits for approval.
	Retain bool

	// ChecksOnly has it judged by its kind's checks, and not by digest or diff.
	ChecksOnly bool
}

// Leave is a reason to leave a resource alone: it is disabled, say, or its
// value is not known yet.
type Leave struct {
	Reason string

	// Blocks makes it a hold: it is listed in the plan, which is then not
	// converged, and what needs it waits too.
	Blocks bool
}

// Mode says who looks after a resource.
type Mode uint8

// The modes.
const (
	Managed  Mode = iota // created, changed and deleted by plans
	External             // must exist, and is never touched
	Task                 // run by every plan; it has no instance, so every link to it is Uses
)

// State says whether a resource should run. It matters only for kinds that can
// be started and stopped.
type State uint8

// The states.
const (
	Running State = iota
	Stopped
	Either // as it is; a crash in the middle of a plan can leave it stopped
)

// A Need is a dependency: whatever is put in place for On goes first. Needs on
// one key are merged, to the strongest link and the strictest flags.
type Need struct {
	On   Key
	Link Link

	Ready    bool // On must be ready, not merely exist
	Optional bool // On may be missing, from the spec or from the world
	Restart  bool // the dependent is stopped while On is replaced, and started afterwards
	Content  bool // On's value counts as part of the dependent's, as a mounted config does

	// Input is the output of On that the dependent takes, if any: see [Take].
	Input *Input
}

// Link says what a dependent holds of its dependency, and so what becomes of it
// when that is replaced.
type Link uint8

// The links, from the weakest.
const (
	Uses     Link = iota // its name: the dependent is left alone
	Attached             // a connection: the dependent is detached, and attached again
	Bound                // that very instance: the dependent is replaced too
)

// String returns "uses", "attached" or "bound".
func (l Link) String() string { return text.Enum(l, "uses", "attached", "bound") }
