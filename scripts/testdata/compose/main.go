// A user of the Compose adapter, for scripts/installs.
package main

import (
	"fmt"
	"log"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/reconplan/reconplan/adapters/compose"
)

func main() {
	web := types.ServiceConfig{Name: "web"}
	web.Image = "shop:1"
	p, err := compose.Plan(&types.Project{Name: "shop", Services: types.Services{"web": web}}, compose.State{}, compose.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(p)
}
