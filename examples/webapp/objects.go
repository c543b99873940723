package main

import (
	"crypto/sha256"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const port = 8080

func named(app *WebApp, suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: app.Name + suffix, Labels: labelsOf(app)}
}

func labelsOf(app *WebApp) map[string]string {
	return map[string]string{"example.com/webapp": app.Name}
}

func sessionSecret(app *WebApp) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: named(app, "-session")}
}

func service(app *WebApp) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: named(app, ""),
		Spec:       corev1.ServiceSpec{Selector: labelsOf(app), Ports: []corev1.ServicePort{{Name: "http", Port: port}}},
	}
}

func configMap(app *WebApp) *corev1.ConfigMap {
	config := &corev1.ConfigMap{ObjectMeta: named(app, ""), Data: map[string]string{}}
	maps.Copy(config.Data, app.Spec.Settings)
	return config
}

func fromSecret(name string) corev1.EnvFromSource {
	return corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}}
}

// migration has another name for each image.
func migration(app *WebApp) *batchv1.Job {
	sum := sha256.Sum256([]byte(app.Spec.Image))
	return &batchv1.Job{
		ObjectMeta: named(app, fmt.Sprintf("-migrate-%x", sum[:4])),
		Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever,
			Containers: []corev1.Container{{
				Name: "migrate", Image: app.Spec.Image, Args: []string{"migrate"}, EnvFrom: []corev1.EnvFromSource{fromSecret(app.Spec.DatabaseSecret)},
			}},
		}}},
	}
}

func deployment(app *WebApp, image string) *appsv1.Deployment {
	settings := corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: app.Name}}}
	return &appsv1.Deployment{
		ObjectMeta: named(app, ""),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(max(app.Spec.Replicas, 1)),
			Selector: &metav1.LabelSelector{MatchLabels: labelsOf(app)},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labelsOf(app)},
				Spec: corev1.PodSpec{Containers: []corev1.Container{{
					Name: "web", Image: image, Ports: []corev1.ContainerPort{{ContainerPort: port}},
					EnvFrom: []corev1.EnvFromSource{settings, fromSecret(app.Name + "-session"), fromSecret(app.Spec.DatabaseSecret)},
				}}},
			},
		},
	}
}

func autoscaler(app *WebApp) *autoscalingv2.HorizontalPodAutoscaler {
	return &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: named(app, ""),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: app.Name},
			MinReplicas:    new(max(app.Spec.Replicas, 1)), MaxReplicas: app.Spec.MaxReplicas,
		},
	}
}

func serviceMonitor(app *WebApp) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "monitoring.coreos.com/v1", "kind": "ServiceMonitor", "metadata": map[string]any{"name": app.Name},
		"spec": map[string]any{
			"selector":  map[string]any{"matchLabels": map[string]any{"example.com/webapp": app.Name}},
			"endpoints": []any{map[string]any{"port": "http"}},
		},
	}}
}

// clusterRoleBinding lets the application check the tokens of its callers. No namespace has a colon in its name.
func clusterRoleBinding(app *WebApp) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: "webapp:" + app.Namespace + ":" + app.Name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "system:auth-delegator"},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: app.Namespace, Name: "default"}},
	}
}
