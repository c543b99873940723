package manual_test

import (
	"context"
	"fmt"
	"log"
	"strings"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/loop"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/saved"
)

func Example_immutableButForSomeFields() {
	planner, err := plan.New(plan.Kind{
		Name:   "disk",
		Impact: diff.Replace,
		Rules:  []diff.Rule{diff.Costs(diff.Update, "size")},
	})
	world := applied(must(planner, err), desired.Resource{Key: disk.Key, Value: Disk{Zone: "a", Size: 10}}).snapshot()
	for _, wanted := range []Disk{{Zone: "a", Size: 20}, {Zone: "b", Size: 10}} {
		fmt.Print(must(planner.Build(spec(desired.Resource{Key: disk.Key, Value: wanted}), world, options)))
	}
	// Output:
	// 1  update  disk/data  size: 10 → 20
	// 1  delete  disk/data            zone: "a" → "b"
	// 2  await   disk/data  after 1   until gone
	// 3  create  disk/data  after 2   zone: "a" → "b"
}

func Example_import() {
	world, options := must(observe.New(observe.Instance{Key: disk.Key, ID: "d1", Value: Disk{Zone: "b"}})), options
	fmt.Print(must(replacing.Build(spec(disk), world, options)))
	options.AdoptKeys = []desired.Key{{Kind: "disk", Name: "data"}}
	fmt.Print(must(replacing.Build(spec(moved), world, options)))
	// Output:
	// -  held  disk/data  foreign: disk/data has no owner; adopting would replace it: zone: "b" → "a" (make the spec match disk/data first, and then add it to Options.AdoptKeys)
	// 1  update  disk/data  the record is missing or out of date
}

func Example_reviewAndApply() {
	ctx, key, r := context.Background(), []byte("sixteen bytes, or more"), applied(replacing, disk)
	p, do := must(replacing.Build(spec(moved), r.snapshot(), options)), r.do
	file, err := saved.Marshal(p, saved.Options{Key: key})
	check(err)

	// After the review, in another process:
	reviewed, err := saved.Unmarshal(file, key)
	check(err)
	fresh := must(replacing.Build(spec(moved), r.snapshot(), options))
	p, err = reviewed.Check(fresh) // fresh is built from the world as it is now
	check(err)
	result := p.Run(ctx, do)
	fmt.Println(len(result.Succeeded), "operations")
	// Output: 2 operations
}

func Example_agent() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	runtime, planner := applied(replacing), replacing
	list := func(ctx context.Context) (*observe.Snapshot, error) { return runtime.snapshot(), ctx.Err() }

	replanner, wake := planner.LenientReplanner(), make(chan struct{}, 1)
	changed := func() { // call it after each Put, Remove, PutInstance and RemoveInstance
		select {
		case wake <- struct{}{}:
		default:
		}
	}
	do := func(ctx context.Context, op plan.Operation) (plan.Done, error) {
		done, err := runtime.do(ctx, op)
		replanner.PutInstance(runtime.instances[done.ID]) // as the runtime's event would
		changed()
		return done, err
	}
	agent := loop.Loop{
		Plan: func(ctx context.Context, pass loop.Pass) (*plan.Plan, error) {
			if pass.Full { // at the start, and in case an event was lost
				snapshot, err := list(ctx)
				if err != nil {
					return nil, err
				}
				replanner.Observe(snapshot)
			}
			return replanner.Plan(pass.Options)
		},
		Options: plan.Options{Owner: "node-1", Prune: true, PruneEagerly: true},
		Do:      replanner.Tracked(time.Now, do),
		Wake:    wake, Resync: 5 * time.Minute,
		Now: time.Now, After: time.After,
		Report: func(r loop.Report) error {
			for _, f := range r.Failures {
				if f.New {
					log.Print(f.Err)
				}
			}
			return nil
		},
	}

	replanner.Put(onDisk)
	agent.Report = func(r loop.Report) error {
		if fmt.Print(r.Plan.Compact()); r.Plan.Status() == plan.Converged {
			stop()
		} else if len(r.Plan.Held()) > 0 {
			replanner.Put(disk)
			changed()
		}
		return nil
	}
	fmt.Println(agent.Run(ctx))
	// Output:
	// held vm/web: faulty
	// 1 create disk/data: missing
	// 2 create vm/web after 1: missing
	// context canceled
}

func Example_updatesForEver() {
	type Record struct {
		Name string `json:"name"`
	}
	wanted := desired.Resource{Key: desired.Key{Kind: "dns", Name: "www"}, Value: Record{Name: "WWW"}}
	world := applied(new(plan.Planner), wanted).snapshot(func(in *observe.Instance) { in.Value = Record{Name: "www"} })
	fmt.Print(must(new(plan.Planner).Build(spec(wanted), world, options)))

	dns := plan.Kind{Name: "dns", Rules: []diff.Rule{diff.Normalize("name", strings.ToLower)}}
	planner := must(plan.New(dns))
	world = applied(planner, wanted).snapshot(func(in *observe.Instance) { in.Value = Record{Name: "www"} })
	fmt.Print(must(planner.Build(spec(wanted), world, options)))
	// Output:
	// 1  update  dns/www  name: "www" → "WWW"
	// nothing to do
}

func Example_whyReplace() {
	p := must(replacing.Build(spec(moved, onDisk), applied(replacing, disk, onDisk).snapshot(), options))
	fmt.Print(p.Why(desired.Key{Kind: "vm", Name: "web"}))
	// Output:
	// replace vm/web: the binding to disk/data changes
	//   because of replace disk/data: zone: "a" → "b"
	// operation 4, create vm/web, waits for
	//   3 create disk/data: vm/web needs disk/data (needs-first)
}
