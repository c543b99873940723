package main

import (
	"context"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
)

func (c *command) plan(ctx context.Context) error {
	manifests, err := c.readManifests()
	if err != nil {
		return err
	}
	var w world
	if len(c.live) > 0 {
		w, err = c.readLive()
	} else {
		w, err = c.connect()
	}
	if err != nil {
		return err
	}
	s, err := c.newSet(ctx, manifests, w)
	if err != nil {
		return err
	}
	listing, err := w.read(ctx, s)
	c.complain("warning", err)
	d := decision{set: s, listing: listing, options: c.planOptions()}
	if err := d.make(ctx, w, c.complain); err != nil {
		return err
	}
	p := d.plan
	// Where there is a live object, a manifest that does not fit is a hold in the plan.
	if err := s.validate(func(key desired.Key) bool { return p.Outcome(key) == plan.OutcomeCreate }); err != nil {
		return err
	}
	return c.printPlan(p)
}
