package plan_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

var (
	oneByOne = &desired.Rollout{}
	surge    = &desired.Rollout{MaxSurge: desired.Number(1)}
)

func replica(name string, ordinal, value int, changes ...func(*observe.Instance)) observe.Instance {
	in := observe.Instance{Key: key(name), Ordinal: ordinal, ID: fmt.Sprint("r", ordinal), Value: value, Health: observe.Ready}
	all(changes...)(&in)
	return in
}

func TestScaling(t *testing.T) {
	table(t, []plantest.Case{{
		Name:     "a replica that is outdated only by work which is held stays",
		Observed: instances{{Key: key("df/w"), Ordinal: 1, ID: "old", Value: 1}, {Key: key("df/w"), Ordinal: 2, ID: "new", Value: 2}},
		Desired: resources{
			res("df/x", 1, external), res("df/side", 1, needs("uses df/x")), res("df/w", 2, count(1, nil), needs("bound df/side optional")),
		},
		Order: []string{"delete df/w[1]", "no delete df/w[2]", "no create"},
	}, {
		Name: "even if another replica is held",
		Observed: instances{
			{Key: key("df/w"), Ordinal: 1, ID: "fenced", Value: 1, Fenced: true},
			{Key: key("df/w"), Ordinal: 2, ID: "old", Value: 1}, {Key: key("df/w"), Ordinal: 3, ID: "new", Value: 2},
		},
		Desired: resources{
			res("df/x", 1, external), res("df/side", 1, needs("uses df/x")), res("df/w", 2, count(2, nil), needs("bound df/side optional")),
		},
		Order: []string{"delete df/w[2]", "no delete df/w[3]", "no create"},
	}, {
		Name:     "scaling down removes the outdated replica",
		Observed: instances{replica("plain/w", 1, 1), replica("plain/w", 2, 2)},
		Desired:  resources{res("plain/w", 2, count(1, nil))},
		Want:     `1 delete plain/w[1]: scaled-down`,
	}, {
		Name: "then the unready, then the highest, and never the leader",
		Observed: instances{
			replica("plain/w", 1, 1, unready), replica("plain/w", 2, 1), replica("plain/w", 3, 1), replica("plain/w", 4, 1, leads),
		},
		Desired: resources{res("plain/w", 1, count(2, nil))},
		Want: `
			1 delete plain/w[1]: scaled-down
			2 delete plain/w[3]: scaled-down`,
	}, {
		Name:     "scaling up continues from the highest ordinal, and the count is no part of a digest",
		Previous: resources{res("df/w", 1, count(2, nil))},
		Disturb:  on("df/w[2]", func(in *observe.Instance) { in.Ordinal = 5 }),
		Desired:  resources{res("df/w", 1, count(3, nil))},
		Want:     `1 create df/w[6]: missing`,
	}, {
		Name:     "0 is a count",
		Observed: instances{replica("plain/w", 1, 1, leads)},
		Desired:  resources{res("plain/w", 1, count(0, oneByOne))},
		Want:     `1 delete plain/w[1]: scaled-down`,
	}, {
		Name:     "a missing member comes back under its ordinal",
		Observed: instances{replica("plain/w", 1, 1), replica("plain/w", 3, 1)},
		Desired:  resources{res("plain/w", 1, members(oneByOne, "", "", ""))},
		Want:     `1 create plain/w[2]: missing`,
	}, {
		Name:     "what needs a set waits for every replica, and for its scale-down",
		Observed: instances{replica("plain/w", 1, 1), replica("plain/w", 2, 1), replica("plain/w", 3, 1)},
		Desired:  resources{res("plain/w", 2, count(2, nil)), res("plain/app", 1, needs("uses plain/w"))},
		Order:    []string{"update plain/w < create plain/app", "delete plain/w[3] < create plain/app", "update plain/w[1] | update plain/w[2]"},
	}, {
		Name:     "a binding stays with its replica",
		Observed: instances{replica("plain/w", 1, 1), replica("plain/w", 2, 1), {Key: key("cf/x"), ID: "x", Value: 1, Links: boundTo("plain/w", "r2")}},
		Desired:  resources{res("plain/w", 1, count(2, nil)), res("cf/x", 1, needs("bound plain/w"))},
	}, {
		Name:     "a binding moves before its replica goes",
		Observed: instances{replica("plain/w", 1, 1), replica("plain/w", 2, 1), {Key: key("cf/x"), ID: "x", Value: 1, Links: boundTo("plain/w", "r2")}},
		Desired:  resources{res("plain/w", 1, count(1, nil)), res("cf/x", 1, needs("bound plain/w"))},
		Order:    []string{"create cf/x < delete cf/x < delete plain/w[2]"},
	}, {
		Name:    "nothing can be bound to an empty set",
		Desired: resources{res("plain/w", 1, count(0, nil)), res("cf/x", 1, needs("bound plain/w"))},
		Want:    `held cf/x: unavailable`,
	}, {
		Name: "of two instances of one replica, the current one stays and is renamed",
		Observed: instances{replica("swap/w", 1, 1), replica("swap/w", 1, 2, stopped, func(in *observe.Instance) {
			in.ID, in.Temporary = "tmp", true
		})},
		Desired: resources{res("swap/w", 2, count(1, nil))},
		Want: `
			1 stop swap/w[1]#r1: changed
			2 delete swap/w[1]#r1 after 1: changed
			3 rename swap/w[1]#tmp after 2: swapped
			4 start swap/w[1]#tmp after 3: run-state`,
	}, {
		Name:     "a create that is not seen yet is awaited, not repeated",
		Observed: instances{replica("plain/w", 1, 1)},
		Issued:   []observe.Issued{{Key: key("plain/w"), Ordinal: 2}},
		Desired:  resources{res("plain/w", 1, count(2, nil))},
		Want:     `1 await plain/w[2] seen: issued`,
	}})
}

func TestRollouts(t *testing.T) {
	lagging := func(lag int64) func(*observe.Instance) { return func(in *observe.Instance) { in.Lag = lag } }
	fenced := func(in *observe.Instance) { in.Fenced = true }
	ineligible := func(in *observe.Instance) { in.Role = observe.Ineligible }
	db := instances{replica("df/db", 1, 1, leads), replica("df/db", 2, 1, lagging(1)), replica("df/db", 3, 1, lagging(9))}
	three := func(r *desired.Rollout) resources { return resources{res("df/db", 2, members(r, "", "", ""))} }
	volumes := func(v int, link string, more ...option) resources {
		return resources{
			res("df/v1", v, more...), res("df/v2", v), res("df/r", 1, members(oneByOne, link+" df/v1", link+" df/v2")),
		}
	}
	onNet := func(v int) resources {
		return resources{res("df/net", v), res("df/w", 1, count(2, oneByOne), needs("bound df/net"))}
	}
	table(t, []plantest.Case{{
		Name:     "followers one by one, most lagging first, one handover, the old leader last",
		Observed: db, Desired: three(oneByOne),
		Order: []string{
			"delete df/db[3] < await df/db[3] ready < delete df/db[2] < await df/db[2] ready < hand-over df/db[1] to df/db[2] < delete df/db[1]",
			"no hand-over df/db[2]", "no hand-over df/db[3]",
		},
	}, {
		Name:     "a handover waits for the follower that is still coming up",
		Observed: instances{replica("df/db", 1, 1, leads), replica("df/db", 2, 2, unready), replica("df/db", 3, 2)}, Desired: three(oneByOne),
		Order: []string{"await df/db[2] ready < hand-over df/db[1] < delete df/db[1]"},
	}, {
		Name:     "a set that is stopped needs no successor for a leader that leaves",
		Observed: instances{replica("run/db", 1, 1), replica("run/db", 2, 1, leads)},
		Desired:  resources{res("run/db", 1, members(oneByOne, ""), state(desired.Stopped))},
		Order:    []string{"stop run/db[1] | delete run/db[2]", "no hand-over"},
	}, {
		Name:     "the leader in place",
		Observed: db, Desired: three(&desired.Rollout{Leader: desired.InPlace, MaxUnavailable: desired.Number(3)}),
		Order: []string{"await df/db[2] ready < delete df/db[1]", "await df/db[3] ready < delete df/db[1]", "delete df/db[2] | delete df/db[3]", "no hand-over"},
	}, {
		Name:     "the leader waits for approval",
		Observed: db, Desired: three(&desired.Rollout{Leader: desired.OnApproval}),
		Order: []string{"create df/db[3] < create df/db[2]", "no delete df/db[1]"},
	}, {
		Name:     "the leader waits for approval even while it is not ready",
		Observed: instances{replica("df/db", 1, 1, leads, unready)}, Desired: resources{res("df/db", 2, count(1, &desired.Rollout{Leader: desired.OnApproval}))},
		Want: `held df/db[1]: needs-approval`,
	}, {
		Name:     "a fenced leader is held for that alone",
		Observed: instances{replica("df/db", 1, 1, leads, fenced), replica("df/db", 2, 1, fenced)}, Desired: resources{res("df/db", 2, count(2, oneByOne))},
		Want: "held df/db[1]: left\nheld df/db[2]: left",
	}, {
		Name:     "the leader, approved",
		Observed: db, Desired: three(&desired.Rollout{Leader: desired.OnApproval}), Approve: keys("df/db"),
		Order: []string{"await df/db[2] ready < delete df/db[1]", "no hand-over"},
	}, {
		Name:     "with no eligible follower, the leader is held",
		Observed: instances{replica("cf/db", 1, 1, leads), replica("cf/db", 2, 2, ineligible)},
		Desired:  resources{res("cf/db", 2, count(2, oneByOne))},
		Want:     `held cf/db[1]: no-successor`,
	}, {
		Name:     "the successor of a sole leader stays, though the leader was stopped before a crash",
		Observed: instances{replica("run/db", 1, 1, leads, stopped), replica("run/db", 2, 2)},
		Desired:  resources{res("run/db", 2, count(1, &desired.Rollout{MaxSurge: desired.Number(1)}))},
		Order:    []string{"delete run/db[1]", "no delete run/db[2]", "no create"},
	}, {
		Name:     "a sole leader is just replaced",
		Observed: db[:1], Desired: resources{res("df/db", 2, members(oneByOne, ""))},
		Order: []string{"delete df/db[1] < create df/db[1]"},
	}, {
		Name:     "a leader that leaves the members hands over first",
		Observed: instances{replica("cf/db", 1, 1), replica("cf/db", 2, 1, leads)},
		Desired:  resources{res("cf/db", 1, members(nil, ""))},
		Order:    []string{"hand-over cf/db[2] to cf/db[1] < delete cf/db[2]"},
	}, {
		Name:     "two leaders hold the set",
		Observed: instances{replica("df/db", 1, 1, leads), replica("df/db", 2, 1, leads)}, Desired: three(oneByOne),
		Want: `held df/db: ambiguous`,
	}, {
		Name:     "a fenced replica is not touched, and the others roll",
		Observed: instances{replica("df/db", 1, 1, leads), replica("df/db", 2, 1, fenced), replica("df/db", 3, 1)}, Desired: three(oneByOne),
		Order: []string{"delete df/db[3] < hand-over df/db[1] to df/db[3] < delete df/db[1]", "no delete df/db[2]"},
	}, {
		Name:     "a bad replica is mended at once, though the budget is spent",
		Observed: instances{replica("cf/w", 1, 1), replica("cf/w", 2, 1), replica("cf/w", 3, 2, unready)},
		Desired:  resources{res("cf/w", 1, count(3, oneByOne))},
		Want: `
			1 delete cf/w[3]: changed
			2 create cf/w[3] after 1: changed`,
	}, {
		Name: "health that is about an older version is not ready",
		Observed: instances{replica("plain/w", 1, 1), replica("plain/w", 2, 2, func(in *observe.Instance) {
			in.Version, in.HealthVersion = "2", "1"
		})},
		Desired: resources{res("plain/w", 2, count(2, oneByOne))},
		Want: `
			1 await plain/w[2] ready: within-budget
			2 update plain/w[1] after 1: changed`,
	}, {
		Name: "a successor that is ready counts once, though its predecessor is still to go",
		Observed: instances{
			{Key: key("df/net"), ID: "n", Value: 1},
			replica("cf/w", 1, 1, func(in *observe.Instance) { in.Links = boundTo("df/net", "n") }),
			replica("cf/w", 1, 2, func(in *observe.Instance) { in.ID = "new" }),
			replica("cf/w", 2, 1),
		},
		Desired: resources{res("df/net", 2), res("cf/w", 2, count(2, surge))},
		Order:   []string{"delete cf/w[1]#r1 < create cf/w[2] < await cf/w[2] ready < delete cf/w[2]"},
	}, {
		Name:     "half at a time",
		Previous: resources{res("plain/w", 1, count(4, nil))},
		Desired:  resources{res("plain/w", 2, count(4, &desired.Rollout{MaxUnavailable: desired.Percent(50)}))},
		Order:    []string{"update plain/w[1] | update plain/w[2]", "await plain/w[1] ready < update plain/w[3]", "await plain/w[2] ready < update plain/w[4]"},
	}, {
		Name:     "a kind that cannot coexist surges under new ordinals, even for an update",
		Previous: resources{res("plain/w", 1, count(2, nil))},
		Desired:  resources{res("plain/w", 2, count(2, surge))},
		Order:    []string{"create plain/w[3] < await plain/w[3] ready < delete plain/w[1] < create plain/w[4] < delete plain/w[2]", "no update"},
	}, {
		Name:     "what is bound to a replica that a surge waits for is replaced delete first",
		Previous: resources{res("cf/r", 1, count(2, nil)), res("cf/x", 1, needs("bound cf/r"))},
		Desired:  resources{res("cf/r", 2, count(2, surge)), res("cf/x", 1, needs("bound cf/r"))},
		Order:    []string{"delete cf/x < delete cf/r[1] < create cf/r[2] < create cf/x"},
	}, {
		Name:     "detaching spends budget",
		Previous: volumes(1, "attached"), Desired: volumes(2, "attached"),
		Order: []string{"attach df/r[1] < await df/r[1] ready < detach df/r[2]"},
	}, {
		Name:     "members whose volumes need each other are held, not both down",
		Previous: volumes(1, "bound", needs("uses df/v2")), Desired: volumes(2, "bound", needs("uses df/v2")),
		Order: []string{"no delete"},
	}, {
		Name:     "what every replica is bound to is held",
		Previous: onNet(1), Desired: onNet(2),
		Want: `
			held df/net: blocked by df/w[1]
			held df/w[1]: over-budget
			held df/w[2]: over-budget`,
	}, {
		Name:     "approval drops the budget",
		Previous: onNet(1), Desired: onNet(2), Approve: keys("df/w"),
		Order: []string{"delete df/w[1] | delete df/w[2]", "delete df/w < delete df/net < create df/net < create df/w", "no await"},
	}, {
		Name:     "approving the loss of data does not approve going over budget",
		Previous: resources{res("data/w", 1, count(2, nil))}, Desired: resources{res("data/w", 2, count(2, oneByOne))}, Approve: keys("data/w"),
		Order: []string{"await data/w[1] ready < delete data/w[2]"},
	}})
}

func TestDisruptsMarksEachAvailableReplicaOnce(t *testing.T) {
	for _, c := range []struct {
		name  string
		want  desired.Resource
		world instances
		marks []string
	}{
		{
			"a stop and not the delete after it, and a handover and not the stop",
			res("run/w", 2, members(oneByOne, "", "")), instances{replica("run/w", 1, 1, leads), replica("run/w", 2, 1)},
			[]string{"stop run/w[2]", "hand-over run/w[1] to run/w[2]"},
		},
		{
			"not what is down, or new",
			res("plain/w", 2, count(3, oneByOne)), instances{replica("plain/w", 1, 1), replica("plain/w", 2, 1, unready)},
			[]string{"update plain/w[1]"},
		},
		{"in a surge, the delete", res("cf/w", 2, count(1, surge)), instances{replica("cf/w", 1, 1)}, []string{"delete cf/w[1]"}},
		{"with no rollout too", res("plain/w", 1, count(1, nil)), instances{replica("plain/w", 1, 2)}, []string{"update plain/w[1]"}},
		{"not a write of the record alone", res("plain/w", 1, count(1, oneByOne)), instances{replica("plain/w", 1, 1)}, nil},
		{"not outside a set", res("plain/w", 2), instances{replica("plain/w", 0, 1)}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := build(t, resources{c.want}, c.world, plan.Options{Owner: "us", Adopt: true})
			require.NotZero(t, p.Len())
			var marks []string
			for op := range p.Operations() {
				if op.Disrupts {
					marks = append(marks, op.String())
				}
			}
			assert.Equal(t, c.marks, marks)
		})
	}
}

// A cluster is a runtime of one set that is driven by hand.
type cluster struct {
	world  instances
	serial int
	bad    int // the value that never becomes ready
	worst  int // the most replicas that were ever down
}

func (c *cluster) do(_ context.Context, op plan.Operation) (plan.Done, error) {
	find := func(id string) int {
		return slices.IndexFunc(c.world, func(in observe.Instance) bool { return in.ID == id })
	}
	var done plan.Done
	switch i := find(op.InstanceID); op.Action {
	case plan.Create:
		c.serial++
		done.ID = fmt.Sprint("new", c.serial)
		c.world = append(c.world, observe.Instance{Key: op.Key, Ordinal: op.Ordinal, ID: done.ID, Value: op.Value, Record: op.Record})
	case plan.Delete:
		c.world = slices.Delete(c.world, i, i+1)
	case plan.Update:
		c.world[i].Value, c.world[i].Record, c.world[i].Health = op.Value, op.Record, observe.NotReady
	case plan.HandOver:
		c.world[i].Role, c.world[find(op.Peer.InstanceID)].Role = observe.Follower, observe.Leader
	case plan.Await:
		if c.world[i].Value == c.bad {
			return done, plan.NotYet(0)
		}
		c.world[i].Health = observe.Ready
	}
	c.worst = max(c.worst, 3-len(slices.DeleteFunc(slices.Clone(c.world), func(in observe.Instance) bool { return !in.Ready() })))
	return done, nil
}

// drive plans and runs until nothing moves, a number of operations at a time.
func (c *cluster) drive(t *testing.T, want desired.Resource, perPlan int) {
	t.Helper()
	for range 100 {
		w, moved := build(t, resources{want}, c.world, plan.Options{}).Walk(), 0
		for op, ok := w.Next(); ok && moved < perPlan; op, ok = w.Next() {
			if done, err := c.do(t.Context(), op); w.Finish(op, done, err) == plan.StateSucceeded {
				moved++
			}
		}
		if moved == 0 {
			return
		}
	}
	require.Fail(t, "it does not converge")
}

func (c *cluster) values() (values []int) {
	for _, in := range c.world {
		values = append(values, in.Value.(int))
	}
	slices.Sort(values)
	return values
}

func newCluster(name string) *cluster {
	return &cluster{world: instances{replica(name, 1, 1, leads), replica(name, 2, 1), replica(name, 3, 1)}}
}

func TestRolloutEndsTheSameInOneRunAsInManyPlans(t *testing.T) {
	for _, c := range []struct {
		name        string
		set         option
		unavailable int
	}{
		{"plain/w", members(oneByOne, "", "", ""), 1},
		{"cf/w", members(oneByOne, "", "", ""), 1},
		{"cf/w", members(surge, "", "", ""), 0},
		{"cf/w", count(3, oneByOne), 1},
		{"plain/w", count(3, surge), 0},
	} {
		for _, perPlan := range []int{1, 1000} {
			runtime := newCluster(c.name)
			runtime.drive(t, res(c.name, 2, c.set), perPlan)
			assert.Equal(t, []int{2, 2, 2}, runtime.values(), "%s, %d a plan", c.name, perPlan)
			assert.Equal(t, c.unavailable, runtime.worst, "%s, %d a plan", c.name, perPlan)
			assert.True(t, slices.ContainsFunc(runtime.world, func(in observe.Instance) bool { return in.Role == observe.Leader }))
		}
	}
}

func TestVersionThatIsNeverReadyStopsWithinBudgetAndRevertHeals(t *testing.T) {
	for _, c := range []struct {
		name  string
		set   option
		stuck []int
		worst int
	}{
		{"plain/w", count(3, oneByOne), []int{1, 1, 2}, 1},
		{"cf/w", members(oneByOne, "", "", ""), []int{1, 1, 2}, 1},
		{"cf/w", count(3, surge), []int{1, 1, 1, 2}, 0},
		{"plain/w", count(3, surge), []int{1, 1, 1, 2}, 0},
	} {
		runtime := newCluster(c.name)
		runtime.bad = 2
		runtime.drive(t, res(c.name, 2, c.set), 1000)
		assert.Equal(t, c.stuck, runtime.values(), c.name)
		runtime.drive(t, res(c.name, 1, c.set), 1000)
		assert.Equal(t, []int{1, 1, 1}, runtime.values(), c.name)
		assert.Equal(t, c.worst, runtime.worst, c.name)
	}
}
