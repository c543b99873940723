//go:build e2e

package main

import (
	"slices"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestE2EAKindThatMayNotBeListedStopsNoOther(t *testing.T) {
	server := newStage(t)
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "webapp"}}
	server.Edit(t, role, func() {
		role.Rules = slices.DeleteFunc(role.Rules, func(r rbacv1.PolicyRule) bool { return r.Resources[0] == "horizontalpodautoscalers" })
	})
	s := server.in(t)
	app := s.newApp()
	s.condition(app, "Reconciling", "Retrying: list HorizontalPodAutoscaler.autoscaling: the cache has not filled")
	get(s, app, service(app))
}
