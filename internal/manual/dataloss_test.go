package manual_test

import (
	"context"
	"fmt"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

type Disk struct {
	Zone string `json:"zone,omitempty"`
	Size int    `json:"size,omitempty"`
}

var (
	replacing = must(plan.New(plan.Kind{Impact: diff.Replace, SyncDelete: true}))

	disk   = desired.Resource{Key: desired.Key{Kind: "disk", Name: "data"}, Value: Disk{Zone: "a"}}
	moved  = desired.Resource{Key: disk.Key, Value: Disk{Zone: "b"}}
	vm     = desired.Resource{Key: desired.Key{Kind: "vm", Name: "web"}, Value: "shop:1"}
	onDisk = desired.Resource{Key: vm.Key, Value: vm.Value, Needs: []desired.Need{{On: disk.Key, Link: desired.Bound}}}
)

func show(planner *plan.Planner, snapshot *observe.Snapshot, options plan.Options, resources ...desired.Resource) {
	fmt.Print(must(planner.Build(spec(resources...), snapshot, options)).Compact())
}

func Example_unguardedKind() {
	world := applied(replacing, disk).snapshot()
	show(replacing, world, options, moved)
	planner, err := plan.New(
		plan.Kind{Name: "disk", Impact: diff.Replace, HoldsData: true},
		plan.Kind{HoldsData: true}, // any kind that is not named
	)
	show(must(planner, err), world, options, moved)
	// Output:
	// 1 delete disk/data: changed
	// 2 create disk/data after 1: changed
	// held disk/data: needs-approval
}

func Example_failedList() {
	r := applied(replacing, disk, onDisk)
	delete(r.instances, "id-1")
	snapshot := r.snapshot()
	show(replacing, snapshot, options, disk, onDisk)
	snapshot = snapshot.WithUnobserved(desired.Key{Kind: "disk"})
	show(replacing, snapshot, options, disk, onDisk)
	// Output:
	// 1 create disk/data: missing
	// 2 delete vm/web: rebound
	// 3 create vm/web after 1,2: rebound
	// held disk/"": not-observed
	// held disk/data: not-observed
}

func Example_halfTheInputs() {
	world, disk := applied(replacing, disk, vm).snapshot(), desired.Resource{Key: disk.Key}
	show(replacing, world, options, vm)
	disk.Leave = &desired.Leave{Reason: "its settings could not be read", Blocks: true}
	show(replacing, world, options, vm, disk)
	// Output:
	// 1 delete disk/data: pruned
	// held disk/data: left
}

func Example_renamedKey() {
	world, renamed := applied(replacing, disk).snapshot(), disk
	renamed.Key.Name = "orders"
	show(replacing, world, options, renamed)
	renamed.Formerly = []desired.Key{{Kind: "disk", Name: "data"}}
	show(replacing, world, options, renamed)
	// Output:
	// 1 create disk/orders: missing
	// 2 delete disk/data after 1: pruned
	// 1 rename disk/orders: former-key
}

func Example_liftedProtection() {
	protected := disk
	protected.Protect = true
	world := applied(replacing, protected, vm).snapshot()
	show(replacing, world, options, moved, vm)
	show(replacing, world, options, vm)
	// Output:
	// 1 delete disk/data: changed
	// 2 create disk/data after 1: changed
	// held disk/data: protected
}

func Example_recordNotStored() {
	protected := disk
	protected.Protect = true
	world := applied(replacing, protected, vm).snapshot(func(in *observe.Instance) { in.Record = "" })
	show(must(plan.New(plan.Kind{Record: plan.NoRecord})), world, plan.Options{OwnsAll: true, Prune: true}, vm)
	// Output:
	// 1 delete disk/data: pruned
}

func Example_newBinding() {
	show(replacing, applied(replacing, disk, vm).snapshot(), options, disk, onDisk)
	// Output:
	// 1 delete vm/web: rebound
	// 2 create vm/web after 1: rebound
}

func Example_oldSpec() {
	r, options := applied(replacing, vm), options
	options.Generation = observe.Generation{ID: "uid-7", Number: 2}
	check(must(replacing.Build(spec(vm, disk), r.snapshot(), options)).Run(context.Background(), r.do).Err)
	show(replacing, r.snapshot(), plan.Options{Owner: "shop", Prune: true}, vm)
	owner := struct {
		UID        string
		Generation int64
	}{"uid-7", 1}
	options.Generation = observe.Generation{ID: owner.UID, Number: owner.Generation}
	show(replacing, r.snapshot(), options, vm)
	// Output:
	// 1 delete disk/data: pruned
	// held disk/data: stale-spec
}

func Example_unknownHealth() {
	set, planner := vm, new(plan.Planner)
	set.Replicas = &desired.Replicas{Count: 2, Rollout: &desired.Rollout{MaxUnavailable: desired.Number(1)}}
	r := applied(planner, set)
	set.Value = "shop:2"
	show(planner, r.snapshot(), options, set)
	show(planner, r.snapshot(func(in *observe.Instance) {
		in.Health = observe.Ready
	}), options, set)
	// Output:
	// 1 update vm/web[1]: changed
	// 2 update vm/web[2]: changed
	// 1 update vm/web[1]: changed
	// 2 await vm/web[1] ready after 1: within-budget
	// 3 update vm/web[2] after 2: changed
}
