package kubetest

import (
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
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
	patience = time.Minute
	tick     = 20 * time.Millisecond
)

// A Server is a real API server that lives as long as one test. Nothing else runs: there is no kubelet, no
// garbage collector and no built-in controller, so a test plays the ones that it needs, or calls [Server.RunBuiltin].
type Server struct {
	Cluster

	// Config is an administrator's.
	Config *rest.Config

	controllerUser string // empty for the administrator
}

// Start starts a server with the CRDs in some files or folders. The scheme must have the built-in kinds.
// KUBEBUILDER_ASSETS names the folder with kube-apiserver and etcd.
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
	return &Server{Cluster: Cluster{c}, Config: config}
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

// eventually waits until check passes, and ends the test with its last failure if it never does.
func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, tick)
}
