package manual_test

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A runtime keeps what it is given.
type runtime struct {
	instances map[string]observe.Instance
	serial    int
}

// applied returns a runtime that has some resources.
func applied(planner *plan.Planner, resources ...desired.Resource) *runtime {
	r := &runtime{instances: map[string]observe.Instance{}}
	check(must(planner.Build(spec(resources...), r.snapshot(), options)).Run(context.Background(), r.do).Err)
	return r
}

var options = plan.Options{Owner: "shop", Prune: true}

func spec(resources ...desired.Resource) *desired.Spec { return must(desired.New(resources...)) }

// snapshot lists all instances, each after some edits.
func (r *runtime) snapshot(edits ...func(*observe.Instance)) *observe.Snapshot {
	all := slices.Collect(maps.Values(r.instances))
	for i := range all {
		for _, edit := range edits {
			edit(&all[i])
		}
	}
	return must(observe.New(all...))
}

func (r *runtime) do(_ context.Context, op plan.Operation) (plan.Done, error) {
	id := op.InstanceID
	switch op.Action {
	case plan.Create:
		r.serial++
		id = fmt.Sprint("id-", r.serial)
		fallthrough
	case plan.Update:
		r.instances[id] = observe.Instance{Key: op.Key, Ordinal: op.Ordinal, ID: id, Value: op.Value, Record: op.Record}
	case plan.Delete:
		delete(r.instances, id)
	}
	return plan.Done{ID: id}, nil
}
