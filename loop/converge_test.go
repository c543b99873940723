package loop_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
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

func TestConverge(t *testing.T) {
	type resources = []desired.Resource
	a, z := resource("file/a", 1), resource("file/z", 1)
	after := func(name string) desired.Need { return desired.Need{On: key(name), Ready: true} }
	b, bound := resource("file/b", 1, after("file/a")), resource("file/b", 1, desired.Need{On: key("disk/d"), Link: desired.Bound})
	task := desired.Resource{Key: key("file/t"), Mode: desired.Task, Needs: []desired.Need{after("file/a")}}
	set := func(rollout desired.Rollout) desired.Resource {
		return desired.Resource{Key: key("disk/s"), Value: 1, Replicas: &desired.Replicas{Count: 2, Rollout: &rollout}}
	}
	for name, c := range map[string]struct {
		before, spec resources
		answer       func(string, int) error
		mangle       func(*observe.Instance)
		slow         time.Duration
		force        string
		rewrite      string

		calls string
		err   error
	}{
		"nothing to do":          {before: resources{a}, spec: resources{a}},
		"it waits for readiness": {spec: resources{a, b}, slow: time.Hour, calls: "create file/a, create file/b"},
		"a failure holds back only what follows it": {
			spec: resources{a, b, z}, answer: fails("create file/a", 2, errBusy),
			calls: "create file/a, create file/z, create file/a, create file/a, create file/b",
		},
		"a prune waits for a put that backs off": {
			before: resources{z}, spec: resources{a}, answer: fails("create file/a", 1, errBusy), calls: "create file/a, create file/a, delete file/z",
		},
		"it gives up": {
			spec: resources{a}, answer: fails("create file/a", 99, errBusy), calls: strings.Repeat(", create file/a", 5)[2:], err: errBusy,
		},
		"a terminal failure is not tried again": {
			spec: resources{resource("disk/d", 1), bound, z}, answer: fails("create file/b", 1, errInvalid),
			calls: "create disk/d, create file/b, create file/z", err: errInvalid,
		},
		"an await that fails backs off too": {
			spec: resources{a, b}, slow: time.Hour, answer: fails("await file/a ready", 99, errBusy), calls: "create file/a", err: errBusy,
		},
		"a lasting hold": {
			before: resources{a, {Key: key("file/p"), Protect: true}}, spec: resources{resource("file/a", 2)}, calls: "update file/a", err: loop.ErrHeld,
		},
		"an update with no effect": {
			spec: resources{a}, mangle: loses("file/a"), calls: "create file/a, update file/a, update file/a, update file/a", err: loop.ErrNoEffect,
		},
		"a replacement with no effect leaves all standing": {
			spec: resources{resource("disk/d", 1), bound}, mangle: loses("disk/d"), slow: time.Second, err: loop.ErrNoEffect,
			calls: "create disk/d, create file/b" + strings.Repeat(", delete file/b, delete disk/d, create disk/d, create file/b", 2),
		},
		"a create that finds something that no snapshot shows": {
			spec: resources{a}, answer: fails("create file/a", 99, plan.ErrExists), calls: "create file/a, create file/a, create file/a", err: loop.ErrNoEffect,
		},
		"a task runs once": {spec: resources{a, task, z}, answer: fails("create file/z", 2, errBusy),
			calls: "create file/a, run file/t, create file/z, create file/z, create file/z"},
		"a task that fails": {before: resources{a}, spec: resources{a, task}, answer: fails("run file/t", 1, errInvalid), calls: "run file/t", err: errInvalid},
		"Rewrite ends":      {before: resources{a}, spec: resources{a}, rewrite: "file/a", calls: "update file/a"},
		"Force ends":        {before: resources{a, b}, spec: resources{a, b}, force: "file/a", slow: time.Second, calls: "delete file/a, create file/a"},
		"Force rolls a set once": {
			before: resources{set(desired.Rollout{})}, spec: resources{set(desired.Rollout{})}, force: "disk/s", slow: time.Second,
			calls: "delete disk/s[1], create disk/s[3], delete disk/s[2], create disk/s[4]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				world := &cloud{spec: c.before}
				_, err := world.loop().Converge(t.Context())
				require.NoError(t, err)

				world = &cloud{spec: c.spec, objects: world.objects, serial: world.serial, answer: c.answer, mangle: c.mangle, slow: c.slow}
				l := world.loop()
				if c.force != "" {
					l.Options.Force = []desired.Key{key(c.force)}
				}
				if c.rewrite != "" {
					l.Options.Rewrite = []desired.Key{key(c.rewrite)}
				}
				last, err := l.Converge(t.Context())
				assert.Equal(t, c.calls, strings.Join(world.calls, ", "))
				if assert.ErrorIs(t, err, c.err); c.err == nil {
					assert.Equal(t, plan.Converged, last.Plan.Status())
				}
			})
		})
	}
}

// Each new replica has a new ordinal.
func TestARolloutWithNoEffectEnds(t *testing.T) {
	for _, rollout := range []*desired.Rollout{nil, {}, {MaxSurge: desired.Number(1)}, {MaxSurge: desired.Number(1), MaxUnavailable: desired.Number(2)}} {
		for count := 1; count <= 3; count++ {
			for _, slow := range []time.Duration{0, time.Second} {
				synctest.Test(t, func(t *testing.T) {
					set := desired.Resource{Key: key("disk/s"), Value: 1, Replicas: &desired.Replicas{Count: count, Rollout: rollout}}
					c := &cloud{spec: []desired.Resource{set}, mangle: loses("disk/s"), slow: slow}
					_, err := c.loop().Converge(t.Context())
					assert.ErrorIs(t, err, loop.ErrNoEffect)
					time.Sleep(time.Minute)
					synctest.Wait()
					assert.GreaterOrEqual(t, len(c.objects), count, "%v: %v", rollout, c.calls)
					assert.LessOrEqual(t, len(c.calls), 6*count, "%v: %v", rollout, c.calls)
				})
			}
		}
	}
}

func TestBackoffDoublesWithJitterUpToItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cloud{spec: []desired.Resource{resource("file/a", 1), resource("file/b", 1)}, answer: func(string, int) error { return errBusy }}
		l := c.loop()
		l.Backoff, l.Runner.Concurrency = loop.Backoff{First: time.Second, Limit: 10 * time.Second, Attempts: 80}, 2
		last, err := l.Converge(t.Context())
		assert.EqualError(t, err, "create file/a: busy\ncreate file/b: busy")
		assert.Equal(t, 80, last.Failures[0].Attempts)
		for _, times := range c.times {
			require.Len(t, times, 80)
			for i, longest := 1, time.Second; i < len(times); i, longest = i+1, min(2*longest, 10*time.Second) {
				assert.WithinRange(t, times[i], times[i-1].Add(longest/2), times[i-1].Add(longest))
			}
		}
		assert.NotEqual(t, c.times["create file/a"][1], c.times["create file/b"][1])
	})
}

func TestADelayDoesNotHideAWaitThatHasNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cloud{spec: []desired.Resource{resource("file/a", 1), resource("file/b", 1)}, answer: func(op string, n int) error {
			return map[string]error{"create file/a 0": plan.NotYet(time.Hour), "create file/b 0": plan.NotYet(0)}[fmt.Sprint(op, " ", n)]
		}}
		began := time.Now()
		_, err := c.loop().Converge(t.Context())
		require.NoError(t, err)
		assert.Less(t, time.Since(began), time.Second)
	})
}

func TestWhatEndsConverge(t *testing.T) {
	planFails := func(times int, err error) func(*loop.Loop) {
		return func(l *loop.Loop) {
			sound := l.Plan
			l.Plan = func(ctx context.Context, p loop.Pass) (*plan.Plan, error) {
				if times--; times >= 0 {
					return nil, err
				}
				return sound(ctx, p)
			}
		}
	}
	reports := func(answers ...error) func(*loop.Loop) {
		return func(l *loop.Loop) {
			l.Report = func(loop.Report) (err error) {
				if len(answers) > 0 {
					err, answers = answers[0], answers[1:]
				}
				return err
			}
		}
	}
	for name, c := range map[string]struct {
		change func(*loop.Loop)
		plans  int
		err    error
	}{
		"no clock":                    {func(l *loop.Loop) { l.After = nil }, 0, loop.ErrInvalid},
		"a negative limit":            {func(l *loop.Loop) { l.Backoff.Limit = -1 }, 0, loop.ErrInvalid},
		"no plan and no error":        {planFails(1, nil), 0, loop.ErrInvalid},
		"observing fails for a while": {planFails(4, errBusy), 2, nil},
		"observing fails for good":    {planFails(5, errBusy), 0, errBusy},
		"a terminal spec":             {planFails(1, errInvalid), 0, errInvalid},
		"Report fails":                {reports(errBusy), 1, errBusy},
		"Report waits":                {reports(nil, plan.NotYet(0), plan.NotYet(time.Minute)), 4, nil},
		"time runs out":               {reports(nil, plan.NotYet(2*time.Hour)), 2, context.DeadlineExceeded},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				world := &cloud{spec: []desired.Resource{resource("file/a", 1)}}
				l := world.loop()
				c.change(&l)
				_, err := l.Converge(ctx)
				assert.ErrorIs(t, err, c.err)
				assert.Len(t, world.passes, c.plans)
			})
		})
	}
}

func TestProgressIsNotToldOfWhatIsWithheld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := &cloud{spec: []desired.Resource{resource("file/a", 1), resource("file/b", 1)}, answer: fails("create file/a", 1, errBusy)}
		var told []string
		l := c.loop()
		l.Runner.Progress = func(e plan.Event) { told = append(told, e.Operation.Key.Name+" "+e.State.String()) }
		_, err := l.Converge(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{"a started", "a failed", "b started", "b succeeded", "a started", "a succeeded"}, told)
		assert.Equal(t, 1, slices.IndexFunc(c.passes, func(p loop.Pass) bool { return !p.Full }))
	})
}
