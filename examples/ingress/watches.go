package main

import (
	"context"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
)

// setup watches all that a reconcile reads.
func setup(mgr ctrl.Manager) error {
	r, err := newReconciler(mgr.GetClient(), mgr.GetEventRecorder(controllerName))
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("ingress").
		For(&appsv1.Deployment{}).
		Watches(&corev1.Service{}, &handler.EnqueueRequestForObject{}). // it has the Deployment's name
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.underConfigMap)).
		Watches(&networkingv1.Ingress{}, handler.EnqueueRequestsFromMapFunc(applicationOf)).
		Complete(r)
}

// underConfigMap returns the applications that a ConfigMap can put under maintenance.
func (r *reconciler) underConfigMap(ctx context.Context, config client.Object) (requests []ctrl.Request) {
	if config.GetName() != maintenanceConfigMap {
		return nil
	}
	var applications appsv1.DeploymentList
	if err := r.client.List(ctx, &applications, client.InNamespace(config.GetNamespace()), client.HasLabels{applicationLabel}); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list the applications", "namespace", config.GetNamespace())
	}
	for i := range applications.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&applications.Items[i])})
	}
	return requests
}

// applicationOf goes by an Ingress's name and not by its owner, so that a held route is made as soon as someone
// else's Ingress gives up the name.
func applicationOf(_ context.Context, ingress client.Object) []ctrl.Request {
	application, _, ok := strings.Cut(ingress.GetName(), ".")
	if !ok {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: ingress.GetNamespace(), Name: application}}}
}
