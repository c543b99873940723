package main

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
	"github.com/reconplan/reconplan/plan/plantest"
)

// settings are what people write: the Service's routes, and the ConfigMap.
type settings struct {
	Routes      string
	Maintenance bool
}

// The Deployment is part of the world. It starts with no ready replica, and has one when time has passed.
var deploymentKey = desired.Key{Kind: "Deployment.apps", Scope: "ns", Name: "shop"}

// objectsOf returns what the reconciler would read from a cluster in one pass.
func objectsOf(p plantest.Pass[settings]) inputs {
	in := shop(routes(p.Input.Routes), maintenance(strconv.FormatBool(p.Input.Maintenance)))
	in.deployment.UID, in.ingresses.Owner.UID = types.UID(p.Generation.ID), types.UID(p.Generation.ID)
	in.service.UID, in.service.ResourceVersion = "service-"+in.deployment.UID, strconv.FormatInt(p.Generation.Number, 10)
	if p.Deleting {
		in.deployment.DeletionTimestamp = &metav1.Time{}
	}
	for live := range p.World.All() {
		if ingress, ok := live.Value.(*networkingv1.Ingress); ok {
			ingress = ingress.DeepCopy()
			ingress.UID, ingress.ResourceVersion = types.UID(live.ID), live.Version
			metav1.SetMetaDataLabel(&ingress.ObjectMeta, ownerLabel, in.deployment.Name)
			metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, kube.RecordAnnotation, live.Record)
			metav1.SetMetaDataAnnotation(&ingress.ObjectMeta, kube.ObjectAnnotation, live.Key.String())
			in.ingresses.Objects = append(in.ingresses.Objects, ingress)
		} else if !live.Ready() {
			noneReady(&in)
		}
	}
	return in
}

// explored returns the controller with its real function. edit may change what that returns.
func explored(t *testing.T, edit func(*situation), history ...settings) plantest.Controller[settings] {
	r, err := newReconciler(nil, nil)
	require.NoError(t, err)
	return plantest.Controller[settings]{
		Case: plantest.Case{
			Build:    r.planner.Build,
			Kinds:    []plan.Kind{{SyncDelete: true}},
			Observed: []observe.Instance{{Key: deploymentKey, ID: "deployment", Health: observe.NotReady}},
			Report: func(in *observe.Instance) { // for the garbage collector
				if ingress, ok := in.Value.(*networkingv1.Ingress); ok {
					in.Controller = string(metav1.GetControllerOf(ingress).UID)
				}
			},
			Invariant: noRouteToNothing,
			Mishaps:   true,
		},
		Inputs: history,
		Describe: func(p plantest.Pass[settings]) (plantest.Intent, error) {
			s, err := describe(r.adapter, objectsOf(p))
			edit(&s)
			return plantest.Intent{Spec: s.spec, Snapshot: s.snapshot, Options: s.options}, errors.Join(err, s.fault)
		},
	}
}

func noRouteToNothing(_ plan.Operation, world []observe.Instance) error {
	ready := slices.ContainsFunc(world, func(in observe.Instance) bool { return in.Key == deploymentKey && in.Ready() })
	for _, in := range world {
		ingress, ok := in.Value.(*networkingv1.Ingress)
		if ok && !ready && ingress.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name == deploymentKey.Name {
			return fmt.Errorf("%v leads to a Deployment that has never been ready", in.Key)
		}
	}
	return nil
}

var (
	oneRoute  = settings{Routes: "[{name: site}]"}
	twoRoutes = settings{Routes: "[{name: site}, {name: api, path: /api}]"}
	closed    = settings{Routes: oneRoute.Routes, Maintenance: true}
)

var states = flag.Int("states", 100, "how many states TestExplore visits")

func TestExplore(t *testing.T) {
	for _, test := range []struct {
		name    string
		history []settings
		finally map[string]string
	}{
		{"readiness selects the route", []settings{oneRoute}, map[string]string{"shop.site": "/ shop:8080"}},
		{"a route is added", []settings{oneRoute, twoRoutes}, both("shop:8080")},
		{"a route goes, and maintenance begins", []settings{twoRoutes, closed}, map[string]string{"shop.site": "/ maintenance-page:80"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := explored(t, func(*situation) {}, test.history...)
			c.Finally = func(last *plan.Plan, world []observe.Instance) error {
				return leadTo(test.finally)(last, slices.DeleteFunc(world, func(in observe.Instance) bool { return in.Key == deploymentKey }))
			}
			coverage, err := plantest.Exploration{States: *states}.Run(c)
			require.NoError(t, err)
			t.Log(coverage)
		})
	}
}

func TestWithoutItsFenceAnOldServicePrunesARoute(t *testing.T) {
	unfenced := explored(t, func(s *situation) { s.options.Generation = observe.Generation{} }, oneRoute, twoRoutes)
	unfenced.Observed[0].Health = observe.Ready
	_, err := plantest.Exploration{}.Run(unfenced)
	var broken *plantest.BrokenPromiseError
	require.ErrorAs(t, err, &broken)
	t.Log(broken)
	assert.Equal(t, plantest.NothingLost, broken.Promise)
	assert.ErrorContains(t, broken, "shop.api is deleted")
}
