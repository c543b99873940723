package plan_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// The tables name their kinds for how they behave.
var kinds = []plan.Kind{
	{Name: "soft", SyncDelete: true, Stamps: true},
	{Name: "plain", SyncDelete: true},
	{Name: "slow", Impact: diff.Replace},
	{Name: "df", SyncDelete: true, Stamps: true, Impact: diff.Replace},
	{Name: "cf", SyncDelete: true, Impact: diff.Replace, Replace: plan.CreateFirst},
	{Name: "data", SyncDelete: true, Impact: diff.Replace, HoldsData: true},
	{Name: "once", SyncDelete: true, Record: plan.WriteOnce},
	{Name: "run", SyncDelete: true, Impact: diff.Replace, Startable: true},
	{Name: "cfrun", SyncDelete: true, Impact: diff.Replace, Startable: true, Replace: plan.CreateFirst},
	{Name: "swap", SyncDelete: true, Impact: diff.Replace, Startable: true, Replace: plan.Swap},
}

type (
	object    = map[string]any
	resources = []desired.Resource
	instances = []observe.Instance
	option    = func(*desired.Resource)
)

var (
	owned = plan.Options{Owner: "us"}
	prune = plan.Options{Owner: "us", Prune: true}
)

func key(s string) desired.Key {
	kind, name, _ := strings.Cut(s, "/")
	return desired.Key{Kind: kind, Name: name}
}

func keys(names ...string) (all []desired.Key) {
	for _, name := range names {
		all = append(all, key(name))
	}
	return all
}

func res[T any](name string, value T, options ...option) desired.Resource {
	r := desired.Resource{Key: key(name), Value: value}
	for _, o := range options {
		o(&r)
	}
	return r
}

// need reads a need such as "bound df/a restart".
func need(words string) desired.Need {
	w := strings.Fields(words)
	has := func(flag string) bool { return strings.Contains(words+" ", " "+flag+" ") }
	return desired.Need{
		On: key(w[1]), Link: map[string]desired.Link{"bound": desired.Bound, "attached": desired.Attached}[w[0]],
		Ready: has("ready"), Optional: has("optional"), Restart: has("restart"), Content: has("content"),
	}
}

func needs(words string) option {
	return func(r *desired.Resource) { r.Needs = append(r.Needs, need(words)) }
}

// takes has a value of type object take an output into a field.
func takes(from string, output desired.Output[string], field string) option {
	return func(r *desired.Resource) {
		r.Needs = append(r.Needs, desired.Take(key(from), output, field, func(v *object, s string) { (*v)[field] = s }))
	}
}

func claims(names ...string) option { return func(r *desired.Resource) { r.Claims = names } }
func formerly(name string) option   { return func(r *desired.Resource) { r.Formerly = keys(name) } }
func protect(r *desired.Resource)   { r.Protect = true }
func retain(r *desired.Resource)    { r.Retain = true }
func external(r *desired.Resource)  { r.Mode = desired.External }
func task(r *desired.Resource)      { r.Mode = desired.Task }
func disabled(r *desired.Resource)  { r.Leave = &desired.Leave{Reason: "disabled"} }
func unknown(r *desired.Resource)   { r.Leave = &desired.Leave{Reason: "not known yet", Blocks: true} }

func state(s desired.State) option { return func(r *desired.Resource) { r.State = s } }

func count(n int, rollout *desired.Rollout) option {
	return func(r *desired.Resource) { r.Replicas = &desired.Replicas{Count: n, Rollout: rollout} }
}

// members gives a resource one member, from 1, for each need.
func members(rollout *desired.Rollout, eachNeeds ...string) option {
	return func(r *desired.Resource) {
		r.Replicas = &desired.Replicas{Rollout: rollout}
		for i, words := range eachNeeds {
			m := desired.Member{Ordinal: i + 1}
			if words != "" {
				m.Needs = []desired.Need{need(words)}
			}
			r.Replicas.Members = append(r.Replicas.Members, m)
		}
	}
}

// on returns a disturbance of the instances with a name, such as "df/a[2]".
func on(name string, change func(*observe.Instance)) func(*observe.Instance) {
	return func(in *observe.Instance) {
		if (plan.Target{Key: in.Key, Ordinal: in.Ordinal}).String() == name {
			change(in)
		}
	}
}

func all(changes ...func(*observe.Instance)) func(*observe.Instance) {
	return func(in *observe.Instance) {
		for _, change := range changes {
			change(in)
		}
	}
}

func stopped(in *observe.Instance) { in.Phase, in.Health = observe.Stopped, observe.NotReady }
func unready(in *observe.Instance) { in.Health = observe.NotReady }
func leads(in *observe.Instance)   { in.Role = observe.Leader }

func recordsOnly(in *observe.Instance) { in.Value, in.Links, in.Claims = nil, nil, nil }

func boundTo(name, id string) []observe.Link {
	return []observe.Link{{On: key(name), Link: desired.Bound, ID: id}}
}

// table checks and simulates each case.
func table(t *testing.T, cases []plantest.Case) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			if c.Kinds == nil {
				c.Kinds = kinds
			}
			plantest.Check(t, c)
			plantest.Simulate(t, c)
		})
	}
}

func mustPlan(t testing.TB, c plantest.Case) *plan.Plan {
	t.Helper()
	if c.Kinds == nil {
		c.Kinds = kinds
	}
	p, err := c.Plan()
	require.NoError(t, err)
	return p
}

func build(t testing.TB, want resources, world instances, options plan.Options) *plan.Plan {
	t.Helper()
	planner, err := plan.New(kinds...)
	require.NoError(t, err)
	spec, err := desired.New(want...)
	require.NoError(t, err)
	snapshot, err := observe.New(world...)
	require.NoError(t, err)
	p, err := planner.Build(spec, snapshot, options)
	require.NoError(t, err)
	return p
}

// made returns the instances that a plan of creates leaves, running and ready.
func made(p *plan.Plan) (world instances) {
	for op := range p.Operations() {
		if op.Action == plan.Create {
			world = append(world, observe.Instance{
				Key: op.Key, Ordinal: op.Ordinal, ID: op.Target.String(), Value: op.Value, Record: op.Record, Health: observe.Ready,
			})
		}
	}
	return world
}
