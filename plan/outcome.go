package plan

import (
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// Outcome is what a plan does to a resource, all in all. A held resource has
// the outcome that it would have had. Its text is stable.
type Outcome uint8

// The outcomes. A set has the last in this list that any of its replicas has,
// and is updated if it only grows or shrinks.
const (
	OutcomeNone Outcome = iota // at most its record is rewritten or removed, or it is a task
	OutcomeCreate
	OutcomeDelete
	OutcomeUpdate // also: renamed, attached, detached, started or stopped
	OutcomeRestart
	OutcomeReplace
)

// String returns "none", "create", "delete", "update", "restart" or "replace".
func (o Outcome) String() string {
	return text.Enum(o, "none", "create", "delete", "update", "restart", "replace")
}

// A KeyOutcome is the outcome of one resource.
type KeyOutcome struct {
	Key     desired.Key
	Outcome Outcome
	Held    bool // some or all of it
}

// An effect is a KeyOutcome that shares its key.
type effect struct {
	key     *desired.Key
	outcome Outcome
	held    bool
}

// effectsOf returns the outcomes that are not none, by key.
func effectsOf(d *decide.Decisions, g *schedule.Graph) []effect {
	effects := make([]effect, 0, min(len(d.Groups), g.Len()+len(d.Holds.Listed())))
	for group := range flat.Each(d.Groups) {
		if outcome, held := d.Outcome(group, g.IsAwaited); outcome != decide.Unchanged {
			effects = append(effects, effect{group.Key, Outcome(outcome), held})
		}
	}
	if len(d.Desired()) > 0 && len(d.Undesired()) > 0 {
		slices.SortFunc(effects, func(x, y effect) int { return x.key.Compare(*y.key) })
	}
	return effects
}
