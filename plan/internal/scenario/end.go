package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// notStranded checks that no crash leaves work held which the first plan would
// have done, in an ordinary scenario. It may call for a new
// approval, as when a leader that was down has come back.
func notStranded(c *plantest.Case, last *plan.Plan) error {
	if c.Name != Ordinary || !slices.ContainsFunc(last.Held(), func(h plan.Hold) bool { return h.Root().Approval == "" }) {
		return nil
	}
	if first, err := c.Plan(); err != nil || len(first.Held()) > 0 {
		return err
	}
	return fmt.Errorf("the first plan held nothing, but the last holds %v", last.Held())
}

// reached checks that a world which is called converged is as the spec says, so
// that doing nothing cannot pass for converging.
func reached(c *plantest.Case, last *plan.Plan, world []observe.Instance) error {
	if last.Status() != plan.Converged || len(c.Options.Targets) > 0 {
		return nil
	}
	wanted := map[string]bool{}
	for _, r := range c.Desired {
		wanted[r.Key.Kind] = !c.Options.Destroy || r.Mode != desired.Managed
		kind := kindOf(c, r.Key)
		if c.Options.Destroy || r.Mode != desired.Managed || r.Leave != nil || slices.Contains(c.Options.Keep, r.Key) {
			continue
		}
		size, good, others := 1, 0, 0
		if r.Replicas != nil {
			size = max(r.Replicas.Count, len(r.Replicas.Members))
		}
		for _, in := range world {
			if in.Key.Kind == r.Key.Kind && isAsDesired(c, &in, &r, kind, world) {
				good++
			} else if in.Key.Kind == r.Key.Kind && isOurs(c, &in) {
				others++
			}
		}
		retained := r.Retain || slices.ContainsFunc(c.Previous, func(was desired.Resource) bool { return was.Retain && slices.Contains(r.Formerly, was.Key) })
		if good < size || others > 0 && !retained && kind.Dispose == nil {
			return fmt.Errorf("%v has %d good instances of %d, and %d others", r.Key, good, size, others)
		}
	}
	for _, in := range world {
		retained := func(r desired.Resource) bool { return r.Key.Kind == in.Key.Kind && r.Retain }
		if (c.Options.Prune || c.Options.Destroy) && !wanted[in.Key.Kind] && isOurs(c, &in) &&
			!slices.ContainsFunc(c.Previous, retained) && !slices.ContainsFunc(c.Desired, retained) {
			return fmt.Errorf("%v is still there", in.Key)
		}
	}
	return nil
}

func isOurs(c *plantest.Case, in *observe.Instance) bool {
	var record observe.Record
	_ = record.Parse(in.Record) // without one, the instance's owner counts
	return in.Controller == "" && (c.Options.OwnsAll || cmp.Or(record.Owner, in.Owner) == c.Options.Owner)
}

func isAsDesired(c *plantest.Case, in *observe.Instance, r *desired.Resource, kind *plan.Kind, world []observe.Instance) bool {
	live, want := in.Value.(thing), r.Value.(thing)
	if r.Replicas != nil {
		for _, m := range r.Replicas.Members {
			if m.Ordinal == in.Ordinal && m.Value != nil {
				want = m.Value.(thing)
			}
		}
	}
	live.Later, live.SoftTaken, live.WarmTaken, live.HardTaken = want.Later, "", "", "" // noDeadOutputs looks at those
	if kind.Startable && (r.State == desired.Running && in.Phase == observe.Stopped && !c.Options.NoStart || r.State == desired.Stopped && in.Phase == observe.Running) {
		return false
	}
	for _, need := range r.Needs {
		linked := slices.ContainsFunc(in.Links, func(l observe.Link) bool {
			return slices.ContainsFunc(world, func(to observe.Instance) bool { return to.ID == l.ID && to.Key.Kind == need.On.Kind })
		})
		task := slices.ContainsFunc(c.Desired, func(on desired.Resource) bool { return on.Key == need.On && on.Mode == desired.Task })
		if need.Link != desired.Uses && !need.Optional && !task && !linked {
			return false
		}
	}
	return live == want && in.Key == r.Key && !in.Temporary
}
