package kube

import (
	"errors"
	"slices"
	"strconv"

	"github.com/reconplan/reconplan/adapters/kube/internal/convert"
	"github.com/reconplan/reconplan/adapters/kube/internal/dryrun"
	"github.com/reconplan/reconplan/adapters/kube/internal/object"
	"github.com/reconplan/reconplan/adapters/kube/internal/rule"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

// A judge is the check that predicts a server-side apply.
type judge struct {
	*Adapter
	rules *diff.Rules
	// exact is set if the caller gave rules. It has them, and sees removals too.
	exact *diff.Rules
	marks object.Patterns
}

// newJudge leaves rules that do not compile for plan.New to report.
func newJudge(a *Adapter, rules []diff.Rule, callers bool) *judge {
	j := &judge{Adapter: a, marks: a.markPaths()}
	rules = append(slices.Clip(rules), diff.Ignore("metadata.annotations["+strconv.Quote(ObjectAnnotation)+"]"))
	j.rules, _ = diff.Compile(rules...)
	if callers {
		j.exact, _ = diff.Compile(append(slices.Clip(rules), diff.Exact("**"))...)
	}
	return j
}

// A hearing is one object before the judge.
type hearing struct {
	*judge
	request dryrun.Request
	applied Object
	// recorded says that the object has a record, and written that it is of this very manifest.
	recorded, written bool
	// overlooked says that an apply would change something that the caller's rules pass over.
	overlooked bool
}

func (j *judge) check(pair plan.Pair[Object, Object]) (plan.Finding, error) {
	h := hearing{judge: j, applied: pair.Applied, recorded: pair.Record.Digest != "", written: pair.Record.Digest == pair.Digest}
	if pair.Live == nil {
		return h.byRecord(plan.Finding{}), nil
	}
	if err := checkComparable(&pair.Instance, pair.Desired, pair.Live); err != nil {
		return plan.Finding{}, err
	}
	arena := convert.NewArena()
	finding, err := h.hear(pair.Desired, pair.Live, arena)
	if err == nil { // a finding is all text, but an error may refer to a value
		arena.Release()
	}
	return finding, err
}

func (h *hearing) hear(desired, live Object, arena *convert.Arena) (plan.Finding, error) {
	if err := h.read(desired, live, arena); err != nil {
		return plan.Finding{}, err
	}
	f, err := h.predict()
	if err == nil && h.written && f.Changes.Impact() > diff.Deferred {
		f, err = h.atRest(f)
	}
	if err != nil {
		return plan.Finding{}, err
	}
	return h.guardCreateOnlyText(h.keepsClaims(f))
}

func (h *hearing) read(desired, live Object, arena *convert.Arena) (err error) {
	req := &h.request
	*req = h.newRequest()
	req.Written, req.Edited, req.Ignore = h.written, h.recorded && !h.written, h.marks
	if req.Desired, err = h.stated(desired, arena); err != nil {
		return err
	}
	if req.Live, err = h.content(live, arena); err != nil || h.exact == nil {
		return err
	}
	kept, err := h.rules.CreateOnlyPaths(req.Desired, req.Live)
	req.Ignore = append(keptPatterns(kept, req.Desired), h.marks...)
	return err
}

func (h *hearing) predict() (plan.Finding, error) {
	result, err := dryrun.Apply(h.request)
	if errors.Is(err, dryrun.ErrDesired) {
		return plan.Finding{Impact: diff.Forbidden, Message: errors.Unwrap(err).Error()}, nil
	} else if err != nil {
		return plan.Finding{}, err
	}
	f, err := h.finding(result.Changes)
	if err == nil && result.Doubt != "" {
		f, err = h.inDoubt(f, result.Doubt)
	}
	return warn(h.rewrite(f, result), result.Warnings...), err
}

var impacts = [...]diff.Impact{rule.Update: diff.Update, rule.Replace: diff.Replace, rule.Forbidden: diff.Forbidden}

// finding prices the changes that the server would make.
func (h *hearing) finding(changes []dryrun.Change) (f plan.Finding, _ error) {
	var worst diff.Change
	var reason string
	var concealedRemovals []string // which a sensitive change does not tell from edits
	for _, c := range changes {
		impact, err := h.impact(c)
		if err != nil {
			return plan.Finding{}, err
		}
		if impact == diff.None {
			h.overlooked = true
			continue
		}
		change := changeOf(c, impact)
		if c.Sensitive && c.Op == dryrun.Removed {
			concealedRemovals = append(concealedRemovals, change.Path.String())
		}
		if f.Changes = append(f.Changes, change); impact > worst.Impact {
			worst, reason, f.Remedy = change, c.Reason, c.Remedy
		}
	}
	if reason != "" {
		f.Message = worst.Path.String() + ": " + reason
	} else if len(concealedRemovals) > 0 {
		f.Message = "it loses " + dryrun.List(concealedRemovals)
	}
	if h.overlooked {
		return h.byRecord(f), nil
	}
	return f, nil
}

func (h *hearing) impact(c dryrun.Change) (diff.Impact, error) {
	impact := impacts[c.Effect]
	// The server took this very manifest, and nobody can have changed the field since: admission has rewritten
	// it, and would do the same to a replacement, for ever.
	if impact >= diff.Replace && h.written && !dryrun.CausedByOthers(h.request, c) {
		impact = diff.Deferred
	}
	if h.exact == nil {
		return impact, nil
	}
	// The caller's rules speak of values, so they are shown two that differ in just this change.
	before, after := c.Old, c.New
	if c.Sensitive || c.Op == dryrun.Reordered {
		before, after = "before", "after"
	}
	changes, err := h.exact.Compare(nested(c.Path, after), nested(c.Path, before))
	if priced := changes.Impact(); impact == diff.Update || priced == diff.None || priced > diff.Update && priced > impact {
		return priced, err
	}
	return impact, err
}

// byRecord calls for a write if the manifest is not the one that was last written, for when the changes
// that were found may not be all.
func (h *hearing) byRecord(f plan.Finding) plan.Finding {
	if h.recorded && !h.written && f.Changes.Impact() < diff.Update {
		f.Impact, f.Message = diff.Update, "its manifest has changed"
	}
	return f
}

// inDoubt adds what the stated fields, the last applied value and the record can tell.
func (h *hearing) inDoubt(f plan.Finding, doubt dryrun.Doubt) (plan.Finding, error) {
	desired, live := h.request.Desired, h.request.Live
	if object.GVK(desired) != object.GVK(live) && (doubt == dryrun.NoSchema || doubt == dryrun.OtherVersion) {
		if !h.written {
			f.Impact, f.Message = diff.Update, string(dryrun.OtherVersion)
		}
		return f, nil
	}
	var applied any
	if h.applied != nil {
		var err error
		if applied, err = h.stated(h.applied, nil); err != nil {
			return plan.Finding{}, err
		}
	}
	changes, err := h.rules.CompareApplied(desired, live, applied)
	if err != nil {
		return plan.Finding{}, err
	}
	if doubt == dryrun.NoSchema || doubt == dryrun.OtherVersion {
		removed, err := h.finding(dryrun.Withdrawn(h.request))
		f.Changes = slices.Concat(changes, absentFrom(changes, removed.Changes))
		return h.byRecord(f), err
	}
	// The stated fields have been judged with the schema, which leaves the removals.
	changes = slices.DeleteFunc(changes, func(c diff.Change) bool { return c.To != nil || c.Sensitive })
	for i, c := range changes {
		effect, _, err := dryrun.EffectAt(h.request, patternOf(c.Path))
		if err != nil {
			return plan.Finding{}, err
		}
		if effect > rule.Update {
			changes[i].Impact = max(c.Impact, impacts[effect])
		}
	}
	f.Changes = append(f.Changes, absentFrom(f.Changes, changes)...)
	return h.byRecord(f), nil
}

// absentFrom returns those of more that are at paths where changes has none.
func absentFrom(changes, more diff.Changes) diff.Changes {
	known := make(map[string]bool, len(changes))
	for _, c := range changes {
		known[c.Path.Pointer()] = true
	}
	return slices.DeleteFunc(slices.Clone(more), func(c diff.Change) bool { return known[c.Path.Pointer()] })
}
