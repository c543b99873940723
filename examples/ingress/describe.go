package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

const (
	applicationLabel = "ingress.example.com/application"

	maintenanceConfigMap = "maintenance"
	maintenanceKey       = "enabled"

	// The pages are Services in the application's namespace, since an Ingress can point at no other.
	startingPage    = "starting-page"
	maintenancePage = "maintenance-page"
	pagePort        = 80
)

var errMalformedMaintenance = errors.New("the ConfigMap " + maintenanceConfigMap + " is malformed")

// inputs are all that a plan for one Deployment rests on. An object that does not exist is nil.
type inputs struct {
	deployment  *appsv1.Deployment
	service     *corev1.Service
	maintenance *corev1.ConfigMap
	ingresses   kube.Listing
}

// A situation is what the planner is given.
type situation struct {
	spec     *desired.Spec
	snapshot *observe.Snapshot
	options  plan.Options

	// fault is what a person must mend before the routes are known.
	fault error
}

// describe is pure: it says what should exist and what does, and leaves the rest to the planner.
func describe(adapter *kube.Adapter, in inputs) (situation, error) {
	if !isApplication(in.deployment) {
		return situation{}, nil
	}
	ingresses, fault := wantedIngresses(in)
	resources, err := adapter.Resources(ingresses...)
	if err != nil {
		return situation{}, err
	}
	spec, specErr := adapter.Spec(resources...)
	snapshot, snapshotErr := adapter.Snapshot(in.ingresses)

	// No routes is a wish like any other, but unknown routes are not: then nothing is pruned.
	options := plan.Options{Owner: in.ingresses.Owner.Name, Generation: generationOf(in.service), Prune: fault == nil, AllowEmpty: true}
	return situation{spec, snapshot, options, fault}, errors.Join(specErr, snapshotErr)
}

// generationOf fences off an old Service, which would prune the routes that a later one has added.
// A Service has no generation, but its resource version rises with each change.
func generationOf(service *corev1.Service) observe.Generation {
	if service == nil {
		return observe.Generation{}
	}
	version, err := strconv.ParseInt(service.ResourceVersion, 10, 64)
	if err != nil || version < 1 {
		return observe.Generation{}
	}
	return observe.Generation{ID: string(service.UID), Number: version}
}

func isApplication(d *appsv1.Deployment) bool {
	return d != nil && d.DeletionTimestamp == nil && metav1.HasLabel(d.ObjectMeta, applicationLabel)
}

func wantedIngresses(in inputs) ([]kube.Object, error) {
	routes, routesErr := routesOf(in.service)
	maintenance, maintenanceErr := underMaintenance(in.maintenance)
	if err := errors.Join(routesErr, maintenanceErr); err != nil {
		return nil, err
	}
	var ingresses []kube.Object
	for _, r := range routes {
		service, port := in.service.Name, r.portNumber
		switch {
		case maintenance:
			service, port = maintenancePage, pagePort
		case in.deployment.Status.ReadyReplicas == 0:
			service, port = startingPage, pagePort
		}
		ingresses = append(ingresses, newIngress(in.deployment, r, service, port))
	}
	return ingresses, nil
}

func underMaintenance(config *corev1.ConfigMap) (bool, error) {
	if config == nil || config.Data[maintenanceKey] == "" {
		return false, nil
	}
	enabled, err := strconv.ParseBool(strings.TrimSpace(config.Data[maintenanceKey]))
	if err != nil {
		return false, fmt.Errorf("%w: %q must be true or false", errMalformedMaintenance, maintenanceKey)
	}
	return enabled, nil
}

func newIngress(owner *appsv1.Deployment, r *route, service string, port int32) *networkingv1.Ingress {
	paths := []networkingv1.HTTPIngressPath{{
		Path:     r.Path,
		PathType: new(networkingv1.PathTypePrefix),
		Backend: networkingv1.IngressBackend{
			Service: &networkingv1.IngressServiceBackend{Name: service, Port: networkingv1.ServiceBackendPort{Number: port}},
		},
	}}
	return &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       owner.Namespace,
			Name:            owner.Name + "." + r.Name, // neither has a dot, so no two applications share a name
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("Deployment"))},
		},
		Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
			Host:             r.Host,
			IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: paths}},
		}}},
	}
}
