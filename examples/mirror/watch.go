package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"time"

	"github.com/reconplan/reconplan/loop"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// resync is the time between full scans. They find what causes no event, such as a write through a hard link elsewhere.
const resync = 5 * time.Minute

// A follower keeps DST equal to SRC. It reads again only the paths that events name, and replans only for those.
type follower struct {
	trees     *trees
	listings  listings
	replanner *plan.Replanner

	srcEvents, dstEvents *events
	wake                 chan struct{}

	stdout   io.Writer
	complain func(error)
	gaps     map[string]bool // that have been complained of
}

func newFollower(src, dst string, stdout io.Writer, complain func(error)) (*follower, error) {
	planner, err := plan.New(paths)
	if err != nil {
		return nil, err
	}
	f := &follower{
		listings: listings{newListing(), newListing()}, replanner: planner.Replanner(),
		wake: make(chan struct{}, 1), stdout: stdout, complain: complain,
	}
	if f.trees, err = openTrees(src, dst); err != nil {
		return nil, err
	}
	if f.srcEvents, err = watchTree(f.trees.srcPath, f.wake); err == nil {
		f.dstEvents, err = watchTree(f.trees.dstPath, f.wake)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *follower) close() {
	f.trees.close()
	for _, e := range []*events{f.srcEvents, f.dstEvents} {
		if e != nil {
			_ = e.watcher.Close() // it has nothing to flush
		}
	}
}

// follow returns when ctx ends.
func (f *follower) follow(ctx context.Context) error {
	err := loop.Loop{
		Plan: f.plan, Options: options, Do: plan.Typed(f.carryOut), Runner: plan.Runner{Progress: f.progress},
		Now: time.Now, After: time.After, Wake: f.wake, Resync: resync, Report: f.report,
	}.Run(ctx)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // An interruption is how a watch ends.
	}
	return err
}

func (f *follower) plan(_ context.Context, pass loop.Pass) (*plan.Plan, error) {
	if f.trees.haveMoved() {
		reopened, err := openTrees(f.trees.srcPath, f.trees.dstPath)
		if err != nil {
			return nil, err
		}
		f.trees.close()
		f.trees, pass.Full = reopened, true
	}
	if pass.Full {
		f.srcEvents.mark(".")
	}
	l, inSrc, inDst := f.listings, f.srcEvents.take(), f.dstEvents.take()
	touched := map[string]bool{}
	refresh(l.src, f.srcEvents, inSrc, touched, func(name string, meet func(string, entry)) { l.scanSrc(f.trees, name, meet) })
	for name := range touched {
		if _, wanted := l.src.entries[name]; wanted {
			f.replanner.Put(l.resource(name))
		} else {
			f.replanner.Remove(keyOf(name))
		}
	}
	maps.Copy(inDst, touched) // what is read of DST depends on SRC
	refresh(l.dst, f.dstEvents, inDst, touched, func(name string, meet func(string, entry)) { l.scanDst(f.trees, name, meet) })
	for name := range touched {
		if l.observes(name) {
			f.replanner.PutInstance(l.instance(name))
		} else {
			f.replanner.RemoveInstance(l.instance(name))
		}
	}
	f.replanner.Annotate(new(observe.Snapshot).WithUnobserved(l.unobserved()...))
	return f.replanner.Plan(pass.Options)
}

// refresh lists again what has changed in one tree, and adds to touched each path that it has or had there.
func refresh(l listing, e *events, changed, touched map[string]bool, scan func(name string, meet func(string, entry))) {
	var tops []string
	for name := range changed {
		if isTop(l, name, changed) {
			tops = append(tops, name)
		}
	}
	// All old watches go first, as a folder that has moved takes its watch along.
	for _, top := range tops {
		l.drop(top, func(name string, was entry) {
			if touched[name] = true; was.Type == folder {
				e.remove(name)
			}
		})
	}
	for _, top := range tops {
		scan(top, func(name string, is entry) {
			if touched[name] = true; is.Type == folder {
				e.add(name)
			}
		})
	}
}

// isTop reports whether a path is listed by itself. One in an unknown folder is not: that folder's own event is still to come.
func isTop(l listing, name string, changed map[string]bool) bool {
	for name != "." {
		if name = path.Dir(name); changed[name] || !l.lists(name) {
			return false
		}
	}
	return true
}

func (f *follower) carryOut(ctx context.Context, op plan.Operation, e entry) (plan.Done, error) {
	done, err := f.trees.carryOut(ctx, op, e)
	if f.dstEvents.mark(op.Key.Name); errors.Is(err, fs.ErrNotExist) { // a tree has changed since the plan
		f.srcEvents.mark(op.Key.Name)
		return done, plan.NotYet(0)
	}
	return done, err
}

func (f *follower) progress(e plan.Event) {
	if e.State == plan.StateSucceeded {
		fmt.Fprintln(f.stdout, e.Operation)
	}
}

// report complains once of each thing that is amiss. While a folder has no watch, it has the loop poll.
func (f *follower) report(r loop.Report) error {
	for _, failure := range r.Failures {
		if failure.New {
			f.complain(failure.Err)
		}
	}
	gaps := map[string]bool{}
	for _, gap := range f.listings.gaps() {
		if gaps[gap.Error()] = true; !f.gaps[gap.Error()] && !errors.Is(gap, fs.ErrNotExist) {
			f.complain(gap)
		}
	}
	f.gaps = gaps
	if inSrc, inDst := f.srcEvents.markUnwatched(), f.dstEvents.markUnwatched(); inSrc || inDst {
		return plan.NotYet(0)
	}
	return nil
}
