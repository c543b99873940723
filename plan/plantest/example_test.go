package plantest_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

var (
	net = desired.Key{Kind: "network", Name: "net"}
	app = desired.Resource{Key: desired.Key{Kind: "container", Name: "app"}, Needs: []desired.Need{{On: net, Link: desired.Bound}}}
)

func TestNetworkChange(t *testing.T) {
	c := plantest.Case{
		Kinds:    []plan.Kind{{Impact: diff.Replace, SyncDelete: true}},
		Previous: []desired.Resource{{Key: net, Value: "10.0/16"}, app},
		Desired:  []desired.Resource{{Key: net, Value: "10.1/16"}, app},
		Want: `
			1 delete container/app: rebound
			2 delete network/net after 1: changed
			3 create network/net after 2: changed
			4 create container/app after 3: rebound`,
	}
	plantest.Check(t, c)
	plantest.Simulate(t, c)
}

// A fake of your own knows what your runtime refuses, and so finds the needs
// that your spec has left out.
func ExampleRuntime() {
	role, grant := desired.Key{Kind: "role", Name: "ann"}, desired.Key{Kind: "grant", Name: "ann"}
	err := plantest.Simulation{Seed: 1}.Run(plantest.Case{
		Desired: []desired.Resource{{Key: role}, {Key: grant}},
		Runtime: func() plantest.Runtime {
			var world []observe.Instance
			return plantest.Runtime{
				Observe: func() []observe.Instance { return slices.Clone(world) },
				Do: func(_ context.Context, op plan.Operation) (plan.Done, error) {
					if op.Key == grant && len(world) == 0 {
						return plan.Done{}, errors.New("no such role")
					}
					world = append(world, observe.Instance{Key: op.Key, Record: op.Record})
					return plan.Done{}, nil
				},
			}
		},
	})
	fmt.Println(err)
	// Output:
	// broken promise: no operation is refused: create grant/ann: no such role
	// seed 1, run 2:
	// plan:
	//     1 create grant/ann: missing
	//     2 create role/ann: missing
	//   1 create grant/ann
}
