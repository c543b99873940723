package plan

import (
	"cmp"
	"fmt"

	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan/internal/decide"
	"github.com/reconplan/reconplan/plan/internal/facts"
	"github.com/reconplan/reconplan/plan/internal/schedule"
)

// learned is what a walk has been told about instances. Outside a walk it is nil.
type learned struct {
	done   map[*decide.Instance]Done
	filler facts.Filler // with the outputs in done
}

func newLearned(d *decide.Decisions) *learned {
	l := &learned{done: map[*decide.Instance]Done{}}
	if d != nil && d.World.TakesOutputs() {
		l.filler = facts.Filler{World: d.World, Read: func(t *facts.Take) facts.Reading { return l.read(d, t) }}
	}
	return l
}

func (l *learned) add(s *schedule.Step, op *Operation, done Done) {
	if s.Action != schedule.Create {
		done.ID = op.InstanceID
	}
	done.Outputs = l.done[s.On].Outputs.And(done.Outputs)
	l.done[s.On] = done
}

func (l *learned) of(in *decide.Instance) Done {
	if l == nil {
		return Done{}
	}
	return l.done[in]
}

func (l *learned) target(in *decide.Instance) Target {
	t := targetOf(in.Target())
	t.InstanceID = cmp.Or(l.of(in).ID, t.InstanceID)
	return t
}

// read returns an output as its provider's operations have reported it, if the plan did not know it.
func (l *learned) read(d *decide.Decisions, t *facts.Take) facts.Reading {
	r := d.Read(t)
	if r.Outlook == facts.MayMove || r.Outlook == facts.Moves {
		done := l.of(d.Groups[t.To].Slots[0].Current)
		if output, found := facts.Output(t.Output, done.ID, done.Outputs); found {
			return facts.Reading{Value: output, Found: true, Provider: done.ID}
		}
	}
	return r
}

// replica returns what an instance should be, with all the outputs that are known by now.
func (l *learned) replica(d *decide.Decisions, in *decide.Instance) facts.Replica {
	r := d.Replica(in)
	if l != nil && r.Filled != nil {
		r.Filled = cmp.Or(l.filler.Filled(r.Group, r.Member), r.Filled)
	}
	return r
}

// writesValue reports whether a step needs the desired value, or its digest.
func writesValue(s *schedule.Step) bool {
	switch s.Action {
	case schedule.Create, schedule.Update, schedule.Restart, schedule.Stamp, schedule.Attach, schedule.Run:
		return !s.On.KeepsItsValue() || s.On.New
	}
	return false
}

// fill gives the value of a step the outputs that earlier steps have reported.
// It answers "not yet" if one is missing, or if the change now costs more than
// was planned: the next plan sees the outputs, and knows better.
func (l *learned) fill(d *decide.Decisions, s *schedule.Step) error {
	in := s.On
	if !writesValue(s) || d.Replica(in).Filled.IsKnown() {
		return nil
	}
	switch filled := l.filler.Fill(in.Group.Group, in.Member); {
	case filled.Err != nil:
		return fmt.Errorf("it cannot take the output %q of %v: %w", filled.Failed.Output, *d.Groups[filled.Failed.To].Key, filled.Err)
	case !filled.IsKnown(), !in.New && d.World.JudgeFilled(in.Index, filled).Verdict.Cost() > max(in.Verdict.Cost(), diff.Update):
		return NotYet(0)
	}
	return nil
}
