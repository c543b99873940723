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
// garbage collector and no built-in controller, so a test plays the ones that it needs, or calls [Server.RunBuiltin].
package kubetest

import (
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/reconplan/reconplan/adapters/kube/manifest"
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

	controllerUser string // empty for the administrator
}

// Start starts a server with the CRDs in some files or folders. The scheme must have the built-in kinds.
func Start(t *testing.T, scheme *runtime.Scheme, crdPaths ...string) *Server {
	t.Helper()
	log.SetLogger(logr.Discard()) // each manager logs to its own test
	env := &envtest.Environment{
		CRDDirectoryPaths: crdPaths, ErrorIfCRDPathMissing: true, UseExistingCluster: new(false),
		ControlPlaneStartTimeout: 2 * time.Minute, ControlPlaneStopTimeout: time.Minute, // for a busy machine
	}
	env.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").
		Set("service-cluster-ip-range", "10.0.0.0/20").
		Set("endpoint-reconciler-type", "none")
	config, err := env.Start()
	require.NoError(t, err, "KUBEBUILDER_ASSETS must name a folder with kube-apiserver and etcd")
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })
	config.QPS = -1

	c, err := client.New(config, client.Options{Scheme: scheme})
	require.NoError(t, err)
	return &Server{Client: c, Config: config}
}

// Restrict gives the controllers that run from now on only the ClusterRole in a manifest file.
func (s *Server) Restrict(t *testing.T, rolePath string) {
	t.Helper()
	manifests, err := manifest.ReadPaths(rolePath)
	require.NoError(t, err)
	require.Len(t, manifests, 1)
	role := manifests[0].Object
	s.controllerUser = role.GetName()
	s.Create(t, role, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: role.GetName()},
		RoleRef:    rbacv1.RoleRef{Kind: role.GetKind(), Name: role.GetName()},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: s.controllerUser}},
	})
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

// CreateFrom creates the objects of a manifest file in a namespace.
func (s *Server) CreateFrom(t *testing.T, namespace, path string) {
	t.Helper()
	manifests, err := manifest.ReadPaths(path)
	require.NoError(t, err)
	for _, m := range manifests {
		m.Object.SetNamespace(namespace)
		s.Create(t, m.Object)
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
