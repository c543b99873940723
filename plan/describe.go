package plan

import (
	"github.com/reconplan/reconplan/internal/flat"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// A plan keeps its steps small, and describes one as an Operation only when
// asked: by then a walk knows the ids that its record must name.

var actions = [...]struct {
	action Action
	until  Condition
}{
	schedule.Join: {action: Join}, schedule.Create: {action: Create}, schedule.Update: {action: Update}, schedule.Restart: {action: Restart},
	schedule.Stamp: {action: Stamp}, schedule.Delete: {action: Delete}, schedule.Start: {action: Start}, schedule.Stop: {action: Stop},
	schedule.Rename: {action: Rename}, schedule.Attach: {action: Attach}, schedule.Detach: {action: Detach},
	schedule.HandOver: {action: HandOver}, schedule.Run: {action: Run}, schedule.Forget: {action: Forget},
	schedule.AwaitReady: {Await, UntilReady}, schedule.AwaitGone: {Await, UntilGone}, schedule.AwaitSeen: {Await, UntilSeen},
}

func targetOf(t decide.Target) Target {
	return Target{Key: *t.Key, Ordinal: int(t.Ordinal), InstanceID: t.ID()}
}

// outline returns operation i without its Write, which is costly.
func (p *Plan) outline(i int32, l *learned) Operation {
	s := p.graph.Step(i)
	op := Operation{ID: int(i) + 1, Action: actions[s.Action].action, Until: actions[s.Action].until, Reason: p.reason(s)}
	if before := p.after.Of(i); len(before) > 0 {
		op.After = make([]int, len(before))
		for j, n := range before {
			op.After[j] = int(n) + 1
		}
	}
	in := s.On
	if in == nil {
		return op
	}
	if op.Target, op.Temporary = l.target(in), s.Temporary; s.First {
		op.Version = in.Seen.Version
	} else {
		op.Version = l.of(in).Version
	}
	if in.HasFormerKey && !p.graph.IsRenamedBy(in, i) {
		op.Key = in.Seen.Key
	}
	if peer := s.Peer; peer != nil {
		if op.Peer = l.target(peer); peer.HasFormerKey && !p.graph.IsRenamed(peer) {
			op.Peer.Key = peer.Seen.Key
		}
	}
	if g := in.Group; g.Resource != nil {
		op.Value, op.Data = l.replica(p.decisions, in).Value(), g.Data(in.Member)
		op.Disrupts = g.Set != nil && in.Available && p.graph.Disrupts(i)
	}
	if !in.New && !in.Presumed {
		op.Observed = in.Seen
	} else if op.Action == Create && in.Slot.Work.Old != nil {
		op.Observed = in.Slot.Work.Old.Seen
	}
	if writesValue(s) {
		for t := range l.replica(p.decisions, in).Filled.Unknown() {
			op.Unknown = append(op.Unknown, t.Path)
		}
	}
	op.Tolerates, op.BestEffort = p.tolerance(s)
	return op
}

// tolerance returns the failure of a step that is as good as success, and whether any is.
func (p *Plan) tolerance(s *schedule.Step) (tolerates error, bestEffort bool) { //nolint:revive // The error is no failure of this function.
	switch in := s.On; s.Action {
	case schedule.Create:
		// While an old instance is there, that may be what exists.
		if !s.Temporary && !flat.Any(in.Slot.Instances, func(old *decide.Instance) bool { return old.When != decide.Early }) {
			return ErrExists, false
		}
	case schedule.Attach:
		return ErrExists, false
	case schedule.AwaitGone, schedule.Detach:
		return ErrNotFound, false
	case schedule.Delete, schedule.Stop, schedule.Forget:
		return ErrNotFound, in.When == decide.IfUnused && !p.graph.IsPaused(in) && !p.decisions.HoldsUpADelete(in)
	}
	return nil, false
}

// describe returns operation i in full. It fails if a kind's digest does.
func (p *Plan) describe(i int32, l *learned) (Operation, error) {
	op := p.outline(i, l)
	var err error
	switch op.Action {
	case Create, Update, Restart, Stamp, Attach, Detach:
		err = p.fillWrite(&op, i, l)
	case Rename:
		in := p.graph.Step(i).On
		op.Claims = in.Group.Claims(in.Member, op.Ordinal)
	}
	return op, err
}
