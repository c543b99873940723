package main

import (
	"context"
	"fmt"
	"reflect"
)

// follow applies until it is interrupted. It reports whenever the state of an object changes.
func (c *command) follow(ctx context.Context) error {
	current, err := c.readManifests()
	if err != nil {
		return err
	}
	a, err := c.newApplier(ctx, current)
	if err != nil {
		return err
	}
	var reported report
	for previous := current; ; {
		p, err := a.pass(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // An interruption is how a watch ends.
		}
		if err == nil {
			if !reflect.DeepEqual(p.report, reported) {
				if err := a.printChange(p); err != nil {
					return err
				}
			}
			reported, err = p.report, p.result.Err
		}
		a.complainOnce("error", err)
		if !sleep(ctx, c.interval) {
			return nil
		}

		// A file that is being saved may lack objects, so a change counts once it has been read twice.
		next, err := c.readManifests()
		if err == nil && reflect.DeepEqual(next, previous) && !reflect.DeepEqual(next, current) {
			if err = a.setManifests(ctx, next); err == nil {
				current = next
			}
		}
		if previous = next; err != nil {
			a.complainOnce("error", fmt.Errorf("%w\nthe last sound manifests stay in force", err))
		}
	}
}

func (a *applier) printChange(p *pass) error {
	if a.output == "mermaid" {
		return a.printPlan(p.plan)
	}
	return a.printReport(p.report)
}
