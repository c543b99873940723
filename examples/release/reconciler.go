package main

import (
	"bytes"
	"context"
	_ "embed"
	"errors"

	"k8s.io/apimachinery/pkg/labels"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/adapters/kube/manifest"
	"github.com/reconplan/reconplan/examples/release/api"
	"github.com/reconplan/reconplan/plan"
)

const (
	controllerName = "release-controller"
	managedByLabel = "app.kubernetes.io/managed-by"
)

//go:embed config/crds/release.example.com_apps.yaml
var appCRD []byte

type reconciler struct {
	client   client.Client
	uncached client.Reader
	adapter  *kube.Adapter
	planner  *plan.Planner
	executor *executor.Executor
}

func newReconciler(c client.Client) (*reconciler, error) {
	crd, err := manifest.Read("the CRD of App", bytes.NewReader(appCRD))
	if err != nil {
		return nil, err
	}
	adapter, err := kube.New(kube.Config{
		FieldManager: controllerName,
		OwnerLabel:   managedByLabel,
		Scheme:       c.Scheme(),
		CRDs:         []kube.Object{crd[0].Object},
	})
	if err != nil {
		return nil, err
	}
	planner, err := adapter.Planner()
	if err != nil {
		return nil, err
	}
	return &reconciler{client: c, uncached: c, adapter: adapter, planner: planner, executor: executor.New(c, adapter)}, nil
}

// setup has every change reconcile its whole namespace, since no one Release can tell whether an App is needed.
func setup(mgr ctrl.Manager) error {
	r, err := newReconciler(mgr.GetClient())
	if err != nil {
		return err
	}
	r.uncached = mgr.GetAPIReader()
	namespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []ctrl.Request {
		return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace()}}}
	})
	return ctrl.NewControllerManagedBy(mgr).
		Named("release").
		Watches(&api.Release{}, namespace).
		Watches(&api.Config{}, namespace).
		Watches(&api.App{}, namespace).
		Complete(r)
}

// Reconcile brings the Apps of one namespace in line with its Releases.
func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	p, err := r.plan(ctx, r.client, req.Namespace)
	if err == nil && p.Status() == plan.HasWork {
		// A cache may show an App, and not yet the Release that calls for it. No precondition would stop that prune.
		p, err = r.plan(ctx, r.uncached, req.Namespace)
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	if p.Status() != plan.Converged {
		ctrl.LoggerFrom(ctx).Info(p.Summary(), "plan", p.String())
	}
	return executor.Requeue(p.Run(ctx, r.executor.Tracked(req.Namespace, r.executor.Do)))
}

func (r *reconciler) plan(ctx context.Context, from client.Reader, namespace string) (*plan.Plan, error) {
	in, err := r.read(ctx, from, namespace)
	if err != nil {
		return nil, err
	}
	spec, snapshot, err := describe(r.adapter, in)
	if err != nil {
		return nil, err
	}
	return r.planner.Build(spec, r.executor.Overlay(namespace, snapshot), options)
}

// read fails if any list does. With Releases missing, the spec would lack Apps that are needed.
func (r *reconciler) read(ctx context.Context, from client.Reader, namespace string) (inputs, error) {
	var releases api.ReleaseList
	var configs api.ConfigList
	apps, err := r.executor.List(ctx, executor.Query{
		Owner:     kube.Owner{Name: controllerName},
		Kinds:     []kube.Object{&api.App{}},
		Namespace: namespace,
		Selector:  labels.Everything(), // someone else's may have a name that we want
	})
	err = errors.Join(err,
		from.List(ctx, &releases, client.InNamespace(namespace)),
		from.List(ctx, &configs, client.InNamespace(namespace)),
	)
	return inputs{namespace, releases.Items, configs.Items, apps}, err
}
