package plantest_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

type Cluster struct{ Nodes int }

func volumes(c Cluster) (*desired.Spec, error) {
	var resources []desired.Resource
	for i := range c.Nodes {
		resources = append(resources, desired.Resource{Key: desired.Key{Kind: "volume", Name: fmt.Sprint("data-", i)}})
	}
	return desired.New(resources...)
}

// This controller deletes a volume that is in use, if it restarts and reads an old version of its cluster.
func ExampleController() {
	c := plantest.Controller[Cluster]{
		Case:   plantest.Case{Mishaps: true},
		Inputs: []Cluster{{Nodes: 1}, {Nodes: 2}},
		Describe: func(p plantest.Pass[Cluster]) (plantest.Intent, error) {
			spec, err := volumes(p.Input)
			return plantest.Intent{Spec: spec, Options: plan.Options{Owner: "shop", Prune: true}}, err
		},
	}
	_, err := plantest.Exploration{}.Run(c)
	fmt.Println(err)
	// Output:
	// broken promise: nothing is deleted that a run without mishaps keeps: volume/data-1 is deleted
	//   1. The input is {Nodes:1}.
	//   2. The controller creates volume/data-0.
	//   3. The input changes to {Nodes:2}.
	//   4. The controller creates volume/data-1.
	//   5. The controller crashes, and starts again.
	//   6. The controller's cache is behind, and shows the old input {Nodes:1}.
	//   7. The controller deletes volume/data-1.
	// To run this story alone, set Replay: "story-7c-8s1"
}

func TestTheMendedExample(t *testing.T) {
	c := plantest.Controller[Cluster]{
		Case:   plantest.Case{Mishaps: true},
		Inputs: []Cluster{{Nodes: 1}, {Nodes: 2}},
		Describe: func(p plantest.Pass[Cluster]) (plantest.Intent, error) {
			spec, err := volumes(p.Input)
			options := plan.Options{Owner: p.Generation.ID, Generation: p.Generation, Prune: true}
			return plantest.Intent{Spec: spec, Options: options}, err
		},
	}
	coverage, err := plantest.Exploration{Depth: 1}.Run(c)
	require.NoError(t, err)
	assert.True(t, coverage.Complete)
}
