package plan

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// A hold is a Hold, and the end of its chain of causes.
type hold struct {
	Hold
	root *Hold
	from *decide.Hold
}

// holdsOf puts the listed holds in words, by key.
func holdsOf(holds *decide.Holds, reword func(Hold) string) []*hold {
	listed := holds.Listed()
	if len(listed) == 0 {
		return nil
	}
	w := holdWriter{written: make([]*hold, holds.Len()), reword: reword}
	all := make([]*hold, len(listed))
	for i, h := range listed {
		all[i] = w.write(h)
	}
	slices.SortStableFunc(all, func(x, y *hold) int { return cmp.Or(x.Key.Compare(y.Key), cmp.Compare(x.Ordinal, y.Ordinal)) })
	return slices.CompactFunc(all, func(x, y *hold) bool { // a slot and its instance, for one reason
		return x.Target == y.Target && x.Code == y.Code && x.Cause == y.Cause && x.Approval == y.Approval
	})
}

// A holdWriter writes each hold once, however many follow from it.
type holdWriter struct {
	written   []*hold           // by serial number
	reword    func(Hold) string // see [Plan.WithRemedies]
	allocator flat.Allocator[hold]
}

func (w *holdWriter) write(h *decide.Hold) *hold {
	if out := w.written[h.Serial]; out != nil {
		return out
	}
	out, text := w.allocator.New(), &holdTexts[h.Cause]
	out.Hold = Hold{Target: targetOf(h.Target), Code: text.code, Message: phrase(text.message, h), Approval: Approval(h.Approval)}
	if w.written[h.Serial], out.root = out, &out.Hold; h.Follows != nil {
		earlier := w.write(h.Follows)
		out.Cause, out.root = &earlier.Hold, earlier.root
	}
	out.from, out.Transient = h, out.root.Code == HoldInFlight || out.root.Code == HoldStaleSpec
	switch {
	case h.Retained:
		out.Message += ", and is retained"
		out.Remedy = phrase("keep {key} in the spec, or retain it too", h)
	case h.Approval != "":
		out.Remedy = "approve " + h.Approval
	case h.Cause == cause.NoOwner && Outcome(h.Change().Outcome) == OutcomeReplace:
		out.Remedy = phrase("make the spec match {this} first, and then add it to Options.AdoptKeys", h)
	case out.root.Remedy != "":
		out.Remedy = out.root.Remedy
		return out
	default:
		out.Remedy = phrase(text.remedy, h)
	}
	if w.reword != nil {
		out.Remedy = w.reword(out.Hold)
	}
	return out
}

// WithRemedies returns the same plan with the remedies of its holds in your words, for its text, its JSON and
// its explanations. A command can so name its own flags in place of Options:
//
//	p = p.WithRemedies(func(h plan.Hold) string {
//		if h.Approval != "" {
//			return "add --approve " + string(h.Approval)
//		}
//		return h.Remedy
//	})
//
// A hold that shows the remedy of its root shows the new one. In the holds that are passed to your function,
// Change is nil, and Remedy is empty if the caller can do nothing, as about an instance of another owner.
func (p *Plan) WithRemedies(remedy func(Hold) string) *Plan {
	if len(p.held) == 0 || remedy == nil {
		return p
	}
	reworded := *p
	reworded.reword = func(h Hold) string {
		if p.reword != nil {
			h.Remedy = p.reword(h)
		}
		return remedy(h)
	}
	reworded.held, reworded.explained = holdsOf(p.decisions.Holds, reworded.reword), new(explanations)
	return &reworded
}
