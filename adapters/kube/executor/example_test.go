package executor_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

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

type reconciler struct {
	adapter  *kube.Adapter
	planner  *plan.Planner
	executor *executor.Executor
}

func (r *reconciler) reconcile(ctx context.Context, req reconcile.Request, objects ...kube.Object) (reconcile.Result, error) {
	resources, err := r.adapter.Resources(objects...) // typed or unstructured
	if err != nil {
		return reconcile.Result{}, err
	}
	spec, err := r.adapter.Spec(resources...)
	if err != nil {
		return reconcile.Result{}, err
	}
	owner := kube.OwnerName("Shop.example.com", req.Namespace, req.Name)
	listing, listErr := r.executor.List(ctx, executor.Query{
		Owner: kube.Owner{Name: owner}, Namespace: req.Namespace, Kinds: []kube.Object{&corev1.ConfigMap{}}, Spec: spec,
	})
	snapshot, err := r.adapter.Snapshot(listing)
	if err != nil {
		return reconcile.Result{}, err
	}
	p, err := r.planner.Build(spec, r.executor.Overlay(req.String(), snapshot), plan.Options{Owner: owner, Adopt: true, Prune: true})
	if err != nil {
		return reconcile.Result{}, err
	}
	return executor.Requeue(p.Run(ctx, r.executor.Tracked(req.String(), r.executor.Do)), listErr)
}

func Example() {
	ctx, obsolete := context.Background(), configMap("obsolete", "red")
	obsolete.Labels = map[string]string{"owner.reconplan/shop-operator": kube.OwnerName("Shop.example.com", "default", "shop")}
	obsolete.Annotations = map[string]string{kube.ObjectAnnotation: "ConfigMap/default/obsolete"}
	c := fake.NewClientBuilder().WithObjects(obsolete, configMap("settings", "red"), configMap("strangers", "red")).Build()

	adapter := must(kube.New(kube.Config{FieldManager: "shop-operator"}))
	r := &reconciler{adapter, must(adapter.Planner()), executor.New(c, adapter)}

	req := reconcile.Request{NamespacedName: client.ObjectKey{Namespace: "default", Name: "shop"}}
	result := must(r.reconcile(ctx, req, configMap("settings", "red")))
	fmt.Println("requeue after", result.RequeueAfter)

	var left corev1.ConfigMapList
	if err := c.List(ctx, &left); err != nil {
		log.Fatal(err)
	}
	for _, m := range left.Items {
		fmt.Println(m.Name, m.Labels)
	}
	// Output:
	// requeue after 0s
	// settings map[owner.reconplan/shop-operator:shop-jkkbohtishlp]
	// strangers map[]
}
