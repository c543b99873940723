package plan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reconplan/reconplan/desired"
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
	// 2  await   container/db   after 1   container/web needs it ready
	// 3  update  container/web  after 2   image: "shop:1" → "shop:2"
	// doing: create container/db
	// doing: await container/db ready
	// doing: update container/web
}
