//go:build e2e

package main

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/examples/internal/e2e"
)

func TestE2E(t *testing.T) {
	server := kubetest.Start(t, scheme.Scheme)
	server.Restrict(t, "config/role.yaml")
	for _, story := range []struct {
		name string
		play func(*stage)
	}{
		{"routes follow readiness, maintenance and the annotation", mainStory},
		{"faults are reported, and routes stay", faults},
		{"other Deployments and Ingresses are left alone", bystanders},
		{"at rest there are no writes", atRest},
		{"an old Service prunes no route", oldService},
		{"a lagging cache causes no second write", laggingCache},
	} {
		t.Run(story.name, func(t *testing.T) {
			s := newStage(t, server)
			story.play(s)
			assert.Zero(t, s.controller.Failures(t), "failed reconciles")
		})
	}
}

func mainStory(s *stage) {
	s.expect(sample("starting-page:80"))
	s.setReadyReplicas(1)
	s.expect(sample("shop:8080"))

	config := &corev1.ConfigMap{ObjectMeta: s.meta(maintenanceConfigMap), Data: map[string]string{maintenanceKey: "true"}}
	s.Create(s.t, config)
	s.expect(sample("maintenance-page:80"))
	s.setReadyReplicas(0)
	require.NoError(s.t, s.Client.Delete(s.t.Context(), config))
	s.expect(sample("starting-page:80"))
	s.setReadyReplicas(1)
	s.expect(sample("shop:8080"))

	site := &networkingv1.Ingress{ObjectMeta: s.meta("shop.site")}
	s.Edit(s.t, site, func() { site.Spec.Rules[0].Host = "elsewhere.example.com" })
	s.expect(sample("shop:8080"))
	assert.True(s.t, metav1.IsControlledBy(site, s.deployment), "the garbage collector takes it along")
	require.NoError(s.t, s.Client.Delete(s.t.Context(), site))
	s.expect(sample("shop:8080"))

	s.setRoutes(`[{name: site}]`)
	s.expect(map[string]string{"shop.site": "/ shop:8080"})
	s.setRoutes(`[]`)
	s.expect(map[string]string{})
}

func faults(s *stage) {
	s.setRoutes(`[{name: site, port: 81}]`)
	s.expectWarning("Invalid", `route 1: the Service has no port "81"`)
	s.setRoutes(`[{name: site, hots: a}]`)
	s.expectWarning("Invalid", "unmarshal errors: line 1: field hots not found")
	s.setRoutes(`[{name: ` + strings.Repeat("é", 1024) + `}]`)
	s.expectWarning("Invalid", `the name "ééé`)
	require.NoError(s.t, s.Client.Delete(s.t.Context(), s.service))
	s.expectWarning("Invalid", errNoService.Error())
	assert.Empty(s.t, s.controller.Settle(s.t))
	s.expect(sample("starting-page:80"))
}

func bystanders(s *stage) {
	theirs := newIngress(s.deployment, &route{Name: "blog", Path: "/theirs"}, "blog", 80)
	s.Create(s.t, theirs)
	s.setRoutes(`[{name: blog}]`)
	s.expectWarning("NameTaken", "shop.blog")
	assert.Empty(s.t, s.controller.Settle(s.t), "the old routes stay until the new one is in place")
	require.NoError(s.t, s.Client.Delete(s.t.Context(), theirs))
	s.expect(map[string]string{"shop.blog": "/ starting-page:80"})
	s.controller.Settle(s.t)

	s.Edit(s.t, s.deployment, func() { s.deployment.Labels = nil })
	s.setReadyReplicas(1)
	s.controller.Poke(s.t, s.deployment)
	require.NoError(s.t, s.Client.Delete(s.t.Context(), s.deployment))
	assert.Empty(s.t, s.controller.Settle(s.t))
}

func atRest(s *stage) {
	s.controller.Events() // of the creates
	for _, restart := range []bool{false, true} {
		if restart {
			s.controller.Stop()
			s.controller = s.Run(s.t, ingress.SetupWithManager)
		}
		for _, obj := range []client.Object{s.deployment, s.service, &networkingv1.Ingress{ObjectMeta: s.meta("shop.site")}} {
			s.controller.Poke(s.t, obj)
		}
		assert.Empty(s.t, s.controller.Settle(s.t), "restarted: %v", restart)
		assert.Empty(s.t, s.controller.Events(), "restarted: %v", restart)
	}
}

func laggingCache(s *stage) {
	for _, step := range []struct{ routes, write string }{
		{`[{name: api, host: shop.example.com, path: /api}, {name: site, host: shop.example.com}, {name: new}]`, "apply ingresses/shop.new"},
		{`[{name: api, host: shop.example.com, path: /api}, {name: site, host: shop.example.com}, {name: new, path: /new}]`, "apply ingresses/shop.new"},
		{`[{name: api, host: shop.example.com, path: /api}, {name: new, path: /new}]`, "delete ingresses/shop.site"},
	} {
		catchUp := s.controller.Lag("ingresses")
		s.setRoutes(step.routes)
		for range 3 {
			s.controller.Poke(s.t, s.service)
		}
		assert.Equal(s.t, []string{step.write}, s.controller.Settle(s.t))
		catchUp()
		s.controller.Poke(s.t, &networkingv1.Ingress{ObjectMeta: s.meta("shop.api")})
		assert.Empty(s.t, s.controller.Settle(s.t))
	}
	s.expect(map[string]string{"shop.api": "shop.example.com/api starting-page:80", "shop.new": "/new starting-page:80"})
}

// oldService has the cache show an Ingress, and not yet the Service that calls for it, as it may after a restart.
func oldService(s *stage) {
	catchUp := s.controller.Lag("services")
	s.setRoutes(`[{name: api, host: shop.example.com, path: /api}, {name: site, host: shop.example.com}, {name: new}]`)
	successor := s.Run(s.t, ingress.SetupWithManager)
	assert.Equal(s.t, []string{"apply ingresses/shop.new"}, successor.FirstWrites(s.t))
	successor.Stop()
	s.controller.Poke(s.t, &networkingv1.Ingress{ObjectMeta: s.meta("shop.new")})
	assert.Empty(s.t, s.controller.Settle(s.t))
	catchUp()
}

// sample gives the routes of config/sample.yaml one backend.
func sample(backend string) map[string]string {
	return map[string]string{"shop.api": "shop.example.com/api " + backend, "shop.site": "shop.example.com/ " + backend}
}

// A stage is a namespace with the sample application, and a controller that has given it its Ingresses.
type stage struct {
	*kubetest.Server
	t          *testing.T
	controller *kubetest.Manager
	namespace  string
	deployment *appsv1.Deployment
	service    *corev1.Service
}

func newStage(t *testing.T, server *kubetest.Server) *stage {
	s := &stage{Server: server, t: t, namespace: server.Namespace(t)}
	s.deployment, s.service = &appsv1.Deployment{ObjectMeta: s.meta("shop")}, &corev1.Service{ObjectMeta: s.meta("shop")}
	s.CreateFrom(t, s.namespace, "config/sample.yaml")
	s.controller = s.Run(t, ingress.SetupWithManager)
	s.expect(sample("starting-page:80"))
	require.Equal(t, []string{"apply ingresses/shop.api", "apply ingresses/shop.site"}, s.controller.Settle(t))
	t.Cleanup(func() { // or the next story's controller would see it
		assert.NoError(t, client.IgnoreNotFound(s.Client.Delete(context.WithoutCancel(t.Context()), s.deployment)))
	})
	return s
}

func (s *stage) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

// setReadyReplicas plays the kubelet, and the controllers that count its ready Pods.
func (s *stage) setReadyReplicas(n int32) {
	s.EditStatus(s.t, s.deployment, func() {
		s.deployment.Status = appsv1.DeploymentStatus{ObservedGeneration: s.deployment.Generation, Replicas: 1, ReadyReplicas: n}
	})
}

func (s *stage) setRoutes(annotation string) {
	s.Edit(s.t, s.service, func() { s.service.Annotations[routesAnnotation] = annotation })
}

// expect waits until there are just these Ingresses, with these targets.
func (s *stage) expect(want map[string]string) {
	s.t.Helper()
	e2e.Eventually(s.t, func(t *assert.CollectT) {
		var ingresses networkingv1.IngressList
		require.NoError(t, s.Client.List(s.t.Context(), &ingresses, client.InNamespace(s.namespace)))
		got := map[string]string{}
		for _, ingress := range ingresses.Items {
			got[ingress.Name] = target(&ingress)
		}
		assert.Equal(t, want, got)
	})
}

func (s *stage) expectWarning(reason, words string) {
	s.t.Helper()
	e2e.Eventually(s.t, func(t *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(t, s.Client.List(s.t.Context(), &events, client.InNamespace(s.namespace), client.MatchingFields{
			"regarding.kind": "Deployment", "type": corev1.EventTypeWarning, "reason": reason,
		}))
		notes := ""
		for _, event := range events.Items {
			notes += event.Note + "\n"
		}
		assert.Contains(t, notes, words)
	})
}
