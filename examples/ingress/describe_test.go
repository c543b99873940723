package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/observe"
	"github.com/reconplan/reconplan/plan"
)

// inputs are what people have written for one application. An object that does not exist is nil.
type inputs struct {
	deployment  *appsv1.Deployment
	service     *corev1.Service
	maintenance *corev1.ConfigMap
	strangers   []client.Object
	finalizer   bool // keeps a Deployment that is deleted
}

func inNamespace(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "ns", Name: name}
}

// A change edits the inputs of shop.
type change func(*inputs)

// shop returns an application with a ready replica and two routes, and no Ingresses.
func shop(changes ...change) inputs {
	pods := map[string]string{"app": "shop"}
	in := inputs{
		deployment: &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "shop", Labels: map[string]string{applicationLabel: ""}},
			Spec: appsv1.DeploymentSpec{Selector: metav1.SetAsLabelSelector(pods), Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: pods}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "shop", Image: "shop:1"}}},
			}},
			Status: appsv1.DeploymentStatus{Replicas: 3, ReadyReplicas: 1},
		},
		service: &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "shop", Annotations: map[string]string{routesAnnotation: `[{name: api, path: /api}, {name: site}]`}},
			Spec:       corev1.ServiceSpec{Ports: []corev1.ServicePort{{Name: "http", Port: 8080}}},
		},
	}
	for _, change := range changes {
		change(&in)
	}
	return in
}

func noneReady(in *inputs) { in.deployment.Status.ReadyReplicas = 0 }
func noRoutes(in *inputs)  { in.service.Annotations = nil }

func routes(annotation string) change {
	return func(in *inputs) { in.service.Annotations[routesAnnotation] = annotation }
}

func maintenance(enabled string) change {
	return func(in *inputs) {
		in.maintenance = &corev1.ConfigMap{ObjectMeta: inNamespace(maintenanceConfigMap), Data: map[string]string{maintenanceKey: enabled}}
	}
}

// blogs adds a live Ingress that another Deployment, blog, controls.
func blogs(name string) change {
	return func(in *inputs) {
		owner := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "blog", UID: "blog-uid"}}
		ingress := newIngress(owner, &route{Path: "/theirs"}, "blog", 80)
		ingress.Name, ingress.OwnerReferences = name, []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
		in.strangers = append(in.strangers, ingress)
	}
}

// target says where an Ingress leads, as in "example.com/api shop:8080".
func target(ingress *networkingv1.Ingress) string {
	rule := ingress.Spec.Rules[0]
	path := rule.HTTP.Paths[0]
	return fmt.Sprintf("%s%s %s:%d", rule.Host, path.Path, path.Backend.Service.Name, path.Backend.Service.Port.Number)
}

// both gives the two routes of shop one backend.
func both(backend string) map[string]string {
	return map[string]string{"shop.api": "/api " + backend, "shop.site": "/ " + backend}
}

func TestPlans(t *testing.T) {
	const (
		createBoth = `
			1 create Ingress.networking.k8s.io/ns/shop.api: missing
			2 create Ingress.networking.k8s.io/ns/shop.site: missing`
		updateBoth = `
			1 update Ingress.networking.k8s.io/ns/shop.api: changed
			2 update Ingress.networking.k8s.io/ns/shop.site: changed`
		deleteBoth = `
			1 delete Ingress.networking.k8s.io/ns/shop.api: pruned
			2 delete Ingress.networking.k8s.io/ns/shop.site: pruned`
	)
	tests := []struct {
		name        string
		before, now inputs // the controller has caught up with before
		disturb     func(*networkingv1.Ingress)
		want        string
		fault       error
		finally     map[string]string // the target of each Ingress
	}{
		{
			name:   "each route gets an Ingress",
			before: shop(noRoutes), now: shop(),
			want: createBoth, finally: both("shop:8080"),
		},
		{
			name:   "at rest there is nothing to do",
			before: shop(), now: shop(),
			finally: both("shop:8080"),
		},
		{
			name:   "more ready replicas change nothing",
			before: shop(), now: shop(func(in *inputs) { in.deployment.Status.ReadyReplicas = 3 }),
			finally: both("shop:8080"),
		},
		{
			name:   "a new application shows the starting page",
			before: shop(noRoutes), now: shop(noneReady),
			want: createBoth, finally: both("starting-page:80"),
		},
		{
			name:   "the first ready replica takes the routes",
			before: shop(noneReady), now: shop(),
			want: updateBoth, finally: both("shop:8080"),
		},
		{
			name:   "the starting page is back when no replica is ready",
			before: shop(), now: shop(noneReady),
			want: updateBoth, finally: both("starting-page:80"),
		},
		{
			name:   "maintenance wins over a ready replica",
			before: shop(), now: shop(maintenance("true")),
			want: updateBoth, finally: both("maintenance-page:80"),
		},
		{
			name:   "maintenance wins over the starting page",
			before: shop(noneReady), now: shop(noneReady, maintenance("true\n")),
			want: updateBoth, finally: both("maintenance-page:80"),
		},
		{
			name:   "readiness changes nothing under maintenance",
			before: shop(maintenance("true"), noneReady), now: shop(maintenance("true")),
			finally: both("maintenance-page:80"),
		},
		{
			name:   "maintenance ends when the ConfigMap says so",
			before: shop(maintenance("true")), now: shop(maintenance("false")),
			want: updateBoth, finally: both("shop:8080"),
		},
		{
			name:   "maintenance ends with the ConfigMap",
			before: shop(maintenance("true")), now: shop(),
			want: updateBoth, finally: both("shop:8080"),
		},
		{
			name:   "a Deployment without the label gets no Ingress",
			before: shop(noRoutes), now: shop(func(in *inputs) { in.deployment.Labels = nil }),
		},
		{
			name:   "a Deployment that loses the label is ignored",
			before: shop(), now: shop(noneReady, func(in *inputs) { in.deployment.Labels = nil }),
			finally: both("shop:8080"),
		},
		{
			name:   "a Deployment that is being deleted is ignored",
			before: shop(), now: shop(noneReady, func(in *inputs) { in.deployment, in.finalizer = nil, true }),
			finally: both("shop:8080"),
		},
		{
			name:   "a Deployment that is gone is ignored",
			before: shop(), now: shop(func(in *inputs) { in.deployment = nil }),
			finally: both("shop:8080"),
		},
		{
			name:   "a missing Service is reported, and the routes stay",
			before: shop(), now: shop(func(in *inputs) { in.service = nil }),
			fault: errNoService, finally: both("shop:8080"),
		},
		{
			name:   "a malformed annotation is reported, and the routes stay",
			before: shop(), now: shop(routes(`[{name: api`)),
			fault: errMalformedRoutes, finally: both("shop:8080"),
		},
		{
			name:   "one bad route does not cost its Ingress",
			before: shop(), now: shop(routes(`[{name: api, path: api}, {name: site}]`)),
			fault: errMalformedRoutes, finally: both("shop:8080"),
		},
		{
			name:   "a malformed ConfigMap is reported, and does not end maintenance",
			before: shop(maintenance("true")), now: shop(maintenance("ture")),
			fault: errMalformedMaintenance, finally: both("maintenance-page:80"),
		},
		{
			name:   "a route that is no longer listed goes",
			before: shop(), now: shop(routes(`[{name: site}]`)),
			want:    `1 delete Ingress.networking.k8s.io/ns/shop.api: pruned`,
			finally: map[string]string{"shop.site": "/ shop:8080"},
		},
		{
			name:   "an empty list takes all routes away",
			before: shop(), now: shop(routes(`[]`)),
			want: deleteBoth,
		},
		{
			name:   "so does removing the annotation",
			before: shop(), now: shop(noRoutes),
			want: deleteBoth,
		},
		{
			name:   "a renamed route is served all the while",
			before: shop(routes(`[{name: old}]`)), now: shop(routes(`[{name: new}]`)),
			want: `
				1 create Ingress.networking.k8s.io/ns/shop.new: missing
				2 delete Ingress.networking.k8s.io/ns/shop.old after 1: pruned`,
			finally: map[string]string{"shop.new": "/ shop:8080"},
		},
		{
			name:   "a route that moves is updated in place",
			before: shop(), now: shop(routes(`[{name: api, host: api.example.com}, {name: site}]`)),
			want:    `1 update Ingress.networking.k8s.io/ns/shop.api: changed`,
			finally: map[string]string{"shop.api": "api.example.com/ shop:8080", "shop.site": "/ shop:8080"},
		},
		{
			name:   "another order or spelling changes nothing",
			before: shop(), now: shop(routes(`[{"name": "site", "path": "/", "port": "http"}, {"name": "api", "path": "/api", "port": 8080}]`)),
			finally: both("shop:8080"),
		},
		{
			name:   "an edited Ingress is put back",
			before: shop(routes(`[{name: site}]`)), now: shop(routes(`[{name: site}]`)),
			disturb: func(edited *networkingv1.Ingress) {
				edited.Spec.Rules[0].HTTP.Paths[0].Backend.Service.Name = "elsewhere"
			},
			want:    `1 update Ingress.networking.k8s.io/ns/shop.site: drifted`,
			finally: map[string]string{"shop.site": "/ shop:8080"},
		},
		{
			name:   "another application's Ingress is not pruned",
			before: shop(), now: shop(noRoutes, blogs("blog.site")),
			want:    deleteBoth,
			finally: map[string]string{"blog.site": "/theirs blog:80"},
		},
		{
			name:   "nor is one that another tool wrote for an owner of the same name",
			before: shop(), now: shop(blogs("theirs"), func(in *inputs) {
				theirs := in.strangers[0]
				theirs.SetOwnerReferences(nil)
				theirs.SetLabels(map[string]string{"owner.reconplan/another-tool": "shop"})
				theirs.SetAnnotations(map[string]string{kube.RecordAnnotation: observe.Record{Owner: "shop"}.String()})
			}),
			finally: map[string]string{"shop.api": "/api shop:8080", "shop.site": "/ shop:8080", "theirs": "/theirs blog:80"},
		},
		{
			name:   "an old route stays while a new one is held",
			before: shop(routes(`[{name: old}]`)), now: shop(routes(`[{name: new}]`), blogs("shop.new")),
			want: `
				held Ingress.networking.k8s.io/ns/shop.new: foreign
				held Ingress.networking.k8s.io/ns/shop.old: blocked by Ingress.networking.k8s.io/ns/shop.new`,
			finally: map[string]string{"shop.new": "/theirs blog:80", "shop.old": "/ shop:8080"},
		},
		{
			name:   "someone else's Ingress holds the route with its name, and no other",
			before: shop(noRoutes), now: shop(blogs("shop.api")),
			want: `
				1 create Ingress.networking.k8s.io/ns/shop.site: missing
				held Ingress.networking.k8s.io/ns/shop.api: foreign`,
			finally: map[string]string{"shop.api": "/theirs blog:80", "shop.site": "/ shop:8080"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			m := kubetest.NewModel(t, scheme.Scheme)
			test.before.writeTo(t, m)
			m.Reconcile(t, ingress)
			if site := (&networkingv1.Ingress{ObjectMeta: inNamespace("shop.site")}); test.disturb != nil {
				m.Edit(t, site, func() { test.disturb(site) })
			}
			test.now.writeTo(t, m)

			var first controller.Preview
			if previews := m.Reconcile(t, ingress); len(previews) > 0 {
				first = previews[0]
			}
			assert.ErrorIs(t, first.Err, test.fault)
			assert.Equal(t, strings.Fields(test.want), strings.Fields(cmp.Or(first.Plan, new(plan.Plan)).Compact()))
			var ingresses networkingv1.IngressList
			require.NoError(t, m.Client.List(t.Context(), &ingresses))
			got := map[string]string{}
			for _, ingress := range ingresses.Items {
				got[ingress.Name] = target(&ingress)
			}
			assert.True(t, maps.Equal(test.finally, got), "the Ingresses lead to %q", got)
		})
	}
}

// writeTo makes a model have these inputs.
func (in inputs) writeTo(t *testing.T, m *kubetest.Model) {
	if d := shop().deployment; in.finalizer {
		m.Edit(t, d, func() { d.Finalizers = []string{"example.com/wait"} })
	}
	put(t, m, "shop", in.deployment)
	put(t, m, "shop", in.service)
	put(t, m, maintenanceConfigMap, in.maintenance)
	m.Create(t, in.strangers...)
}

// put creates or updates an object with its status, or deletes it if that is nil.
func put[T any, P interface {
	*T
	client.Object
}](t *testing.T, m *kubetest.Model, name string, obj P) {
	live := P(new(T))
	err := m.Client.Get(t.Context(), client.ObjectKey{Namespace: "ns", Name: name}, live)
	switch {
	case obj == nil && err == nil:
		require.NoError(t, m.Client.Delete(t.Context(), live))
	case obj == nil:
	case err == nil:
		require.NoError(t, errors.Join(m.Client.Update(t.Context(), obj.DeepCopyObject().(P)), m.Client.Status().Update(t.Context(), obj)))
	default:
		m.Create(t, obj.DeepCopyObject().(P))
		require.NoError(t, m.Client.Status().Update(t.Context(), obj))
	}
}
