package main

import "context"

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
	doubts, faults := s.validate(w, d.plan.Held())
	if faults != nil {
		return faults
	}
	c.complain("warning", doubts)
	return c.printPlan(d.plan)
}
