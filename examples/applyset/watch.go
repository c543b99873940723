package main

import (
	"context"
	"fmt"
	"reflect"

	"github.com/reconplan/reconplan/adapters/kube/manifest"
	"github.com/reconplan/reconplan/loop"
	"github.com/reconplan/reconplan/plan"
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
	w := watcher{applier: a, current: current, previous: current}
	l := a.loop(w.report)
	l.Plan, l.Resync = w.plan, c.interval
	if err := l.Run(ctx); ctx.Err() == nil {
		return err
	}
	return nil // an interruption is how a watch ends
}

// A watcher is an applier that follows its files.
type watcher struct {
	*applier
	current, previous []manifest.Manifest // those in force, and those last read
	unsound           error               // of those last read
	reported          report
}

func (w *watcher) plan(ctx context.Context, pass loop.Pass) (*plan.Plan, error) {
	if pass.Full {
		// A file that is being saved may lack objects, so a change counts once it has been read twice.
		next, err := w.readManifests()
		if err == nil && reflect.DeepEqual(next, w.previous) && !reflect.DeepEqual(next, w.current) {
			if err = w.setManifests(ctx, next); err == nil {
				w.current = next
			}
		}
		w.previous, w.unsound = next, err
	}
	return w.applier.plan(ctx, pass)
}

func (w *watcher) report(r loop.Report) error {
	if w.unsound != nil {
		w.complainOnce("error", fmt.Errorf("%w\nthe last sound manifests stay in force", w.unsound))
	}
	for _, f := range r.Failures {
		w.complainOnce("error", f.Err)
	}
	if r.Plan == nil || reflect.DeepEqual(w.last.report, w.reported) {
		return nil
	}
	w.reported = w.last.report
	return w.printChange(w.last)
}

func (a *applier) printChange(p *pass) error {
	if a.output == "mermaid" {
		return a.printPlan(p.plan)
	}
	return a.printReport(p.report)
}
