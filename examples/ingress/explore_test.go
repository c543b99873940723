package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// step has a Deployment that starts with no ready replica, and has one when time has passed.
func step(annotation string, closed bool) kubetest.Step {
	in := shop(noneReady, routes(annotation), maintenance(strconv.FormatBool(closed)))
	return kubetest.Step{Name: fmt.Sprint(annotation, ", closed ", closed), Owner: in.deployment, Inputs: []client.Object{in.service, in.maintenance}}
}

func targetsIn(world []observe.Instance) map[string]string {
	targets := map[string]string{}
	for _, in := range world {
		if ingress, ok := in.Value.(*networkingv1.Ingress); ok {
			targets[ingress.Name] = target(ingress)
		}
	}
	return targets
}

func noRouteToNothing(_ plan.Operation, world []observe.Instance) error {
	ready := slices.ContainsFunc(world, func(in observe.Instance) bool {
		d, ok := in.Value.(*appsv1.Deployment)
		return ok && d.Status.ReadyReplicas > 0
	})
	if !ready && targetsIn(world)["shop.site"] == "/ shop:8080" {
		return errors.New("a route leads to a Deployment that has never been ready")
	}
	return nil
}

var states = flag.Int("states", 100, "how many states TestExplore visits")

func TestExplore(t *testing.T) {
	const one, two = "[{name: site}]", "[{name: site}, {name: api, path: /api}]"
	for _, test := range []struct {
		name    string
		steps   []kubetest.Step
		finally map[string]string
	}{
		{"readiness selects the route", []kubetest.Step{step(one, false)}, map[string]string{"shop.site": "/ shop:8080"}},
		{"a route is added", []kubetest.Step{step(one, false), step(two, false)}, both("shop:8080")},
		{"a route goes, and maintenance begins", []kubetest.Step{step(two, false), step(one, true)}, map[string]string{"shop.site": "/ maintenance-page:80"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := kubetest.NewModel(t, scheme.Scheme).Controller(t, ingress, test.steps...)
			c.Invariant = noRouteToNothing
			c.Finally = func(_ *plan.Plan, world []observe.Instance) error {
				if got := targetsIn(world); !maps.Equal(got, test.finally) {
					return fmt.Errorf("the Ingresses lead to %q, not %q", got, test.finally)
				}
				return nil
			}
			coverage, err := plantest.Exploration{States: *states}.Run(c)
			require.NoError(t, err)
			t.Log(coverage)
		})
	}
}
