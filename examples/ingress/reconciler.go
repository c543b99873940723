package main

import (
	"context"
	"errors"
	"strings"
	"unicode/utf8"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/plan"
)

const (
	controllerName = "ingress-controller"
	ownerLabel     = "ingress.example.com/owner"

	// maxNote is in runes. The server refuses an Event whose note has more than 1,024 bytes.
	maxNote = 1024 / utf8.UTFMax
)

type reconciler struct {
	client   client.Client
	events   events.EventRecorder
	adapter  *kube.Adapter
	planner  *plan.Planner
	executor *executor.Executor
}

func newReconciler(c client.Client, recorder events.EventRecorder) (*reconciler, error) {
	adapter, err := kube.New(kube.Config{FieldManager: controllerName, OwnerLabel: ownerLabel})
	if err != nil {
		return nil, err
	}
	planner, err := adapter.Planner()
	if err != nil {
		return nil, err
	}
	return &reconciler{client: c, events: recorder, adapter: adapter, planner: planner, executor: executor.New(c, adapter)}, nil
}

// Reconcile brings the Ingresses of one Deployment in line with its routes.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	deployment, err := find(ctx, r.client, req.NamespacedName, &appsv1.Deployment{})
	if err != nil || !isApplication(deployment) {
		return ctrl.Result{}, err
	}
	in, err := r.read(ctx, deployment)
	if err != nil {
		return ctrl.Result{}, err
	}
	s, err := describe(r.adapter, in)
	if err != nil {
		return ctrl.Result{}, err
	}
	p, err := r.planner.Build(s.spec, r.executor.Overlay(req.String(), s.snapshot), s.options)
	if err != nil {
		return ctrl.Result{}, err
	}
	r.report(in, s.fault, p)
	return executor.Requeue(p.Run(ctx, r.executor.Tracked(req.String(), r.executor.Do)))
}

func (r *reconciler) read(ctx context.Context, deployment *appsv1.Deployment) (inputs, error) {
	maintenanceName := client.ObjectKey{Namespace: deployment.Namespace, Name: maintenanceConfigMap}
	maintenance, maintenanceErr := find(ctx, r.client, maintenanceName, &corev1.ConfigMap{})
	service, serviceErr := find(ctx, r.client, client.ObjectKeyFromObject(deployment), &corev1.Service{})
	ingresses, listErr := r.executor.List(ctx, executor.Query{
		Owner:     kube.Owner{Name: deployment.Name, UID: deployment.UID},
		Kinds:     []kube.Object{&networkingv1.Ingress{}},
		Namespace: deployment.Namespace,
		Selector:  labels.Everything(), // someone else's may have a name that we want
	})
	return inputs{deployment, service, maintenance, ingresses}, errors.Join(maintenanceErr, serviceErr, listErr)
}

// find returns obj as it is live, or nil if it does not exist.
func find[T client.Object](ctx context.Context, c client.Reader, name client.ObjectKey, obj T) (none T, _ error) {
	if err := c.Get(ctx, name, obj); err != nil {
		return none, client.IgnoreNotFound(err)
	}
	return obj, nil
}

// report tells people what a retry would not mend.
func (r *reconciler) report(in inputs, fault error, p *plan.Plan) {
	// The recorder folds Events that differ only in their notes, so each names what it is about.
	warn := func(reason string, about runtime.Object, note string) {
		note = strings.Join(strings.Fields(note), " ") // kubectl shows only the first line
		r.events.Eventf(in.deployment, about, corev1.EventTypeWarning, reason, "Route", "%.*s", maxNote, note)
	}
	switch {
	case fault != nil && in.service == nil:
		warn("RoutesUnknown", nil, fault.Error())
	case fault != nil:
		warn("RoutesUnknown", in.service, fault.Error())
	}
	for _, hold := range p.Held() {
		if !hold.Transient {
			warn("RouteHeld", &corev1.ObjectReference{Kind: "Ingress", Namespace: hold.Key.Scope, Name: hold.Key.Name}, hold.String())
		}
	}
}
