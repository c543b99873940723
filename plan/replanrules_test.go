package plan_test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/standing"
)

// An edit changes a mirror, which then plans once.
type edit = func(*mirror)

func put(all ...desired.Resource) edit {
	return func(m *mirror) {
		for _, r := range all {
			m.resources[r.Key] = r
		}
		m.Put(all...)
	}
}

func remove(name string) edit {
	return func(m *mirror) {
		delete(m.resources, key(name))
		m.Remove(key(name))
	}
}

// see lists the first instance of a key once more, with a change; and with keep, beside the one that was there.
func see(name string, keep bool, change func(*observe.Instance)) edit {
	return func(m *mirror) {
		all := slices.SortedFunc(maps.Values(m.instances), func(x, y observe.Instance) int { return cmp.Compare(x.ID, y.ID) })
		in := all[slices.IndexFunc(all, func(in observe.Instance) bool { return in.Key == key(name) })]
		if !keep {
			delete(m.instances, plan.Target{Key: in.Key, InstanceID: in.ID})
			m.RemoveInstance(in)
		}
		if change != nil {
			change(&in)
			m.instances[plan.Target{Key: in.Key, InstanceID: in.ID}] = in
			m.PutInstance(in)
		}
	}
}

// amend changes the one instance of a key in place.
func amend(name string, change func(*observe.Instance)) edit { return see(name, true, change) }

func chain(link string, names ...string) (all resources) {
	for i, name := range names {
		if all = append(all, res(name, 1)); i > 0 {
			needs(link + " " + names[i-1])(&all[i])
		}
	}
	return all
}

func TestEachRuleOfReplanningIsNeeded(t *testing.T) {
	planner := must(plan.New(append([]plan.Kind{{Name: "bare", Record: plan.NoRecord}}, kinds...)...))
	line, bound := chain("uses", "soft/e", "soft/d", "soft/c", "soft/b", "soft/a"), chain("bound", "df/a", "df/b")
	edited := func(r desired.Resource) desired.Resource { r.Value = 2; return r }
	theirs := func(in *observe.Instance) { in.Controller = "them" }
	user := func(v int) desired.Resource { return res("data/u", object{"v": v}, takes("df/c", desired.ID, "x")) }
	rows := map[standing.Rule]struct {
		atRest resources
		edits  []edit
	}{
		standing.Edited: {line, []edit{put(edited(line[2]))}},
		standing.TrackersOfEdited: {
			resources{res("soft/a", 1), res("soft/b", 1, needs("uses soft/a content"))},
			[]edit{put(res("soft/a", 1, external)), put(res("soft/a", 2, external))},
		},
		standing.DependentsOfReshaped: {bound, []edit{see("df/a", false, func(in *observe.Instance) { in.ID = "another" })}},
		standing.ReferrersOfNewOrGone: {resources{res("df/b", 1, needs("uses df/a optional"))}, []edit{put(res("df/a", 1))}},
		standing.IssuedTo: {line, []edit{func(m *mirror) {
			m.notes = must(observe.New()).WithIssued(observe.Issued{Key: key("soft/c"), ID: "soft-3", Write: observe.WriteUpdate})
			m.Annotate(m.notes)
		}}},
		standing.NamedByOptions: {line, []edit{func(m *mirror) { m.options.Force = keys("soft/c") }}},
		standing.OnACycle:       {line, []edit{put(res("soft/e", 1, needs("uses soft/a")))}},
		standing.Targets:        {line, []edit{put(edited(line[2]))}},
		standing.SourcesOfStubs: {
			resources{res("soft/a", 1), res("soft/b", 1, needs("uses soft/a content")), res("soft/c", 1, needs("uses soft/b content"))},
			[]edit{put(res("soft/c", 2, needs("uses soft/b content")))},
		},
		standing.Twins: {resources{res("soft/b", 1, formerly("soft/a"))}, []edit{
			func(m *mirror) { m.options.Prune = false },
			see("soft/b", false, func(in *observe.Instance) { in.Key = key("soft/a") }), put(res("soft/z", 1)), put(res("soft/b", 2, formerly("soft/a"))),
		}},
		standing.SameID:                {line, []edit{see("soft/e", true, func(in *observe.Instance) { in.Key = key("soft/z") })}},
		standing.SameClaim:             {resources{res("soft/a", 1, claims("80"))}, []edit{put(res("soft/b", 1, claims("80")))}},
		standing.AnyWanted:             {resources{res("soft/a", 1), res("soft/b", 1)}, []edit{remove("soft/a")}},
		standing.NotAtRest:             {line, []edit{see("soft/e", true, func(in *observe.Instance) { in.Key = key("soft/z") }), put(res("soft/y", 1))}},
		standing.DependentsOfDisturbed: {bound, []edit{put(edited(bound[0]))}},
		standing.UsersOfPruned: {append(chain("uses", "soft/a", "soft/b"), res("soft/z", 1)), []edit{
			amend("soft/a", theirs), amend("soft/b", theirs), remove("soft/b"), remove("soft/a"), put(res("soft/z", 1)),
			amend("soft/a", func(in *observe.Instance) { in.Controller = "" }),
		}},
		standing.TrackersOfBusy: {append(chain("bound", "df/a", "df/b"), res("bare/c", 1, needs("uses df/b content"))), []edit{put(edited(bound[0]))}},
		standing.Astray: {resources{res("df/a", 1), res("df/b", 1, needs("bound df/a")), res("df/c", 1)}, []edit{
			amend("df/b", func(in *observe.Instance) {
				in.Controller, in.Record, in.Links = "them", "", boundTo("df/unknown", "df-3")
			}),
			remove("df/b"), put(res("df/a", 1)), put(res("df/c", 2)),
		}},
		standing.DependsOnAllTrackers: {resources{res("soft/a", 1), res("soft/b", 1, needs("uses soft/a content"))}, []edit{
			put(res("soft/b", 1, needs("uses soft/a content"), disabled)), amend("soft/b", func(in *observe.Instance) { in.Record = "" }),
			amend("soft/a", func(in *observe.Instance) { in.Record = strings.Replace(in.Record, "}", ";f=abcd}", 1) }),
			put(res("soft/z", 1)), see("soft/b", false, nil),
		}},
		standing.Paths:    {line, []edit{put(edited(line[0]), edited(line[4]))}},
		standing.Lineages: {append(chain("bound", "df/a", "df/b", "df/c"), user(1)), []edit{put(user(2))}},
	}
	for rule := standing.Edited; rule < standing.Rules; rule++ {
		row, ok := rows[rule]
		require.True(t, ok, "rule %d has no row", rule)
		play := func(without standing.Rule) (err error) {
			var c cloud
			require.NoError(t, must(planner.Build(must(desired.New(row.atRest...)), must(observe.New()), prune)).Run(t.Context(), c.do).Err)
			m := newMirror(planner, true, 0)
			for i := range c.objects {
				c.objects[i].Owner = prune.Owner
			}
			require.NoError(t, m.become(must(desired.New(row.atRest...)), must(observe.New(c.objects...)), prune))
			require.NoError(t, m.compare("nothing"))
			m.Without(without)
			for i, edit := range row.edits {
				edit(m)
				err = cmp.Or(err, m.compare(fmt.Sprint("edit ", i+1)))
			}
			return err
		}
		assert.NoError(t, play(0), "the case of rule %d", rule)
		assert.Error(t, play(rule), "rule %d is not needed", rule)
	}
}

func TestAReplannerAwaitsATerminatingUserOfWhatItReplaces(t *testing.T) {
	spec := resources{res("df/a", 1), res("soft/b", 1, needs("uses df/a"))}
	m := newMirror(must(plan.New(kinds...)), false, 0)
	require.NoError(t, m.become(must(desired.New(spec...)), must(observe.New(made(build(t, spec, nil, owned))...)), owned))
	for _, edit := range []edit{
		remove("soft/b"), amend("soft/b", func(in *observe.Instance) { in.Phase = observe.Terminating }),
		put(res("soft/z", 1)), put(res("df/a", 2)),
	} {
		edit(m)
		require.NoError(t, m.compare("an edit"))
	}
	assert.Contains(t, must(m.Plan(owned)).Compact(), "await soft/b gone")
}

func TestAFaultyResourceIsHeldAndNotPruned(t *testing.T) {
	world := made(build(t, resources{res("soft/a", 1), res("soft/b", 1), res("soft/c", 1), res("soft/d", 1)}, nil, owned))
	for name, c := range map[string]struct {
		a, b desired.Resource
		held string
	}{
		"an unknown need":     {res("soft/a", 2, needs("uses soft/x")), res("soft/b", 1), "a"},
		"a cycle":             {res("soft/a", 2, needs("uses soft/b")), res("soft/b", 2, needs("uses soft/a")), "ab"},
		"a claim made twice":  {res("soft/a", 2, claims("80")), res("soft/b", 2, claims("80")), "ab"},
		"an unreadable value": {res("soft/a", func() {}), res("soft/b", 1), "a"},
		"a negative count":    {res("soft/a", 2, count(-1, nil)), res("soft/b", 1), "a"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := must(desired.NewLenient(c.a, c.b, res("soft/c", 2, needs("uses soft/a")), res("soft/d", 2)))
			want := "1 update soft/d: changed\n"
			for _, name := range c.held {
				want += "held soft/" + string(name) + ": faulty\n"
			}
			p := must(must(plan.New(kinds...)).Build(spec, must(observe.New(world...)), prune))
			assert.Equal(t, want+"held soft/c: blocked by soft/a\n", p.Compact())
		})
	}
	_, err := desired.NewLenient(res("soft/a", 1), res("soft/a", 2))
	assert.ErrorIs(t, err, desired.ErrDuplicateKey)
}

func TestAReplannerKeepsWhatItHasApplied(t *testing.T) {
	r, version := must(plan.New(plan.Kind{Record: plan.NoRecord})).Replanner(), 0
	var live observe.Instance
	do := r.Tracked(time.Now, func(_ context.Context, op plan.Operation) (plan.Done, error) {
		version++
		live = observe.Instance{Key: op.Key, ID: "a", Version: fmt.Sprint(version), Value: op.Value}
		return plan.Done{ID: live.ID, Version: live.Version}, nil
	})
	for _, value := range []object{{"a": 1, "b": 1, "c": 1}, {"a": 1, "b": 1}, {"a": 1}} {
		r.Put(res("x/a", value))
		require.NoError(t, must(r.Plan(plan.Options{})).Run(t.Context(), do).Err)
		assert.Equal(t, value, live.Value, "a field that has left the value is removed")
		r.PutInstance(live)
		assert.Equal(t, plan.Converged, must(r.Plan(plan.Options{})).Status())
		r.Observe(must(observe.New(live)))
	}
}

func TestAReplannerForgetsWritesThatAreSeen(t *testing.T) {
	r := must(plan.New(plan.Kind{SyncDelete: true, PruneEagerly: true})).Replanner()
	var late []func() // events come after the next plan, so some write is always unseen
	do := r.Tracked(time.Now, func(_ context.Context, op plan.Operation) (plan.Done, error) {
		in := observe.Instance{Key: op.Key, ID: op.Key.Name, Record: op.Record}
		if event := map[plan.Action]func(observe.Instance){plan.Create: r.PutInstance, plan.Delete: r.RemoveInstance}[op.Action]; event != nil {
			late = append(late, func() { event(in) })
		}
		return plan.Done{ID: in.ID}, nil
	})
	for i := range 200 {
		r.Put(res(fmt.Sprint("x/", i), 1))
		r.Remove(key(fmt.Sprint("x/", i-4)))
		p := must(r.Plan(prune))
		for ; len(late) > 0; late = late[1:] {
			late[0]()
		}
		require.NoError(t, p.Run(t.Context(), do).Err)
	}
	assert.Less(t, r.Size(), 40)
}

func ExampleReplanner() {
	r := new(plan.Planner).LenientReplanner()
	now := time.Now()
	do := r.Tracked(func() time.Time { return now }, func(_ context.Context, op plan.Operation) (plan.Done, error) {
		return plan.Done{ID: op.Key.Name}, nil
	})

	r.Put(desired.Resource{Key: key("route/b"), Needs: []desired.Need{{On: key("link/a")}}})
	fmt.Print(must(r.Plan(plan.Options{})).Compact())

	r.Put(desired.Resource{Key: key("link/a")})
	must(r.Plan(plan.Options{})).Run(context.Background(), do)

	r.PutInstance(observe.Instance{Key: key("link/a"), ID: "a"})
	fmt.Print(must(r.Plan(plan.Options{})).Compact())
	// Output:
	// held route/b: faulty
	// 1 await route/b seen: issued
}
