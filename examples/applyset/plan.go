package main

import "context"

func (c *command) plan(ctx context.Context) error {
	d, err := c.decide(ctx)
	if err != nil {
		return err
	}
	if err := c.printPlan(d.plan); err != nil || c.out == "" {
		return err
	}
	return c.savePlan(d.plan)
}

// decide makes a plan, and writes nothing.
func (c *command) decide(ctx context.Context) (*decision, error) {
	manifests, err := c.readManifests()
	if err != nil {
		return nil, err
	}
	var w world
	if len(c.live) > 0 {
		w, err = c.readLive()
	} else {
		w, err = c.connect()
	}
	if err != nil {
		return nil, err
	}
	s, err := c.newSet(ctx, manifests, w)
	if err != nil {
		return nil, err
	}
	listing, err := w.read(ctx, s)
	c.complain("warning", err)
	d := decision{set: s, listing: listing, options: c.planOptions()}
	if err := d.make(ctx, w, c.complain); err != nil {
		return nil, err
	}
	doubts, faults := s.validate(w, d.plan.Held())
	if faults != nil {
		return nil, faults
	}
	c.complain("warning", doubts)
	return &d, nil
}
