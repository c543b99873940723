//go:build e2e

package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/reconplan/reconplan/adapters/kube/controller"
	"github.com/reconplan/reconplan/examples/internal/e2e"
)

func TestE2EStory(t *testing.T) {
	server := newStage(t)
	for _, story := range []struct {
		name string
		tell func(*testing.T, *stage)
	}{
		{"a life", aLife},
		{"a failed migration", aFailedMigration},
		{"an autoscaler", anAutoscaler},
		{"two owners of one name", twoOwnersOfOneName},
		{"a name clash", aNameClash},
		{"a missing input, and a refused child", troubles},
		{"an optional kind comes and goes", anOptionalKind},
		{"pause and preview", pauseAndPreview},
		{"a takeover", aTakeover},
	} {
		t.Run(story.name, func(t *testing.T) { story.tell(t, server.in(t)) })
	}
}

func aLife(t *testing.T, s *stage) {
	app := s.newApp()
	s.bringUp(app)
	key := get(s, app, sessionSecret(app)).Data["key"]
	assert.NotEmpty(t, key)
	assert.Equal(t, get(s, app, service(app)).Spec.ClusterIP, get(s, app, configMap(app)).Data["SERVICE_IP"])
	s.operator.Settle(t)
	s.operator.Reads()
	s.operator.Poke(t, app)
	assert.Empty(t, slices.Concat(s.operator.Settle(t), s.operator.Reads()), "at rest, it sends no request")

	template := s.deployment(app).Spec.Template
	restarts := func(why string, writes ...string) {
		t.Helper()
		assert.Equal(t, append(writes, "apply deployments/shop"), s.childWrites(), why)
		next := s.rollOut(app)
		assert.NotEqual(t, template, next, why)
		template = next
	}
	s.Edit(t, app, func() { app.Spec.Settings["GREETING"] = "hi" })
	restarts("a setting", "apply configmaps/shop")
	database := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: "shop-database"}}
	s.Edit(t, database, func() { database.Data["DATABASE_URL"] = []byte("elsewhere") })
	restarts("the user's Secret")
	require.NoError(t, s.Client.Delete(t.Context(), get(s, app, service(app))))
	restarts("a new address", "apply services/shop", "apply configmaps/shop")
	assert.Equal(t, key, get(s, app, sessionSecret(app)).Data["key"])

	require.NoError(t, s.Client.Delete(t.Context(), app))
	s.gone(app, app)
	deletes := s.childWrites()
	assert.Len(t, deletes, 6)
	assert.Less(t, slices.Index(deletes, "delete deployments/shop"), slices.Index(deletes, "delete configmaps/shop"))
	s.gone(app, clusterRoleBinding(app))
	get(s, app, database)
}

func aFailedMigration(t *testing.T, s *stage) {
	app := s.newApp()
	s.bringUp(app)
	s.Edit(t, app, func() { app.Spec.Image = "shop:2" })
	running := get(s, app, migration(app))
	s.Edit(t, app, func() { app.Spec.Image = "shop:3" })
	s.endMigration(app, false)
	s.condition(app, "Stalled", "Failed: Job.batch")
	assert.Equal(t, running.UID, get(s, app, running.DeepCopy()).UID, "an edit kills no migration")

	require.NoError(t, s.Client.Delete(t.Context(), s.deployment(app)))
	assert.Equal(t, "shop:1", s.deployment(app).Spec.Template.Spec.Containers[0].Image, "repairs go on")
	assert.Zero(t, s.operator.Failures(t))

	s.Edit(t, app, func() { app.Spec.Image = "shop:2" })
	s.operator.Settle(t)
	s.endMigration(app, true)
	assert.Equal(t, []string{"patch webapps/shop/status", "apply deployments/shop"}, s.operator.Settle(t)[:2], "no crash can lose that it has been migrated")
	assert.Equal(t, "shop:2", s.rollOut(app).Spec.Containers[0].Image)
	s.condition(app, "Ready", "")
}

func anAutoscaler(t *testing.T, s *stage) {
	app := s.newApp()
	s.Edit(t, app, func() { app.Spec.Replicas = 2 })
	s.bringUp(app)
	s.Edit(t, app, func() { app.Spec.MaxReplicas = 9 })
	assert.Equal(t, []string{"apply horizontalpodautoscalers/shop"}, s.childWrites())

	d := s.deployment(app)
	s.Edit(t, d, func() { d.Spec.Replicas = new(int32(7)) })
	assert.Empty(t, s.childWrites())
	s.Edit(t, app, func() { app.Spec.Settings = nil })
	s.operator.Settle(t)
	assert.EqualValues(t, 7, *s.deployment(app).Spec.Replicas)

	s.Edit(t, app, func() { app.Spec.MaxReplicas = 0 })
	s.gone(app, autoscaler(app))
	assert.EqualValues(t, 2, *s.deployment(app).Spec.Replicas)
}

func twoOwnersOfOneName(t *testing.T, s *stage) {
	one, other := s.newApp(), s.newApp()
	s.bringUp(one)
	s.bringUp(other)
	binding := get(s, one, clusterRoleBinding(one))
	require.NoError(t, s.Client.Delete(t.Context(), other))
	s.gone(other, other)
	s.gone(other, clusterRoleBinding(other))
	assert.Equal(t, binding.ResourceVersion, get(s, one, clusterRoleBinding(one)).ResourceVersion)
}

func aNameClash(t *testing.T, s *stage) {
	namespace := s.Namespace(t)
	stranger := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "shop"}}
	s.Create(t, stranger)
	s.CreateFrom(t, namespace, "config/sample.yaml")
	app := &WebApp{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "shop"}}
	s.condition(app, "Stalled", "NameTaken: ConfigMap/"+namespace+"/shop")
	get(s, app, clusterRoleBinding(app))

	require.NoError(t, s.Client.Delete(t.Context(), app))
	s.gone(app, app)
	s.gone(app, clusterRoleBinding(app))
	assert.Equal(t, stranger.ResourceVersion, get(s, app, configMap(app)).ResourceVersion)
}

func troubles(t *testing.T, s *stage) {
	app := s.newApp()
	s.bringUp(app)
	s.Edit(t, app, func() { app.Spec.DatabaseSecret = "later" })
	s.condition(app, "Stalled", "MissingInput: Secret/"+app.Namespace+"/later")
	assert.Empty(t, s.childWrites())
	s.Create(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: "later"}})
	assert.Contains(t, s.childWrites(), "apply deployments/shop")

	s.Edit(t, app, func() { app.Spec.Replicas, app.Spec.MaxReplicas = 5, 2 })
	s.condition(app, "Stalled", "Refused: HorizontalPodAutoscaler")
	s.operator.Poke(t, get(s, app, service(app)))
	assert.Equal(t, []string{"apply horizontalpodautoscalers/shop"}, s.childWrites(), "a refusal is not tried again")
	s.operator.Poke(t, app)
	assert.Equal(t, []string{"apply horizontalpodautoscalers/shop"}, s.childWrites(), "until the owner is annotated")
	assert.Zero(t, s.operator.Failures(t))
	s.Edit(t, app, func() { app.Spec.MaxReplicas = 6 })
	get(s, app, autoscaler(app))
}

func anOptionalKind(t *testing.T, s *stage) {
	app := s.newApp()
	s.bringUp(app)
	for range 2 {
		definition := monitorDefinition()
		s.Create(t, definition)
		e2e.Eventually(t, func(c *assert.CollectT) {
			assert.NoError(c, s.Client.Get(t.Context(), client.ObjectKeyFromObject(app), serviceMonitor(app)))
		})
		s.condition(app, "Ready", "")
		require.NoError(t, s.Client.Delete(t.Context(), definition))
		s.gone(&WebApp{}, definition)
		s.operator.Settle(t)
		s.condition(app, "Ready", "")
	}
}

func pauseAndPreview(t *testing.T, s *stage) {
	app := s.newApp()
	s.bringUp(app)
	s.Edit(t, app, func() {
		app.Annotations, app.Spec.Settings = map[string]string{controller.PauseAnnotation: "true"}, nil
	})
	s.condition(app, "Paused", "")
	assert.Empty(t, s.childWrites())

	s.operator.Stop()
	s.Edit(t, app, func() { app.Annotations = nil })
	var printed strings.Builder
	require.NoError(t, webapp.PrintPreview(t.Context(), s.Config, newScheme(), &printed))
	assert.Contains(t, printed.String(), "restarts the Pods of Deployment.apps/"+app.Namespace+"/shop\n")
	assert.Contains(t, printed.String(), "workloads restarted: 1;")
	assert.Contains(t, get(s, app, configMap(app)).Data, "GREETING")
}

// leaveAsCreateOrUpdate gives an app what such a controller leaves: the same objects, made by creates, with a label more.
func (s *stage) leaveAsCreateOrUpdate(app *WebApp) (children []client.Object) {
	t, former := s.t, client.WithFieldOwner(s.Client, "webapp-v1")
	s.EditStatus(t, app, func() { app.Status.MigratedImage = app.Spec.Image })
	web, config, session := service(app), configMap(app), sessionSecret(app)
	session.StringData = map[string]string{"key": "as it was"}
	children = []client.Object{web, config, session, migration(app), deployment(app, app.Spec.Image), clusterRoleBinding(app)}
	for _, child := range children {
		child.SetLabels(map[string]string{"example.com/webapp": app.Name, "left": "over"})
		if _, isBinding := child.(*rbacv1.ClusterRoleBinding); !isBinding {
			child.SetNamespace(app.Namespace)
			require.NoError(t, controllerutil.SetControllerReference(app, child, s.Client.Scheme()))
		}
		config.Data["SERVICE_IP"] = web.Spec.ClusterIP
		require.NoError(t, former.Create(t.Context(), child))
	}
	s.endMigration(app, true)
	return children
}

func aTakeover(t *testing.T, s *stage) {
	s.operator.Stop()
	app := s.newApp()
	children := s.leaveAsCreateOrUpdate(app)
	template := s.rollOut(app)

	s = s.in(t)
	get(s, app, app)
	s.operator.Poke(t, app)
	s.operator.Settle(t)
	assert.Equal(t, template, s.rollOut(app), "no Pod is restarted")
	s.condition(app, "Ready", "")
	for _, child := range children {
		uid := child.GetUID()
		if get(s, app, child); child != children[3] { // a Job that runs once is left as it is
			assert.NotContains(t, child.GetLabels(), "left", child.GetName())
		}
		assert.Equal(t, uid, child.GetUID())
	}
	assert.Equal(t, "as it was", string(get(s, app, sessionSecret(app)).Data["key"]))

	s.Edit(t, app, func() { app.Spec.Settings = nil })
	s.operator.Settle(t)
	assert.NotEqual(t, template, s.rollOut(app), "but the first change restarts them")
}
