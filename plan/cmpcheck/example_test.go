package cmpcheck_test

import (
	"fmt"
	"log"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/cmpcheck"
)

func Example() {
	type Alert struct {
		Threshold float64 `json:"threshold"`
		Window    int     `json:"window"`
	}
	planner, err := plan.New(plan.Kind{
		ChecksOnly: true,
		Checks:     []plan.Check{cmpcheck.New[Alert]("roughly", diff.Update, cmpopts.EquateApprox(0.01, 0))},
	})
	if err != nil {
		log.Fatal(err)
	}
	verdict, err := planner.Compare(
		desired.Resource{Key: desired.Key{Kind: "alert", Name: "load"}, Value: Alert{Threshold: 0.8, Window: 60}},
		observe.Instance{Value: Alert{Threshold: 0.800001, Window: 30}},
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(verdict.Changes())
	// Output: window: 30 → 60
}
