package golden

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// A story is one case, and the transcript of all that is promised of its plans.
// Sentences, warnings and whatever later releases add to a plan stay out of it.
type story struct {
	world
	strings.Builder
}

// tell installs a spec, disturbs the world, and follows another spec through
// approvals, a crash and a lagging cache.
func tell(seed uint64) string {
	s := &story{world: world{author: newAuthor(seed)}}
	previous := s.graph()
	s.walk(s.plan(previous, s.snapshot(nil, lens{}), plan.Options{Owner: "us"}), everything)
	s.wait()
	s.disturb()

	next := s.edit(previous)
	if s.oneIn(4) {
		next = s.graph()
	}
	s.decorate(next)
	options, view, approves, lags, waits := s.options(next), s.newLens(), !s.oneIn(3), s.oneIn(3), s.oneIn(2)
	crashAfter, seenUpTo := s.below(12), s.below(3)

	p := s.plan(next, s.snapshot(s.instances, view), options)
	for _, h := range p.Held() {
		if approves && h.Approval != "" {
			options.Approve = append(options.Approve, h.Approval)
		}
	}
	if options.Approve != nil {
		p = s.plan(next, s.snapshot(s.instances, view), options)
	}
	writes := s.walk(p, crashAfter)

	options.Force = nil
	if lags && len(writes) > seenUpTo {
		behind := s.snapshot(writes[seenUpTo].before, view)
		for _, w := range writes[seenUpTo:] {
			behind = behind.WithIssued(w.Issued)
		}
		s.plan(next, behind, options)
	}
	if waits {
		s.wait()
	}
	s.walk(s.plan(next, s.snapshot(s.instances, view), options), everything)
	s.wait()
	s.plan(next, s.snapshot(s.instances, lens{noLinks: view.noLinks}), options)
	return s.String()
}

func (s *story) plan(resources []desired.Resource, snapshot *observe.Snapshot, options plan.Options) *plan.Plan {
	p := must(s.planner.Build(must(desired.New(resources...)), snapshot, options))
	fmt.Fprintf(s, "plan: %v\n%s", p.Status(), p.Compact())
	for _, h := range p.Held() {
		root := h.Root()
		fmt.Fprintf(s, "hold %v#%s: root %v %v, token %q, transient %t\n", h.Target, h.InstanceID, root.Target, root.Code, h.Approval, h.Transient)
	}
	for _, o := range p.Outcomes() {
		fmt.Fprintf(s, "outcome %v: %v, held %t\n", o.Key, o.Outcome, o.Held)
	}
	return p
}

const everything = -1

// A write is an operation that changed the world, and the world before it.
type write struct {
	observe.Issued
	before []observe.Instance
}

// walk carries out some operations, in the order of their ids.
func (s *story) walk(p *plan.Plan, operations int) (writes []write) {
	walk := p.Walk()
	for op, ok := walk.Next(); ok && operations != 0; op, ok = walk.Next() {
		operations--
		fmt.Fprintf(s, "  %d %v#%s@%s peer %q disrupts %t tolerates %t %t %t keeps %v claims %v %s",
			op.ID, op, op.InstanceID, op.Version, op.Peer.InstanceID, op.Disrupts,
			op.Tolerates == plan.ErrExists, op.Tolerates == plan.ErrNotFound, op.BestEffort, op.KeepPaths, op.Claims, op.Record) //nolint:errorlint // It is never wrapped.
		for _, l := range op.Links {
			fmt.Fprintf(s, " %v:%v[%d]#%s", l.Link, l.On, l.Ordinal, l.ID)
		}
		s.WriteByte('\n')

		w := write{observe.Issued{Key: op.Key, Ordinal: op.Ordinal, Write: observe.WriteUpdate, Links: op.Links, Claims: op.Claims}, slices.Clone(s.instances)}
		done := s.do(op)
		walk.Finish(op, done, nil)
		switch w.ID = done.ID; op.Action {
		case plan.Await, plan.Run:
			continue
		case plan.Create:
			w.Write = observe.WriteCreate
		case plan.Delete:
			w.Write = observe.WriteDelete
		}
		writes = append(writes, w)
	}
	return writes
}
