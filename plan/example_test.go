package plan_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

type Container struct {
	Image string `json:"image"`
}

func Example() {
	db, web := desired.Key{Kind: "container", Name: "db"}, desired.Key{Kind: "container", Name: "web"}

	spec, err := desired.New(
		desired.Resource{Key: db, Value: Container{Image: "postgres:18"}},
		desired.Resource{Key: web, Value: Container{Image: "shop:2"}, Needs: []desired.Need{{On: db, Ready: true}}},
	)
	if err != nil {
		log.Fatal(err)
	}
	snapshot, err := observe.New(
		observe.Instance{Key: web, ID: "c41", Value: Container{Image: "shop:1"}},
	)
	if err != nil {
		log.Fatal(err)
	}
	p, err := plan.Build(spec, snapshot)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(p)

	result := p.Run(context.Background(), func(_ context.Context, op plan.Operation) (plan.Done, error) {
		fmt.Println("doing:", op) // your I/O
		return plan.Done{}, nil
	})
	if result.Err != nil {
		log.Fatal(result.Err)
	}
	// Output:
	// 1  create  container/db             missing
	// 2  await   container/db   after 1   until ready, for container/web
	// 3  update  container/web  after 2   image: "shop:1" → "shop:2"
	// doing: create container/db
	// doing: await container/db ready
	// doing: update container/web
}

// must keeps the examples short.
func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func ExamplePlanner_Build() {
	planner := must(plan.New(
		plan.Kind{Name: "volume", Impact: diff.Replace, HoldsData: true, SyncDelete: true},
		plan.Kind{Name: "container", Impact: diff.Replace, SyncDelete: true},
	))
	data, db := desired.Key{Kind: "volume", Name: "data"}, desired.Key{Kind: "container", Name: "db"}
	spec := must(desired.New(
		desired.Resource{Key: data, Value: map[string]string{"driver": "zfs"}},
		desired.Resource{Key: db, Needs: []desired.Need{{On: data, Link: desired.Bound}}},
	))
	snapshot := must(observe.New(
		observe.Instance{Key: data, ID: "v1", Value: map[string]string{"driver": "local"}},
		observe.Instance{Key: db, ID: "c1"},
	))

	p := must(planner.Build(spec, snapshot, plan.Options{}))
	fmt.Print(p)

	var options plan.Options
	for _, h := range p.Held() {
		if h.Approval != "" { // ask a person first
			options.Approve = append(options.Approve, h.Approval)
		}
	}
	fmt.Print(must(planner.Build(spec, snapshot, options)))
	// Output:
	// -  held  container/db  blocked: container/db needs volume/data, which must wait; would replace: the binding to volume/data changes; root cause: replace volume/data: driver: "local" → "zfs"
	// -  held  volume/data   needs-approval: volume/data stores data, and would be deleted: driver: "local" → "zfs" (approve delete-m3ke3isug7nyu3am)
	// 1  delete  container/db            the binding to volume/data changes
	// 2  delete  volume/data   after 1   driver: "local" → "zfs"
	// 3  create  volume/data   after 2   driver: "local" → "zfs"
	// 4  create  container/db  after 3   the binding to volume/data changes
}

func ExampleNewCheck() {
	type Pod struct{ Image, RestartedAt string }
	restart := plan.NewCheck("restart", func(p plan.Pair[Pod, Pod]) (plan.Finding, error) {
		if p.Desired.RestartedAt > p.Live.RestartedAt {
			return plan.Finding{Impact: diff.Restart, Message: "a restart was asked for"}, nil
		}
		return plan.Finding{}, nil
	})
	planner := must(plan.New(plan.Kind{Name: "pod", Rules: []diff.Rule{diff.Ignore("RestartedAt")}, Checks: []plan.Check{restart}}))

	verdict := must(planner.Compare(
		desired.Resource{Key: desired.Key{Kind: "pod", Name: "db"}, Value: Pod{"pg:18", "12:00"}},
		observe.Instance{Value: Pod{"pg:17", "09:00"}},
	))
	fmt.Println(verdict.Impact, "-", verdict)
	// Output: restart - Image: "pg:17" → "pg:18"; a restart was asked for
}

func Example_rollout() {
	db := desired.Key{Kind: "pod", Name: "db"}
	spec := must(desired.New(desired.Resource{
		Key: db, Value: Container{Image: "pg:18"},
		Replicas: &desired.Replicas{Count: 3, Rollout: &desired.Rollout{MaxUnavailable: desired.Number(1)}},
	}))
	old := Container{Image: "pg:17"}
	snapshot := must(observe.New(
		observe.Instance{Key: db, Ordinal: 1, ID: "p1", Value: old, Health: observe.Ready, Role: observe.Leader},
		observe.Instance{Key: db, Ordinal: 2, ID: "p2", Value: old, Health: observe.Ready, Lag: 5},
		observe.Instance{Key: db, Ordinal: 3, ID: "p3", Value: old, Health: observe.Ready, Lag: 90},
	))
	fmt.Print(must(plan.Build(spec, snapshot)))
	// Output:
	// 1  update     pod/db[3]                         image: "pg:17" → "pg:18"
	// 2  await      pod/db[3]               after 1   until ready, to keep the budget
	// 3  update     pod/db[2]               after 2   image: "pg:17" → "pg:18"
	// 4  await      pod/db[2]               after 3   until ready, to keep the budget
	// 5  hand-over  pod/db[1] to pod/db[2]  after 4   the leader is next: image: "pg:17" → "pg:18"
	// 6  update     pod/db[1]               after 5   image: "pg:17" → "pg:18"
}

// A controller stores each record with its object, and never blocks.
func ExampleRunner() {
	db, web := desired.Key{Kind: "container", Name: "db"}, desired.Key{Kind: "container", Name: "web"}
	spec := must(desired.New(
		desired.Resource{Key: db, Value: Container{Image: "postgres:18"}},
		desired.Resource{Key: web, Value: Container{Image: "shop:2"}, Needs: []desired.Need{{On: db, Ready: true}}},
	))
	var world []observe.Instance
	do := plan.Typed(func(_ context.Context, op plan.Operation, c Container) (plan.Done, error) {
		switch op.Action {
		case plan.Create:
			world = append(world, observe.Instance{Key: op.Key, ID: "id-" + op.Key.Name, Value: c, Record: op.Record})
			return plan.Done{ID: "id-" + op.Key.Name}, nil
		case plan.Await:
			return plan.Done{}, plan.NotYet(5 * time.Second)
		}
		return plan.Done{}, errors.ErrUnsupported
	})

	p := must(plan.Build(spec, must(observe.New(world...))))
	result := plan.Runner{Concurrency: 4}.Run(context.Background(), p, do)
	fmt.Println(result.Keys[web], "- again in", result.RetryAfter)

	world[0].Health = observe.Ready
	fmt.Print(must(plan.Build(spec, must(observe.New(world...)))))
	// Output:
	// pending - again in 5s
	// 1  create  container/web  missing
}

func ExamplePlan_Walk() {
	net, web := desired.Key{Kind: "network", Name: "shop"}, desired.Key{Kind: "container", Name: "web"}
	p := must(plan.Build(must(desired.New(
		desired.Resource{Key: net},
		desired.Resource{Key: web, Needs: []desired.Need{{On: net, Link: desired.Attached}}},
	)), must(observe.New())))

	walk := p.Walk()
	for op, ok := walk.Next(); ok; op, ok = walk.Next() {
		fmt.Println(op, op.Links)
		walk.Finish(op, plan.Done{ID: "id-" + op.Key.Name}, nil)
	}
	// Output:
	// create network/shop []
	// create container/web [{network/shop attached id-shop 0}]
}
