package loop_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/loop"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

var (
	errBusy    = errors.New("busy")
	errInvalid = errors.New("invalid")
)

var kinds = []plan.Kind{
	{Name: "file", SyncDelete: true},
	{Name: "disk", Impact: diff.Replace},
	{Name: "process", Startable: true},
	{Name: "bare", Record: plan.NoRecord, SyncDelete: true},
}

func key(name string) desired.Key {
	kind, name, _ := strings.Cut(name, "/")
	return desired.Key{Kind: kind, Name: name}
}

func resource(name string, value int, needs ...desired.Need) desired.Resource {
	return desired.Resource{Key: key(name), Value: value, Needs: needs}
}

// A cloud is a runtime, whose clock is that of a synctest bubble.
type cloud struct {
	mu      sync.Mutex
	spec    []desired.Resource
	objects []observe.Instance
	serial  int

	// answer may answer for an operation, which then has no effect. It has been tried n times before.
	answer func(op string, n int) error
	// mangle changes what is stored.
	mangle func(*observe.Instance)
	// slow has what is made become ready, and what is deleted go, only after that long.
	slow time.Duration

	calls  []string
	times  map[string][]time.Time
	passes []loop.Pass
}

func (c *cloud) edit(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *cloud) loop() loop.Loop {
	return loop.Loop{
		Plan: c.plan, Do: c.do, Now: time.Now, After: time.After, Options: plan.Options{OwnsAll: true, Prune: true},
		Terminal: func(err error) bool { return errors.Is(err, errInvalid) },
	}
}

func (c *cloud) plan(_ context.Context, pass loop.Pass) (*plan.Plan, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.passes = append(c.passes, pass); len(c.passes) > 2000 {
		panic("the loop spins")
	}
	planner, err := plan.New(kinds...)
	spec, specErr := desired.New(c.spec...)
	snapshot, snapshotErr := observe.New(c.objects...)
	if err := errors.Join(err, specErr, snapshotErr); err != nil {
		return nil, err
	}
	return planner.Build(spec, snapshot, pass.Options)
}

func (c *cloud) do(_ context.Context, op plan.Operation) (plan.Done, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.times == nil {
		c.times = map[string][]time.Time{}
	}
	name, find := op.String(), func(id string) int {
		return slices.IndexFunc(c.objects, func(in observe.Instance) bool { return in.ID == id })
	}
	if c.times[name] = append(c.times[name], time.Now()); op.Action != plan.Await {
		c.calls = append(c.calls, name)
	}
	if c.answer != nil {
		if err := c.answer(name, len(c.times[name])-1); err != nil {
			return plan.Done{}, err
		}
	}
	later := func(change func()) {
		if c.slow == 0 {
			change()
		} else {
			time.AfterFunc(c.slow, func() { c.edit(change) })
		}
	}
	i := find(op.InstanceID)
	switch op.Action {
	case plan.Create:
		c.serial++
		id := strconv.Itoa(c.serial)
		i, c.objects = len(c.objects), append(c.objects, observe.Instance{Key: op.Key, Ordinal: op.Ordinal, ID: id, Health: observe.NotReady})
		later(func() {
			if i := find(id); i >= 0 {
				c.objects[i].Health = observe.Ready
			}
		})
		fallthrough
	case plan.Update:
		if c.objects[i].Value, c.objects[i].Record = op.Value, op.Record; c.mangle != nil {
			c.mangle(&c.objects[i])
		}
		return plan.Done{ID: c.objects[i].ID}, nil
	case plan.Delete:
		c.objects[i].Phase = observe.Terminating
		later(func() { c.objects = slices.Delete(c.objects, find(op.InstanceID), find(op.InstanceID)+1) })
	case plan.Await:
		if i >= 0 && (op.Until == plan.UntilGone || c.objects[i].Health != observe.Ready) {
			return plan.Done{}, plan.NotYet(0)
		}
	case plan.Start:
		if c.objects[i].Phase = observe.Running; c.mangle != nil {
			c.mangle(&c.objects[i])
		}
	case plan.Run:
	default:
		return plan.Done{}, fmt.Errorf("%w: %v", errInvalid, op)
	}
	return plan.Done{}, nil
}

// fails has an operation fail so many times.
func fails(name string, times int, err error) func(string, int) error {
	return func(op string, n int) error {
		if op == name && n < times {
			return err
		}
		return nil
	}
}

// loses has the runtime store another value for a key, whatever is written.
func loses(name string) func(*observe.Instance) {
	return func(in *observe.Instance) {
		if in.Key == key(name) {
			in.Value = -1
		}
	}
}
