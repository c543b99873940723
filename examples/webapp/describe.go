package main

import (
	"crypto/rand"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/controller"
)

var webapp = controller.New("webapp", &WebApp{}, describe, controller.Options{
	Kinds: []client.Object{
		&corev1.Secret{}, &corev1.Service{}, &corev1.ConfigMap{}, &batchv1.Job{}, &appsv1.Deployment{},
		&autoscalingv2.HorizontalPodAutoscaler{}, &rbacv1.ClusterRoleBinding{},
	},
	OptionalKinds: []client.Object{serviceMonitor(&WebApp{})},
	Config:        kube.Config{FormerManagers: []string{"webapp-v1"}},
})

// describe says what a WebApp has.
func describe(app *WebApp, c *controller.Children) error {
	session := c.Add(sessionSecret(app)).GenerateOnce("key", rand.Text)
	database := c.Read(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: app.Spec.DatabaseSecret}})
	web := c.Add(service(app))
	config := controller.Take(c.Add(configMap(app)), web, func(cm *corev1.ConfigMap, s *corev1.Service) bool {
		cm.Data["SERVICE_IP"] = s.Spec.ClusterIP
		return s.Spec.ClusterIP != ""
	})
	c.Add(serviceMonitor(app))
	c.Add(clusterRoleBinding(app)).Adopt()

	// The Deployment runs the last image whose migration has ended, so it is kept up while the next one fails.
	if c.Add(migration(app)).RunOnce().Ready() {
		app.Status.MigratedImage = app.Spec.Image
	}
	pods := c.Add(deployment(app, app.Status.MigratedImage)).RestartOn(config, session, database)
	if app.Status.MigratedImage == "" {
		pods.Wait("the first migration has not ended")
	}
	if app.Spec.MaxReplicas > 0 {
		c.Add(autoscaler(app))
		pods.LeaveField("spec", "replicas")
	}
	return nil
}
