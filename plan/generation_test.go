package plan_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/internal/scenario"
)

func at(id string, number int64) plan.Options {
	return plan.Options{Owner: "us", Prune: true, Generation: observe.Generation{ID: id, Number: number}}
}

func TestAnOldSpecUndoesNothing(t *testing.T) {
	// Generation 2 has changed a, added b, pruned c, and left d as it was.
	old, now := resources{res("soft/a", 1), res("soft/c", 1)}, resources{res("soft/a", 2), res("soft/b", 1), res("soft/d", 1)}
	world := slices.Concat(made(build(t, now[:2], nil, at("uid", 2))), made(build(t, now[2:], nil, at("uid", 1))))
	const undone = "1 update soft/a: changed\n2 create soft/c: missing\n3 delete soft/b after 1,2: pruned\n4 delete soft/d after 1,2: pruned\n"
	for name, c := range map[string]struct {
		spec    resources
		options plan.Options
		want    string
	}{
		"an earlier generation":       {old, at("uid", 1), "held soft/a: stale-spec\nheld soft/b: stale-spec\nheld soft/c: stale-spec\nheld soft/d: stale-spec\n"},
		"a later one may go back":     {old, at("uid", 3), undone},
		"so may the same":             {old, at("uid", 2), undone},
		"an owner that is made again": {old, at("another", 1), undone},
		"no generation":               {old, prune, undone},
		"the fence causes no write":   {now, at("uid", 9), ""},
		"nor does a new owner":        {now, at("another", 1), ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := build(t, c.spec, world, c.options)
			assert.Equal(t, c.want, p.Compact())
			for _, h := range p.Held() {
				assert.True(t, h.Transient)
			}
		})
	}
}

func TestGeneratedOldSpecsWriteNothing(t *testing.T) {
	for seed := range uint64(500) {
		c := scenario.Generate(seed)
		c.Options.Generation = observe.Generation{ID: "uid", Number: 1}
		witness := observe.Record{Owner: c.Options.Owner, Generation: observe.Generation{ID: "uid", Number: 2}}
		planner := must(plan.New(c.Kinds...))
		c.Build = func(spec *desired.Spec, snapshot *observe.Snapshot, options plan.Options) (*plan.Plan, error) {
			world := append(slices.Collect(snapshot.All()), observe.Instance{Key: key("later/a"), ID: "later", Record: witness.String()})
			return planner.Build(spec, must(observe.New(world...)), options)
		}
		for op := range must(c.Plan()).Operations() {
			assert.Contains(t, []plan.Action{plan.Await, plan.Join}, op.Action, "seed %d", seed)
		}
	}
}

func TestTheGenerationInARecord(t *testing.T) {
	// The first release reads any field in capitals with up to five parts, so no form of it may fail.
	for text, want := range map[string]observe.Generation{
		"r1{o=us;G=7/a%2Fb}": {ID: "a/b", Number: 7}, "r1{G=7}": {Number: 7}, "r1{G}": {}, "r1{G=x/y/z}": {}, "r1{G=-1/a}": {},
	} {
		var record observe.Record
		require.NoError(t, record.Parse(text))
		if assert.Equal(t, want, record.Generation); want.Number > 0 {
			assert.Equal(t, text, record.String())
		}
	}
	_, err := new(plan.Planner).Build(must(desired.New()), must(observe.New()), at("uid", 0))
	assert.ErrorIs(t, err, plan.ErrInvalidOptions)
}
