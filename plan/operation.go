package plan

import (
	"strconv"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/hash"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/observe"
)

// An Operation is one thing for the caller to do. What it points to is shared
// with the plan's input, and must not be changed. It holds whole values,
// secrets included: log its String, not the struct.
type Operation struct {
	// ID is its place in the plan, from 1. It comes after lower ones only.
	ID     int
	Action Action
	After  []int
	Reason Reason

	// Target is what it acts on, and its precondition: that instance, at that
	// version if there is one. For a [Create], that it does not exist. What has
	// a former key goes by that until its [Rename].
	Target

	// Value and Data are the resource's, or its member's, if it is in the spec.
	// A create, update or restart writes the whole Value.
	Value any
	Data  any

	// Observed is the target as the snapshot has it, or nil if this plan creates
	// it. For the create itself it is the instance that is replaced, if any.
	Observed *observe.Instance

	// Write is what goes with a create, update, restart, stamp, attach or detach.
	Write

	// Until is what an [Await] waits for.
	Until Condition

	// Peer is what is attached or detached, or the follower that takes over.
	Peer Target

	// Disrupts marks the first operation that takes an available replica out of
	// service, or its lead from it. A pause between replicas belongs before it.
	Disrupts bool

	// Tolerates is the failure that is as good as success, if there is one:
	// [ErrNotFound] or [ErrExists]. With BestEffort, any failure is.
	Tolerates  error
	BestEffort bool
}

// A Write is what an operation stores beside the value. It may name instances
// that earlier operations create, so it is complete only in a [Walk].
type Write struct {
	// Record is to be stored with the object, in the same write. If it is
	// empty, the stored one stays.
	Record string

	// Digest is that of the value.
	Digest hash.Digest

	// Links are what the instance holds afterwards. A create makes them all,
	// attachments included.
	Links []observe.Link

	// Claims are what it occupies afterwards.
	Claims []string

	// KeepPaths lists the create-only paths that an update must leave as they are live.
	KeepPaths []diff.Path

	// Unknown lists the paths of the Value that take an output which an earlier
	// operation is yet to report. A [Walk] fills them in, and leaves it empty.
	Unknown []diff.Path

	// Temporary has a create use a temporary name, and take no claims: a
	// [Rename] follows.
	Temporary bool
}

// String returns the action and the target, as in "await container/db ready".
func (op Operation) String() string {
	switch op.Action {
	case Join:
		return op.Action.String()
	case Await:
		return "await " + op.Target.String() + " " + op.Until.String()
	}
	return op.Action.String() + " " + op.Target.String() + op.detail()
}

func (op *Operation) detail() string {
	switch op.Action {
	case Attach, HandOver:
		return " to " + op.Peer.String()
	case Detach:
		return " from " + op.Peer.String()
	}
	if op.Temporary {
		return " temporary"
	}
	return ""
}

// A Target is a resource, or one instance of it.
type Target struct {
	Key     desired.Key
	Ordinal int // in a replica set

	// InstanceID and Version are the runtime's id and version: from the snapshot
	// or, in a [Walk], from the last operation on that instance.
	InstanceID string
	Version    string
}

// String returns the key, with the ordinal unless that is 0: "pod/db[2]".
func (t Target) String() string {
	if t.Ordinal == 0 {
		return t.Key.String()
	}
	return t.Key.String() + "[" + strconv.Itoa(t.Ordinal) + "]"
}

// Action is what an operation does. Its text is stable. Later releases may add
// actions, but only for features that a caller asks for.
type Action uint8

// The actions.
const (
	Create Action = iota + 1
	Update
	Restart // write the value, and restart
	Delete
	Start
	Stop
	Rename   // to the real name, or from a former key
	Attach   // to Peer
	Detach   // from Peer
	HandOver // the lead, to Peer
	Run      // a task
	Stamp    // rewrite the record, and nothing else
	Forget   // remove the record, and any other mark of its owner
	Await    // answer [NotYet] until the condition holds

	// Join only gathers edges, to keep those between large groups few. A [Walk]
	// never hands one out.
	Join
)

// String returns the action in lower case, as in "hand-over".
func (a Action) String() string {
	return text.Enum(a, "", "create", "update", "restart", "delete", "start", "stop", "rename", "attach", "detach",
		"hand-over", "run", "stamp", "forget", "await", "join")
}

// Condition is what an [Await] waits for.
type Condition uint8

// The conditions.
const (
	UntilReady Condition = iota + 1 // it is ready, in its present version
	UntilGone                       // it no longer exists
	UntilSeen                       // a write that was issued shows in a snapshot; nothing comes after this
)

// String returns "ready", "gone" or "seen".
func (c Condition) String() string { return text.Enum(c, "", "ready", "gone", "seen") }
