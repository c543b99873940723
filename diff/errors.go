package diff

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/internal/value"
)

// The causes of a [ValueError], for errors.Is.
var (
	ErrCycle       = value.ErrCycle // the value contains itself
	ErrTooDeep     = errors.New("it nests more than 1,000 deep")
	ErrOpaque      = value.ErrOpaque      // only unexported fields, and no marshaler
	ErrUnsupported = value.ErrUnsupported // a func, a channel, NaN
	ErrMarshal     = value.ErrMarshal     // a marshaler or a Normalize function failed or panicked
)

// A ValueError reports a part of a value that cannot be read.
type ValueError struct {
	Path Path
	Err  error
}

// Error names the path and the cause.
func (e *ValueError) Error() string {
	const shown = 12
	where := "the value"
	if len(e.Path) > shown {
		where = e.Path[:shown].String() + "…"
	} else if len(e.Path) > 0 {
		where = e.Path.String()
	}
	return "cannot read " + where + ": " + text.Line(e.Err.Error())
}

// Unwrap returns the cause.
func (e *ValueError) Unwrap() error { return e.Err }

// A PatternError reports a rule that cannot be compiled.
type PatternError struct {
	Pattern string
	Offset  int // in bytes
	Reason  string
}

// Error names the pattern, the position and the fault.
func (e *PatternError) Error() string {
	return fmt.Sprintf("pattern %q, offset %d: %s", e.Pattern, e.Offset, e.Reason)
}

// A fault is an error on its way out of a walk. It gathers its path as the walk
// unwinds, so that a walk without faults keeps none.
type fault struct {
	err     error
	steps   []Step        // innermost first
	parents []value.Value // what each step was taken from
}

func (f *fault) in(parent value.Value, s Step) *fault {
	f.steps, f.parents = append(f.steps, s), append(f.parents, parent)
	return f
}

// explain turns a fault into an error that gives nothing sensitive away.
func (r *Rules) explain(f *fault) error {
	slices.Reverse(f.steps)
	slices.Reverse(f.parents)
	e := &ValueError{Path: f.steps, Err: f.err}
	if errors.Is(f.err, ErrTooDeep) {
		seen := map[value.Value]bool{}
		for i, parent := range f.parents {
			if seen[parent] {
				e.Path, e.Err = e.Path[:i], ErrCycle
				break
			}
			seen[parent] = true
		}
	}
	var at *node
	if e.Path, at = r.top().follow(e.Path); at.has(sensitive) || at.hasBeneath(sensitive) {
		for _, cause := range []error{ErrMarshal, ErrUnsupported} {
			if errors.Is(e.Err, cause) {
				e.Err = cause // the rest of the message may quote the value
			}
		}
	}
	return e
}
