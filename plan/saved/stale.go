package saved

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/plan"
)

// A StaleError says how a fresh plan differs from the one that was reviewed.
type StaleError struct {
	Moves []Move

	cause string // a hold of the fresh plan that keeps reviewed work back
}

// Error names the first ten moves, one a line.
func (e *StaleError) Error() string {
	const shown = 10
	lines := []string{"the saved plan is stale:"}
	for _, m := range e.Moves[:min(len(e.Moves), shown)] {
		lines = append(lines, "  "+m.String())
	}
	if more := len(e.Moves) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	if e.cause != "" {
		lines = append(lines, "the fresh plan holds "+e.cause)
	}
	return strings.Join(lines, "\n")
}

func newStaleError(moves []Move, fresh *plan.Plan) *StaleError {
	dropped := map[desired.Key]bool{}
	for _, m := range moves {
		dropped[m.Key] = dropped[m.Key] || m.Part == Dropped
	}
	for _, h := range fresh.Held() {
		if dropped[h.Key] {
			return &StaleError{moves, h.Root().String()}
		}
	}
	return &StaleError{Moves: moves}
}

// A Move is one thing that a saved plan rests on, and that is no longer so.
type Move struct {
	Action  plan.Action // 0 if it concerns the whole plan
	Key     desired.Key
	Ordinal int
	Part    Part
}

// String returns one line, as in "update role/app: the desired value has changed".
func (m Move) String() string {
	sentence := cmp.Or(sentences[m.Part], "its "+text.Line(string(m.Part))+" has changed")
	if m.Action == 0 {
		return sentence
	}
	return fmt.Sprintf("%v %v: %s", m.Action, plan.Target{Key: m.Key, Ordinal: m.Ordinal}, sentence)
}

// A Part is what has moved. Its text is stable, and there may be more.
type Part string

// The parts.
const (
	Added       Part = "added"       // the operation was not reviewed
	Dropped     Part = "dropped"     // it was, and is no longer planned
	Instance    Part = "instance"    // the id of its target or its peer
	Version     Part = "version"     // of its target
	Value       Part = "value"       // that is desired
	Output      Part = "output"      // one that the value takes
	Content     Part = "content"     // that it tracks
	Live        Part = "live"        // the live side of its field changes
	Record      Part = "record"      // the owner or the protection that it records
	Links       Part = "links"       // that it leaves
	Claims      Part = "claims"      // that it leaves
	Declaration Part = "declaration" // its resource's needs, replicas, mode, state or protection, or how its kind is replaced
	Order       Part = "order"       // what it comes after
	PlanOptions Part = "options"     // Owner, Prune, Destroy, PruneEagerly or NoStart
)

var sentences = map[Part]string{
	Added:       "it was not reviewed",
	Dropped:     "it was reviewed, and is no longer planned as it was; it may be done, or held",
	Instance:    "it is for another instance now",
	Version:     "the instance has been written to since",
	Value:       "the desired value has changed",
	Output:      "an output that it takes has moved",
	Content:     "content that it tracks has changed",
	Live:        "the live value has changed",
	Record:      "the owner or the protection that it records has changed",
	Links:       "what it is linked to has changed",
	Claims:      "what it claims has changed",
	Declaration: "its needs, replicas, state or protection, or the way its kind is replaced, have changed",
	Order:       "it comes after other operations now",
	PlanOptions: "the plan has other options now",
}
