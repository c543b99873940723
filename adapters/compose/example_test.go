package compose_test

import (
	"context"
	"fmt"
	"log"

	"github.com/compose-spec/compose-go/v2/loader"
	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/adapters/compose"
	"github.com/reconplan/reconplan/plan"
)

func Example() {
	project, err := load(`
services:
  db:
    image: postgres:18
  web:
    image: shop:2
    depends_on:
      db: {condition: service_healthy}
`)
	if err != nil {
		log.Fatal(err)
	}
	var state compose.State // nothing exists; State.Add reads `docker inspect`
	p, err := compose.Plan(project, state, compose.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(p.Compact())
	// Output:
	// 1 create network/default: missing
	// 2 create service/db[1] after 1: missing
	// 3 start service/db[1] after 2: run-state
	// 4 await service/db[1] ready after 3: needed
	// 5 create service/web[1] after 4: missing
	// 6 start service/web[1] after 5: run-state
}

func ExampleContainerOf() {
	project, err := load(`services: {vpn: {image: vpn}, app: {image: app, network_mode: "service:vpn"}}`)
	if err != nil {
		log.Fatal(err)
	}
	p, err := compose.Plan(project, compose.State{}, compose.Options{Command: compose.Create})
	if err != nil {
		log.Fatal(err)
	}
	result := p.Run(context.Background(), func(_ context.Context, op plan.Operation) (plan.Done, error) {
		if op.Key.Kind != compose.KindService {
			return plan.Done{}, nil
		}
		c, err := compose.ContainerOf(op)
		fmt.Printf("%s %q\n", c.Name, c.Service.NetworkMode)
		return plan.Done{ID: "id-of-" + op.Key.Name}, err // the id that the engine gave
	})
	fmt.Println(result.Err)
	// Output:
	// shop-vpn-1 ""
	// shop-app-1 "container:id-of-vpn"
	// <nil>
}

// load reads a project called shop, and leaves its faults for a plan to find.
func load(yaml string) (*types.Project, error) {
	details := types.ConfigDetails{WorkingDir: "/shop", ConfigFiles: []types.ConfigFile{{Filename: "compose.yaml", Content: []byte(yaml)}}}
	return loader.LoadWithContext(context.Background(), details, func(o *loader.Options) {
		o.SetProjectName("shop", true)
		o.SkipConsistencyCheck = true
	})
}
