package loop

import (
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// spend notes an operation that has succeeded, if it is what Force or Rewrite asks for.
func (d *driver) spend(op *plan.Operation, done plan.Done) {
	o, target := &d.Options, op.Target
	switch op.Action {
	case plan.Create:
		if target.InstanceID = done.ID; done.ID == "" && op.Temporary {
			return // nothing tells it from the old one until it is renamed
		}
	case plan.Rename:
		if op.Observed != nil {
			return
		}
	case plan.Update, plan.Restart:
		if !slices.Contains(o.Rewrite, op.Key) {
			return
		}
	default:
		return
	}
	if slices.Contains(o.Force, op.Key) || slices.Contains(o.Rewrite, op.Key) {
		o.Spent = append(o.Spent, target)
	}
}

// endForce takes out of Force and Rewrite the keys on which they are wholly spent. So an
// instance that someone makes later is left alone.
func (d *driver) endForce() {
	o := &d.Options
	if len(o.Spent) == 0 {
		return
	}
	ended := map[desired.Key]bool{}
	for _, t := range o.Spent {
		_, concerned := d.last.Result.Keys[t.Key]
		ended[t.Key] = !concerned
	}
	isEnded := func(key desired.Key) bool { return ended[key] }
	o.Force, o.Rewrite = slices.DeleteFunc(slices.Clone(o.Force), isEnded), slices.DeleteFunc(slices.Clone(o.Rewrite), isEnded)
	o.Spent = slices.DeleteFunc(slices.Clone(o.Spent), func(t plan.Target) bool { return ended[t.Key] })
}
