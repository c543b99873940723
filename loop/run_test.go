package loop_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/loop"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// An agent is a cloud with a loop that runs until the test ends.
type agent struct {
	*cloud
	wake chan struct{}
	last loop.Report
	news int // how many failures were reported as new
}

func start(t *testing.T, c *cloud, change func(*loop.Loop)) *agent {
	a, l := &agent{cloud: c, wake: make(chan struct{}, 1)}, c.loop()
	l.Wake, l.Report = a.wake, func(r loop.Report) error {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.last, a.news = r, a.news+len(slices.DeleteFunc(slices.Clone(r.Failures), func(f loop.Failure) bool { return !f.New }))
		return nil
	}
	if change != nil {
		change(&l)
	}
	go func() { assert.ErrorIs(t, l.Run(t.Context()), context.Canceled) }()
	synctest.Wait()
	return a
}

// after makes a change and wakes the loop, and returns the calls until some time has passed.
func (a *agent) after(d time.Duration, change func()) (calls []string) {
	if change != nil {
		a.edit(change)
		a.wake <- struct{}{}
	}
	a.edit(func() {}) // so that what the test has read is read before the loop goes on
	time.Sleep(d)
	synctest.Wait()
	a.edit(func() { calls, a.calls = a.calls, nil })
	return calls
}

func TestRunSleepsUntilAnEventOrAFullPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		task := desired.Resource{Key: key("file/t"), Mode: desired.Task}
		a := start(t, &cloud{spec: []desired.Resource{resource("file/a", 1), task}}, func(l *loop.Loop) { l.Resync = time.Hour })
		assert.Equal(t, []string{"create file/a", "run file/t"}, a.after(time.Minute, nil))
		assert.Equal(t, []string{"update file/a"}, a.after(0, func() { a.spec[0].Value = 2 }))

		close(a.wake)
		synctest.Wait()
		a.edit(func() { a.objects = nil })
		assert.Empty(t, a.after(58*time.Minute, nil))
		assert.Equal(t, []string{"create file/a", "run file/t"}, a.after(time.Minute, nil))
		var full []bool
		for _, p := range a.passes {
			full = append(full, p.Full)
		}
		assert.Equal(t, []bool{true, false, false, false, false, true, false}, full)
	})
}

func TestAStalledOperationIsTriedWhenSomethingChanges(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*agent)
		calls  []string
	}{
		"nothing":      {func(*agent) {}, nil},
		"another key":  {func(a *agent) { a.spec = append(a.spec, resource("file/z", 1)) }, []string{"create file/z"}},
		"its value":    {func(a *agent) { a.spec[1].Value = 3 }, []string{"update file/b"}},
		"its version":  {func(a *agent) { a.objects[1].Version = "7" }, []string{"update file/b"}},
		"what it uses": {func(a *agent) { a.spec[0].Value = 2 }, []string{"update file/a", "update file/b"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				spec := []desired.Resource{resource("file/a", 1), resource("file/b", 1, desired.Need{On: key("file/a")})}
				a := start(t, &cloud{spec: spec, answer: fails("update file/b", 1, errInvalid)}, func(l *loop.Loop) { l.Resync = time.Minute })
				require.Len(t, a.after(time.Hour, func() { a.spec[1].Value = 2 }), 3)
				require.Len(t, a.last.Failures, 1)
				assert.True(t, a.last.Failures[0].Stalled)

				assert.Equal(t, c.calls, a.after(time.Hour, func() { c.change(a) }))
				assert.Equal(t, 1, a.news)
			})
		})
	}
}

func TestEventsDoNotHurryAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t, &cloud{spec: []desired.Resource{resource("file/a", 1), resource("file/b", 0)}, answer: fails("create file/a", 12, errBusy)}, nil)
		for i := range 100 {
			assert.Contains(t, a.after(10*time.Millisecond, func() { a.spec[1].Value = i + 1 }), "update file/b")
		}
		assert.LessOrEqual(t, len(a.times["create file/a"]), 5)

		a.after(time.Hour, nil)
		assert.Equal(t, plan.Converged, a.last.Plan.Status(), "it gives up on no failure that is not terminal")
	})
}

func TestAFullPassTriesAWriteWithNoEffectOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t, &cloud{spec: []desired.Resource{resource("file/a", 1)}, mangle: loses("file/a")}, func(l *loop.Loop) { l.Resync = time.Hour })
		assert.Len(t, a.after(59*time.Minute, nil), 4)
		require.Len(t, a.last.Failures, 1)
		assert.ErrorIs(t, a.last.Failures[0].Err, loop.ErrNoEffect)

		assert.Equal(t, []string{"update file/a"}, a.after(time.Hour, nil))
		assert.Equal(t, []string{"update file/a"}, a.after(time.Hour, func() { a.mangle = nil }))
		assert.Empty(t, a.last.Failures)
	})
}

// Each change comes before the plan that would have shown the last write to have had its effect.
func TestWhatIsCalledForAfreshIsNoRepeat(t *testing.T) {
	a, z := resource("bare/a", 1), resource("bare/z", 1)
	for name, spec := range map[string]func(n int) []desired.Resource{
		"a value goes back and forth": func(n int) []desired.Resource { return []desired.Resource{resource("bare/a", n%2)} },
		"a key comes and goes":        func(n int) []desired.Resource { return []desired.Resource{z, a}[:1+n%2] },
		"tracked content changes": func(n int) []desired.Resource {
			return []desired.Resource{resource("bare/a", n), resource("bare/b", 1, desired.Need{On: a.Key, Content: true})}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := &cloud{spec: spec(0)}
				l, began := c.loop(), time.Now()
				l.Report = func(r loop.Report) error {
					c.spec = spec(min(len(c.passes), 20))
					assert.Empty(t, r.Result.Pending)
					return nil
				}
				_, err := l.Converge(t.Context())
				require.NoError(t, err)
				assert.Len(t, c.passes, 22)
				assert.Zero(t, time.Since(began))
			})
		})
	}
}

func TestDriftIsRepairedEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := start(t, &cloud{spec: []desired.Resource{resource("file/a", 1)}}, nil)
		a.after(0, nil)
		for range 10 {
			assert.Equal(t, []string{"update file/a"}, a.after(0, func() { a.objects[0].Value = 0 }))
		}
	})
}

func TestForceLeavesALaterInstanceAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cloud{spec: []desired.Resource{resource("file/a", 1)}}
		_, err := c.loop().Converge(t.Context())
		require.NoError(t, err)
		a := start(t, c, func(l *loop.Loop) { l.Options.Force = []desired.Key{key("file/a")} })
		assert.Equal(t, []string{"create file/a", "delete file/a", "create file/a"}, a.after(0, nil))
		assert.Empty(t, a.after(0, func() { a.objects[0].ID = "restored" }))
	})
}

// Each write shows for a millisecond, which is long enough for one converged plan.
func TestWhatDoesNotLastBacksOff(t *testing.T) {
	for name, c := range map[string]struct {
		answer error
		most   int
	}{"a create is undone": {nil, 16}, "it fails and is rolled back": {errBusy, 6}, "for good": {errInvalid, 6}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cloud, wake := &cloud{spec: []desired.Resource{resource("file/a", 1)}}, make(chan struct{}, 100)
				l := cloud.loop()
				l.Wake, l.Do = wake, func(ctx context.Context, op plan.Operation) (plan.Done, error) {
					done, _ := cloud.do(ctx, op)
					wake <- struct{}{}
					time.AfterFunc(time.Millisecond, func() { cloud.edit(func() { cloud.objects = nil }); wake <- struct{}{} })
					return done, c.answer
				}
				ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
				defer cancel()
				require.ErrorIs(t, l.Run(ctx), context.DeadlineExceeded)
				assert.InDelta(t, c.most-1, len(cloud.calls), 1)
				if time.Sleep(time.Second); c.answer != nil {
					_, err := l.Converge(t.Context())
					assert.ErrorIs(t, err, c.answer)
					time.Sleep(time.Second)
				}
			})
		})
	}
}

func TestAnEditedTaskRunsAgain(t *testing.T) {
	for _, answer := range []error{nil, errInvalid} {
		synctest.Test(t, func(t *testing.T) {
			task := desired.Resource{Key: key("file/t"), Mode: desired.Task, Value: 1}
			a := start(t, &cloud{spec: []desired.Resource{task}, answer: fails("run file/t", 1, answer)}, nil)
			assert.Equal(t, []string{"run file/t"}, a.after(time.Hour, func() {}))
			assert.Equal(t, []string{"run file/t"}, a.after(time.Hour, func() { a.spec[0].Value = 2 }))
		})
	}
}

func TestALostEventBringsAFullPassBeforeASecondCreate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, r := new(cloud), new(plan.Planner).Replanner()
		r.Put(resource("file/a", 1))
		l := c.loop()
		l.Do = r.Tracked(time.Now, c.do)
		l.Plan = func(_ context.Context, pass loop.Pass) (*plan.Plan, error) {
			listing, err := observe.New(c.objects...)
			if require.NoError(t, err); pass.Full {
				r.Observe(listing)
			}
			return r.Plan(pass.Options)
		}
		_, err := l.Converge(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{"create file/a"}, c.calls)
	})
}

func TestAMendedProcessIsStartedAtOnce(t *testing.T) {
	for name, answer := range map[string]error{"it has kept dying": nil, "its start has failed": errBusy, "for good": errInvalid} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := &cloud{spec: []desired.Resource{resource("process/a", 1)}, answer: fails("start process/a", 1000, answer)}
				c.mangle = func(in *observe.Instance) { in.Phase = observe.Stopped }
				a := start(t, c, nil)
				a.after(30*time.Second, nil)
				require.Len(t, a.last.Failures, 1)
				calls := a.after(0, func() { a.spec[0].Value, a.answer, a.mangle = 2, nil, nil })
				assert.Equal(t, []string{"update process/a", "start process/a"}, calls)
			})
		})
	}
}
