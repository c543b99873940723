package observe

import (
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/text"
)

// An Instance is one thing that exists. Only Key is required: fill in whatever
// else you know. A key may have any number of instances.
type Instance struct {
	Key desired.Key

	// ID is the runtime's id, unique across the whole snapshot. It may be empty
	// where a key and an ordinal never have two instances.
	ID string

	// Ordinal is its place in a replica set. Instances that share one are
	// rivals for that place, and only one stays.
	Ordinal int

	// Value is the live value, and Version the runtime's version of it. A nil
	// pointer says that it is not known; a nil map or slice, that it is empty.
	Value   any
	Version string

	// Applied is the value that was last written. Any nil says that it is not known.
	Applied any

	// Record is the text that the last write handed over to be stored with it.
	Record string

	// Owner is whose it is, where no record says so.
	Owner string

	// Controller names whatever controls it. Unless that is the plan's owner,
	// the instance is never touched.
	Controller string

	// Doubt says why it may not be its owner's after all: "its labels may have
	// been copied". It is then pruned, destroyed or scaled away only with approval.
	// While it is desired its record is rewritten, and that write must end the doubt.
	Doubt string

	// Links is what it really holds. If it is nil, the record tells, or else the
	// spec. If it is not nil, it lists every attachment and, unless there is a
	// record, every binding.
	Links []Link

	// Claims are the unique names that it occupies. If it is nil, the record
	// tells, or else the spec.
	Claims []string

	// HealthVersion is the Version that Health is about, if that may be an older one.
	HealthVersion string

	// Lag is how far it is behind its leader. The most lagging replica rolls first.
	Lag int64

	// Data is the caller's own, handed to checks and operations.
	Data any

	// Outputs are what other resources can take of it: see [desired.Take].
	Outputs *desired.Outputs

	// Wave orders prunes and teardowns where no link does: an instance is gone
	// before any with a higher wave is deleted. Wave 0 takes no part.
	Wave int8

	Phase  Phase
	Health Health
	Role   Role

	Temporary bool // it has the temporary name of an unfinished swap
	Protected bool // it is not deleted without approval, whatever its record says
	Retained  bool // it is forgotten and not deleted, whatever its record and its resource say
	Fenced    bool // it is not touched
}

// Ready reports whether the instance is known to be ready, as it is now.
func (in *Instance) Ready() bool {
	return in.Health == Ready && (in.HealthVersion == "" || in.HealthVersion == in.Version) &&
		(in.Phase == Running || in.Phase == Completed) && !in.Temporary
}

// A Link is a hold that one instance has on another resource.
type Link struct {
	On   desired.Key
	Link desired.Link

	// ID is the instance that is bound or attached to. If it is empty, that is
	// whichever one exists under On, with Ordinal if that is not 0.
	ID      string
	Ordinal int
}

// Phase is where an instance is in its life.
type Phase uint8

// The phases.
const (
	Running     Phase = iota // or simply there, for a kind that does not run
	Stopped                  // it can be started
	Completed                // it has ended, and is not started again
	Terminating              // it has been deleted, and is not gone yet
)

// String returns the phase's name in lower case.
func (p Phase) String() string { return text.Enum(p, "running", "stopped", "completed", "terminating") }

// Health says whether an instance serves.
type Health uint8

// The states of health. Unknown health is not ready.
const (
	HealthUnknown Health = iota
	Ready
	NotReady
)

// String returns "unknown", "ready" or "not-ready".
func (h Health) String() string { return text.Enum(h, "unknown", "ready", "not-ready") }

// Role is the part that an instance plays in a replica set.
type Role uint8

// The roles.
const (
	Follower Role = iota
	Leader
	Ineligible // a follower that must not become the leader
)

// String returns the role's name in lower case.
func (r Role) String() string { return text.Enum(r, "follower", "leader", "ineligible") }
