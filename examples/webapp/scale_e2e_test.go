//go:build e2e && unix

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/reconplan/reconplan/adapters/kube/kubetest"
)

// createOrUpdate sets up the same operator as most people write it.
func createOrUpdate(mgr manager.Manager) error {
	c := mgr.GetClient()
	reconciler := func(ctx context.Context, req reconcile.Request) (_ reconcile.Result, err error) {
		app := &WebApp{}
		if err := c.Get(ctx, req.NamespacedName, app); err != nil {
			return reconcile.Result{}, client.IgnoreNotFound(err)
		}
		ensure := func(obj client.Object, mutate func()) {
			_, failure := controllerutil.CreateOrUpdate(ctx, c, obj, func() error {
				if mutate(); obj.GetNamespace() == "" {
					return nil
				}
				return controllerutil.SetControllerReference(app, obj, c.Scheme())
			})
			err = errors.Join(err, failure)
		}
		session, web, config, job, pods := sessionSecret(app), service(app), configMap(app), migration(app), deployment(app, app.Spec.Image)
		for _, obj := range []client.Object{session, web, config, job, pods} {
			obj.SetNamespace(app.Namespace)
		}
		ensure(session, func() {
			if session.Data == nil {
				session.Data = map[string][]byte{"key": []byte(rand.Text())}
			}
		})
		ensure(web, func() { web.Spec.Selector = labelsOf(app) })
		ensure(config, func() { config.Data = map[string]string{"SERVICE_IP": web.Spec.ClusterIP} })
		ensure(job, func() {})
		ensure(clusterRoleBinding(app), func() {})
		ensure(pods, func() { pods.Spec.Template.Spec.Containers[0].Image = app.Spec.Image })
		return reconcile.Result{}, err
	}
	return builder.ControllerManagedBy(mgr).For(&WebApp{}).
		Owns(&corev1.Secret{}).Owns(&corev1.Service{}).Owns(&corev1.ConfigMap{}).Owns(&batchv1.Job{}).Owns(&appsv1.Deployment{}).
		Complete(reconcile.Func(reconciler))
}

// TestE2EScale compares the two on a server each. RECONPLAN_OWNERS sets how many owners there are.
func TestE2EScale(t *testing.T) {
	owners, err := strconv.Atoi(cmp.Or(os.Getenv("RECONPLAN_OWNERS"), "20"))
	require.NoError(t, err)
	var ours, theirs int
	t.Run("CreateOrUpdate", func(t *testing.T) { _, theirs = converge(t, owners, createOrUpdate) })
	t.Run("reconplan", func(t *testing.T) {
		var s *kubetest.Server
		s, ours = converge(t, owners, webapp.SetupWithManager)
		config, requests := rest.CopyConfig(s.Config), new(atomic.Int64)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return counter{next, requests} })
		var printed strings.Builder
		require.NoError(t, webapp.PrintPreview(t.Context(), config, newScheme(), &printed))
		t.Logf("preview: %d requests", requests.Load())
		assert.Contains(t, printed.String(), fmt.Sprintf("owners: %d; with changes: 0;", owners))
		assert.LessOrEqual(t, requests.Load(), int64(16), "a list for each kind, and discovery")
	})
	assert.Equal(t, 6*owners, ours, "one write for each child")
	assert.LessOrEqual(t, ours, theirs)
}

type counter struct {
	next     http.RoundTripper
	requests *atomic.Int64
}

func (c counter) RoundTrip(req *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	return c.next.RoundTrip(req)
}

// converge logs what it takes to bring up the owners, and to look at them all again. It returns the writes to children.
func converge(t *testing.T, owners int, setup func(manager.Manager) error) (s *kubetest.Server, childWrites int) {
	s = kubetest.Start(t, newScheme(), "config/crd.yaml")
	namespace := s.Namespace(t)
	s.Create(t, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "database"}})
	for i := range owners {
		app := &WebApp{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("shop-", i)}, Spec: WebAppSpec{Image: "shop:1", DatabaseSecret: "database"}}
		s.Create(t, app)
		s.EditStatus(t, app, func() { app.Status.MigratedImage = app.Spec.Image })
	}
	for _, phase := range []string{"converging", "a restart and a resync"} {
		before := processorTime(t)
		operator := s.Run(t, setup)
		writes := operator.SettleAfter(t, owners, time.Duration(owners)*time.Second+time.Minute)
		reads, events := operator.Reads(), operator.Events()
		operator.Stop()
		toChildren := len(slices.DeleteFunc(slices.Clone(writes), func(write string) bool { return strings.Contains(write, " webapps/") }))
		t.Logf("%s: %d writes to children, %d to owners, %d events, %d reads; %v of processor time",
			phase, toChildren, len(writes)-toChildren, len(events), len(reads), (processorTime(t) - before).Round(10*time.Millisecond))
		childWrites += toChildren
	}
	return s, childWrites
}

func processorTime(t *testing.T) time.Duration {
	var usage syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
