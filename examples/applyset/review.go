package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/examples/internal/commandkey"
	"github.com/reconplan/reconplan/examples/internal/planfile"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/saved"
)

// A reach is the flags that say which objects are read. With a narrower one, a reviewed prune would pass for done.
type reach struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	Prune     bool   `json:"prune,omitempty"`
}

func (o *options) reach() reach { return reach{o.name, o.namespace, o.prune} }

func (r reach) String() string {
	return fmt.Sprintf("--name=%s --namespace=%s --prune=%t", r.Name, r.Namespace, r.Prune)
}

func (o *options) savePlan(p *plan.Plan) error {
	key, err := commandkey.Load()
	if err != nil {
		return err
	}
	return planfile.Write(o.out, p, o.reach(), saved.Options{Key: key, IgnoreVersions: true}) // any status write moves a version
}

// loadPlan returns nil without --plan.
func (o *options) loadPlan() (*saved.Plan, error) {
	if o.savedPlan == "" {
		return nil, nil
	}
	key, err := commandkey.Load()
	if err != nil {
		return nil, err
	}
	reviewed, planned, err := planfile.Read[reach](o.savedPlan, key)
	if err == nil && planned != o.reach() {
		return nil, fmt.Errorf("%s was planned with %v, and not with %v", o.savedPlan, planned, o.reach())
	}
	return reviewed, err
}

// widestPlan has every delete that the plan may come to have. A saved plan adds its approvals only in the check.
func (d *decision) widestPlan() (p *plan.Plan, err error) {
	for p = d.plan; d.reviewed != nil && err == nil && len(p.Approvals()) > 0; {
		p, err = p.Approved(p.Approvals()...)
	}
	return p, err
}

// checkReviewed gives the plan the approvals that were saved, or fails if it would do anything that was not reviewed.
func (d *decision) checkReviewed() (err error) {
	if d.reviewed == nil {
		return nil
	}
	if d.plan, err = d.reviewed.Resume(d.plan); err != nil {
		return fmt.Errorf("%w\ngive apply the files and flags that plan had, or plan and review again", err)
	}
	return nil
}

// unlessPostponed keeps pending the prunes that wait for a rollout, where the plan still has them.
func (d *decision) unlessPostponed(do plan.Func) plan.Func {
	return func(ctx context.Context, op plan.Operation) (plan.Done, error) {
		if op.Action == plan.Delete && slices.Contains(d.options.Leave, op.Key) {
			return plan.Done{}, plan.NotYet(0)
		}
		return do(ctx, op)
	}
}
