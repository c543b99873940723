package facts

import (
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan/internal/cause"
)

// JudgeFilled returns a copy of the facts of an instance of a template, judged against a filled value.
func (w *World) JudgeFilled(index int32, f *Filled) *Instance {
	in := new(w.Instances[index])
	if in.Filled = f; f.Failed != nil {
		return in
	}
	record := in.ReadRecord()
	if w.judge(in, &record); in.Verdict != nil && in.Verdict.NoDigest {
		return in
	}
	if in.Verdict = w.withUnknown(in.Verdict, f); in.Verdict != nil {
		w.priceNewProviders(in, &record)
		w.creditProvider(in.Verdict, f)
	}
	return in
}

// priceNewProviders looks at an instance of which only the digest shows a change.
// If its record names another provider than there is, that field is among what has changed.
func (w *World) priceNewProviders(in *Instance, record *observe.Record) {
	v, f := in.Verdict, in.Filled
	if in.Seen.Value != nil || in.Seen.Applied != nil || len(v.Findings) == 0 || v.Findings[0].Check != "" {
		return
	}
	for i, r := range f.Readings {
		t := &f.takes[i]
		moved := func(l *observe.Link) bool { return l.On == *w.Groups[t.To].Key && l.ID != "" && l.ID != r.Provider }
		if r.Outlook == Stands && t.Matters() && flat.Any(record.Links, moved) {
			v.AddChange(diff.Change{Path: t.Path, Impact: t.Impact, Sensitive: t.Sensitive})
		}
	}
}

// withUnknown adds to a verdict a change for each output that is known only later.
func (w *World) withUnknown(v *Verdict, f *Filled) *Verdict {
	for t, r := range f.Unknown() {
		if !t.Matters() {
			continue
		}
		if v == nil {
			v = new(Verdict)
		}
		if t.Impact > v.Impact || v.Provider == nil && t.Impact == v.Impact {
			v.Reason, v.Provider = cause.OutputChanged, &w.Groups[t.To]
		}
		certain := v.Certain
		switch v.AddChange(diff.Change{Path: t.Path, Impact: t.Impact, Unknown: true, Sensitive: t.Sensitive}); {
		case r.Outlook == MayMove && r.Found:
			v.SetCertain(max(certain, diff.Update))
		case r.Outlook == MayMove:
			v.SetCertain(diff.Update) // the comparison had no output to go by
		}
	}
	return v
}

// creditProvider says that an output has moved, if the dearest change is to a field that takes one.
func (w *World) creditProvider(v *Verdict, f *Filled) {
	if v.Reason != cause.Changed || len(v.Findings) == 0 {
		return
	}
	for t := range flat.Each(f.takes) {
		if flat.Any(v.Findings[0].Changes, func(c *diff.Change) bool { return c.Impact == v.Impact && diffs.Overlap(c.Path, t.Path) }) {
			v.Reason, v.Provider = cause.OutputChanged, &w.Groups[t.To]
			return
		}
	}
}
