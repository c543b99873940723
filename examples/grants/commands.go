package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/examples/internal/commandkey"
	"github.com/reconplan/reconplan/examples/internal/planfile"
	"github.com/reconplan/reconplan/examples/internal/remedy"
	"github.com/reconplan/reconplan/loop"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/saved"
)

// A reconciler is a command that has read its files, and is connected.
type reconciler struct {
	*command
	*declaration
	key      []byte
	reviewed *saved.Plan // may be nil
	server   *server
}

func (c *command) carryOut(ctx context.Context) (err error) {
	r := reconciler{command: c}
	if r.declaration, err = readDeclaration(c.filename); err != nil {
		return err
	}
	if r.key, err = commandkey.Load(); err != nil {
		return err
	}
	if c.savedPlan != "" {
		if r.reviewed, c.permissions, err = planfile.Read[permissions](c.savedPlan, r.key); err != nil {
			return err
		}
	}
	if r.server, err = connect(ctx, c.dbname, c.tracer); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.server.conn.Close(ctx)) }()
	switch c.verb {
	case "plan":
		return r.plan(ctx)
	case "why":
		return r.why(ctx)
	}
	return r.apply(ctx)
}

func (r *reconciler) options() plan.Options {
	return plan.Options{Owner: r.owner, Prune: true, AllowEmpty: r.AllowEmpty, AdoptKeys: r.Adopt, Rewrite: r.Rewrite, Approve: r.approve}
}

func (r *reconciler) build(ctx context.Context, options plan.Options) (*plan.Plan, *observe.Snapshot, error) {
	planner, err := newPlanner(r.key)
	if err != nil {
		return nil, nil, err
	}
	c, err := r.server.catalog(ctx)
	if err != nil {
		return nil, nil, err
	}
	snapshot, warning, err := r.snapshot(c, r.Adopt, func(database name) ([]containerRow, error) { return r.server.schemas(ctx, database) })
	if err != nil {
		return nil, nil, err
	}
	if warning != nil {
		r.complain("warning", warning)
	}
	p, err := planner.Build(r.spec, snapshot, options)
	if err != nil {
		return nil, nil, err
	}
	return p.WithRemedies(r.remedies().Of), snapshot, nil
}

func (r *reconciler) remedies() remedy.Flags {
	adopt := remedy.IfDesired(r.spec, func(key desired.Key) string { return "--adopt " + key.String() })
	return remedy.Flags{Approve: remedy.Token, Adopt: adopt, AllowEmpty: "--allow-empty"}
}

func (r *reconciler) plan(ctx context.Context) error {
	p, _, err := r.build(ctx, r.options())
	if err != nil {
		return err
	}
	if err := r.print(p); err != nil || r.out == "" {
		return err
	}
	return planfile.Write(r.out, p, r.permissions, saved.Options{Key: r.key})
}

func (r *reconciler) why(ctx context.Context) error {
	p, snapshot, err := r.build(ctx, r.options())
	if err != nil {
		return err
	}
	_, known := r.spec.Get(r.question)
	for in := range snapshot.All() {
		known = known || in.Key == r.question
	}
	if !known {
		return fmt.Errorf("%v is neither in %s nor on the server", r.question, r.filename)
	}
	_, err = io.WriteString(r.stdout, p.Why(r.question).String())
	return err
}

// apply plans and runs until nothing is left to do. It does not try a statement again that has failed.
func (r *reconciler) apply(ctx context.Context) error {
	if err := r.server.lock(ctx); err != nil {
		return err
	}
	wrote := false
	last, err := loop.Loop{
		Plan: func(ctx context.Context, pass loop.Pass) (*plan.Plan, error) {
			if wrote {
				pass.Options.Approve = nil // they are used up
			}
			p, _, err := r.build(ctx, pass.Options)
			if err == nil && r.reviewed != nil && (!wrote || p.Status() == plan.HasWork) {
				p, err = r.reviewed.Resume(p)
			}
			wrote = wrote || err == nil && p.Status() == plan.HasWork
			return p, err
		},
		Options: r.options(), Do: r.server.do, Runner: plan.Runner{Progress: r.progress},
		Now: time.Now, After: time.After, Terminal: func(error) bool { return true },
	}.Converge(ctx)
	switch {
	case err == nil && wrote:
		_, err = fmt.Fprintln(r.stdout, "The server matches the file.")
	case err == nil, errors.Is(err, loop.ErrHeld) && len(last.Failures) == 0:
		err = errors.Join(r.print(last.Plan), err)
	}
	return err
}

func (r *reconciler) progress(e plan.Event) {
	if e.State == plan.StateSucceeded {
		fmt.Fprintf(r.stdout, "%v: %s\n", e.Operation, e.Operation.Reason.Message)
	}
}

func (r *reconciler) print(p *plan.Plan) error {
	text := p.String()
	if p.Status() != plan.Converged {
		text += "\n" + p.Summary() + "\n"
	}
	for _, h := range p.Held() {
		if flag := r.remedies().For(h); flag != "" { // again, as its own line may be long
			text += fmt.Sprintf("For %v, add %s\n", h.Key, flag)
		}
	}
	_, err := io.WriteString(r.stdout, text)
	return err
}
