package plantest

import (
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// outputsFollowed checks that an instance is not deleted while it has a successor,
// and one of its users is yet to be written in this plan; nor at all while one is held.
func (a *audit) outputsFollowed(op *plan.Operation, r *desired.Resource, subject *observe.Instance) error {
	if op.Action != plan.Delete || subject == nil || subject.Temporary || r.Replicas != nil {
		return nil
	}
	isNew := func(in *observe.Instance) bool {
		return present(in) && a.start.find(plan.Target{Key: in.Key, InstanceID: in.ID}) == nil
	}
	if count(a.after.under(r), isNew) == 0 && count(a.after.under(r), present) > 0 {
		return nil // its users may have moved on in an earlier plan
	}
	takes := func(t plan.Target) bool {
		user, _ := a.spec.Get(t.Key)
		// What its kind lets stay may no longer be the user's own instance.
		return user.Mode == desired.Managed && a.kind(t.Key.Kind).Dispose == nil && slices.ContainsFunc(needsOf(&user, t.Ordinal), func(n desired.Need) bool { return n.On == r.Key && n.Input != nil })
	}
	for _, user := range a.relations().dependents[r.Key] {
		for _, later := range a.operations()[user] {
			in := a.after.find(later.Target)
			if len(later.Unknown) > 0 && later.Action != plan.Create && takes(later.Target) && in != nil && count(a.after.under(r), isNew) > 0 && !a.done[later.ID] {
				return fmt.Errorf("%s still has its outputs", describe(in))
			}
		}
	}
	for _, h := range a.held() {
		in := a.after.find(h.Target)
		if h.Change != nil && h.Change.Reason.Code == plan.ReasonOutputChanged && takes(h.Target) && in != nil && present(in) && a.isOurs(in) {
			return fmt.Errorf("%s has its outputs, and is held", describe(in))
		}
	}
	return nil
}
