package plan_test

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

type (
	Network  struct{ CIDR string }
	Subnet   struct{ NetworkID, Zone string }
	Machine  struct{ SubnetID, Image string }
	Hostname struct{ Name, Target string }
)

var address = desired.Output[string]{Name: "address", Stable: true}

// A cloud picks ids and addresses.
type cloud struct {
	objects []observe.Instance
	serial  int
}

func (c *cloud) do(_ context.Context, op plan.Operation) (plan.Done, error) {
	c.objects = slices.DeleteFunc(c.objects, func(in observe.Instance) bool { return in.ID == op.InstanceID })
	if op.Action == plan.Delete {
		return plan.Done{}, nil
	}
	c.serial++
	in := observe.Instance{Key: op.Key, ID: cmp.Or(op.InstanceID, fmt.Sprint(op.Key.Kind, "-", c.serial)), Value: op.Value, Record: op.Record}
	if op.Key.Kind == "machine" {
		in.Outputs = address.Is(fmt.Sprint("192.0.2.", c.serial))
	}
	c.objects = append(c.objects, in)
	return plan.Done{ID: in.ID, Outputs: in.Outputs}, nil
}

// A new network takes a new subnet and a new machine. The hostname moves to the
// new address before the old machine goes.
func Example_outputs() {
	var (
		network = desired.Key{Kind: "network", Name: "main"}
		subnet  = desired.Key{Kind: "subnet", Name: "a"}
		machine = desired.Key{Kind: "machine", Name: "web"}
		www     = desired.Key{Kind: "dns", Name: "www"}
	)
	site := func(cidr string) *desired.Spec {
		return must(desired.New(
			desired.Resource{Key: network, Value: Network{CIDR: cidr}},
			desired.Resource{Key: subnet, Value: Subnet{Zone: "a"}, Needs: []desired.Need{
				desired.Take(network, desired.ID, "NetworkID", func(s *Subnet, id string) { s.NetworkID = id }),
			}},
			desired.Resource{Key: machine, Value: Machine{Image: "shop:1"}, Needs: []desired.Need{
				desired.Take(subnet, desired.ID, "SubnetID", func(m *Machine, id string) { m.SubnetID = id }),
			}},
			desired.Resource{Key: www, Value: Hostname{Name: "www"}, Needs: []desired.Need{
				desired.Take(machine, address, "Target", func(h *Hostname, ip string) { h.Target = ip }),
			}},
		))
	}
	planner := must(plan.New(
		plan.Kind{Impact: diff.Replace, Replace: plan.CreateFirst, SyncDelete: true},
		plan.Kind{Name: "dns"},
	))
	var c cloud
	build := func(cidr string) *plan.Plan {
		return must(planner.Build(site(cidr), must(observe.New(c.objects...)), plan.Options{}))
	}
	build("10.0/16").Run(context.Background(), c.do)

	p := build("10.1/16")
	fmt.Print(p)
	fmt.Print(p.Why(www))

	p.Run(context.Background(), c.do)
	fmt.Println(c.objects[len(c.objects)-1].Value, build("10.1/16").Status())
	// Output:
	// 1  create  network/main            CIDR: "10.0/16" → "10.1/16"
	// 2  create  subnet/a      after 1   NetworkID: known after apply
	// 3  create  machine/web   after 2   SubnetID: known after apply
	// 4  update  dns/www       after 3   Target: known after apply
	// 5  delete  machine/web   after 4   SubnetID: known after apply
	// 6  delete  subnet/a      after 5   NetworkID: known after apply
	// 7  delete  network/main  after 6   CIDR: "10.0/16" → "10.1/16"
	// update dns/www: Target: known after apply
	//   because of replace machine/web: SubnetID: known after apply
	//   because of replace subnet/a: NetworkID: known after apply
	//   because of replace network/main: CIDR: "10.0/16" → "10.1/16"
	// operation 4, update dns/www, waits for
	//   3 create machine/web: dns/www needs machine/web (needs-first)
	// {www 192.0.2.7} converged
}
