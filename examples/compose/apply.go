package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/adapters/compose/executor"
	"github.com/reconplan/reconplan/loop"
	"github.com/reconplan/reconplan/plan"
)

const (
	// concurrency is high, as an await keeps its place for as long as it waits.
	concurrency = 32

	attempts = 3
)

// An applier carries out one command.
type applier struct {
	project  *types.Project
	executor *executor.Executor
	out      *console

	shown     bool // the first plan
	succeeded int
	stalled   []error // the failures that no attempt mends
}

func (a *applier) apply(ctx context.Context, options compose.Options) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := a.executor.Prepare(ctx); errors.Is(err, errors.ErrUnsupported) {
		return fmt.Errorf("nothing was changed, as these cannot be carried out:\n%w", err)
	} else if err != nil {
		return err
	}
	asked, err := compose.Translate(a.project, compose.State{}, options)
	if err != nil {
		return err
	}
	last, err := loop.Loop{
		Plan: a.plan, Options: plan.Options{Force: asked.Options.Force},
		Do: a.executor.Do, Runner: plan.Runner{Concurrency: concurrency, Progress: a.progress},
		Now: time.Now, After: time.After, Backoff: loop.Backoff{Attempts: attempts}, Terminal: executor.IsTerminal,
	}.Converge(ctx)
	if errors.Is(err, loop.ErrHeld) {
		// The last plan may show only what a failure holds back, as when a roll stops.
		causes := slices.DeleteFunc(a.stalled, func(cause error) bool { return errors.Is(err, errors.Unwrap(cause)) })
		err = errors.Join(append(causes, fmt.Errorf("%w:\n%s", err, holds(last.Plan)))...)
	}
	if err == nil {
		err = a.executor.Finish(ctx)
	}
	if err == nil && a.succeeded > 0 {
		a.out.say(fmt.Sprintf("Operations done: %d. None are left.", a.succeeded))
	}
	return err
}

func (a *applier) plan(ctx context.Context, pass loop.Pass) (*plan.Plan, error) {
	input, err := a.executor.Observe(ctx)
	if err != nil {
		return nil, err
	}
	// The loop knows which containers have been recreated by force already.
	input.Options.Force, input.Options.Spent = pass.Options.Force, pass.Options.Spent
	p, err := input.Plan()
	if err == nil && !a.shown {
		a.shown = true
		err = a.out.show(a.project, input, p)
	}
	return p, err
}

func (a *applier) progress(e plan.Event) {
	switch {
	case e.State == plan.StateStarted && e.Operation.Action == plan.Await:
		a.out.say("waiting  " + e.Operation.String())
	case e.State == plan.StateFailed:
		a.out.say(fmt.Sprintf("failed   %v: %v", e.Operation, e.Err))
		if executor.IsTerminal(e.Err) {
			a.stalled = append(a.stalled, fmt.Errorf("%v: %w", e.Operation, e.Err))
		}
	case e.State == plan.StateSucceeded && e.Err != nil && !errors.Is(e.Err, plan.ErrNotFound):
		a.out.say(fmt.Sprintf("skipped  %v: %v", e.Operation, e.Err))
	case e.State == plan.StateSucceeded:
		a.succeeded++
		a.out.say("done     " + e.Operation.String())
	}
}

func holds(p *plan.Plan) string {
	var lines []string
	for _, h := range p.Held() {
		lines = append(lines, h.String())
	}
	return strings.Join(lines, "\n")
}
