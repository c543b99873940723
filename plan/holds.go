package plan

import (
	"cmp"
	"slices"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/decide"
)

// A hold is a Hold, and the end of its chain of causes.
type hold struct {
	Hold
	root *Hold
	from *decide.Hold
}

// holdsOf puts the listed holds in words, by key.
func holdsOf(holds *decide.Holds) []*hold {
	listed := holds.Listed()
	if len(listed) == 0 {
		return nil
	}
	w := holdWriter{written: make([]*hold, holds.Len())}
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
	written   []*hold // by serial number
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
	switch {
	case h.Retained:
		out.Message += "; it is retained, and is not forgotten while its record says so"
		out.Remedy = "keep it in the spec, or retain it too"
	case h.Approval != "":
		out.Remedy = "approve " + h.Approval
	default:
		if out.Remedy = out.root.Remedy; out.Remedy == "" {
			out.Remedy = phrase(text.remedy, h)
		}
	}
	out.from, out.Transient = h, out.root.Code == HoldInFlight || out.root.Code == HoldStaleSpec
	return out
}
