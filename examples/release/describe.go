package main

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/examples/release/api"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

var options = plan.Options{
	Owner:        controllerName,
	Prune:        true,
	AllowEmpty:   true, // when no Release counts, no App is wanted
	PruneEagerly: true, // an obsolete App does not wait for the others
}

// inputs are all that a plan for one namespace rests on.
type inputs struct {
	namespace string
	releases  []api.Release
	configs   []api.Config
	apps      kube.Listing
}

// describe is pure: it says what should exist and what does, and leaves the rest to the planner.
func describe(adapter *kube.Adapter, in inputs) (*desired.Spec, *observe.Snapshot, error) {
	produced := make(map[string]api.References, len(in.configs))
	for _, config := range in.configs {
		produced[config.Name] = config.Status
	}
	var resources []desired.Resource
	for component := range wantedComponents(in.releases) {
		app := &api.App{
			ObjectMeta: metav1.ObjectMeta{Namespace: in.namespace, Name: component.ObjectName()},
			Spec:       api.AppSpec{Component: component, Config: produced[component.ObjectName()]},
		}
		key, err := adapter.Key(app)
		if err != nil {
			return nil, nil, err
		}
		resource := desired.Resource{Key: key, Value: app}
		if app.Spec.Config == (api.References{}) {
			// Blocks has the plan list it as held. Nothing needs an App, so nothing else waits.
			resource.Leave = &desired.Leave{Reason: "its Config has not produced a ConfigMap or a Secret", Blocks: true}
		}
		resources = append(resources, resource)
	}
	spec, specErr := adapter.Spec(resources...)
	snapshot, snapshotErr := adapter.Snapshot(in.apps, kube.Edit(trustLabel))
	return spec, snapshot, errors.Join(specErr, snapshotErr)
}

// trustLabel takes the label at its word on an App that no plan has written, as people hand Apps over by that
// label. The adapter would ask for proof, since labels get copied. A copy of an App that a plan wrote still shows.
func trustLabel(in *observe.Instance, app *api.App) {
	if app.Labels[managedByLabel] == controllerName && app.Annotations[kube.ObjectAnnotation] == "" {
		in.Owner, in.Doubt = controllerName, ""
	}
}

func wantedComponents(releases []api.Release) map[api.Component]bool {
	wanted := map[api.Component]bool{}
	for _, release := range releases {
		if retired := release.Spec.Deprecated && !release.Status.InUse; retired || release.DeletionTimestamp != nil {
			continue
		}
		for _, component := range release.Spec.Components {
			wanted[component] = true
		}
	}
	return wanted
}
