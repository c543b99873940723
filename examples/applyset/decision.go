package main

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/examples/internal/remedy"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/saved"
)

// A decision is a plan and all that it rests on. Planning is pure and quick, so when a plan shows that more must
// be taken into account, it is simply built again.
type decision struct {
	set          *set
	listing      kube.Listing
	options      plan.Options
	tracker      *observe.Tracker // may be nil
	reviewed     *saved.Plan      // may be nil
	ownersOfData sets.Set[types.UID]

	snapshot *observe.Snapshot
	plan     *plan.Plan
}

// make builds the plan. Only if that deletes something is the world asked what would go along with it.
func (d *decision) make(ctx context.Context, w world, complain func(prefix string, err error)) error {
	if err := d.build(); err != nil {
		return err
	}
	widest, err := d.widestPlan()
	if err != nil {
		return err
	}
	var doomed []kube.Object
	for op := range widest.Operations() {
		if op.Action == plan.Delete {
			doomed = append(doomed, op.Observed.Value.(kube.Object))
		}
	}
	d.ownersOfData, err = w.ownersOfData(ctx, doomed)
	if complain("warning", err); len(d.ownersOfData) > 0 {
		if err := d.build(); err != nil {
			return err
		}
	}
	return d.checkReviewed()
}

func (d *decision) build() (err error) {
	if d.snapshot, err = d.set.adapter.Snapshot(d.listing, d.edit); err != nil {
		return err
	}
	if d.tracker != nil {
		d.snapshot = d.tracker.Overlay(d.snapshot, time.Now())
	}
	if d.plan, err = d.set.planner.Build(d.set.spec, d.snapshot, d.options); err != nil {
		return d.set.located(err)
	}
	adopt := remedy.IfDesired(d.set.spec, func(desired.Key) string { return "--adopt" })
	d.plan = d.plan.WithRemedies(remedy.Flags{Approve: remedy.Token, Adopt: adopt, AllowEmpty: "--allow-empty"}.Of)
	return nil
}

// edit adds to an instance what the adapter cannot know.
func (d *decision) edit(in *observe.Instance) {
	in.Protected = in.Protected || d.ownersOfData.Has(types.UID(in.ID))
	r, _ := d.set.spec.Get(in.Key)
	if r.Value != nil && d.set.donor != "" && in.Owner == d.set.donor {
		in.Owner, in.Record = "", ""
	}
	// A controller that the manifest itself names is no stranger.
	if obj, ok := r.Value.(kube.Object); ok && in.Controller != "" {
		if stated := metav1.GetControllerOf(obj); stated != nil && stated.Kind+"/"+stated.Name == in.Controller {
			in.Controller = ""
		}
	}
}
