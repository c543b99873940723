package executor_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/plan"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func configMap(name, colour string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Data: map[string]string{"colour": colour}}
}

func Example() {
	ctx, obsolete := context.Background(), configMap("obsolete", "red")
	obsolete.Labels = map[string]string{kube.DefaultOwnerLabel: "shop"}
	c := fake.NewClientBuilder().WithObjects(obsolete, configMap("settings", "red")).Build()

	adapter := must(kube.New(kube.Config{FieldManager: "shop-operator"}))
	planner, e := must(adapter.Planner()), executor.New(c, adapter)

	// This much is a Reconcile.
	spec := must(adapter.Spec(must(adapter.Resources(configMap("settings", "red")))...))
	listing, listErr := e.List(ctx, executor.Query{Owner: kube.Owner{Name: "shop"}, Kinds: []kube.Object{&corev1.ConfigMap{}}, Spec: spec})
	p := must(planner.Build(spec, must(adapter.Snapshot(listing)), plan.Options{Owner: "shop", Adopt: true, Prune: true}))
	requeue, err := executor.Requeue(p.Run(ctx, e.Do), listErr)

	fmt.Print(p.Compact())
	fmt.Println(requeue.RequeueAfter, err)
	// Output:
	// 1 stamp ConfigMap/default/settings: stale-record
	// 2 delete ConfigMap/default/obsolete after 1: pruned
	// 0s <nil>
}
