package desired_test

import (
	"errors"
	"fmt"

	"github.com/reconplan/reconplan/desired"
)

func ExampleNew() {
	db, web := desired.Key{Kind: "container", Name: "db"}, desired.Key{Kind: "container", Name: "web"}
	_, err := desired.New(
		desired.Resource{Key: db, Needs: []desired.Need{{On: web}}},
		desired.Resource{Key: web, Needs: []desired.Need{{On: db, Ready: true}}, Replicas: &desired.Replicas{Count: -1}},
	)
	fmt.Println(err)
	fmt.Println(errors.Is(err, desired.ErrCycle))
	// Output:
	// container/db: dependency cycle: container/db → container/web → container/db; remove one of these needs
	// container/web: invalid replicas: the count is -1; it must be 0 or more
	// true
}
