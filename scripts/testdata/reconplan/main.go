// A user of the root module, for scripts/installs.
package main

import (
	"errors"
	"fmt"
	"log"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	_ "github.com/reconplan/reconplan/plan/plantest" // it must not link testify either
)

func main() {
	spec, err1 := desired.New(desired.Resource{Key: desired.Key{Kind: "zone", Name: "example.com"}})
	snapshot, err2 := observe.New()
	p, err3 := plan.Build(spec, snapshot)
	if err := errors.Join(err1, err2, err3); err != nil {
		log.Fatal(err)
	}
	fmt.Print(p)
}
