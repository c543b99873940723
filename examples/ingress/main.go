// Ingress is a controller that gives each route of an application an Ingress, and points it at whatever can
// answer now. It shows readiness that selects what is desired.
//
//	kubectl apply -f ingress/config/sample.yaml
//	go run ./ingress [-kubeconfig FILE] [-namespace NAME] [-metrics-bind-address ADDRESS]
//
// An application is a Deployment with the label ingress.example.com/application, of any value. The Service of
// the same name lists its routes in the annotation ingress.example.com/routes, as YAML or JSON:
//
//	[{name: api, host: shop.example.com, path: /api, port: http}, {name: site, host: shop.example.com, port: 80}]
//
// A name is required: the route api of the application shop gets the Ingress shop.api. Without a host, a route
// is for all hosts. The path is a prefix, by default /. The port is the name or number of one of the Service's,
// and may be left out if there is just one.
//
// # Where a route points
//
// The first line that holds decides. The two pages are Services in the application's namespace, on port 80.
//
//	maintenance-page   the ConfigMap "maintenance" in that namespace has enabled: "true"
//	starting-page      no replica is ready
//	the Service        otherwise
//
// # What is deleted
//
// An Ingress goes when its route is no longer listed, once the listed ones are in place. With [] or without the
// annotation, all go. A Deployment that is deleted or has no label is ignored: its Ingresses stay until the
// garbage collector takes them along with it. An Ingress that is not the application's is never touched.
//
// # What is reported
//
// Each write is an Event on the Deployment, and each of these a Warning:
//
//	Invalid     the Service is missing, or its annotation or the ConfigMap is malformed; nothing is changed
//	NameTaken   someone else's Ingress has a route's name; the other routes are made
//
// config/role.yaml has the permissions that the controller needs.
package main

import (
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/reconplan/reconplan/examples/internal/command"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0 rbac:roleName=ingress-controller paths=. output:rbac:dir=config

// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=services;configmaps,verbs=get;list;watch
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingresses,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

func main() { command.Main(scheme.Scheme, ingress.SetupWithManager) }
