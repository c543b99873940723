package loop_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/loop"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

func ExampleLoop_Converge() {
	r := new(plan.Planner).LenientReplanner()
	r.Put(desired.Resource{Key: desired.Key{Kind: "link", Name: "eth0"}})
	busy := true

	_, err := loop.Loop{
		Plan: func(_ context.Context, pass loop.Pass) (*plan.Plan, error) { return r.Plan(pass.Options) },
		Do: func(_ context.Context, op plan.Operation) (plan.Done, error) {
			if busy = !busy; !busy {
				return plan.Done{}, errors.New("the device is busy")
			}
			r.PutInstance(observe.Instance{Key: op.Key, Record: op.Record})
			return plan.Done{}, nil
		},
		Now: time.Now, After: time.After,
		Report: func(r loop.Report) error {
			fmt.Println(r.Plan.Status(), r.Result.Err)
			return nil
		},
	}.Converge(context.Background())
	fmt.Println(err)
	// Output:
	// has-work create link/eth0: the device is busy
	// has-work <nil>
	// converged <nil>
	// <nil>
}
