//go:build e2e

package main

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/adapters/kube/kubetest"
	"github.com/reconplan/reconplan/examples/internal/e2e"
)

// Here the owner is someone else's ConfigMap, and its children are a Namespace and a Secret in that.
func TestE2ETenant(t *testing.T) {
	server := kubetest.Start(t, newScheme())
	tenants := controller.New("tenants", &corev1.ConfigMap{}, func(owner *corev1.ConfigMap, c *controller.Children) error {
		if name := owner.Data["tenant"]; name != "" {
			c.Add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
			c.Add(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "login"}}).GenerateOnce("password", rand.Text)
		}
		return nil
	}, controller.Options{Kinds: []client.Object{&corev1.Namespace{}, &corev1.Secret{}}, NoStatus: true})
	operator, home := server.Run(t, tenants.SetupWithManager), server.Namespace(t)
	isDeleted := func(name string) bool {
		var namespace corev1.Namespace
		require.NoError(t, server.Client.Get(t.Context(), client.ObjectKey{Name: name}, &namespace))
		return namespace.DeletionTimestamp != nil
	}

	owners := map[string]*corev1.ConfigMap{}
	for _, name := range []string{"vacant", "shared"} {
		owners[name] = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: name}, Data: map[string]string{"tenant": name}}
		server.Create(t, owners[name])
		e2e.Eventually(t, func(c *assert.CollectT) {
			assert.NoError(c, server.Client.Get(t.Context(), client.ObjectKey{Namespace: name, Name: "login"}, &corev1.Secret{}))
		})
	}
	server.Create(t, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "shared", Name: "stranger"}})
	for _, owner := range owners {
		require.NoError(t, server.Client.Delete(t.Context(), owner))
	}

	var token string
	e2e.Eventually(t, func(c *assert.CollectT) {
		var told eventsv1.EventList
		require.NoError(c, server.Client.List(t.Context(), &told, client.InNamespace(home)))
		i := slices.IndexFunc(told.Items, func(e eventsv1.Event) bool {
			return strings.Contains(e.Note, "ServiceAccount/shared/stranger is inside")
		})
		require.GreaterOrEqual(c, i, 0)
		_, token, _ = strings.Cut(told.Items[i].Note, controller.ApproveAnnotation+"=")
		assert.True(c, isDeleted("vacant"))
	})
	assert.NotContains(t, strings.Join(operator.Settle(t), "\n"), "/status")
	assert.False(t, isDeleted("shared"))

	server.Edit(t, owners["shared"], func() { owners["shared"].Annotations = map[string]string{controller.ApproveAnnotation: token} })
	e2e.Eventually(t, func(c *assert.CollectT) { assert.True(c, isDeleted("shared")) })
}
