package controller

import (
	"fmt"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

// A Report says how an owner is, once a pass has done what it could.
type Report struct {
	// Children are in the order in which they were added.
	Children []ChildReport

	// Plan is that of the pass. If there could be none, it is nil, and there are no Children.
	Plan *plan.Plan

	// Err is why there is no plan, or else the writes that have failed.
	Err error
}

// A ChildReport says how one child is.
type ChildReport struct {
	Key desired.Key

	Ready   bool // it is as desired, and healthy
	Stalled bool // it needs a person: it has failed, was refused, or is held

	// Message says why it is not ready.
	Message string
}

// OnReport has a function called at the end of the pass, which may set the owner's status. It is also called if the
// pass fails later on. Whatever else was set in the status has then been taken back.
func (c *Children) OnReport(f func(Report)) { c.onReport = append(c.onReport, f) }

// tell calls the functions that were given to OnReport.
func (p *pass) tell(v verdict) error {
	report := Report{Children: v.reports, Err: v.err}
	if v.planned {
		report.Plan = p.plan
	} else if err := convert(p.stored, p.owner); err != nil {
		return err
	}
	for _, f := range p.children.onReport {
		if err := guard(func() error { f(report); return nil }); err != nil {
			return fmt.Errorf("the function given to OnReport: %w", err)
		}
	}
	return nil
}
