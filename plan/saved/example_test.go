package saved_test

import (
	"fmt"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/saved"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func Example() {
	key := []byte("from crypto/rand, and kept apart")
	build := func(liveSize int) *plan.Plan {
		disk := desired.Key{Kind: "disk", Name: "data"}
		spec := must(desired.New(desired.Resource{Key: disk, Value: map[string]int{"size": 20}}))
		return must(plan.Build(spec, must(observe.New(observe.Instance{Key: disk, Value: map[string]int{"size": liveSize}}))))
	}
	file := must(saved.Marshal(build(10), saved.Options{Key: key}))

	// In another process, after the review:
	reviewed := must(saved.Unmarshal(file, key))
	p, err := reviewed.Check(build(10))
	fmt.Print(p)
	fmt.Println(err)

	_, err = reviewed.Check(build(50))
	fmt.Println(err)
	// Output:
	// 1  update  disk/data  size: 10 → 20
	// <nil>
	// the saved plan is stale:
	//   update disk/data: the live value has changed
}
