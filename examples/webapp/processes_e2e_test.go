//go:build e2e

package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/adapters/kube/kubetest"
)

func TestE2EProcesses(t *testing.T) {
	server := newStage(t)
	t.Run("killed after each write", func(t *testing.T) { killedAfterEachWrite(t, &stage{Server: server.Server, t: t}) })
	t.Run("two replicas with a namespace each", func(t *testing.T) { twoReplicas(t, &stage{Server: server.Server, t: t}) })
	t.Run("leader election", func(t *testing.T) { leaderElection(t, &stage{Server: server.Server, t: t}) })
}

func killedAfterEachWrite(t *testing.T, s *stage) {
	// limp starts one operator after another, each for one write, until one has nothing to write.
	limp := func() (writes []string) {
		for {
			s.operator = s.Run(t, webapp.SetupWithManager, kubetest.KilledAfter(1))
			one := s.operator.FirstWrites(t)
			if s.operator.Stop(); len(one) == 0 {
				return slices.DeleteFunc(writes, func(write string) bool { return strings.Contains(write, " webapps/") })
			}
			writes = append(writes, one...)
			require.Less(t, len(writes), 30, writes)
		}
	}
	app := s.newApp()
	assert.Len(t, limp(), 5, "each child but the Deployment is written once")
	s.endMigration(app, true)
	assert.Equal(t, []string{"apply deployments/shop"}, limp())
	template := s.rollOut(app)

	s.Edit(t, app, func() { app.Spec.Settings = nil })
	assert.Equal(t, []string{"apply configmaps/shop", "apply deployments/shop"}, limp())
	assert.NotEqual(t, template, s.rollOut(app))

	s.Create(t, &WebApp{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: "paused", Annotations: map[string]string{controller.PauseAnnotation: "true"}}, Spec: app.Spec})
	require.NoError(t, s.Client.Delete(t.Context(), app))
	assert.Len(t, limp(), 6) // the paused app has shown each operator to be at work
	s.gone(app, app)
	s.gone(app, clusterRoleBinding(app))
}

func twoReplicas(t *testing.T, s *stage) {
	for _, app := range []*WebApp{s.newApp(), s.newApp()} {
		s.operator = s.Run(t, webapp.SetupWithManager, func(_ *kubetest.Manager, o *manager.Options) {
			o.Cache.DefaultNamespaces = map[string]cache.Config{app.Namespace: {}}
		})
		s.endMigration(app, true)
		s.deployment(app)
		writes := s.childWrites()
		assert.Len(t, writes, 6, "its own children, and none of the other's")
		assert.Contains(t, writes, "apply clusterrolebindings/"+clusterRoleBinding(app).Name)
		defer func(operator *kubetest.Manager) { assert.Empty(t, operator.Settle(t)) }(s.operator)
	}
}

func leaderElection(t *testing.T, s *stage) {
	app := s.newApp()
	elect := func(_ *kubetest.Manager, o *manager.Options) {
		o.Scheme = newScheme() // leader election adds to it
		o.LeaderElection, o.LeaderElectionID, o.LeaderElectionNamespace = true, "webapp", app.Namespace
		o.LeaderElectionConfig, o.LeaderElectionReleaseOnCancel, o.RetryPeriod = s.Config, true, new(200*time.Millisecond)
	}
	leader := s.Run(t, webapp.SetupWithManager, elect)
	get(s, app, migration(app))
	s.operator = s.Run(t, webapp.SetupWithManager, elect)
	s.endMigration(app, true)
	s.deployment(app)
	leader.Settle(t)
	assert.Empty(t, s.operator.Writes())

	leader.Stop()
	require.NoError(t, s.Client.Delete(t.Context(), s.deployment(app)))
	s.deployment(app)
	assert.Equal(t, []string{"apply deployments/shop"}, s.childWrites())
}
