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
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/controller"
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

// The owners are other people's Deployments, so the controller writes nothing to them.
var ingress = controller.New("ingress-controller", &appsv1.Deployment{}, describe, controller.Options{
	Kinds:    []client.Object{&networkingv1.Ingress{}},
	Selector: applications(), NoStatus: true, NoFinalizer: true,
	Config: kube.Config{OwnerLabel: "ingress.example.com/owner"},

	// The first release named an owner by its name alone.
	FormerOwners: func(owner client.Object) []string { return []string{owner.GetName()} },
})

func applications() labels.Selector {
	selector, err := labels.Parse(applicationLabel)
	utilruntime.Must(err)
	return selector
}

// describe gives each route an Ingress. No routes is a wish like any other. Unknown routes are an error, and then nothing is pruned.
func describe(app *appsv1.Deployment, c *controller.Children) error {
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: app.Name}}
	config := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: maintenanceConfigMap}}
	if c.Read(config).Optional(); !c.Read(service).Exists() {
		return errNoService
	}
	routes, routesErr := routesOf(service)
	maintenance, maintenanceErr := underMaintenance(config)
	for _, r := range routes {
		switch {
		case maintenance:
			c.Add(newIngress(app, r, maintenancePage, pagePort))
		case app.Status.ReadyReplicas == 0:
			c.Add(newIngress(app, r, startingPage, pagePort))
		default:
			c.Add(newIngress(app, r, service.Name, r.portNumber))
		}
	}
	return errors.Join(routesErr, maintenanceErr)
}

func underMaintenance(config *corev1.ConfigMap) (bool, error) {
	if config.Data[maintenanceKey] == "" {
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
		// Neither name has a dot, so no two applications share an Ingress.
		ObjectMeta: metav1.ObjectMeta{Namespace: owner.Namespace, Name: owner.Name + "." + r.Name},
		Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{
			Host:             r.Host,
			IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{Paths: paths}},
		}}},
	}
}
