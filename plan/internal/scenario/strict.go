package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// Strict returns a generated case with the promises that take knowledge of its
// values: that it ends as the spec says, and that nothing is replaced needlessly.
// The plan that breaks one is an error of its Build.
func Strict(c plantest.Case) plantest.Case {
	planner, err := plan.New(c.Kinds...)
	w := watch{Case: &c, original: map[string]bool{}}
	disturb := c.Disturb
	c.Disturb = func(in *observe.Instance) {
		w.original[in.ID] = true
		disturb(in)
	}
	c.Build = func(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) (*plan.Plan, error) {
		if err != nil {
			return nil, err
		}
		p, err := planner.Build(spec, snapshot, options)
		if err != nil || c.Name != Ordinary || len(w.original) == 0 {
			return p, err
		}
		for op := range p.Operations() {
			if err := w.check(p, &op, snapshot); err != nil {
				return nil, fmt.Errorf("%v: %w, in\n%v", op, err, p)
			}
		}
		return p, nil
	}
	c.Finally = func(last *plan.Plan, world []observe.Instance) error {
		return cmp.Or(reached(&c, last, world), noDeadOutputs(&c, last, world), notStranded(&c, last))
	}
	return c
}

// Then returns a generated case that goes on to another spec.
func Then(c plantest.Case, next []desired.Resource) plantest.Case {
	c.Name, c.Previous, c.Desired = "", slices.Concat(c.Previous, c.Desired), next
	return Strict(c)
}

// A watch looks for needless work in an ordinary case.
type watch struct {
	*plantest.Case
	original map[string]bool // the ids of the instances that it starts with
}

func (w *watch) check(p *plan.Plan, op *plan.Operation, snapshot *observe.Snapshot) error {
	r := resource(w.Desired, op.Key)
	if op.Observed == nil || r.Value == nil {
		return nil
	}
	live, want, kind := op.Observed.Value.(thing), op.Value.(thing), kindOf(w.Case, op.Key)
	switch deletes := op.Action == plan.Delete && !op.Observed.Temporary; {
	case op.Reason.Code == plan.ReasonContentChanged && kind.Record != plan.NoRecord && !w.tracksAChange(op.Key):
		return errNoContentChanged
	case deletes && op.Reason.Code == plan.ReasonChanged && op.Reason.Cause == (desired.Key{}) && r.Replicas == nil &&
		!hasSecret(kind) && fixedPart(live) == fixedPart(want) && !slices.Contains(w.Approve, op.Key):
		return errOnlyCheapChanges
	case deletes && op.Reason.Code == plan.ReasonScaledDown && !w.original[op.InstanceID] && live == want && w.keepsOutdated(p, op, snapshot):
		return errNewReplicaRemoved
	}
	return nil
}

var (
	errNoContentChanged  = errors.New("nothing that it tracks has changed")
	errOnlyCheapChanges  = errors.New("every change could be made in place")
	errNewReplicaRemoved = errors.New("the replica is new, and an outdated one stays")
)

func resource(spec []desired.Resource, key desired.Key) desired.Resource {
	if i := slices.IndexFunc(spec, func(r desired.Resource) bool { return r.Key == key }); i >= 0 {
		return spec[i]
	}
	return desired.Resource{}
}

// fixedPart returns the fields that may take a replacement to change.
func fixedPart(v thing) thing {
	v.Later, v.Soft, v.Warm, v.SoftTaken, v.WarmTaken = 0, 0, 0, "", ""
	return v
}

// keepsOutdated reports whether a set keeps a replica that must be replaced.
func (w *watch) keepsOutdated(p *plan.Plan, op *plan.Operation, snapshot *observe.Snapshot) bool {
	bound := slices.ContainsFunc(resource(w.Desired, op.Key).Needs, func(n desired.Need) bool { return n.Link == desired.Bound || n.Content || n.Input != nil })
	if bound {
		return false // the new replica may be outdated in turn
	}
	for in := range snapshot.All() {
		deleted := slices.ContainsFunc(snapshot.Issued(), func(i observe.Issued) bool { return i.ID == in.ID && i.Write == observe.WriteDelete })
		for other := range p.Operations() {
			deleted = deleted || other.InstanceID == in.ID && other.Reason.Code == plan.ReasonScaledDown
		}
		for _, h := range p.Held() {
			deleted = deleted || h.InstanceID == in.ID && h.Change != nil && h.Change.Reason.Code == plan.ReasonScaledDown
		}
		if in.Key == op.Key && in.Value.(thing).Hard != op.Value.(thing).Hard && in.Phase != observe.Terminating && in.Role != observe.Leader && !deleted {
			return true
		}
	}
	return false
}

// tracksAChange reports whether the two specs differ in what a key tracks, or in any value of that.
func (w *watch) tracksAChange(key desired.Key) bool {
	if key == (desired.Key{}) {
		return false
	}
	was, now := tracked(resource(w.Previous, key)), tracked(resource(w.Desired, key))
	return !slices.Equal(was, now) || slices.ContainsFunc(now, func(on desired.Need) bool {
		was, now := resource(w.Previous, on.On), resource(w.Desired, on.On)
		return takesOutputs(was) || takesOutputs(now) || !reflect.DeepEqual(values(was), values(now)) || w.tracksAChange(on.On)
	})
}

// tracked returns the content needs of a resource, and then those of each member after an empty one.
func tracked(r desired.Resource) (needs []desired.Need) {
	needs = slices.Clone(r.Needs)
	if r.Replicas != nil {
		for _, m := range r.Replicas.Members {
			needs = append(append(needs, desired.Need{Content: true}), m.Needs...)
		}
	}
	return slices.DeleteFunc(needs, func(n desired.Need) bool { return !n.Content })
}

func values(r desired.Resource) []any {
	all := []any{r.Value}
	if r.Replicas != nil {
		for _, m := range r.Replicas.Members {
			all = append(all, m.Ordinal, m.Value)
		}
	}
	return all
}
