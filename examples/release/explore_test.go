package main

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/examples/release/api"
	"github.com/reconplan/reconplan/plan/plantest"
)

var states = flag.Int("states", 100, "how many states TestExplore visits")

func TestExplore(t *testing.T) {
	for i, releases := range [][][]api.Component{
		{{dns1}, {dns1, proxy}},
		{{dns1, proxy}, {dns2, proxy}},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			model := kubetest.NewModel(t, newScheme(), "config/crds")
			r, err := newReconciler(model.Client)
			require.NoError(t, err)
			c := plantest.Controller[[]api.Component]{
				Case:   model.Case(t, r.adapter, controllerName),
				Inputs: releases,
				Describe: func(p plantest.Pass[[]api.Component]) (plantest.Intent, error) {
					if p.Generation != p.Latest { // it reads the Releases from the server before it writes
						return plantest.Intent{}, nil
					}
					in := with(release(p.Input...))
					for live := range p.World.All() {
						in.apps.Objects = append(in.apps.Objects, live.Value.(kube.Object))
					}
					spec, snapshot, err := describe(r.adapter, in)
					return plantest.Intent{Spec: spec, Snapshot: snapshot, Options: options}, err
				},
			}
			coverage, err := plantest.Exploration{States: *states}.Run(c)
			require.NoError(t, err)
			t.Log(coverage)
		})
	}
}
