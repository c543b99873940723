package plantest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// Merging states must hide nothing: the controller is shown the same views as when every story is told in full.
func TestTheSearchReachesWhatAllStoriesDo(t *testing.T) {
	for _, c := range []struct {
		inputs  []int
		mishaps bool
		depth   int
	}{{[]int{3, 1}, false, 2}, {[]int{2, 1}, true, 1}, {[]int{1}, true, 2}} {
		var views map[string]bool
		g, err := Controller[int]{Case: Case{Mishaps: c.mishaps}, Inputs: c.inputs, Describe: func(p Pass[int]) (Intent, error) {
			view := fmt.Sprint(p.Input, p.Generation, p.Deleting)
			for in := range p.World.All() {
				view += fmt.Sprint(" ", in.Key, in.Value, in.Phase, in.Health, in.Record)
			}
			views[view] = true
			resources := make([]desired.Resource, p.Input)
			for i := range resources {
				resources[i] = desired.Resource{Key: desired.Key{Kind: fmt.Sprint("k", i), Name: "n"}, Value: p.Input}
			}
			spec, err := desired.New(resources...)
			return Intent{Spec: spec, Options: plan.Options{Owner: p.Generation.ID, Generation: p.Generation, Prune: true, Destroy: p.Deleting}}, err
		}}.program()
		require.NoError(t, err)

		views = map[string]bool{}
		coverage, failed := newExplorer(g).search(Exploration{Depth: c.depth, States: defaultStates}, nil)
		require.Nil(t, failed)
		require.True(t, coverage.Complete)
		searched := slices.Sorted(maps.Keys(views))

		views = map[string]bool{}
		stories := tellAll(newExplorer(g), nil, c.depth)
		assert.Equal(t, slices.Sorted(maps.Keys(views)), searched)
		t.Logf("%d stories, %d states, %d views", stories, coverage.States, len(views))
	}
}

// tellAll tells each story that starts with a tape, and counts them.
func tellAll(x *explorer, start tape, depth int) int {
	var branches []tape
	for s, rest := x.newStory(), start; !s.over; {
		m := onward
		if len(rest) == 0 {
			for _, other := range s.moves(s.mishaps < depth) {
				branches = append(branches, append(slices.Clip(start), turn{s.turns, other}))
			}
		} else if rest[0].at == s.turns {
			m, rest = rest[0].move, rest[1:]
		}
		s.take(m)
	}
	stories := 1
	for _, t := range branches {
		stories += tellAll(x, t, depth)
	}
	return stories
}

func TestEveryFieldOfAnInstanceCounts(t *testing.T) {
	stateOf := func(in observe.Instance) uint64 { return (&entry{Instance: &in}).exactly() }
	for field := range reflect.TypeFor[observe.Instance]().Fields() {
		var was, now observe.Instance
		switch v := reflect.ValueOf(&now).Elem().FieldByIndex(field.Index); v.Kind() {
		case reflect.Bool:
			v.SetBool(true)
		case reflect.Interface:
			v.Set(reflect.ValueOf(1))
		case reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		case reflect.Pointer:
			v.Set(reflect.ValueOf(desired.ID.Is("a")))
			was.Outputs = desired.ID.Is("b")
		case reflect.Struct:
			v.Field(0).SetString("a")
		default:
			v.Set(editedScalar(v))
		}
		assert.False(t, sameInstances([]observe.Instance{was}, []observe.Instance{now}), field.Name)
		assert.NotEqual(t, stateOf(was), stateOf(now), field.Name)
	}
}

func TestEditsLeaveTheValueAsItIs(t *testing.T) {
	type value struct {
		Name   string
		Unset  int
		hidden int
		Ports  []*uint16
		Labels map[string]any
	}
	fresh := func() *value {
		return &value{Name: "a", hidden: 1, Ports: []*uint16{new(uint16(80))}, Labels: map[string]any{"on": true, "share": 0.5}}
	}
	original := fresh()
	var got []string
	for edited := range edits(reflect.ValueOf(original), 0) {
		v := edited.Interface().(*value)
		got = append(got, fmt.Sprint(v.Name, " ", v.hidden, *v.Ports[0], v.Labels))
	}
	assert.Equal(t, []string{
		"a 1 80 map[on:true share:1.5]", "a 1 80 map[on:false share:0.5]", "a 1 81 map[on:true share:0.5]", "a-edited 1 80 map[on:true share:0.5]",
	}, got)
	assert.Equal(t, fresh(), original)
}
