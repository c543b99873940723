// Release is a controller that keeps one App for each component that any Release needs. It shows a desired set
// that is the union of many owners' wishes, with values that are not known yet.
//
//	kubectl apply -f release/config/crds
//	kubectl apply -f release/config/sample.yaml
//	go run ./release [-kubeconfig FILE] [-namespace NAME] [-metrics-bind-address ADDRESS]
//
// A Release lists components, each with a name and a version. It counts unless it is being deleted, or is both
// deprecated (spec.deprecated) and unused (status.inUse). Each distinct component of the Releases that count in
// a namespace gets an App there, such as dns-1.2.0. The other Apps are deleted.
//
// # Configuration
//
// An App is created once the Config of the same name has a ConfigMap or a Secret in its status, and carries those
// references from then on. Another controller writes that status. To play it:
//
//	kubectl patch configs.release.example.com dns-1.2.0 --subresource status --type merge -p '{"status": {"configMap": "dns"}}'
//
// While a Config is missing or has produced nothing, its App is neither created, changed nor deleted. The other
// Apps do not wait for it.
//
// # What is touched
//
// Only Apps with the label app.kubernetes.io/managed-by=release-controller. Remove the label to take one over,
// and add it to hand one over. A copy of an App that the controller wrote is left alone, label and all.
// An App that turns out to exist already, or to be gone already, is no error. If Releases, Configs or Apps cannot be
// listed, nothing is written and the controller tries again.
//
// Each plan that is not empty is logged, with what it holds back and why. config/role.yaml has the permissions
// that the controller needs.
package main

import (
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/reconplan/reconplan/examples/internal/command"
	"github.com/reconplan/reconplan/examples/release/api"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0 object crd rbac:roleName=release-controller paths=./... output:crd:dir=config/crds output:rbac:dir=config

// +kubebuilder:rbac:groups=release.example.com,resources=releases;configs,verbs=get;list;watch
// +kubebuilder:rbac:groups=release.example.com,resources=apps,verbs=get;list;watch;create;patch;delete

func main() { command.Main(newScheme(), setup) }

func newScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	utilruntime.Must(api.AddToScheme(scheme))
	return scheme
}
