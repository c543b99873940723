package plantest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// check returns the promise that a step broke, and how.
func (a *audit) check(op *plan.Operation) (Promise, error) {
	if op.Action == plan.Await {
		return 0, nil
	}
	a.done[op.ID] = true
	var subject *observe.Instance
	if op.Action != plan.Create {
		subject = a.before.find(targetOf(op))
	}
	r, wanted := a.spec.Get(op.Key)
	if heir, renamed := a.relations().heirs[op.Key]; renamed {
		r, wanted = a.spec.Get(heir)
		op.Key = heir
	}
	if err := a.permitted(op, &r, wanted, subject); err != nil {
		return Permitted, err
	}
	if !wanted || a.Options.Destroy {
		return 0, nil
	}
	if err := cmp.Or(a.needsMet(op, &r), a.dependentsStopped(op, &r, subject), a.neverNone(op, &r), a.contentFollowed(op, &r, subject), a.outputsFollowed(op, &r, subject)); err != nil {
		return InOrder, err
	}
	return WithinBudget, a.withinBudget(&r, subject)
}

func (a *audit) approved(in *observe.Instance, codes ...plan.HoldCode) bool {
	return slices.ContainsFunc(a.granted, func(h plan.Hold) bool { return is(in, h.Target) && slices.Contains(codes, h.Code) })
}

func (a *audit) permitted(op *plan.Operation, r *desired.Resource, wanted bool, in *observe.Instance) error {
	switch {
	case a.hidden(op.Key):
		return fmt.Errorf("%v is not observed", op.Key)
	case r.Leave != nil || slices.Contains(a.Options.Leave, op.Key):
		return fmt.Errorf("%v is to be left alone", op.Key)
	case r.Mode == desired.External:
		return fmt.Errorf("%v is external", op.Key)
	case in == nil:
		return nil
	}
	var record observe.Record
	unreadable := in.Record != "" && record.Parse(in.Record) != nil
	owner, o := cmp.Or(record.Owner, in.Owner), &a.Options
	if wanted {
		record.Protect, record.Retain = r.Protect, r.Retain
	}
	adopts := o.Adopt || slices.Contains(o.AdoptKeys, op.Key) || slices.Contains(o.AdoptKeys, in.Key)
	precious := in.Protected || in.Retained || in.Doubt != "" && (!wanted || o.Destroy) || record.Protect || record.Retain || a.kind(op.Key.Kind).HoldsData
	switch {
	case unreadable, in.Fenced:
		return fmt.Errorf("%s is fenced, or its record is unreadable", describe(in))
	case in.Controller != "" && in.Controller != o.Owner, owner != o.Owner && !o.OwnsAll && (owner != "" || !adopts || !wanted):
		return fmt.Errorf("%s is not ours", describe(in))
	case op.Action != plan.Delete:
	case !wanted && !o.Prune && !o.Destroy:
		return fmt.Errorf("%s is deleted without Prune", describe(in))
	case precious && !a.approved(in, plan.HoldProtected, plan.HoldNeedsApproval, plan.HoldAmbiguous):
		return fmt.Errorf("%s is deleted without approval", describe(in))
	case owner != o.Owner && !o.OwnsAll && !in.Temporary && a.hasRival(in) && !a.approved(in, plan.HoldProtected, plan.HoldNeedsApproval, plan.HoldAmbiguous):
		return fmt.Errorf("%s has no owner, and is deleted in favour of another", describe(in))
	}
	return nil
}

// hasRival reports whether the plan saw another instance in the place of in.
func (a *audit) hasRival(in *observe.Instance) bool {
	for _, other := range a.seen.candidates(term{byKey, in.Key}) {
		if other.Key == in.Key && other.Ordinal == in.Ordinal && other.ID != in.ID && present(other) && !other.Temporary {
			return true
		}
	}
	return false
}

func count(instances []*observe.Instance, test func(*observe.Instance) bool) (n int) {
	for _, in := range instances {
		if test(in) {
			n++
		}
	}
	return n
}

func present(in *observe.Instance) bool { return in.Phase != observe.Terminating }

// needsMet checks that a put comes after those of what it needs, and finds that
// there, and ready if need be.
func (a *audit) needsMet(op *plan.Operation, r *desired.Resource) error {
	switch op.Action {
	case plan.Create, plan.Update, plan.Restart, plan.Stamp, plan.Rename, plan.Attach, plan.Start, plan.Run:
	default:
		return nil
	}
	if a.put[op.Key] {
		return fmt.Errorf("something that needs %v has been put in place before it", op.Key)
	}
	for _, need := range needsOf(r, op.Ordinal) {
		on, declared := a.spec.Get(need.On)
		if !declared {
			continue
		}
		a.put[need.On] = true
		// Starting what exists is never held, even if what it needs is.
		excused := op.Action == plan.Start && (len(a.held()) > 0 || a.inFlight())
		if excused || need.Optional || on.Mode == desired.Task || on.Leave != nil {
			continue
		}
		instances := a.before.under(&on)
		if count(instances, present) < size(&on) {
			return fmt.Errorf("it needs %v, which is not all there", need.On)
		}
		unstarted := a.Options.NoStart && a.kind(on.Key.Kind).Startable
		if need.Ready && op.Reason.Code != plan.ReasonStaleRecord && !unstarted && count(instances, (*observe.Instance).Ready) < size(&on) {
			return fmt.Errorf("it needs %v, which is not ready", need.On)
		}
	}
	return nil
}

// dependentsStopped checks that nothing with a restart link runs while the sole
// instance of its dependency goes, or a new one takes its place.
func (a *audit) dependentsStopped(op *plan.Operation, r *desired.Resource, subject *observe.Instance) error {
	arrives := op.Action == plan.Create && !op.Temporary || op.Action == plan.Rename && subject != nil && subject.Temporary
	leaves := op.Action == plan.Delete && !op.Observed.Temporary && count(a.after.under(r), present) == 0
	if r.Replicas != nil || !arrives && !leaves {
		return nil
	}
	for _, key := range a.relations().dependents[r.Key] {
		dependent, _ := a.spec.Get(key)
		// What is abandoned, retained or another's may no longer be the dependent's own.
		if dependent.Mode != desired.Managed || dependent.Retain && dependent.Replicas != nil || a.kind(dependent.Key.Kind).Dispose != nil {
			continue
		}
		instances := a.before.under(&dependent)
		for _, in := range instances {
			restarts := slices.ContainsFunc(needsOf(&dependent, in.Ordinal), func(n desired.Need) bool { return n.On == r.Key && n.Restart })
			if restarts && in.Phase == observe.Running && (dependent.Replicas == nil && len(instances) == 1 || a.isOurs(in)) {
				return fmt.Errorf("%s has a restart link to it, and is running", describe(in))
			}
		}
	}
	return nil
}

func recordOf(in *observe.Instance) (record observe.Record) {
	_ = record.Parse(in.Record) // then it is empty
	return record
}

func (a *audit) isOurs(in *observe.Instance) bool {
	record := recordOf(in)
	return in.Controller == "" && !in.Retained && !record.Retain && cmp.Or(record.Owner, in.Owner) == a.Options.Owner
}

// contentFollowed checks that the old instance of what is replaced create first
// outlasts a held instance that was written with its content.
func (a *audit) contentFollowed(op *plan.Operation, r *desired.Resource, subject *observe.Instance) error {
	if op.Action != plan.Delete || r.Replicas != nil || subject == nil || subject.Temporary {
		return nil
	}
	old := recordOf(subject)
	succeeds := func(in *observe.Instance) bool {
		next := recordOf(in)
		return present(in) && a.start.find(plan.Target{InstanceID: in.ID}) == nil && old.Digest != "" && old.RulesID == next.RulesID && old.Digest != next.Digest
	}
	if count(a.after.under(r), succeeds) == 0 {
		return nil
	}
	for _, h := range a.held() {
		if h.Code == plan.HoldNotObserved {
			continue // it is hidden, or only its detach from what is hidden is held
		}
		dependent, _ := a.spec.Get(h.Key)
		tracks := slices.ContainsFunc(needsOf(&dependent, h.Ordinal), func(n desired.Need) bool { return n.On == r.Key && n.Content })
		if in := a.after.find(h.Target); tracks && in != nil && present(in) && a.isOurs(in) && dependent.Mode == desired.Managed && a.start.find(h.Target) != nil {
			return fmt.Errorf("%s tracks its content, and is held", describe(in))
		}
	}
	return nil
}

// neverNone checks that what is replaced create first has an instance at all
// times, unless it claims or is bound to something that could stand in the way.
func (a *audit) neverNone(op *plan.Operation, r *desired.Resource) error {
	entangled := func(in *observe.Instance) bool {
		now := a.start.find(plan.Target{Key: in.Key, Ordinal: in.Ordinal, InstanceID: in.ID}) // the plan may know of its delete
		return in.Links == nil || len(in.Claims) > 0 || !present(in) || now == nil || !present(now) ||
			slices.ContainsFunc(in.Links, func(l observe.Link) bool { return l.Link == desired.Bound })
	}
	if op.Action != plan.Delete || op.Observed.Temporary || r.Replicas != nil || a.kind(op.Key.Kind).Replace != plan.CreateFirst ||
		count(a.seen.under(r), entangled) > 0 || count(a.after.under(r), present) > 0 {
		return nil
	}
	return fmt.Errorf("%v is replaced create first, but has no instance", op.Key)
}

func (a *audit) withinBudget(r *desired.Resource, subject *observe.Instance) error {
	if r.Replicas == nil || r.Replicas.Rollout == nil || size(r) == 0 || r.State == desired.Stopped && a.kind(r.Key.Kind).Startable ||
		slices.ContainsFunc(a.granted, func(h plan.Hold) bool { return h.Key == r.Key && h.Code == plan.HoldOverBudget }) {
		return nil
	}
	n, rollout := size(r), r.Replicas.Rollout
	unavailable, surge := rollout.Limits(n)
	before, after := a.before.under(r), a.after.under(r)
	was, is := count(before, (*observe.Instance).Ready), count(after, (*observe.Instance).Ready)
	switch {
	case is < was && is < n-unavailable:
		return fmt.Errorf("%d of %d replicas are available, and only %d may be unavailable", is, n, unavailable)
	case len(after) > len(before) && len(after) > max(len(a.seen.under(r)), len(a.start.under(r))) && len(after)-a.leftOver(r) > n+surge:
		return fmt.Errorf("there are %d replicas of %d, and only %d may be added", len(after), n, surge)
	case is >= was || subject == nil || subject.Role != observe.Leader:
	case rollout.Leader == desired.HandOver && n > 1:
		return fmt.Errorf("%s is the leader, and has not handed over", describe(subject))
	case rollout.Leader == desired.OnApproval && !a.approved(subject, plan.HoldNeedsApproval):
		return fmt.Errorf("%s is the leader, and is disrupted without approval", describe(subject))
	}
	return nil
}

// leftOver counts the extra instances of a set that the plan does not remove,
// being held, abandoned or someone else's. They are no part of its surge.
func (a *audit) leftOver(r *desired.Resource) int {
	n := count(a.seen.under(r), present)
	if slices.ContainsFunc(a.held(), func(h plan.Hold) bool { return h.Key == r.Key }) {
		return n // any of them may be
	}
	var operations []plan.Operation
	for _, key := range append([]desired.Key{r.Key}, r.Formerly...) {
		operations = append(operations, a.operations()[key]...)
	}
	for _, op := range operations {
		switch {
		case op.Action == plan.Create, op.Until == plan.UntilSeen && op.Observed == nil:
			n++
		case (op.Action == plan.Rename || op.Until == plan.UntilSeen) && op.Observed != nil && op.Observed.Temporary:
			n++ // it gets its real name, or may have
		case op.Action == plan.Delete && !op.Observed.Temporary && a.kind(op.Key.Kind).Dispose == nil:
			n--
		}
	}
	return max(n-size(r), 0)
}
