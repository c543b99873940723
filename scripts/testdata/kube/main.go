// A user of the Kubernetes adapter, for scripts/installs.
package main

import (
	"errors"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconplan/reconplan/adapters/kube"
	_ "github.com/reconplan/reconplan/adapters/kube/executor"
	_ "github.com/reconplan/reconplan/adapters/kube/manifest"
	"github.com/reconplan/reconplan/plan"
)

func main() {
	adapter, err := kube.New(kube.Config{FieldManager: "app"})
	if err != nil {
		log.Fatal(err)
	}
	planner, err1 := adapter.Planner()
	resources, err2 := adapter.Resources(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}})
	spec, err3 := adapter.Spec(resources...)
	snapshot, err4 := adapter.Snapshot(kube.Listing{})
	p, err5 := planner.Build(spec, snapshot, plan.Options{})
	if err := errors.Join(err1, err2, err3, err4, err5); err != nil {
		log.Fatal(err)
	}
	fmt.Print(p)
}
