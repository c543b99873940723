package plantest

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// Other writers send the runtime the same operations as a plan does, so a fake needs nothing more for them.

// isExposed reports whether another writer may touch an instance: it is one that the controller looks after.
func (s *story) isExposed(in *observe.Instance) bool {
	if s.wish == nil {
		return false
	}
	r, wanted := s.wish.spec.Get(in.Key)
	o := &s.wish.Options
	mayBeLeftBehind := r.Retain && r.Replicas != nil || s.kind(in.Key.Kind).Dispose != nil
	return wanted && !mayBeLeftBehind && r.Mode == desired.Managed && r.Leave == nil && present(in) && !in.Temporary && !in.Fenced && !s.hidden(in.Key) &&
		!o.Destroy && !slices.Contains(o.Leave, in.Key) && !slices.Contains(o.Keep, in.Key) &&
		(len(o.Targets) == 0 || slices.Contains(o.Targets, in.Key)) && (o.OwnsAll || ownerOf(in) == o.Owner)
}

func operationOn(in *observe.Instance, action plan.Action) plan.Operation {
	return plan.Operation{Action: action, Target: plan.Target{Key: in.Key, Ordinal: in.Ordinal, InstanceID: in.ID, Version: in.Version}, Observed: in}
}

// meddle has another writer edit or delete an instance. What the runtime refuses
// does not happen, nor does what would itself break the case's Invariant.
func (s *story) meddle(m move) {
	in := s.world.inOrder()[m.which].Instance
	var (
		op  plan.Operation
		err error
	)
	if m.kind == deleteBehind {
		op, err = s.remove(in)
		s.tellOtherWriter("deletes " + slotOf(in).String())
	} else {
		op, err = s.edit(in)
	}
	s.look(life{born: s.now})
	if err != nil || s.Invariant != nil && s.Invariant(op, slices.Clone(s.world.instances)) != nil {
		s.discard()
	}
	if !slices.Contains(s.meddled, in.Key) {
		s.meddled = append(s.meddled, in.Key)
	}
	s.misled, s.disturbed, s.idlePasses = true, true, 0
}

func (s *story) remove(in *observe.Instance) (plan.Operation, error) {
	op := operationOn(in, plan.Delete)
	if s.kind(in.Key.Kind).Startable && in.Phase == observe.Running {
		done, err := s.Do(background, operationOn(in, plan.Stop))
		if op.Version = done.Version; err != nil {
			return op, err
		}
	}
	_, err := s.Do(background, op)
	return op, err
}

var errNothingToEdit = errors.New("no field can be edited")

const maxRefusedEdits = 8

// edit changes one field that the spec states, that its kind can change in place, and that the runtime accepts.
func (s *story) edit(in *observe.Instance) (plan.Operation, error) {
	r, _ := s.wish.spec.Get(in.Key)
	rules, op := s.rules.of(in.Key.Kind), operationOn(in, plan.Update)
	differences := func(live any) int {
		changes, _ := rules.Compare(valueOf(&r, in.Ordinal), live) // a value that cannot be read has none
		return len(changes)
	}
	already := differences(in.Value)
	refusals := 0
	for edited := range edits(reflect.ValueOf(in.Value), 0) {
		changes, _ := rules.Compare(edited.Interface(), in.Value)
		if impact := changes.Impact(); impact != diff.Update && impact != diff.Restart || differences(edited.Interface()) <= already {
			continue
		}
		op.Value, op.Data, op.Write = edited.Interface(), r.Data, plan.Write{Record: in.Record, Links: in.Links, Claims: in.Claims}
		if _, err := s.Do(background, op); err == nil {
			s.tellOtherWriter("edits " + slotOf(in).String() + " (" + changes[0].String() + ")")
			return op, nil
		}
		if refusals++; refusals == maxRefusedEdits {
			break
		}
	}
	return op, errNothingToEdit
}

// collectGarbage deletes what belongs to an owner that is gone, as far as the runtime allows.
func (s *story) collectGarbage() {
	for _, id := range s.agenda.formerOwners(s.now) {
		for progress := true; progress; {
			progress = false
			for i, seen := range s.reported(s.world.instances) {
				if present(&seen) && (strings.Contains(ownerOf(&seen), id) || strings.Contains(seen.Controller, id)) {
					_, err := s.remove(&s.world.instances[i])
					progress = progress || err == nil
				}
			}
			progress = len(s.look(life{born: s.now})) > 0 && progress
		}
	}
}
