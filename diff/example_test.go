package diff_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/reconplan/reconplan/diff"
)

func ExampleCompare() {
	type Container struct {
		Image string `json:"image"`
		Pull  string `json:"pull,omitempty"`
	}
	live := map[string]any{"image": "shop:1", "pull": "IfAbsent"} // the server filled in pull

	changes, err := diff.Compare(Container{Image: "shop:2"}, live)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(changes)
	// Output: image: "shop:1" → "shop:2"
}

func ExampleCompile() {
	rules, err := diff.Compile(
		diff.Keyed("ports", "name"),
		diff.Costs(diff.Replace, "ports[*].port"),
		diff.Normalize("host", strings.ToLower),
		diff.Sensitive("password"),
	)
	if err != nil {
		log.Fatal(err)
	}
	type M = map[string]any
	changes, err := rules.Compare(
		M{"host": "Shop.example", "password": "new", "ports": []M{{"name": "web", "port": 443}}},
		M{"host": "shop.example", "password": "old", "ports": []M{{"name": "admin", "port": 9000}, {"name": "web", "port": 80}}},
	)
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range changes {
		fmt.Println(c.Impact, c.Path.Pointer(), c)
	}
	// Output:
	// update /password password: changed (sensitive)
	// replace /ports/1/port ports[name="web"].port: 80 → 443
}

func ExampleRules_CompareApplied() {
	var rules *diff.Rules // none
	desired := map[string]string{"app": "shop"}
	applied := map[string]string{"app": "shop", "tier": "web"}
	live := map[string]string{"app": "shop", "tier": "web", "added-by": "someone else"}

	changes, err := rules.CompareApplied(desired, live, applied)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(changes)
	// Output: tier: removed "web"
}
