package kubetest

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// quiet is how long a controller must have written nothing to count as settled.
const quiet = 300 * time.Millisecond

// A Manager runs a controller against a [Server]. Run one at a time: controller-runtime counts reconciles for the whole process.
type Manager struct {
	server *Server
	tap    *tap
	stop   func()

	failuresBefore, reconcilesBefore int
}

// Run starts a manager that serves neither metrics nor health, with whatever setup adds to it. It runs until
// [Manager.Stop] or the end of the test, and its log is shown if the test fails.
func (s *Server) Run(t *testing.T, setup func(manager.Manager) error, options ...Option) *Manager {
	t.Helper()
	c := &Manager{server: s, tap: &tap{}, failuresBefore: total(t, failuresMetric), reconcilesBefore: total(t, reconcilesMetric)}
	tapped := rest.CopyConfig(s.Config)
	tapped.Impersonate.UserName = s.controllerUser
	tapped.Wrap(func(next http.RoundTripper) http.RoundTripper { return transport{c.tap, next} })
	var log lines
	settings := manager.Options{
		Scheme:                 s.Client.Scheme(),
		Logger:                 funcr.New(func(_, entry string) { log.add(entry) }, funcr.Options{}),
		Metrics:                metricsserver.Options{BindAddress: "0"},
		HealthProbeBindAddress: "0",
		Controller:             config.Controller{SkipNameValidation: new(true)}, // so that it can be restarted
	}
	for _, option := range options {
		option(c, &settings)
	}
	mgr, err := manager.New(tapped, settings)
	require.NoError(t, err)
	require.NoError(t, setup(mgr))

	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- mgr.Start(ctx) }()
	c.stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(t, <-ended)
	})
	t.Cleanup(func() {
		if c.Stop(); t.Failed() {
			t.Log("the controller's log:\n" + strings.Join(log.take(), "\n"))
		}
	})
	return c
}

// An Option changes how a controller is run.
type Option func(*Manager, *manager.Options)

// KilledAfter lets a controller send only so many writes, as if it died after the last.
func KilledAfter(writes int) Option {
	return func(c *Manager, _ *manager.Options) { c.tap.allowance.Store(int64(writes) + 1) }
}

// Reads returns all the other requests since the last call, discovery and dry runs included.
func (c *Manager) Reads() []string { return c.tap.reads.take() }

// Stop ends the manager and waits for that. Call [Server.Run] again for a restart, which remembers nothing.
func (c *Manager) Stop() { c.stop() }

// Writes returns the write requests that the controller has sent since the last call, refused ones included.
// Each is a verb, a resource and a name, as in "delete pods/db-1" or "patch clusters/db/status". A server-side
// apply is an "apply", whether it creates or updates. Dry runs are left out, and so are Events, which are sent
// in the background: see [Manager.Events].
func (c *Manager) Writes() []string { return c.tap.writes.take() }

// Events returns the requests that have written an Event since the last call.
func (c *Manager) Events() []string { return c.tap.events.take() }

// Lag keeps all news of a resource, such as "pods", from the controller's cache until catchUp is called. The
// cache must have read the resource already.
func (c *Manager) Lag(resource string) (catchUp func()) { return c.tap.hold(resource) }

// Settle waits until the controller has stopped writing, and returns [Manager.Writes].
func (c *Manager) Settle(t *testing.T) []string {
	t.Helper()
	return c.SettleAfter(t, 0, patience)
}

// SettleAfter is [Manager.Settle] for a controller that must first have ended some reconciles since it was started.
func (c *Manager) SettleAfter(t *testing.T, reconciles int, timeout time.Duration) []string {
	t.Helper()
	var writes []string
	for deadline := time.Now().Add(timeout); ; {
		time.Sleep(quiet)
		more := c.Writes()
		if len(more) == 0 && total(t, "controller_runtime_active_workers") == 0 && total(t, reconcilesMetric) >= c.reconcilesBefore+reconciles {
			return writes
		}
		writes = append(writes, more...)
		require.True(t, time.Now().Before(deadline), "the controller does not come to rest: %v", more)
	}
}

// FirstWrites waits for a new controller to write, or else to end a reconcile and come to rest.
func (c *Manager) FirstWrites(t *testing.T) (writes []string) {
	t.Helper()
	eventually(t, func(t *assert.CollectT) {
		writes = append(writes, c.Writes()...)
		assert.True(t, len(writes) > 0 || total(t, reconcilesMetric) > c.reconcilesBefore, "it has not reconciled")
	})
	if len(writes) == 0 {
		return c.Settle(t)
	}
	return writes
}

// Poke changes an annotation on an object that the controller watches, and waits for a reconcile to end. It
// shows that a controller which wrote nothing did look.
func (c *Manager) Poke(t *testing.T, obj client.Object) {
	t.Helper()
	before := total(t, reconcilesMetric)
	c.server.Edit(t, obj, func() {
		meta := metav1.ObjectMeta{Annotations: obj.GetAnnotations()}
		metav1.SetMetaDataAnnotation(&meta, "kubetest/poked-at", obj.GetResourceVersion())
		obj.SetAnnotations(meta.Annotations)
	})
	eventually(t, func(t *assert.CollectT) {
		assert.Greater(t, total(t, reconcilesMetric), before, "reconciles")
	})
}

// Failures returns how many reconciles have ended in an error.
func (c *Manager) Failures(t *testing.T) int {
	t.Helper()
	return total(t, failuresMetric) - c.failuresBefore
}

const (
	failuresMetric   = "controller_runtime_reconcile_errors_total"
	reconcilesMetric = "controller_runtime_reconcile_total"
)

// total sums one of controller-runtime's counters or gauges.
func total(t require.TestingT, metric string) (sum int) {
	families, err := metrics.Registry.Gather()
	require.NoError(t, err)
	for _, family := range families {
		if family.GetName() == metric {
			for _, m := range family.GetMetric() {
				sum += int(m.GetCounter().GetValue() + m.GetGauge().GetValue())
			}
		}
	}
	return sum
}
