// Package kubetest runs a controller under a real manager and API server, and watches what it does: it counts
// the controller's writes, and can make its cache lag.
//
//	server := kubetest.Start(t, scheme, "crds")
//	controller := server.Run(t, setup)
//	... change something with server.Client, and wait for the effect with kubetest.Eventually ...
//	controller.Settle(t)
//	controller.Poke(t, obj)
//	assert.Empty(t, controller.Writes())
//
// KUBEBUILDER_ASSETS names the folder with kube-apiserver and etcd. Nothing else runs: there is no kubelet, no
// garbage collector and no built-in controller, so a test plays the ones that it needs.
package kubetest

import (
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const (
	patience = 20 * time.Second
	tick     = 20 * time.Millisecond
)

// A Server is an API server that lives as long as one test.
type Server struct {
	// Client is the test's own. It has no cache, and its writes are not counted.
	Client client.Client

	// Config is an administrator's.
	Config *rest.Config
}

// Start starts a server with the CRDs in some files or folders. The scheme must have the core kinds.
func Start(t *testing.T, scheme *runtime.Scheme, crdPaths ...string) *Server {
	t.Helper()
	log.SetLogger(logr.Discard()) // each manager logs to its own test
	env := &envtest.Environment{CRDDirectoryPaths: crdPaths, ErrorIfCRDPathMissing: true, UseExistingCluster: new(false)}
	env.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none")
	config, err := env.Start()
	require.NoError(t, err, "KUBEBUILDER_ASSETS must name a folder with kube-apiserver and etcd")
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })
	config.QPS = -1

	c, err := client.New(config, client.Options{Scheme: scheme})
	require.NoError(t, err)
	return &Server{Client: c, Config: config}
}

// Namespace creates a namespace with the service account that Pods need, and returns its name.
func (s *Server) Namespace(t *testing.T) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	s.Create(t, namespace)
	s.Create(t, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace.Name, Name: "default"}})
	return namespace.Name
}

// Create creates the objects, in order.
func (s *Server) Create(t *testing.T, objects ...client.Object) {
	t.Helper()
	for _, obj := range objects {
		require.NoError(t, s.Client.Create(t.Context(), obj))
	}
}

// Edit reads obj afresh, calls edit, and patches the object with what that has changed in obj.
func (s *Server) Edit(t *testing.T, obj client.Object, edit func()) {
	t.Helper()
	require.NoError(t, s.Client.Patch(t.Context(), obj, s.patch(t, obj, edit)))
}

// EditStatus is [Server.Edit] for the status subresource.
func (s *Server) EditStatus(t *testing.T, obj client.Object, edit func()) {
	t.Helper()
	require.NoError(t, s.Client.Status().Patch(t.Context(), obj, s.patch(t, obj, edit)))
}

func (s *Server) patch(t *testing.T, obj client.Object, edit func()) client.Patch {
	t.Helper()
	require.NoError(t, s.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
	before := obj.DeepCopyObject().(client.Object)
	edit()
	return client.MergeFrom(before)
}

// Eventually waits until check passes, and ends the test with its last failure if it never does.
func Eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, tick)
}
