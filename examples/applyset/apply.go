package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/adapters/kube/manifest"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/loop"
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
	// first and last are the passes that have made a plan, or nil.
	first, last *pass
	// said has the notices of this pass and the one before, so that waiting does not repeat them.
	said, saidBefore map[string]bool
}

// A pass is one round of list, build and run.
type pass struct {
	plan *plan.Plan
	do   plan.Func
	// wrote says that a write has succeeded, so that the next pass may find something else.
	wrote bool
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

// loop returns the loop that makes the passes.
func (a *applier) loop(report func(loop.Report) error) loop.Loop {
	return loop.Loop{
		Plan: a.plan, Options: a.planOptions(), Report: report,
		Do:     func(ctx context.Context, op plan.Operation) (plan.Done, error) { return a.last.do(ctx, op) },
		Runner: plan.Runner{Concurrency: concurrency, Progress: a.note},
		Now:    time.Now, After: time.After, Backoff: loop.Backoff{First: firstPause, Limit: a.interval},
	}
}

func (a *applier) plan(ctx context.Context, asked loop.Pass) (*plan.Plan, error) {
	a.saidBefore, a.said = a.said, map[string]bool{}
	listing, err := a.jobs.around(ctx, func() (kube.Listing, error) { return a.cluster.read(ctx, a.set) })
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	a.complainOnce("warning", err)
	d := decision{set: a.set, listing: listing, options: asked.Options, tracker: &a.tracker, reviewed: a.reviewed}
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
		if warning.Code != plan.WarnUnusedApproval || a.first == nil {
			a.complainOnce("warning", errors.New(warning.String()))
		}
	}
	a.jobs.remember(d.snapshot, d.plan)
	p.plan, p.report, p.do = d.plan, a.newReport(d.plan, d.snapshot), d.unlessPostponed(plan.Tracked(&a.tracker, time.Now, a.executor.Do))
	a.first, a.last = cmp.Or(a.first, p), p
	return p.plan, nil
}

func (a *applier) note(e plan.Event) {
	if e.State == plan.StateSucceeded && e.Operation.Action != plan.Await {
		a.last.wrote = true
	}
	if e.Operation.Action == plan.Create && e.Done.ID != "" {
		a.made[e.Operation.Key] = true
	}
	a.jobs.rememberWrite(e)
	a.progress(e)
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
	if err = a.converge(ctx); a.last == nil {
		return err
	}
	if c.output == "mermaid" {
		return errors.Join(err, c.printPlan(a.first.plan))
	}
	return errors.Join(err, c.printReport(a.last.report))
}

var errEnded = errors.New("the command has its outcome")

// converge makes passes until one has nothing to write, and nothing to wait for. That is not
// when the plan converges: --wait waits for more, and without it nobody waits for a prune to end.
func (a *applier) converge(ctx context.Context) (outcome error) {
	l := a.loop(func(r loop.Report) error {
		var waits bool
		if waits, outcome = a.outcome(r); waits {
			return plan.NotYet(0)
		}
		return errEnded
	})
	l.Terminal = executor.IsTerminal
	if _, err := l.Converge(ctx); !errors.Is(err, errEnded) {
		return err
	}
	return outcome
}

// outcome says whether to go on after a pass, or else what went wrong.
func (a *applier) outcome(r loop.Report) (waits bool, _ error) {
	if r.Plan == nil {
		return false, r.Failures[0].Err
	}
	var failed []error
	futile := 0
	for _, f := range r.Failures {
		if waits = waits || !f.Stalled; errors.Is(f.Err, loop.ErrNoEffect) { // someone undoes it, and must not keep us here
			futile++
			a.complainOnce("warning", f.Err)
		} else {
			failed = append(failed, f.Err)
		}
	}
	p := a.last
	switch {
	case waits || p.wrote:
		return true, nil
	case len(failed) > 0:
		return false, errors.Join(failed...)
	case futile > 0 && len(r.Result.Pending) > futile && !r.Waits:
		return false, errors.New("some of the work waits for a write that has no effect")
	case r.Waits && (a.wait || p.plan.Status() == plan.HasWork):
		return true, nil
	case len(p.report.Held) > 0:
		return false, loop.ErrHeld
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
