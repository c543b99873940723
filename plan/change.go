package plan

import (
	"cmp"
	"strings"
	"sync"

	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/internal/graph"
	"github.com/reconplan/reconplan/internal/text"
	"github.com/reconplan/reconplan/plan/internal/cause"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// A Change is what a plan does to a resource or one of its replicas, or would
// do but for a hold, and why. It is shared, and must not be changed.
type Change struct {
	Target
	Outcome Outcome
	Reason  Reason

	// Cause is the change to another resource that calls for this one, if any.
	Cause *Change

	// Root is the end of that chain, or nil if there is no Cause.
	Root *Change
}

// String returns one line, as in `replace network/net: cidr: "a" → "b"`.
func (c *Change) String() string {
	return c.verb() + " " + c.Target.String() + ": " + text.Line(c.Reason.Message)
}

func (c *Change) verb() string {
	if c.Outcome != OutcomeNone {
		return c.Outcome.String()
	}
	return cmp.Or(map[ReasonCode]string{ReasonTask: "run", ReasonRetained: "forget", ReasonStaleRecord: "mark"}[c.Reason.Code], "await")
}

// explanations are made on the first question, so that a plan which nobody asks pays nothing.
type explanations struct {
	ofHolds sync.Once
	rules   flat.Lazy[schedule.Reasons]
	steps   flat.Lazy[graph.Lists[int32]] // the operations of each group

	mu       sync.Mutex
	greatest map[*decide.Group]*Change
}

// holds returns the plan's holds, each with its Change.
func (p *Plan) holds() []*hold {
	if len(p.held) > 0 {
		p.explained.ofHolds.Do(func() {
			for _, h := range p.held {
				h.Change = p.change(h.from.Change())
			}
		})
	}
	return p.held
}

// change puts a change in words, and follows it to its root. It returns nil for no change.
func (p *Plan) change(c decide.Change) *Change {
	p.explained.mu.Lock()
	defer p.explained.mu.Unlock()
	return p.trace(c)
}

func (p *Plan) trace(c decide.Change) *Change {
	if c.Why.Reason == 0 {
		return nil
	}
	out := &Change{Target: targetOf(c.Target), Outcome: Outcome(c.Outcome), Reason: reasonFor(c.Why)}
	if g := p.decisions.Origin(c); g != nil {
		if p.explained.greatest == nil {
			p.explained.greatest = map[*decide.Group]*Change{}
		}
		if _, traced := p.explained.greatest[g]; !traced {
			p.explained.greatest[g] = p.trace(p.decisions.GreatestChange(g))
		}
		if out.Cause = p.explained.greatest[g]; out.Cause != nil {
			out.Root = cmp.Or(out.Cause.Root, out.Cause)
		}
	}
	return out
}

// sentence returns a hold's message, and what it does not say of the change that is held.
func (h *hold) sentence() string {
	c, message := h.Change, h.Message
	if c == nil {
		return message
	}
	switch why := h.from.Cause; {
	case h.Code == HoldForeign && h.from.Crowded: // adopting it would only bring another hold
		message += "; another instance has the same key too"
	case why == cause.NoOwner && c.Outcome == OutcomeNone:
		message += "; adopting would change nothing but the record"
	case why == cause.NoOwner || why == cause.NoOwnerNorRecord:
		message += "; adopting would " + c.verb() + " it: " + c.Reason.Message
	case h.Code != HoldForeign && !strings.Contains(message, c.Reason.Message):
		message += "; would " + c.verb() + ": " + c.Reason.Message
	}
	if c.Root != nil {
		message += "; root cause: " + c.Root.String()
	}
	return message
}
