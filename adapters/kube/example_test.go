package kube_test

import (
	"fmt"
	"log"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/manifest"
	"github.com/reconplan/reconplan/desired"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func Example() {
	adapter := must(kube.New(kube.Config{FieldManager: "shop-operator", Namespace: "shop"}))
	settings := func(colour string) *corev1.ConfigMap {
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}, Data: map[string]string{"colour": colour}}
	}
	web := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{
		Name: "web", Image: "shop:2",
		EnvFrom: []corev1.EnvFromSource{{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}}}},
	}}}}

	spec := must(adapter.Spec(must(adapter.Resources(web, settings("red")))...))
	snapshot := must(adapter.Snapshot(kube.Listing{Objects: []kube.Object{settings("blue")}}))
	fmt.Print(must(must(adapter.Planner()).Build(spec, snapshot, plan.Options{Owner: "shop", Adopt: true})))
	// Output:
	// 1  update  ConfigMap/shop/settings            data.colour: "blue" → "red"
	// 2  create  Pod/shop/web             after 1   missing
}

// The Pods of a database are judged by a check of their own, and roll one at a time with the leader last.
func ExampleSet() {
	adapter := must(kube.New(kube.Config{FieldManager: "db-operator", Namespace: "shop"}))
	pod := func(name, image string) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "db", Image: image}}},
			Status:     corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		}
	}
	pods := adapter.Kind("Pod")
	pods.Checks = []plan.Check{plan.NewCheck("image", func(p plan.Pair[*corev1.Pod, *corev1.Pod]) (plan.Finding, error) {
		if p.Live.Spec.Containers[0].Image != p.Desired.Spec.Containers[0].Image {
			return plan.Finding{Impact: diff.Replace, Message: "its image is outdated"}, nil
		}
		return plan.Finding{}, nil
	})}

	set := kube.Set{Key: desired.Key{Kind: "Pod", Scope: "shop", Name: "db"}, Rollout: &desired.Rollout{Leader: desired.InPlace}}
	resources := must(adapter.Resources(pod("db-1", "postgres:18"), pod("db-2", "postgres:18")))
	spec := must(adapter.Spec(set.Gather(resources)...))
	listing := kube.Listing{Objects: []kube.Object{pod("db-1", "postgres:17"), pod("db-2", "postgres:17")}}
	snapshot := must(adapter.Snapshot(listing, kube.Edit(func(in *observe.Instance, pod *corev1.Pod) {
		if set.Place(in) && pod.Name == "db-1" {
			in.Role = observe.Leader
		}
	})))

	for op := range must(must(adapter.Planner(pods)).Build(spec, snapshot, plan.Options{})).Operations() {
		fmt.Println(op)
	}
	// Output:
	// delete Pod/shop/db[2]
	// await Pod/shop/db[2] gone
	// create Pod/shop/db[2]
	// await Pod/shop/db[2] ready
	// delete Pod/shop/db[1]
	// await Pod/shop/db[1] gone
	// create Pod/shop/db[1]
}

// To kstatus, a Service of the type LoadBalancer is ready at once. Here it must have an address first.
func ExampleNewReadiness() {
	hasAddress := kube.NewReadiness("Service", func(s *corev1.Service) kube.Status {
		if s.Spec.Type == corev1.ServiceTypeLoadBalancer && len(s.Status.LoadBalancer.Ingress) == 0 {
			return kube.Status{Health: observe.NotReady, Message: "it has no address yet"}
		}
		return kube.Status{Health: observe.Ready}
	})
	adapter := must(kube.New(kube.Config{FieldManager: "shop-operator", Readiness: []kube.Readiness{hasAddress}}))

	fmt.Println(adapter.Status(&corev1.Service{Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}}).Message)
	// Output: it has no address yet
}

func ExampleConfig_formerManagers() {
	live := &corev1.ConfigMap{Data: map[string]string{"a": "1", "b": "2"}, ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "web",
		Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: `{"apiVersion":"v1","kind":"ConfigMap","data":{"a":"1","b":"2"}}`},
	}}
	wanted := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Data: map[string]string{"a": "1"}}
	for _, former := range [][]string{nil, {kube.ClientSideApply}} {
		adapter := must(kube.New(kube.Config{FieldManager: "shop-operator", FormerManagers: former}))
		spec := must(adapter.Spec(must(adapter.Resources(wanted))...))
		snapshot := must(adapter.Snapshot(kube.Listing{Objects: []kube.Object{live}}))
		fmt.Print(must(must(adapter.Planner()).Build(spec, snapshot, plan.Options{Owner: "shop", Adopt: true})))
	}
	// Output:
	// 1  stamp  ConfigMap/shop/web  the record is missing or out of date
	// warning: ConfigMap/shop/web keeps data.b, which the manifest does not state; to remove that, name "kubectl-client-side-apply" as a former manager
	// 1  update  ConfigMap/shop/web  data.b: removed "2"
}

func ExampleAdapter_ValidateStrictly() {
	adapter := must(kube.New(kube.Config{FieldManager: "shop-operator", Namespace: "shop"}))
	service := must(manifest.Read("web.yaml", strings.NewReader(`
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80, targetPrt: 8080}]}}`)))
	fmt.Println(adapter.ValidateStrictly(service[0].Object))
	// Output:
	// invalid object Service/shop/web: Service has no field spec.ports[port=80,protocol=TCP].targetPrt
}
