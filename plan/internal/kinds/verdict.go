package kinds

import (
	"errors"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/diff"
)

// A Check is one of the caller's checks.
type Check struct {
	Name string
	Run  func(Subject) (Finding, error)
}

// Finding is plan.Finding.
type Finding struct {
	Check   string
	Impact  diff.Impact
	Message string
	Changes diff.Changes
	Repair  bool
	Rewrite bool
	Warning string
	Remedy  string
}

// A Verdict says how an instance differs from its desired value.
type Verdict struct {
	// Findings has that of the comparison first, with no Check and no Message.
	Findings []Finding

	// Unread are the paths that may have changed unseen, as they are never read back.
	Unread []diff.Path

	// Err is the failure of the comparison or of checks, which may hide a change.
	Err error

	Impact      diff.Impact // the highest among the findings
	Certain     diff.Impact // Impact, but for what only may have changed
	OfValue     diff.Impact // Impact, but for repairs
	OfCondition diff.Impact // that of the repairs
	Rewrite     bool        // some finding asks for that
	Drifted     bool        // the desired value was written, and has been changed since
}

// Raise counts a change of the value that has no finding.
func (v *Verdict) Raise(impact diff.Impact) {
	v.Impact, v.Certain, v.OfValue = max(v.Impact, impact), max(v.Certain, impact), max(v.OfValue, impact)
}

// SetCertain says what must be done at least, whatever else only may have changed.
func (v *Verdict) SetCertain(impact diff.Impact) { v.Certain = impact }

// AddChange adds a change that the comparison cannot see, in place of what the comparison has found there.
func (v *Verdict) AddChange(change diff.Change) {
	if len(v.Findings) == 0 || v.Findings[0].Check != "" {
		v.Findings = slices.Insert(v.Findings, 0, Finding{})
	}
	own := &v.Findings[0]
	own.Changes = slices.DeleteFunc(own.Changes, func(c diff.Change) bool {
		return len(c.Path) >= len(change.Path) && diffs.Overlap(c.Path, change.Path)
	})
	own.Changes, own.Impact = append(own.Changes, change), max(own.Impact, change.Impact)
	v.Raise(change.Impact)
}

func (v *Verdict) add(f Finding) {
	if f.Impact = min(max(f.Impact, f.Changes.Impact()), diff.Forbidden); f.Impact == diff.None && !f.Rewrite && f.Warning == "" {
		return
	}
	if v.Findings, v.Rewrite = append(v.Findings, f), v.Rewrite || f.Rewrite; f.Repair {
		v.Impact, v.Certain, v.OfCondition = max(v.Impact, f.Impact), max(v.Certain, f.Impact), max(v.OfCondition, f.Impact)
	} else {
		v.Raise(f.Impact)
	}
}

// Judge compares a subject's values, and runs the kind's checks.
func (k *Kind) Judge(s *Subject) (v Verdict) {
	if !k.ChecksOnly && !s.Resource.ChecksOnly {
		var c comparison
		c, v.Err = k.compare(s)
		if v.add(Finding{Impact: c.impact, Changes: c.changes}); c.guessed {
			v.Certain = max(c.changes.Impact(), diff.Update)
		}
		if !c.traced && k.unread > diff.None {
			v.Unread = diffs.Unread(k.Rules, s.Resource.Value)
		}
	}
	for _, check := range k.Checks {
		f, err := check.Run(*s)
		if err != nil {
			v.Err = errors.Join(v.Err, fmt.Errorf("check %q: %w", check.Name, err))
			continue
		}
		f.Check, f.Changes = check.Name, slices.Clone(f.Changes)
		k.RedactAll(f)
		v.add(f)
	}
	v.Drifted = v.Impact > diff.None && s.Digest == s.Record.Digest && k.Rewritable() &&
		slices.ContainsFunc(v.Findings, func(f Finding) bool { return len(f.Changes) > 0 })
	return v
}

// RedactAll takes what the kind calls sensitive out of the findings' changes, in place.
func (k *Kind) RedactAll(findings ...Finding) { Redact(k.Rules, findings) }

// Redact is [Kind.RedactAll] under any rules.
func Redact(rules *diff.Rules, findings []Finding) {
	for _, f := range findings {
		for i, c := range f.Changes {
			f.Changes[i] = diffs.Redact(rules, c)
		}
	}
}
