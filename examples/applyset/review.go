package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/reconplan/reconplan/examples/internal/commandkey"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/saved"
)

func savePlan(path string, p *plan.Plan) error {
	key, err := commandkey.Load()
	if err != nil {
		return err
	}
	data, err := saved.Marshal(p, saved.Options{Key: key, IgnoreVersions: true}) // any status write moves a version
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// loadPlan returns nil if there is no path.
func loadPlan(path string) (*saved.Plan, error) {
	if path == "" {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, err := commandkey.Load()
	if err != nil {
		return nil, err
	}
	reviewed, err := saved.Unmarshal(data, key)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, commandkey.Explain(err))
	}
	return reviewed, nil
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
