package diff

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/internal/value"
)

// Rules is a compiled set of rules, safe for concurrent use. A nil *Rules has
// no rules.
type Rules struct {
	plumbing
	clauses []clause
	floor   Impact // cheaper changes are Deferred
	root    *node
}

// A clause is a rule on one pattern.
type clause struct {
	Rule
	pattern pattern
}

// Compile checks and compiles rules. Their order matters only where two Keyed,
// Default or Normalize rules match one path: the later one wins.
//
// The error joins a [*PatternError] for each fault.
func Compile(rules ...Rule) (*Rules, error) {
	var (
		r      Rules
		faults []error
	)
	for _, rule := range rules {
		for _, source := range rule.patterns {
			p, err := parsePattern(source)
			if reason := rule.flaw(); err == nil && reason != "" {
				err = &PatternError{Pattern: source, Reason: reason}
			}
			faults, r.clauses = append(faults, err), append(r.clauses, clause{rule, p})
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	var err error
	if r.root, err = buildAutomaton(r.clauses, None); err != nil {
		return nil, err
	}
	return &r, nil
}

func (r Rule) flaw() string {
	switch {
	case r.trait == costed && (r.impact == None || r.impact > Forbidden):
		return fmt.Sprintf("a change cannot cost %v; use Ignore, or one of Deferred to Forbidden", r.impact)
	case r.trait == keyed && len(r.keys) == 0:
		return "Keyed needs at least one field"
	case r.trait == normalized && r.normalize == nil:
		return "Normalize needs a function"
	case r.trait == defaulted && r.fallback.Kind() == value.Null:
		return "the default is null"
	case r.trait == defaulted:
		if _, err := (*Rules)(nil).appendCanonical(nil, r.fallback); err != nil {
			return "the default is unusable: " + err.Error()
		}
	}
	return ""
}

func (r *Rules) top() *node {
	if r == nil {
		return nil
	}
	return r.root
}

// Text lists the rules that shape the canonical form, one a line. Rules with
// the same text give the same digests, as long as their Normalize functions
// agree. The text never changes between releases.
func (internals) Text(r *Rules) string {
	if r == nil {
		return ""
	}
	defers := r.root.has(deferred) || r.root.hasBeneath(deferred)
	var lines []string
	if r.floor > Update && defers {
		lines = append(lines, "floor "+r.floor.String())
	}
	for i, c := range r.clauses {
		line := c.String()
		if line == "" || c.trait == costed && !defers {
			continue
		}
		lines = append(lines, line)
		if c.trait&(keyed|defaulted|normalized) == 0 {
			continue
		}
		for _, earlier := range r.clauses[:i] { // only here does the order of rules matter
			if earlier.trait == c.trait && earlier.pattern.overlaps(c.pattern) && earlier.String() != line {
				lines = append(lines, line+" over "+earlier.String())
			}
		}
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), "\n")
}

// String returns the clause's line, or "" if it cannot shape the canonical form.
func (c clause) String() string {
	switch at := c.pattern.String(); {
	case c.trait&skipped != 0:
		return "skip " + at
	case c.trait == unordered:
		return "unordered " + at
	case c.trait == keyed:
		return fmt.Sprintf("keyed %s %+q", at, c.keys)
	case c.trait == normalized:
		return "normalize " + at
	case c.trait == defaulted:
		form, _ := (*Rules)(nil).appendCanonical(nil, c.fallback)
		return fmt.Sprintf("default %s %x", at, form)
	case c.trait == costed:
		return "costs " + at + " " + c.impact.String()
	}
	return ""
}
