package main

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconplan/reconplan/adapters/kube"
	"github.com/reconplan/reconplan/adapters/kube/executor"
	"github.com/reconplan/reconplan/diff"
	"github.com/reconplan/reconplan/plan"
)

// +kubebuilder:rbac:groups=postgres.example.com,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=postgres.example.com,resources=clusters/status;clusters/finalizers,verbs=update
// +kubebuilder:rbac:groups="",resources=pods;persistentvolumeclaims,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

const controllerName = "postgres-controller"

var ownedKinds = []kube.Object{&corev1.Pod{}, &corev1.PersistentVolumeClaim{}}

type reconciler struct {
	model
	client   client.Client
	uncached client.Reader
	executor *executor.Executor
	recorder events.EventRecorder
}

func setUp(mgr manager.Manager, bootstrapImage string) error {
	m, err := newModel(bootstrapImage)
	if err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).
		For(&Cluster{}).Owns(&corev1.Pod{}).Owns(&corev1.PersistentVolumeClaim{}).
		Complete(&reconciler{
			model: m, client: mgr.GetClient(), uncached: mgr.GetAPIReader(),
			executor: executor.New(mgr.GetClient(), m.adapter), recorder: mgr.GetEventRecorder(controllerName),
		})
}

func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	// The status says who the primary is, which must not be older news than the Pods are.
	c := &Cluster{}
	if err := r.uncached.Get(ctx, req.NamespacedName, c); err != nil || c.DeletionTimestamp != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	spec, err := r.spec(c)
	if err != nil {
		return r.fail(ctx, c, err)
	}
	listing, listErr := r.executor.List(ctx, executor.Query{Owner: ownerOf(c), Kinds: ownedKinds, Namespace: c.Namespace, Spec: spec})
	snapshot, lastReady, err := r.snapshot(c, listing)
	if err != nil {
		return r.fail(ctx, c, err)
	}
	p, err := r.build(c, spec, r.executor.Overlay(req.String(), snapshot))
	if err != nil {
		return r.fail(ctx, c, err)
	}

	o := operator{reconciler: r, cluster: c, pause: time.Until(pausedUntil(c, lastReady))}
	result := plan.Runner{Progress: o.progress}.Run(ctx, p, r.executor.Tracked(req.String(), o.do))
	status := statusOf(c, snapshot, p, errors.Join(listErr, result.Err))
	return executor.Requeue(result, listErr, r.report(ctx, c, status))
}

// fail reports a Cluster for which there is no plan.
func (r *reconciler) fail(ctx context.Context, c *Cluster, cause error) (reconcile.Result, error) {
	status := c.Status
	status.ObservedGeneration, status.Phase, status.Reason = c.Generation, Failing, cause.Error()
	return reconcile.Result{}, errors.Join(cause, r.report(ctx, c, status))
}

var exactly = must(diff.Compile(diff.Exact("**")))

// report writes a status if it is new, and records an Event for each warning that is.
func (r *reconciler) report(ctx context.Context, c *Cluster, status ClusterStatus) error {
	before := c.Status
	if changes, err := exactly.Compare(status, before); len(changes) == 0 {
		return err
	}
	c.Status = status
	switch err := r.client.Status().Update(ctx, c); {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return nil // that change brings another reconcile
	case err != nil:
		return err
	}
	for _, w := range status.Warnings {
		if !slices.Contains(before.Warnings, w) {
			object := &corev1.ObjectReference{APIVersion: "v1", Kind: w.Kind, Namespace: c.Namespace, Name: w.Name}
			r.event(c, object, corev1.EventTypeWarning, "NeedsAttention", w.Kind+" "+w.Name+": "+w.Message)
		}
	}
	return nil
}

func (r *reconciler) event(c *Cluster, related *corev1.ObjectReference, eventType, reason, note string) {
	const limit = 1024 // the server refuses a longer note
	r.recorder.Eventf(c, related, eventType, reason, "Reconcile", "%s", strings.ToValidUTF8(note[:min(len(note), limit)], ""))
}
