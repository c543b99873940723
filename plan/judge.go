package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/catalog"
	"github.com/reconplan/reconplan/observe"
)

// A Verdict says how an instance has diverged from its resource.
type Verdict struct {
	Impact diff.Impact // the highest among the findings

	// Findings has that of the digest and the field diff first, with no Check,
	// and then those of the checks, in order.
	Findings []Finding
}

// String returns the findings as one sentence.
func (v Verdict) String() string {
	var parts []string
	for _, f := range v.Findings {
		switch {
		case f.Message != "" && len(f.Changes) > 0:
			parts = append(parts, f.Message+" ("+summarize(f.Changes)+")")
		case f.Message != "" || f.Impact > diff.None || f.Warning == "":
			parts = append(parts, cmp.Or(f.Message, summarize(f.Changes), f.Check))
		}
	}
	return strings.Join(parts, "; ")
}

// summarize names the few changes that cost the most.
func summarize(changes diff.Changes) string {
	const shown = 3
	costliest := slices.SortedStableFunc(slices.Values(changes), func(x, y diff.Change) int { return cmp.Compare(y.Impact, x.Impact) })
	var parts []string
	for _, c := range costliest[:min(len(costliest), shown)] {
		parts = append(parts, c.String())
	}
	if more := len(changes) - shown; more > 0 {
		parts = append(parts, fmt.Sprintf("%d more", more))
	}
	return strings.Join(parts, "; ")
}

// Changes returns the field changes of all findings.
func (v Verdict) Changes() (changes diff.Changes) {
	for _, f := range v.Findings {
		changes = append(changes, f.Changes...)
	}
	return changes
}

// Compare judges one instance against one resource, as a plan would, but for
// what its dependencies add. If checks fail, the error joins their errors and
// the Verdict still has what the others found.
func (p *Planner) Compare(resource desired.Resource, instance observe.Instance) (Verdict, error) {
	if p == nil {
		p = &defaultPlanner
	}
	replica, err := replicaOf(&resource, instance.Ordinal)
	if err != nil {
		return Verdict{}, err
	}
	instance.Value, instance.Applied = catalog.Known(instance.Value, instance.Applied)
	k, s := p.kind(resource.Key.Kind), Subject{Resource: replica, Instance: instance}
	if instance.Record != "" && k.Record != NoRecord {
		if err := s.Record.Parse(instance.Record); err != nil {
			return Verdict{}, err
		}
	}
	s.Links = boundLinks(&instance, &s.Record)
	if k.Digest != nil {
		s.Digest, err = k.ownDigest(s)
	} else {
		s.Digest, err = k.recorded.Sum(s.Resource.Value)
	}
	if err != nil {
		return Verdict{}, &desired.Error{Key: resource.Key, Err: err}
	}
	v := k.judge(&s)
	return v.Verdict, v.err
}

// A verdict is a Verdict, and what a plan makes of it.
type verdict struct {
	Verdict
	repair, divergence diff.Impact // Impact, by the sort of finding
	own                diff.Impact // Impact, but for the content that it tracks
	certain            diff.Impact // Impact, but for what only may have changed

	rewrite  bool // some finding asks for that
	code     ReasonCode
	cause    *group   // whose content changed
	before   *verdict // without the content that this round changes
	err      error
	noDigest bool // so no write could be made
	disposal Disposal
	asked    bool // disposal is known
}

func (v *verdict) add(f Finding) {
	if f.Impact = min(max(f.Impact, f.Changes.Impact()), diff.Forbidden); f.Impact == diff.None && !f.Rewrite && f.Warning == "" {
		return
	}
	v.rewrite, v.certain = v.rewrite || f.Rewrite, max(v.certain, f.Impact)
	if v.Impact, v.Findings = max(v.Impact, f.Impact), append(v.Findings, f); f.Repair {
		v.repair = max(v.repair, f.Impact)
	} else {
		v.divergence = max(v.divergence, f.Impact)
	}
}

func (v *verdict) impact() diff.Impact {
	if v == nil {
		return diff.None
	}
	return v.Impact
}

// remedy says how to lift the hold on a forbidden change.
func (v *verdict) remedy() string {
	for _, f := range v.Findings {
		if f.Impact == diff.Forbidden && f.Remedy != "" {
			return f.Remedy
		}
	}
	return "undo that change"
}

// inconclusive reports whether a failure may hide a change.
func (v *verdict) inconclusive() bool { return v != nil && v.err != nil && v.Impact <= diff.Deferred }

func (k *kind) judge(s *Subject) (v verdict) {
	v.code = ReasonChanged
	if !k.ChecksOnly && !s.Resource.ChecksOnly {
		var c comparison
		c, v.err = k.compare(s)
		if v.add(c.Finding); c.guessed {
			v.certain = max(c.Changes.Impact(), diff.Update)
		}
	}
	for _, check := range k.Checks {
		f, err := check.run(*s)
		if err != nil {
			v.err = errors.Join(v.err, fmt.Errorf("check %q: %w", check.name, err))
			continue
		}
		f.Check, f.Changes = check.name, slices.Clone(f.Changes)
		k.redact(f)
		v.add(f)
	}
	if v.own = v.Impact; v.Impact > diff.None && s.Digest == s.Record.Digest && k.Record == Rewritable && len(v.Changes()) > 0 {
		v.code = ReasonDrifted
	}
	return v
}

// redact takes what the kind calls sensitive out of the findings' changes, in place.
func (k *kind) redact(findings ...Finding) {
	for _, f := range findings {
		for i, c := range f.Changes {
			f.Changes[i] = diffInternals.Redact(k.rules, c)
		}
	}
}
