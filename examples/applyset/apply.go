package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/adapters/kube/manifest"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/saved"
)

const (
	concurrency = 8

	// firstPause doubles up to --interval, as most of what is awaited, such as a CRD, takes a moment.
	firstPause = 50 * time.Millisecond
)

// An applier makes passes over a cluster. Its tracker outlives each set.
type applier struct {
	*command
	cluster *cluster
	tracker observe.Tracker
	// reviewed is the saved plan, if there is one. Each pass is checked against it.
	reviewed *saved.Plan

	set      *set
	executor *executor.Executor
	jobs     *expiringJobs
	// made has the keys of the objects that this command has created.
	made map[desired.Key]bool
	// hasPlanned is false until a pass has made its plan.
	hasPlanned bool
	// said has the notices of this pass and the one before, so that waiting does not repeat them.
	said, saidBefore map[string]bool
}

// A pass is one round of list, build and run.
type pass struct {
	plan   *plan.Plan
	result plan.Result
	// news are the operations that changed something, or found it changed.
	news []string
	// report is about the cluster as it was before the run.
	report report
	// postponed says that some prunes wait for a rollout.
	postponed bool
}

func (c *command) newApplier(ctx context.Context, manifests []manifest.Manifest) (*applier, error) {
	reviewed, err := c.loadPlan()
	if err != nil {
		return nil, err
	}
	cluster, err := c.connect()
	if err != nil {
		return nil, err
	}
	a := &applier{command: c, cluster: cluster, reviewed: reviewed, made: map[desired.Key]bool{}}
	// Reads do not lag, so an object that was created and is missing has been deleted.
	a.tracker.Expiry = time.Second
	return a, a.setManifests(ctx, manifests)
}

// setManifests keeps the set that it has, unless all of the new one is sound.
func (a *applier) setManifests(ctx context.Context, manifests []manifest.Manifest) error {
	s, err := a.newSet(ctx, manifests, a.cluster)
	if err != nil {
		return err
	}
	doubts, faults := s.validate(a.cluster, nil)
	if faults != nil {
		return faults
	}
	a.complain("warning", doubts)
	a.set, a.executor, a.jobs = s, executor.New(a.cluster.client, s.adapter), newExpiringJobs(a.cluster.client, s)
	a.tracker.SetDesired(s.spec)
	return nil
}

func (a *applier) pass(ctx context.Context) (*pass, error) {
	a.saidBefore, a.said = a.said, map[string]bool{}
	listing, err := a.jobs.around(ctx, func() (kube.Listing, error) { return a.cluster.read(ctx, a.set) })
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	a.complainOnce("warning", err)
	d := decision{set: a.set, listing: listing, options: a.planOptions(), tracker: &a.tracker, reviewed: a.reviewed}
	if err := d.make(ctx, a.cluster, a.complainOnce); err != nil {
		return nil, err
	}
	p := &pass{}
	if a.wait {
		if p.postponed, err = d.postponePrunes(a.notice); err != nil {
			return nil, err
		}
	}
	for _, warning := range d.plan.Warnings() {
		// An approval that an earlier pass has used lifts no hold any more.
		if warning.Code != plan.WarnUnusedApproval || !a.hasPlanned {
			a.complainOnce("warning", errors.New(warning.String()))
		}
	}
	a.hasPlanned = true
	a.jobs.remember(d.snapshot, d.plan)
	p.plan, p.report = d.plan, a.newReport(d.plan, d.snapshot)
	runner := plan.Runner{Concurrency: concurrency, Progress: func(e plan.Event) {
		if op := e.Operation; e.State == plan.StateSucceeded && (op.Action == plan.Await || e.Done.Version != op.Version || e.Err != nil) {
			p.news = append(p.news, op.String())
		}
		if e.Operation.Action == plan.Create && e.Done.ID != "" {
			a.made[e.Operation.Key] = true
		}
		a.jobs.rememberWrite(e)
		a.progress(e)
	}}
	p.result = runner.Run(ctx, p.plan, d.unlessPostponed(plan.Tracked(&a.tracker, time.Now, a.executor.Do)))
	return p, nil
}

func (c *command) apply(ctx context.Context) error {
	manifests, err := c.readManifests()
	if err != nil {
		return err
	}
	a, err := c.newApplier(ctx, manifests)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("not done after %v; see --timeout", c.timeout))
	defer cancel()
	first, last, err := a.converge(ctx)
	if last == nil {
		return err
	}
	if c.output == "mermaid" {
		return errors.Join(err, c.printPlan(first.plan))
	}
	return errors.Join(err, c.printReport(last.report))
}

// converge makes passes until one has nothing new to write, and nothing to wait for.
func (a *applier) converge(ctx context.Context) (first, last *pass, err error) {
	written := map[string]bool{}
	for pause := firstPause; ; {
		p, err := a.pass(ctx)
		if err != nil {
			return first, last, err
		}
		if last = p; first == nil {
			first = p
		}
		// A write that is needed again and again is undone by someone, and must not keep us here.
		before := len(written)
		for _, write := range p.news {
			written[write] = true
		}
		if len(written) > before {
			continue
		}
		if waits, err := a.outcome(p); !waits {
			return first, last, err
		}
		if pause = min(pause, a.interval); !sleep(ctx, pause) {
			return first, last, context.Cause(ctx)
		}
		pause *= 2
	}
}

// outcome says whether to wait after a pass that wrote nothing new, or else what went wrong.
func (a *applier) outcome(p *pass) (waits bool, _ error) {
	switch {
	case p.result.Err != nil:
		return false, p.result.Err
	case len(p.result.Pending) > 0 && (a.wait || p.plan.Status() == plan.HasWork):
		return true, nil
	case len(p.report.Held) > 0:
		return false, errors.New("some of the work is held")
	}
	for _, obj := range p.report.Objects {
		switch {
		case obj.Desired && !obj.seen && !a.made[obj.Key]: // whatever the server said to its create
			waits = true
			a.notice(fmt.Sprintf("waiting for %v: it has not been made yet", obj.Key))
		case !a.wait:
		case obj.Failed:
			return false, fmt.Errorf("%v has failed: %s", obj.Key, obj.Message)
		case obj.Desired && obj.Health != observe.Ready.String() && !obj.idle:
			waits = true
			a.notice(fmt.Sprintf("waiting for %v: %s", obj.Key, obj.Message))
		}
	}
	return waits || p.postponed, nil
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
